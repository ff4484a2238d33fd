"""The unsupervised combination (Leong & Mihalcea 2009, section 5)."""

from annotator.document import Document, Ranking
from annotator.systems import lex, pic, sal, sem
from annotator.systems.base import MAX_KEYWORDS, TEXT, Parameter, Setup, System, best_first

DEPTH = Parameter(20, "How many of each method's best words count.", least=1, most=MAX_KEYWORDS)


def rank(document: Document, setup: Setup) -> Ranking:
    """The words that all four methods propose, by the sum of their ranks; ties in `sem`'s order."""
    depth = SYSTEM.settings(setup.parameters)["depth"]
    lists = [method.rank(document, setup).words[:depth] for method in (sem, lex, sal, pic)]
    agreed = [word for word in lists[0] if all(word in words for words in lists)]
    places = {word: sum(words.index(word) + 1 for words in lists) for word in agreed}
    return best_first({word: len(lists) / total for word, total in places.items()})


SYSTEM: System = System(
    "combined",
    "Only the words that sem, lex, sal and pic all propose.",
    rank,
    parameters={"depth": DEPTH, "threshold": pic.THRESHOLD},
    reads=TEXT,
)
