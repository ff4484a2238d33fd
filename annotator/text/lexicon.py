"""What tagging needs of WordNet: its collocations, and the lemmas of verbs and adjectives."""

from collections import Counter
from functools import cache

from annotator.text import sources
from annotator.text.normaliser import normalise
from annotator.text.sources import WordClass

# The suffix rules of WordNet's morphy.
_ENDINGS: dict[WordClass, tuple[tuple[str, str], ...]] = {
    "verb": (
        *(("s", ""), ("ies", "y"), ("es", "")),
        *(("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    ),
    "adj": (("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
}


@cache
def entries(word_class: WordClass) -> frozenset[str]:
    return frozenset(sources.lemmas(word_class))


@cache
def collocation_starts() -> frozenset[str]:
    """Every proper beginning of a noun collocation, so that a search can stop early."""
    phrases = (noun.split() for noun in entries("noun") if " " in noun)
    return frozenset(" ".join(words[:end]) for words in phrases for end in range(1, len(words)))


def is_noun(phrase: str) -> bool:
    return phrase in entries("noun") or normalise(phrase) in entries("noun")


def lemma(word: str, word_class: WordClass) -> str:
    """The most used of the verbs or adjectives that this may be a form of; else the word."""
    irregular, uses = _inflections(word_class)
    stems = irregular.get(word) or [
        word.removesuffix(ending) + replacement
        for ending, replacement in _ENDINGS[word_class]
        if word.endswith(ending)
    ]
    known = [stem for stem in (*stems, word) if stem in entries(word_class)]
    return max(known, key=uses.__getitem__, default=word)


@cache
def _inflections(word_class: WordClass) -> tuple[dict[str, list[str]], Counter[str]]:
    return sources.irregular_forms(word_class), sources.use_counts(word_class)
