"""The keywords of what the local `vlm` says of an image. Each is kept for every study."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from annotator import Progress
from annotator._vlm import asking, local
from annotator._vlm.questions import NoReply, Question
from annotator.cache import cache_folder
from annotator.document import Picture, WordClasses
from annotator.fusion.cues import Columns, by_rank, column
from annotator.fusion.reading import hypernyms_of
from annotator.text import NORMALISER_VERSION
from annotator.text._cleaning import NotUnderstood, described_keywords

MODEL = local.MODELS[0]


@dataclass(frozen=True)
class Description:
    words: Sequence[str]

    def suggestions(self, count: int) -> list[str]:
        return list(self.words[:count])

    def columns(self, words: Sequence[str]) -> Columns:
        ranks = by_rank(list(self.words))
        return {
            "described": [word in ranks for word in words],
            "described rank": column(words, ranks),
            "hypernym of described": column(words, hypernyms_of(ranks)),
        }


def descriptions(
    pictures: Sequence[Picture], word_classes: WordClasses, learning: Progress | None = None
) -> list[Description]:
    """While `learning`, they are made in batches. That is quicker, and rounds differently."""
    prompt, tokens = asking.CAPTION_PROMPT, asking.LOCAL_TOKENS
    questions = [Question("", MODEL, prompt, picture, tokens, 0, 0) for picture in pictures]
    kind = f"{word_classes}-{NORMALISER_VERSION}-{'batched' if learning else 'alone'}"
    files = {one: cache_folder("descriptions", kind) / f"{one.key}.json" for one in questions}
    new = [question for question, file in files.items() if not file.exists()]
    replies = local.ask(new, lambda: True, in_batches=bool(learning))
    for done, (question, reply) in enumerate(replies, 1):
        if isinstance(reply, NoReply):
            raise reply
        words = []
        with suppress(NotUnderstood):  # The other cues still speak.
            words = described_keywords(reply.text, word_classes)
        with NamedTemporaryFile("w", dir=files[question].parent, delete=False) as draft:
            json.dump(words, draft)
        Path(draft.name).replace(files[question])
        if learning:
            learning("Describing the images in words", done, len(new))
    return [Description(json.loads(files[question].read_text())) for question in questions]
