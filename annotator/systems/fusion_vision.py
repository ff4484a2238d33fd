"""`fusion`, with SigLIP's scores and the keywords of training images that look alike."""

from annotator import fusion
from annotator.document import Document, Ranking
from annotator.model import Model
from annotator.systems.base import Lesson, Setup, System
from annotator.vision.embeddings import embed_picture, load_embeddings, missing


def learn(lesson: Lesson, setup: Setup) -> Model:
    from annotator.fusion import learner  # scipy is too slow to import for a list of names

    return learner.learn(lesson, setup, SYSTEM.settings(setup.parameters), load_embeddings())


def rank(document: Document, setup: Setup) -> Ranking:
    from annotator.fusion import learner

    return learner.rank(document, setup, SYSTEM.settings(setup.parameters), load_embeddings())


SYSTEM: System = System(
    name="fusion-vision",
    summary="Learns from your gold as fusion does, and also looks at the picture.",
    rank=rank,
    learn=learn,
    learns_from_any_gold=True,
    version=3,
    parameters=fusion.TEXT | fusion.VISION | fusion.ENDING,
    prepare=embed_picture,
    slow=True,
    missing=missing,
)
