"""A study's language, which gives each keyword its one normal form (rules 6 and 22).

`langcodes` and `regex` are imported late, so that a command on an English study never loads them.
"""

import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache

from annotator.text import base_forms, normaliser
from annotator.text.tokens import PUNCTUATION, visible

COMMON_TAGS = """
    en ar bn ca zh-Hans zh-Hant cs da nl fi fr de el he hi hu id it ja ko nb fa pl pt pt-BR ro ru
    es sw sv th tr uk ur vi
""".split()  # noqa: SIM905
"""What a form suggests, and the first to be offered in place of an unknown tag."""

# Those that are far from the English name.
_OWN_NAMES = {
    "deutsch": "de",
    "español": "es",
    "français": "fr",
    "nederlands": "nl",
    "polski": "pl",
    "türkçe": "tr",
    "русский": "ru",
    "العربية": "ar",
    "中文": "zh",
    "日本語": "ja",
}
_RIGHT_TO_LEFT = ("Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Syrc", "Thaa")
# Unicode's scripts for a tag's script, and for the languages that are written in several.
_SCRIPTS = {
    "Aran": "Arab",
    "Hans": "Hani",
    "Hant": "Hani",
    "Jpan": "Hani Hira Kana",
    "Kore": "Hang Hani",
    "Latf": "Latn",
    "grc": "Grek",
    "pa": "Guru Arab",
    **dict.fromkeys(("az", "bs", "kk", "sr", "uz"), "Latn Cyrl"),
}
_ALL = ""
# The languages, what they may write, and what it is counted as.
_SPELLING = (
    (_ALL, "[\ufe00-\ufe0f\U000e0100-\U000e01ef]", ""),  # the choice of a glyph
    (_ALL, "(?<=[аеёиоуыэюяєії])[\u0300\u0301]", ""),  # stress
    (_ALL, "i\u0307", "i"),  # Python's lower case of İ
    (_ALL, r"(?<=[^\W\d])σ\b", "ς"),
    (_ALL, "\u0640", ""),  # tatweel
    ("(?!ks$)", "[\u064b-\u0652\u0670\u06d6-\u06ed]", ""),  # vowel marks, which Kashmiri needs
    ("(?!yi$)", "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]", ""),  # likewise points
    (_ALL, "(?<=[גזצץת])'", "׳"),
    (_ALL, '(?<=[א-ת])"(?=[א-ת])', "״"),
    (_ALL, "־", "-"),
    # Joiners are part of the spelling in Persian and in the scripts of India.
    (_ALL, "(?<![\u0600-\u0dff])[\u200c\u200d]|[\u200c\u200d](?![\u0600-\u0dff])", ""),
    ("ar$", "[\u200c\u200d]", ""),
    # Thai's and Lao's "am", which NFKC takes apart.
    (_ALL, "\u0e4d\u0e32", "\u0e33"),
    (_ALL, "\u0ecd\u0eb2", "\u0eb3"),
    # What a neighbour's keyboard gives.
    ("(fa|ur)$", "\u064a", "\u06cc"),
    ("(fa|ur)$", "\u0643", "\u06a9"),
    ("ro$", "ş", "ș"),
    ("ro$", "ţ", "ț"),
)


class UnknownLanguage(ValueError):
    """Its message names the tags that are near."""


@dataclass(frozen=True)
class Language:
    tag: str = "en"
    version: int = normaliser.NORMALISER_VERSION
    """Of the normaliser. A study keeps the one that it began with, so its golds never move."""

    @property
    def code(self) -> str:
        """The tag without its script or region."""
        return self.tag.partition("-")[0]

    @property
    def is_english(self) -> bool:
        return self.code == "en"

    @property
    def name(self) -> str:
        """In English, such as "Spanish (Mexico)"."""
        if self.tag == "en":
            return "English"
        names = _names()
        details = ", ".join(names.get(part, part) for part in self.tag.split("-")[1:])
        return f"{names[self.code]} ({details})" if details else names[self.code]

    @property
    def is_right_to_left(self) -> bool:
        return _script(self.tag) in _RIGHT_TO_LEFT

    def normalise(self, typed: str) -> str:
        """The keyword as it is counted, or "" if it has no letter or digit."""
        return _normalise(self.code, self.version, typed)

    def spelt(self, keyword: str) -> str:
        """A normal form as speakers write it: a German noun has its capital."""
        return base_forms.spelt(keyword, self.code) if self.code in ("de", "ru") else keyword

    def prepare(self) -> None:
        """Build and open its tables, which takes seconds the first time on a machine."""
        self.normalise("words")
        self.is_other_script("é")

    def is_other_script(self, text: str) -> bool:
        """Whether over two thirds of its words have no letter of this language's scripts."""
        if (script := _script(self.tag)) == "Latn" and text.isascii():
            return False
        import regex

        own = _SCRIPTS.get(self.tag) or _SCRIPTS.get(script, script)
        letter = regex.compile("|".join(rf"\p{{Script={each}}}" for each in own.split()))
        words = regex.findall(r"\p{L}[\p{L}\p{M}]*", text)
        return 3 * sum(1 for word in words if letter.search(word)) < len(words)


@lru_cache(maxsize=200_000)
def _normalise(code: str, version: int, typed: str) -> str:
    if code == "en":
        return normaliser.normalise(typed, version)
    # One step can uncover work for another; repeating them makes the whole idempotent.
    while (keyword := base_forms.base_form(_fold(typed, code), code)) != typed:
        typed = keyword
    return keyword


def _fold(typed: str, code: str) -> str:
    """Without the differences that the language's readers pass over. Accents are not such."""
    text = unicodedata.normalize("NFKC", typed.translate(PUNCTUATION))
    if code in ("az", "crh", "gag", "tr"):
        text = text.replace("I", "ı")
    if not (text := text.lower()).isprintable():
        text = "".join(one if one in "\u200c\u200d" else visible(one) for one in text)
    if max(text, default="") > "ÿ":  # No rule is about Latin-1, and an answer waits for this.
        for languages, pattern, replacement in _SPELLING:
            if re.match(languages, code):
                text = re.sub(pattern, replacement, text)
    keyword = normaliser.tidy(text)
    # A geresh makes another letter, at the end of a word too.
    return f"{keyword}׳" if keyword and f"{keyword}׳" in text else keyword


@cache
def get_language(tag: str = "en", version: int = normaliser.NORMALISER_VERSION) -> Language:
    """The language of a BCP 47 tag, however it is spelt."""
    if tag == "en":
        return Language(tag, version)
    from langcodes import standardize_tag, tag_is_valid

    tag = tag.strip()
    if tag.isascii() and tag_is_valid(tag):
        language = Language(standardize_tag(tag), version)
        if not re.fullmatch("und|mul|mis|zxx|x|i|q[a-t][a-z]", language.code):
            return language
    near = ", ".join(f"{each} for {Language(each).name}" for each in _near(tag))
    raise UnknownLanguage(f"There is no language with the tag “{tag[:40]}”. Try {near}.")


def _near(typed: str) -> list[str]:
    """Tags for what may be a language's name, the start of one, or a country's code."""
    from langcodes.data_dicts import LIKELY_SUBTAGS

    word = re.split(r"[-_(]", typed.lower())[0].strip()
    tags = {name.lower(): tag for tag, name in _names().items() if tag.islower() and len(tag) < 4}
    common = {_names()[tag[:2]].lower(): tag[:2] for tag in COMMON_TAGS} | _OWN_NAMES
    near = [
        word if word in tags.values() else None,
        tags.get(word),
        *(tag for name, tag in common.items() if word and name.startswith(word)),
        LIKELY_SUBTAGS.get(f"und-{word.upper()}", "").partition("-")[0],
        *(common[name] for name in get_close_matches(word, common, cutoff=0.75)),
    ]
    return list(dict.fromkeys(filter(None, near)))[:3] or ["en", "es", "pt-BR"]


@cache
def _names() -> dict[str, str]:
    """Of languages, scripts and regions, from IANA's registry."""
    from langcodes.registry_parser import parse_registry

    names = {
        entry["Subtag"]: entry["Description"][0].partition(" (")[0]
        for entry in parse_registry()  # type: ignore[no-untyped-call]
        if "Subtag" in entry and entry.get("Scope") not in ("special", "private-use")
    }
    return names | {"el": "Greek", "Hans": "Simplified", "Hant": "Traditional"}


@cache
def _script(tag: str) -> str:
    if tag == "en":
        return "Latn"
    import langcodes

    return langcodes.get(tag).maximize().script or "Latn"


ENGLISH = get_language()


def normalise(word: str, language: str = "en") -> str:
    """A keyword's normal form.

    >>> normalise("Sore  Throats!")
    'sore throat'
    """
    return get_language(language).normalise(word)
