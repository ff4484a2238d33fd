"""The tf·idf baseline (Leong & Mihalcea 2009, section 5)."""

from functools import lru_cache

from annotator.document import Document, Ranking
from annotator.knowledge import Knowledge
from annotator.knowledge.base import Matrix
from annotator.systems.base import TEXT, Setup, System, best_first, strongest

MOST_WORDS_COMPARED = 1500
"""Comparing every word with every other is quadratic, so a longer page is cut to so many."""


def scores(document: Document, setup: Setup) -> dict[str, float]:
    """Every candidate's count times its idf, best first; ties in the page's order."""
    words, idf = setup.candidates(document).words, setup.knowledge.idf
    return strongest({word: found.count * idf(word) for word, found in words.items()})


def words_to_compare(document: Document, setup: Setup) -> tuple[str, ...]:
    """The candidates for the systems that use ESA, in the order that breaks their ties."""
    return tuple(scores(document, setup))[:MOST_WORDS_COMPARED]


@lru_cache(maxsize=1)
def esa_cosines(words: tuple[str, ...], knowledge: Knowledge) -> Matrix:
    """The last page's are kept, as are its scores in each system: `combined` asks for them next."""
    return knowledge.relatedness(words)


def rank(document: Document, setup: Setup) -> Ranking:
    return best_first(scores(document, setup))


SYSTEM = System(
    "tfidf", "Words that are frequent on the page and rare in general English.", rank, reads=TEXT
)
