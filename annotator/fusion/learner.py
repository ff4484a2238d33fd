"""Learning a ranker from a lesson, and annotating a page with it."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from statistics import median
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from annotator.document import Document, Example, Keyword, Neighbour, Ranking
from annotator.fusion import Settings, ranker
from annotator.fusion.gallery import Gallery, descriptions, picturable_page_words
from annotator.fusion.memory import Memory
from annotator.fusion.pages import read
from annotator.fusion.training import Page, cross_fitted, deal, describe, kin_groups, memory_of
from annotator.model import Model
from annotator.systems import get_system
from annotator.systems.base import CannotLearn, Lesson, Progress, Setup, best_first, image_hashes
from annotator.text.tokens import around_image, sentences
from annotator.vision.embeddings import Embeddings, load_embeddings

# A long page has ten words worth giving. A sentence or two has not, and the rest would be guesses
# from another collection's keywords.
SHORT_SHARE = 0.25
SHORT_PAGE_CHANCE = 0.08
MOST_SENTENCES = 3


def likely(keywords: Sequence[Keyword], least_chance: float) -> tuple[Keyword, ...]:
    """Those with at least this chance, or else the best."""
    return tuple(one for one in keywords if one.score >= min(least_chance, keywords[0].score))


def shortened(document: Document, count: int) -> Document:
    """With only the `count` sentences nearest to the image, taken before and after it in turn."""
    before, after = (
        [sentence for paragraph in part for sentence in sentences(paragraph)]
        for part in around_image(document)
    )
    earlier = min(len(before), max((count + 1) // 2, count - len(after)))
    kept = " ".join(before[len(before) - earlier :]), " ".join(after[: count - earlier])
    return replace(
        document, text="\n\n".join(filter(None, kept)), paragraphs_before_image=min(1, earlier)
    )


FEWEST_EXAMPLES = 10
MOST_EXAMPLES = 3000
"""Every training page is compared with every other, so a larger lesson is sampled."""

_WRONG_WORDS_KEPT = 0.3
"""Nearly all candidates are wrong, and a sample of those teaches as much."""
_WORDS_PER_STEP = 128

_one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")
"""Threads would add in another order on a worker with more cores (rule 9)."""
_prepared: WeakKeyDictionary[Model, tuple[Memory, Gallery | None]] = WeakKeyDictionary()


def learn(name: str, lesson: Lesson, setup: Setup) -> Model:
    settings, embeddings = _settings(name, setup)
    examples = _usable(lesson.train, setup.seed, needs_pictures=embeddings is not None)
    pages = []
    for done, example in enumerate(examples, 1):
        pages.append(replace(_page(example.document, setup, embeddings), keywords=example.keywords))
        lesson.progress("Reading training items", done, len(examples))
    if settings.get("vlm"):
        pages = _described(pages, setup, lesson.progress)
    images = np.array([page.image for page in pages]) if embeddings else None
    if embeddings and settings["siglip"]:
        _embed_page_words(pages, embeddings, settings["page_words"], lesson.progress)
    # With SigLIP the copies' words would need vectors of their own, which is the slow part.
    copies = {} if embeddings else _short_copies(pages, setup)

    draw = np.random.default_rng(setup.seed % 2**32)
    values, labels, names = [], [], []
    with _one_thread():
        folds = deal(kin_groups([example.document for example in examples], images), setup.seed)
        if len(set(folds)) < 2:
            raise CannotLearn(
                "The training items all share their text or their image, so none can be held out "
                "from the others. Add items from other pages, or use another study's model."
            )
        described = cross_fitted(pages, folds, embeddings, setup, settings, copies)
        for done, (page, rows) in enumerate(described, 1):
            if rows.words:
                correct = np.array([word in page.keywords for word in rows.words])
                kept = correct | (draw.random(len(correct)) < _WRONG_WORDS_KEPT)
                values.append(rows.values[kept])
                labels += correct[kept].tolist()
                names = rows.names
            lesson.progress("Describing candidate words", done, len(pages) + len(copies))
        memory = memory_of(pages)
    if len(set(labels)) < 2:
        raise CannotLearn(
            "It needs both right and wrong words among the training items' candidates, and found "
            "only one kind. Check that the items have text, and that their keywords are English."
        )

    lesson.progress("Training", 0, 1)
    classifiers = ranker.fit(np.vstack(values), np.array(labels), setup.seed)
    arrays = {**ranker.to_arrays(*classifiers), **memory.to_arrays(), "features": np.array(names)}
    if images is not None:
        arrays["images"] = images.astype(np.float32)
        arrays["hashes"] = np.array([p.sha256 for e in examples if (p := e.document.picture)])
    chosen = {
        "train_items": len(pages),
        "folds": len(set(folds)),
        "word_classes": setup.word_classes,
        **{n: value for n, value in _conditions(settings, embeddings).items() if value is not None},
    }
    if not embeddings:
        lengths = [page.reading.page.length for page in pages]
        chosen["short_page"] = int(SHORT_SHARE * median(lengths))
    return Model(arrays, chosen, image_hashes(examples))


def rank(name: str, document: Document, setup: Setup) -> Ranking:
    """The likeliest words, each with its estimated probability of being correct."""
    settings, embeddings = _settings(name, setup)
    model = setup.model_for(document, _conditions(settings, embeddings))
    if embeddings and document.picture is None:
        return Ranking(())
    page = _page(document, setup, embeddings)
    if settings.get("vlm"):
        [page] = _described([page], setup)
    with _one_thread():
        if model not in _prepared:
            memory = Memory.from_arrays(model.arrays)
            images = np.array(model.arrays.get("images", ()), np.float64)
            _prepared[model] = memory, Gallery(memory, images, embeddings) if embeddings else None
        memory, gallery = _prepared[model]
        rows = describe(page, memory, gallery, setup, settings)
        neighbours: tuple[Neighbour, ...] = ()
        if gallery and page.image is not None and settings["neighbours"]:
            neighbours = gallery.neighbours(page.image, model.arrays["hashes"].tolist())
    if not rows.words:
        return Ranking((), neighbours)
    if rows.names != model.arrays["features"].tolist():
        raise ValueError("The model was learnt by another version of this system. Train it again.")
    chances = expit(ranker.log_odds(model.arrays, rows.values) + math.log(_WRONG_WORDS_KEPT))
    keywords = best_first(dict(zip(rows.words, chances, strict=True))).keywords
    # A model that did not practise on short pages has no such length.
    if page.reading.page.length < model.chosen.get("short_page", 0):
        kept, title = likely(keywords, SHORT_PAGE_CHANCE), page.reading.page.title
        keywords = tuple(one for one in keywords if one in kept or one.word in title)
    return Ranking(likely(keywords, settings["least_chance"]), neighbours)


def _settings(name: str, setup: Setup) -> tuple[Settings, Embeddings | None]:
    """Those of the system with that name, and SigLIP if it looks at the picture."""
    settings = get_system(name).settings(setup.parameters)
    return settings, load_embeddings() if "siglip" in settings else None


def _usable(examples: Sequence[Example], seed: int, needs_pictures: bool) -> list[Example]:
    """Those that can teach, in an order that does not depend on the lesson's."""
    usable = [
        one for one in examples if one.keywords and (one.document.picture or not needs_pictures)
    ]
    if len(usable) < FEWEST_EXAMPLES:
        raise CannotLearn(
            f"It needs at least {FEWEST_EXAMPLES} items with keywords in the train split, or in "
            f"dev if there is no train, and there are {len(usable)}. About 100 is a good start. "
            "Add more, or use a model learnt in another study."
        )
    usable.sort(key=lambda one: (repr(one.document), sorted(one.keywords)))
    if len(usable) > MOST_EXAMPLES:
        return random.Random(seed).sample(usable, MOST_EXAMPLES)
    return usable


def _page(document: Document, setup: Setup, embeddings: Embeddings | None) -> Page:
    image = embeddings.of_picture(document.picture) if embeddings and document.picture else None
    return Page(read(document, setup), None if image is None else image.astype(np.float64))


def _described(pages: Sequence[Page], setup: Setup, learning: Progress | None = None) -> list[Page]:
    pictures = [picture for page in pages if (picture := page.reading.document.picture)]
    found = descriptions(pictures, setup, learning)
    return [replace(page, description=one) for page, one in zip(pages, found, strict=True)]


def _embed_page_words(
    pages: Sequence[Page], embeddings: Embeddings, count: int, progress: Progress
) -> None:
    """Asked for page by page, a quarter of the network's batches would be filler."""
    each = (picturable_page_words(page.reading, count) for page in pages)
    words = list(dict.fromkeys(chain.from_iterable(each)))
    for start in range(0, len(words), _WORDS_PER_STEP):
        progress("Describing the pages' words", start, len(words))
        embeddings.of_words(words[start : start + _WORDS_PER_STEP])


def _short_copies(pages: Sequence[Page], setup: Setup) -> dict[Page, Page]:
    """To practise on: every other page, with zero to three sentences of its text."""
    return {
        page: _page(shortened(page.reading.document, turn % (MOST_SENTENCES + 1)), setup, None)
        for turn, page in enumerate(pages[::2])
    }


def _conditions(settings: Settings, embeddings: Embeddings | None) -> Settings:
    """What a model must have been learnt with."""
    learnt = {name: value for name, value in settings.items() if name != "least_chance"}
    if not embeddings:
        return learnt
    # A model that learnt without descriptions has no `vlm`.
    return {**learnt, "image_model": embeddings.fingerprint, "vlm": settings.get("vlm") or None}
