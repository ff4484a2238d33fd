"""The continuous relevance model (Lavrenko, Manmatha & Jeon 2003), trained on captions.

A page gets the words of the training captions, each weighed by how alike the two images are.
"""

from dataclasses import replace
from functools import partial

from annotator.relevance import CUTOFF, IMAGE, LDA, Options, learner
from annotator.systems.base import Setup, System
from annotator.vision.regions import region_features


def _options(setup: Setup) -> Options:
    return Options("multinomial", document=False, **SYSTEM.settings(setup.parameters))


SYSTEM: System = System(
    name="lavrenko03",
    summary="Words from the captions of the training images that look most alike.",
    rank=partial(learner.rank, _options),
    learn=partial(learner.learn, _options),
    prepare=region_features,
    parameters={"cutoff": CUTOFF, "image": IMAGE, "lda": replace(LDA, default=False)},
)
