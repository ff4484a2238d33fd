"""The extended relevance model (Feng & Lapata 2008, section 4).

Words are multiple-Bernoulli, the document adds to the captions, and LDA re-ranks the result.
"""

from dataclasses import replace

from annotator.document import Document, Ranking
from annotator.model import Model
from annotator.relevance import CUTOFF, IMAGE, LDA, Options, learner
from annotator.systems.base import ANY_TEXT, Lesson, Parameter, Setup, System
from annotator.vision.regions import region_features


def learn(lesson: Lesson, setup: Setup) -> Model:
    return learner.learn(lesson, setup, _options(setup))


def rank(document: Document, setup: Setup) -> Ranking:
    return learner.rank(document, setup, _options(setup))


def _options(setup: Setup) -> Options:
    options = Options("bernoulli", **SYSTEM.settings(setup.parameters))
    # The topics are inferred from the document, so they go with it.
    return options if options.document else replace(options, lda=False)


SYSTEM = System(
    name="extmodel",
    summary="Words from the page and from look-alike images' captions, re-ranked by topic.",
    rank=rank,
    learn=learn,
    prepare=region_features,
    parameters={
        "cutoff": CUTOFF,
        "image": IMAGE,
        "document": Parameter(True, "Read the page's text. Without it there is no LDA either."),
        "lda": LDA,
    },
    reads=ANY_TEXT,
    reads_if="document",
)
