"""Deriving the normaliser's table of plurals. It runs once; see `normaliser`."""

from collections.abc import Iterator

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


def plural_table() -> dict[str, str]:
    """Each plural with its singular. A phrase that must stay as it is maps to itself."""
    nouns = sources.lemmas("noun")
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

    known, common = set(nouns), sources.common_nouns()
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
