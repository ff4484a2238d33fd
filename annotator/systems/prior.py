"""The commonest training keywords: the floor for any system that learns."""

from collections import Counter

import numpy as np

from annotator.document import Document, Ranking
from annotator.model import Model
from annotator.systems import base
from annotator.systems.base import CannotLearn, Lesson, Setup, System, best_first, image_hashes


def learn(lesson: Lesson, setup: Setup) -> Model:
    examples = [example for example in lesson.train if example.keywords]
    if not examples:
        raise CannotLearn(
            "It needs at least one item with keywords in the train or dev split, and there is "
            "none. Add some, or use a model learnt in another study."
        )
    counts = Counter(word for example in examples for word in example.keywords)
    words = sorted(counts, key=lambda word: (-counts[word], word))[: base.MAX_KEYWORDS]
    shares = [counts[word] / len(examples) for word in words]
    return Model(
        {"words": np.array(words), "shares": np.array(shares)},
        {"train_items": len(examples), "word_classes": setup.word_classes},
        image_hashes(examples),
    )


def rank(document: Document, setup: Setup) -> Ranking:
    arrays = setup.model_for(document, {}).arrays
    return best_first(dict(zip(arrays["words"].tolist(), arrays["shares"], strict=True)))


SYSTEM = System(
    name="prior",
    summary="The commonest keywords of the training items, the same for every image.",
    rank=rank,
    learn=learn,
    learns_from_any_gold=True,
    any_language=True,
)
