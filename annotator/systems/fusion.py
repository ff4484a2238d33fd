"""A learnt ranker over the 2009 systems, WordNet, position, and the training items' keywords."""

from annotator import fusion
from annotator.document import Document, Ranking
from annotator.model import Model
from annotator.systems.base import ANY_TEXT, Lesson, Setup, System


def learn(lesson: Lesson, setup: Setup) -> Model:
    from annotator.fusion import learner  # scipy is too slow to import for a list of names

    return learner.learn(lesson, setup, SYSTEM.settings(setup.parameters))


def rank(document: Document, setup: Setup) -> Ranking:
    from annotator.fusion import learner

    return learner.rank(document, setup, SYSTEM.settings(setup.parameters))


SYSTEM: System = System(
    name="fusion",
    summary="Learns from your gold how to weigh the page's cues, and adds words beyond the page.",
    rank=rank,
    learn=learn,
    learns_from_any_gold=True,
    version=2,
    parameters=fusion.TEXT | fusion.ENDING,
    reads=ANY_TEXT,
)
