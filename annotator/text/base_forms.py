"""A noun's base form in seven languages, from simplemma's dictionaries and wordfreq's counts.

A dictionary gives each form one lemma, which may be a verb or of the other gender. Joining two
things is worse than missing a plural, so only what passes the guards here goes into a table.
"""

import re
import sqlite3
import subprocess
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from annotator.cache import built_once

LANGUAGES = ("de", "es", "fr", "it", "pl", "pt", "ru")

# The endings of a plural, each with those that its singular may have.
_ENDINGS = {
    "es": "s> ces>z les>l res>r nes>n des>d jes>j yes>y ses>s xes>x íes>í úes>ú ones>ón ines>ín",
    "fr": "s> ux>u aux>al,ail",
    "it": """i>o,e,io chi>co ghi>go isti>ista emi>ema ammi>amma eti>eta oti>ota
        e>a che>ca ghe>ga ce>cia ge>gia""",
    "pt": "s> res>r zes>z ses>s ns>m ões>ão ães>ão ais>al eis>el,il éis>el óis>ol uis>ul is>il",
    "de": """e> n> en> er> ern> s> es> se> sen> ses> nen> ns> ien> en>um,a,us,o
        el>el er>er en>en ß>ss""",
}
_RARE = 50
"""A lemma is doubted if its form is this many times commoner."""
_VERB_OR_ADJECTIVE = ("ć", "c", "y", "i", "ть", "ти", "чь", "ся", "сь", "ый", "ий", "ой", "ая")
_ONLY_OF_NOUNS = ("ami", "ach", "om", "ością", "ами", "ями", "тью", "чью")
# Words that would join another thing, and as `form>base` those that the rules get wrong.
_SETTLED = {
    "de": """alpen chips eltern grille jeans laute links pommes regen reifen shorts sieben wagen
        weste gabeln>gabel jungen>junge jungs>junge lichter>licht strassen>strasse
        arme>arm beete>beet berufe>beruf filme>film gewächse>gewächs gewürze>gewürz gräber>grab
        hufe>huf importe>import körner>korn muslime>muslim pedale>pedal romane>roman zelte>zelt
        zwecke>zweck zwillinge>zwilling jobs>job decken>decke eichen>eiche fackeln>fackel
        gemeinden>gemeinde hallen>halle kappen>kappe krähen>krähe krallen>kralle listen>liste
        locken>locke ranken>ranke regeln>regel schalen>schale scheren>schere schrauben>schraube
        spinnen>spinne stimmen>stimme strecken>strecke tasten>taste zeugen>zeuge""",
    "es": """andes anteojos baleares bolos celos cortafuegos damas esposas filipinas gafas gracias
        ingles lentes medias palomitas prismáticos vaqueros ases>as sándwiches>sándwich""",
    "fr": """alpes cannes ciseaux courses échecs jumelles lunettes menottes paris pâtes philippines
        rennes toilettes vacances baux>bail yeux>œil""",
    "it": """colli gnocchi lente occhiali ravioli soldi spaghetti tesi ali>ala armi>arma
        braccia>braccio dita>dito labbra>labbro lenti>lente noci>noce onde>onda ossa>osso pali>palo
        rami>ramo tende>tenda uomini>uomo uova>uovo""",
    "pl": "dane lody media frytki>frytka misie>miś liście>liść statki>statek talerze>talerz",
    "pt": "amazonas avós filipinas mamães>mamãe",
    "ru": "весы всё духи киев латы нёбо очки часы жирафы>жираф парки>парк",
}
_ARTICLES = {
    # "Der rote Ball" without its article would have the wrong ending.
    "de": r"eine? |(der|die|das) (?=\S+$)",
    "es": "(el|la|los|las|un|una|unos|unas) ",
    "fr": "(le|la|les|un|une|des) |l'",
    "it": "(il|lo|la|i|gli|le|un|uno|una) |(l|un)'",
    "pt": "(o|a|os|as|um|uma|uns|umas) ",
}
# Names, and nouns that are another thing with the other gender's article.
_WITH_ARTICLE = re.compile(
    "die see|der (kiefer|leiter)|das (steuer|tau)|el (cairo|salvador|capital|cometa|cura|frente)"
    "|la (habana|paz|rioja)|las vegas|los [aá]ngeles|le (caire|havre|mans|poêle|tour|voile)"
    "|la (haye|livre|manche|rochelle|vase)|il (cairo|capitale)|la spezia|l'aquila|a (pé|cavalo)"
)
# What comes after one of these does not agree with the noun before it: "pommes de terre".
_PREPOSITION = re.compile(" (de|del|du|des|di|da|do|con|com|avec|en|em|à|para|per|pour) | d'")


def base_form(keyword: str, code: str) -> str:
    """Of a folded keyword. A phrase whose words must agree with each other stays as it is."""
    if code not in LANGUAGES:
        return keyword
    if code in _ARTICLES and not _WITH_ARTICLE.fullmatch(keyword):
        keyword = re.sub(f"^(?:{_ARTICLES[code]})", "", keyword)
    head = _PREPOSITION.split(keyword)[0]
    start = _last_part(head) if code == "de" else 0
    return head[:start] + (_find(code, "base", head[start:]) or head[start:]) + keyword[len(head) :]


def _last_part(word: str) -> int:
    """Where the longest known end of a German compound starts. That is the part that inflects."""
    starts = (0, *range(3, len(word) - 4)) if " " not in word and len(word) < 50 else ()
    return next((start for start in starts if _find("de", "spelt", word[start:])), 0)


def spelt(keyword: str, code: str) -> str:
    """With Russian's ё and German's capitals. An unknown German word is taken for a noun."""

    def spell(word: re.Match[str]) -> str:
        is_noun = code == "de" and word[0].capitalize().lower() == word[0]
        return _find(code, "spelt", word[0]) or (word[0].capitalize() if is_noun else word[0])

    return re.sub(r"[^ -]+", spell, keyword)


def _find(code: str, table: str, word: str) -> str:
    rows = _table(code).execute(f"SELECT value FROM {table} WHERE word = ?", [word]).fetchall()
    return rows[0][0] if rows else ""


@cache
def _table(code: str) -> sqlite3.Connection:
    """Its number is raised whenever a row would change, and the normaliser's with it."""

    def build(folder: Path) -> None:
        # In a process of its own: a dictionary takes hundreds of MB, and would hold up all threads.
        script = f"import sys, {__name__} as module; module.write_table(*sys.argv[1:])"
        root = Path(__file__).parents[2]
        subprocess.run([sys.executable, "-c", script, code, folder], cwd=root, check=True)

    path = built_once(f"base-forms-2-{code}", build).resolve() / "words.sqlite3"
    # Threads may share a connection, but since Python 3.12 not its cached statements.
    address = f"{path.as_uri()}?immutable=1"
    return sqlite3.connect(address, uri=True, check_same_thread=False, cached_statements=0)


def write_table(code: str, folder: str) -> None:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory
    from wordfreq import get_frequency_dict

    frequency = get_frequency_dict(code)
    dictionary = DefaultDictionaryFactory().get_dictionary(code)
    lemmas = {form: dictionary[form] for form in dictionary if form.casefold() in frequency}
    words = _Words(code, lemmas, frequency)
    with closing(sqlite3.connect(Path(folder, "words.sqlite3"))) as table, table:
        for name, rows in (("base", words.bases()), ("spelt", words.spellings())):
            table.execute(f"CREATE TABLE {name} (word TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")
            table.executemany(f"INSERT INTO {name} VALUES (?, ?)", sorted(rows.items()))


@dataclass
class _Words:
    code: str
    lemmas: dict[str, str]
    frequency: dict[str, float]

    def uses(self, word: str) -> float:
        return self.frequency.get(word.casefold(), 0)

    def bases(self) -> dict[str, str]:
        bases = dict(self.singulars() if self.code in _ENDINGS else self.nominatives())
        for pair in _SETTLED[self.code].split():
            form, _, base = pair.partition(">")
            bases[form] = base or form
        if self.code == "de":  # Adjectives as nouns: "Erwachsenen".
            stems = {lemma for form, lemma in self.lemmas.items() if form == f"{lemma}em"}
            weak = (one for one in stems if self.lemmas.get(f"{one}en") == one.lower())
            bases = {f"{one}en": f"{one}e" for one in weak if f"{one}e" in self.lemmas} | bases
        if self.code == "fr":  # Keyboards have no œ.
            bases |= {w.replace("œ", "oe"): bases.get(w, w) for w in self.lemmas if "œ" in w}
        if self.code == "ru":
            plain = {dotted: word for word, dotted in self.spellings().items()}
            bases = plain | {form: plain.get(base, base) for form, base in bases.items()}
        bases = {form: bases.get(base, base) for form, base in bases.items()}
        return {form: base for form, base in bases.items() if bases.get(base, base) == base != form}

    def singulars(self) -> Iterator[tuple[str, str]]:
        """The endings propose singulars, so gender is kept. The dictionary and usage choose one."""
        endings = [pair.split(">") for pair in _ENDINGS[self.code].split()]
        is_german = self.code == "de"
        lemmas = self.german_nouns() if is_german else self.lemmas
        headwords = {lemma for form, lemma in lemmas.items() if form.islower()}
        if is_german:  # Its infinitives are nouns too, and would hide "Pflanzen".
            headwords = {word for word in headwords if not word.endswith("n")}
        for word in (lemmas if is_german else self.frequency).keys() - headwords:
            lemma, uses = lemmas.get(word, ""), self.uses(word)
            is_italian_verb = word.endswith("e") and lemma.endswith(("ere", "ire"))
            if lemma == word or word.endswith("ss") or (self.code == "it" and is_italian_verb):
                continue
            singulars = [
                word.removesuffix(plural) + singular
                for plural, several in endings
                if word.endswith(plural)
                for singular in several.split(",")
            ]
            known = [one for one in singulars if one in lemmas and len(one) > (2 if lemma else 3)]
            commonest = max(sorted(set(known) - {word}), key=self.uses, default="")
            least = (self.uses(commonest) if is_german else uses) / _RARE
            # A plural may move an accent, or take an umlaut.
            if _plain(lemma) in map(_plain, singulars) and self.uses(lemma) >= least:
                yield word, lemma
            elif self.uses(commonest) > (uses / 10 if lemma else uses):
                yield word, commonest

    def german_nouns(self) -> dict[str, str]:
        """In lower case, without those that are then more often a verb or an adjective."""
        # The endings that no noun has tell how much the verb or the adjective is used.
        as_verb, as_adjective = defaultdict[str, float](float), defaultdict[str, float](float)
        for form, lemma in self.lemmas.items():
            if form in (lemma + "em", lemma + "m"):
                as_adjective[lemma] += 25 * self.uses(form)
            elif re.fullmatch("ge.+en|.+t", form) and self.lemmas.get(form.title()) != form.title():
                as_verb[lemma] += self.uses(form)
        # The dictionary has "Schloss" under its old spelling.
        reformed = {
            old: new for new, old in self.lemmas.items() if re.sub("ß$", "ss", old) == new != old
        }
        return {
            word: reformed.get(lemma, lemma).lower()
            for form, lemma in self.lemmas.items()
            if lemma.istitle() and (word := form.lower())
            if as_verb[word] + as_adjective[self.lemmas.get(word, "")] < self.uses(word) / 8
        }

    def nominatives(self) -> Iterator[tuple[str, str]]:
        """Of Polish and Russian nouns, which are told from other words by their endings."""
        # "Белка" is a form of "белок", and a headword too. A plural needs more forms to be one.
        sizes = Counter(lemma for form, lemma in self.lemmas.items() if form.islower())
        nouns = {lemma for form, lemma in self.lemmas.items() if form.endswith(_ONLY_OF_NOUNS)}
        for form, lemma in self.lemmas.items():
            # The dictionary has "plakaty" under the rare "plakata".
            shorter = lemma.removesuffix("a")
            is_masculine = self.lemmas.get(f"{shorter}em") == shorter
            if is_masculine and self.uses(shorter) > 20 * self.uses(lemma):
                lemma = shorter
            is_noun = lemma in nouns or not lemma.endswith(_VERB_OR_ADJECTIVE)
            is_abbreviation = len(form) < 3 or len(lemma) > len(form) + 3
            is_rare = self.uses(lemma) < self.uses(form) / _RARE
            is_headword = sizes[form] > (3 if form.endswith(tuple("yieыи")) else 0)
            if is_noun and form.islower() and not (is_headword or is_abbreviation or is_rare):
                yield form, lemma.lower()

    def spellings(self) -> dict[str, str]:
        if self.code == "de":
            others = {word: word for word in map(str.lower, self.lemmas)}
            nouns = [*self.german_nouns(), *re.findall(r"\w+", _SETTLED["de"])]
            return others | {noun: noun.capitalize() for noun in nouns}
        # Most writers leave out the dots of ё. Where nearly all seem to, there are two words.
        dotted = {w.replace("ё", "е"): w for w in self.lemmas if "ё" in w and w.islower()}
        return {a: b for a, b in dotted.items() if self.uses(b) > self.uses(a) / 30}


def _plain(word: str) -> bytes:
    return unicodedata.normalize("NFD", word).encode("ascii", "ignore")
