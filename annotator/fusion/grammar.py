"""How the words around the image are used: "this woman stands" is likelier shown than "women"."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from annotator.fusion.cues import Columns, column
from annotator.fusion.reading import Reading
from annotator.systems.base import Setup
from annotator.text import head, normalise
from annotator.text.extraction import MEDIUM_WORDS
from annotator.text.tagging import Token, tag
from annotator.text.tokens import sentences

USES = (
    *("after this", "after a", "after the", "after of", "after in", "modifier", "subject"),
    *("plural", "first noun", "in a name", "in a pointing sentence"),
)

_OPENERS = {
    **dict.fromkeys(("this", "these"), "after this"),
    **dict.fromkeys(("a", "an"), "after a"),
    **dict.fromkeys(("in", "on", "at"), "after in"),
    "the": "after the",
    "of": "after of",
}
_POINTERS = MEDIUM_WORDS | {"figure", "shown", "shows", "pictured", "depicts", "here", "below"}
_TEXT_WEIGHT = 0.5


def grammar_cues(words: Sequence[str], reading: Reading, setup: Setup) -> Columns:
    weights: dict[str, dict[str, float]] = {use: {} for use in USES}
    passages = (
        (reading.paragraph_before, _TEXT_WEIGHT),
        (reading.paragraph_after, _TEXT_WEIGHT),
        (reading.document.caption, 1.0),
    )
    for passage, weight in passages:
        for word, use in _uses_in(passage):
            weights[use][word] = weight
    heads = [head(word) if word in reading.nearness else "" for word in words]
    return {use: column(heads, weights[use]) for use in USES}


@lru_cache(maxsize=8000)
def _uses_in(passage: str) -> frozenset[tuple[str, str]]:
    return frozenset(pair for sentence in sentences(passage) for pair in _uses(tag(sentence)))


def _uses(sentence: list[Token]) -> Iterator[tuple[str, str]]:
    edge = Token("", ".", is_word=False, is_name=False)
    points = any(token.text in _POINTERS for token in sentence)
    opener, phrases = "", 0
    for previous, token, following in zip(
        [edge, *sentence], sentence, [*sentence[1:], edge], strict=False
    ):
        if token.tag.startswith("NN"):
            holds = {
                opener: bool(opener),
                "modifier": following.tag.startswith("NN"),
                "subject": following.tag.startswith(("VB", "MD")),
                "plural": token.tag.endswith("S"),
                "first noun": phrases == 0,
                "in a name": token.is_name and (previous.is_name or following.is_name),
                "in a pointing sentence": points,
            }
            yield from ((normalise(token.text), use) for use, found in holds.items() if found)
            phrases += not holds["modifier"]
        elif not token.tag.startswith(("JJ", "CD")):
            opener = _OPENERS.get(token.text, "")
