"""`fusion`, with SigLIP's scores and the keywords of training images that look alike."""

from functools import partial

from annotator import fusion
from annotator.systems.base import System
from annotator.vision.embeddings import embed_picture, missing

SYSTEM = System(
    name="fusion-vision",
    summary="Learns from your gold as fusion does, and also looks at the picture.",
    rank=partial(fusion.rank, "fusion-vision"),
    learn=partial(fusion.learn, "fusion-vision"),
    learns_from_any_gold=True,
    version=3,
    parameters=fusion.TEXT | fusion.VISION | fusion.ENDING,
    prepare=embed_picture,
    slow=True,
    missing=missing,
)
