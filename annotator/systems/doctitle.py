"""The Doc Title baseline (Leong & Mihalcea 2009, section 5)."""

from annotator.document import Document, Ranking
from annotator.systems.base import Setup, System, best_first


def rank(document: Document, setup: Setup) -> Ranking:
    """The title's candidates in order; if it has none, the first sentence's."""
    page = setup.candidates(document)
    words = page.title or page.first_sentence
    return best_first({word: 1 / place for place, word in enumerate(words, 1)})


SYSTEM = System(
    "doctitle",
    "The words of the page's title, or else of its first sentence.",
    rank,
    reads=("title", "text"),
)
