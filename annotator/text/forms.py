"""The English normaliser's tables of plurals and spellings, built once from WordNet.

Studies keep their normaliser, so a released table never changes: a new version adds its own.
"""

import json
import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from pathlib import Path

from annotator.cache import built_once
from annotator.text import sources

_WHOLE = """
    acoustics aesthetics aids alps analytics athletics auspices barracks basics bellows belongings
    billiards binoculars blues boxers braces briefs ceramics checkers clothes commons
    congratulations corps crossroads customs data dice dynamics earnings economics electronics
    ethics eyeglasses fries glasses goggles goods graffiti graphics grits headquarters humanities
    jeans leggings linguistics mars mathematics means measles mechanics media mores news odds
    olympics optics outdoors outskirts overalls pajamas panties pants paparazzi physics pliers
    politics premises pyjamas rapids remains riches scissors scrubs series shears shorts slacks
    species spectacles statistics sunglasses surroundings suspenders thanks tights tongs trivia
    tropics trousers tweezers underpants wales woods
    alas capita does dui has https ses was
"""
"""Words that look plural, but whose singular is another thing or no word at all."""

_SETTLED = {
    "ads": "ad",
    "axes": "axe",
    "bacteria": "bacterium",
    "bases": "base",
    "bikers": "biker",
    "cds": "cd",
    "darts": "dart",
    "djs": "dj",
    "ids": "id",
    "pcs": "pc",
    "protestors": "protestor",
    "tvs": "tv",
    "wine glasses": "wine glass",
}
"""Plurals that the rules would miss, or give the rarer reading."""

_SHORTEST_SINGULAR = 3
_LEAST_FREQUENCY = 5e-8


@cache
def plurals(version: int) -> dict[str, str]:
    """Each plural with its singular. What must stay as it is may map to itself."""
    if version == 1:
        return _stored("normaliser-1", "plurals.json", _first_plurals)
    return plurals(1) | _stored("normaliser-2-plurals", "changes.json", _changed_plurals)


@cache
def spellings() -> dict[str, str]:
    """Compounds, closed or with spaces for their hyphens, each with the spelling that counts."""
    return _stored("normaliser-2-spellings", "spellings.json", _spellings)


def _stored(folder: str, name: str, make: Callable[[], dict[str, str]]) -> dict[str, str]:
    def write(draft: Path) -> None:
        (draft / name).write_text(json.dumps(make()), encoding="utf-8")

    table: dict[str, str] = json.loads((built_once(folder, write) / name).read_bytes())
    return table


def _first_plurals() -> dict[str, str]:
    nouns = list(sources.entries("noun"))
    words = _word_plurals(nouns)
    return words | _phrase_plurals(nouns, words)


def _regular_plurals(noun: str) -> Iterator[str]:
    if noun.endswith(("s", "x", "z", "ch", "sh", "o")):
        yield noun + "es"
    if not noun.endswith("s"):
        yield noun + "s"
    if noun.endswith("y"):
        yield noun[:-1] + "ies"
    if noun.endswith("man"):
        yield noun[:-3] + "men"
    if noun.endswith("sis"):
        yield noun[:-2] + "es"


def _word_plurals(nouns: list[str]) -> dict[str, str]:
    from wordfreq import get_frequency_dict  # needed only to build the table

    known = set(nouns)
    common = {name for one in sources.all_synsets("n") for name in one.names if name.islower()}
    tags, uses = sources.usual_tags(), sources.use_counts("noun")
    frequency = get_frequency_dict("en")
    whole = set(_WHOLE.split())

    readings: dict[str, list[str]] = {}
    for noun in nouns:
        if noun.isalpha() and len(noun) >= _SHORTEST_SINGULAR:
            for plural in _regular_plurals(noun):
                readings.setdefault(plural, []).append(noun)
    for plural, singulars in sources.irregular_forms("noun").items():
        if plural.isalpha():
            readings.setdefault(plural, []).extend(s for s in singulars if s.isalpha())
    for plural, singular in _newer_plurals(frequency, known):
        if not readings.get(plural) and plural not in known:
            readings[plural] = [singular]

    def is_plural(word: str, singular: str) -> bool:
        if word in whole or word == singular:
            return False
        if word in tags:
            return tags[word] in ("NNS", "VBZ") or (word not in known and singular in common)
        if word in known:
            return word in common and singular in common and word.endswith("s")
        return singular in common or tags.get(word.title()) != "NNP"

    table = {}
    for plural, singulars in readings.items():
        if singulars:
            singular = max(singulars, key=lambda noun: (uses[noun], frequency.get(noun, 0)))
            if is_plural(plural, singular):
                table[plural] = singular
    return table | _SETTLED


def _newer_plurals(frequency: dict[str, float], known: set[str]) -> Iterator[tuple[str, str]]:
    """Pairs that WordNet lacks, such as "selfies": both in use, and the singular not far rarer."""
    for word, share in frequency.items():
        if share < _LEAST_FREQUENCY or word in known or not (word.isascii() and word.isalpha()):
            continue
        plural = word + "es" if word.endswith(("x", "ch", "sh")) else word + "s"
        in_use = _LEAST_FREQUENCY / 4 <= frequency.get(plural, 0) <= 4 * share
        if in_use and len(word) > _SHORTEST_SINGULAR and not word.endswith(("s", "u")):
            yield plural, word


def _phrase_plurals(nouns: list[str], words: dict[str, str]) -> dict[str, str]:
    """The phrases for which the singular of the last word would be the wrong answer."""
    phrases = {noun for noun in nouns if " " in noun}
    whole = set(_WHOLE.split())
    table = {
        plural: singulars[0]
        for plural, singulars in sources.irregular_forms("noun").items()
        if " " in plural and plural not in phrases
    }
    for phrase in sorted(phrases):
        singular = " ".join(words.get(word, word) for word in phrase.split())
        if singular != phrase and singular not in phrases:
            table[phrase] = phrase  # "united states"
        start, _, last = phrase.rpartition(" ")
        for plural in whole.intersection(_regular_plurals(last)):
            if f"{start} {plural}" not in phrases:
                table[f"{start} {plural}"] = phrase  # "hearing aids"
    return table


_ALSO_WHOLE = """
    antics bangs bitters bleachers blinds breeches chaps clippers cosmetics crisps draughts falls
    greens khakis manners narrows savings specs sweats sweets valuables vocals
    billings cheerios chequers eggers emirates hicks krispies pappas reeves robles sanders skittles
    snickers
"""
"""Normaliser 2 adds these to `_WHOLE`. The last are names."""
_WHOLE_PHRASES = """
    blue jeans, body politics, common goods, lounging pajamas, lounging pyjamas, optical glasses,
    safety glasses, swim trunks, trade goods
"""
_ALSO_COUNTED = """
    atv brit canary domino gospel lineman loo psalm quaker raffle roman rv sill suv
"""
_DRINKS = """
    beverage champagne cider cocktail drink juice margarita martini pint sherry soda tea whiskey
    whisky
"""
"""Their glasses are not worn."""


def _changed_plurals() -> dict[str, str]:
    """Where normaliser 2 differs from 1."""
    first, nouns, also_whole = plurals(1), sources.entries("noun"), set(_ALSO_WHOLE.split())
    whole = also_whole.union(_WHOLE.split())
    table = {plural: noun for noun in _ALSO_COUNTED.split() for plural in _regular_plurals(noun)}
    table |= {f"{drink} glasses": f"{drink} glass" for drink in _DRINKS.split()}
    table["french fry"] = "french fries"
    for phrase in nouns:
        start, _, last = phrase.rpartition(" ")
        if start and f"{last}s" in also_whole and f"{phrase}s" not in nouns:
            table[f"{phrase}s"] = phrase  # "venetian blinds"
        # A dish that WordNet lists only in the plural is usually said so: "scrambled eggs".
        if first.get(phrase) == phrase and last in first and last not in whole:
            singular = f"{start} {first[last]}"
            if sources.synsets(phrase, "n")[0].kind == sources.FOOD and singular not in nouns:
                table[singular] = phrase
    for plural, [singular, *_] in sources.irregular_forms("noun").items():
        if "-" in plural and plural not in nouns:  # "passers-by"
            table[plural.replace("-", " ")] = table[plural.replace("-", "")] = singular
    for form, spelling in spellings().items():
        last = form.rpartition(" ")[2]
        if last.isalpha() and not last.endswith(("s", "ed", "ing")):
            for plural in _regular_plurals(last):  # "close ups" and "tshirts"
                written = form.removesuffix(last) + plural
                if not any([plural in first, plural in whole, written in nouns]):
                    table[written] = spelling
    return table | {kept: kept for kept in [*also_whole, *_listed(_WHOLE_PHRASES)]}


_SETTLED_SPELLINGS = """
    back|yard, cell phone, close-up, e-bike, flip-flop, hard hat, high chair, high school, hot dog,
    ice cream cone, note|book, shower|head, smart|phone, sun|flower, v-neck, wet suit, wi-fi,
    wine glass, x-ray
"""
"""Compounds that WordNet lacks, or that the rules would leave apart. A bar is a closed joint."""
_OTHER_THINGS = """
    airbus bedrock carnation cashmere cation catsup catwalk cockpit facetime firestone glasshouse
    gumtree kickstarter letterman longlegs powerpoint pullin salesforce sandman sunglass tinplate
    todo wallflower watershed windfall
"""
"""Not what their two parts mean."""
_BODY_PARTS = ("face", "head", "neck", "nose", "tail", "wing")
"""A "bull head" is the head of a bull, and a bullhead is a fish."""
_COMMON_FREQUENCY = 1.5e-6


def _spellings() -> dict[str, str]:
    from wordfreq import get_frequency_dict  # needed only to build the table

    frequency, nouns = get_frequency_dict("en"), sources.entries("noun")
    other_things = set(_OTHER_THINGS.split())
    hyphenated = (word.split("-") for word in sources.entries("adj") if "-" in word)
    table = {" ".join(words): "-".join(words) for words in hyphenated if not _is_phrase(words)}
    for noun in nouns:
        spaced = noun.replace("-", " ")
        words, closed = spaced.split(" "), spaced.replace(" ", "")
        if spaced == closed:
            if frequency.get(noun, 0) >= _LEAST_FREQUENCY and noun not in other_things:
                table |= {split: noun for split in _splits(noun) if split not in nouns}
            continue
        best = spaced if spaced in nouns or _is_phrase(words) else noun
        if closed in frequency and closed not in other_things and _is_closed_form(closed, noun):
            is_common = frequency.get(closed, 0) >= _COMMON_FREQUENCY
            is_first = closed in nouns and _is_listed_first(closed, noun)
            if is_first or (is_common and (closed in nouns or _are_plain_nouns(words))):
                best = closed
            table[closed] = table[spaced] = best
        elif "-" in best or spaced in table:
            table[spaced] = best
    for best in _listed(_SETTLED_SPELLINGS):
        spaced = re.sub("[|-]", " ", best)
        table[spaced] = table[spaced.replace(" ", "")] = best.replace("|", "")
    return table


def _is_closed_form(closed: str, compound: str) -> bool:
    """Whether it can only be that compound. A "green light" may be any light that is green."""
    if not closed.isalpha() or (" " in compound and _is_adjective(compound.split(" ")[0])):
        return False
    if own := sources.synsets(closed, "n"):
        return own[0] in sources.synsets(compound, "n")
    other_classes = map(sources.entries, ("verb", "adj", "adv"))
    lists: list[Container[str]] = [sources.usual_tags(), plurals(1), *other_classes]
    return len(closed) > 3 and not any(closed in each or closed.title() in each for each in lists)


def _splits(noun: str) -> Iterator[str]:
    """Such as "pick up", or "skate board": WordNet explains it by a part, unlike a "car pet"."""
    if (verb := re.fullmatch("(.{3,})(up|out|off)", noun)) and verb[1] in sources.usual_tags():
        yield " ".join(verb.groups())
    for cut in range(3, len(noun) - 2):
        parts = noun[:cut], noun[cut:]
        if _are_plain_nouns(parts) and parts[1] not in _BODY_PARTS:
            for sense in sources.synsets(noun, "n")[:2]:
                wider = [name for parent in sense.parents() for name in parent.names]
                said = " ".join([sense.gloss, *sense.names, *wider]).replace(noun, "").split()
                is_explained = any(w.startswith(parts) or w.endswith(parts[1]) for w in said)
                is_thing = sense.kind in sources.VISIBLE and sense.kind != sources.PLANT
                if is_explained and is_thing and noun in sense.names:
                    yield " ".join(parts)


def _are_plain_nouns(words: Sequence[str]) -> bool:
    nouns, tags = sources.entries("noun"), sources.usual_tags()
    if not all(word in nouns and word in tags and len(word) > 2 for word in words):
        return False
    is_noun = tags[words[0]].startswith(("NN", "VB")) and not _is_adjective(words[0])
    return is_noun and tags[words[-1]] not in ("IN", "RB", "RP")


def _is_adjective(word: str) -> bool:
    is_oftener = sources.use_counts("adj")[word] > sources.use_counts("noun")[word]
    return is_oftener or sources.usual_tags().get(word) == "JJ"


def _is_phrase(words: list[str]) -> bool:
    """Whether they are as usual with no hyphen, as "blue collar" and "dark green" are."""
    first, *rest = (sources.usual_tags().get(word, "") for word in words)
    is_modifier = first.startswith(("NN", "JJ", "CD", "VBG")) and words[0] not in ("self", "half")
    return is_modifier and rest in (["NN"], ["NNS"], ["JJ"]) and len(words[0]) > 2


def _is_listed_first(closed: str, compound: str) -> bool:
    names = [name.lower() for name in sources.synsets(closed, "n")[0].names]
    return names.index(closed) < names.index(compound)


def _listed(phrases: str) -> list[str]:
    return [phrase.strip() for phrase in phrases.split(",")]
