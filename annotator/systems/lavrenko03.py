"""The continuous relevance model (Lavrenko, Manmatha & Jeon 2003), trained on captions.

A page gets the words of the training captions, each weighed by how alike the two images are.
"""

from dataclasses import replace

from annotator.document import Document, Ranking
from annotator.model import Model
from annotator.relevance import CUTOFF, IMAGE, LDA, Options, learner
from annotator.systems.base import Lesson, Setup, System
from annotator.vision.regions import region_features


def learn(lesson: Lesson, setup: Setup) -> Model:
    return learner.learn(lesson, setup, _options(setup))


def rank(document: Document, setup: Setup) -> Ranking:
    return learner.rank(document, setup, _options(setup))


def _options(setup: Setup) -> Options:
    return Options("multinomial", document=False, **SYSTEM.settings(setup.parameters))


SYSTEM = System(
    name="lavrenko03",
    summary="Words from the captions of the training images that look most alike.",
    rank=rank,
    learn=learn,
    prepare=region_features,
    parameters={
        "cutoff": CUTOFF,
        "image": IMAGE,
        "lda": replace(LDA, default=False),
    },
)
