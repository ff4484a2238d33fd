"""The extended relevance model (Feng & Lapata 2008, section 4).

Words are multiple-Bernoulli, the document adds to the captions, and LDA re-ranks the result.
"""

from dataclasses import replace
from functools import partial

from annotator.relevance import CUTOFF, IMAGE, LDA, Options, learner
from annotator.systems.base import ANY_TEXT, Parameter, Setup, System
from annotator.vision.regions import region_features


def _options(setup: Setup) -> Options:
    options = Options("bernoulli", **SYSTEM.settings(setup.parameters))
    # The topics are inferred from the document, so they go with it.
    return options if options.document else replace(options, lda=False)


SYSTEM: System = System(
    name="extmodel",
    summary="Words from the page and from look-alike images' captions, re-ranked by topic.",
    rank=partial(learner.rank, _options),
    learn=partial(learner.learn, _options),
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
