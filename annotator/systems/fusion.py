"""A learnt ranker over the 2009 systems, WordNet, position, and the training items' keywords."""

from functools import partial

from annotator import fusion
from annotator.systems.base import ANY_TEXT, System

SYSTEM = System(
    name="fusion",
    summary="Learns from your gold how to weigh the page's cues, and adds words beyond the page.",
    rank=partial(fusion.rank, "fusion"),
    learn=partial(fusion.learn, "fusion"),
    learns_from_any_gold=True,
    version=2,
    parameters=fusion.TEXT | fusion.ENDING,
    reads=ANY_TEXT,
)
