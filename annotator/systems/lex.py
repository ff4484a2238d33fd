"""Lexical distance (Leong & Mihalcea 2009, section 4.2)."""

from annotator.document import Document, Ranking
from annotator.systems import tfidf
from annotator.systems.base import TEXT, Setup, System, best_first


def rank(document: Document, setup: Setup) -> Ranking:
    """Equation 1: tf·idf over the word's least distance to the image."""
    words, weights = setup.candidates(document).words, tfidf.scores(document, setup)
    return best_first({word: weight / words[word].distance for word, weight in weights.items()})


SYSTEM = System("lex", "Distinctive words that stand close to the image.", rank, reads=TEXT)
