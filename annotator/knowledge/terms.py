"""The terms of an index: lemmas of content words, each known by a 64-bit hash.

With hashes for names, building and reading need no vocabulary in memory, however large the corpus.
"""

import hashlib
import re
from collections import Counter
from functools import lru_cache

from annotator.text import normalise
from annotator.text.lexicon import entries, lemma
from annotator.text.sources import usual_tags
from annotator.text.spelling import fold

_WORD = re.compile(r"[^\W_]{2,}")
_CONTENT_TAGS = ("NN", "VB", "JJ", "RB", "FW")
_EMPTY_WORDS = frozenset(("is", "are", "was", "were", "be", "been", "has", "have", "had", "not"))
_LONGEST_WORD = 40


def hashed(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest())


def term_counts(text: str) -> dict[int, int]:
    """How often each term occurs."""
    counts = Counter(map(_term, _WORD.findall(fold(text))))
    return {term: count for term, count in counts.items() if term is not None}


@lru_cache(maxsize=200_000)
def _term(word: str) -> int | None:
    if word in _EMPTY_WORDS or word.isdigit() or len(word) > _LONGEST_WORD:
        return None
    if word not in entries("noun") and not usual_tags().get(word, "NN").startswith(_CONTENT_TAGS):
        return None
    noun = normalise(word)
    return hashed(noun if noun in entries("noun") else lemma(noun, "verb"))
