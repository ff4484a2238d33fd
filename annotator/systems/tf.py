"""Term frequency: the floor for any system that reads the page."""

from annotator.document import Document, Ranking
from annotator.systems.base import TEXT, Setup, System, best_first


def rank(document: Document, setup: Setup) -> Ranking:
    words = setup.candidates(document).words
    return best_first({word: found.count for word, found in words.items()})


SYSTEM = System("tf", "The words that the page uses most.", rank, reads=TEXT)
