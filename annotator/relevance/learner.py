"""Learning a relevance model, tuning it on dev, and annotating a page with it."""

import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields
from itertools import product
from weakref import WeakKeyDictionary

from annotator.document import Document, Example, Keyword, Ranking
from annotator.model import Model
from annotator.relevance import Choice, Options
from annotator.relevance.estimator import Estimator, Evidence
from annotator.relevance.training import Captioned, fit, read_page
from annotator.systems.base import CannotLearn, Lesson, Progress, Scorer, Setup
from annotator.text import withhold_caption

BETAS = (1024.0, 256.0, 128.0, 64.0, 32.0, 16.0, 4.0, 1.0)
"""Widest first: of choices that tie, the first and so the smoothest is kept."""
MULTINOMIAL_MUS = (1000.0, 100.0, 10.0, 1.0)
BERNOULLI_MUS_PER_ITEM = (0.1, 1.0, 10.0, 100.0)
"""Equation 6 weighs μ against the number of training items."""
ALPHAS = (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)


def tune(
    estimator: Estimator, dev: Sequence[Captioned], score: Scorer, progress: Progress
) -> tuple[Choice, float]:
    """The best choice, and its score."""
    betas = BETAS if estimator.options.image else BETAS[:1]
    pages = []
    for done, item in enumerate(dev, 1):
        pages.append((estimator.candidates(item.page), estimator.weights(item.page, betas)))
        progress("Comparing images", done, len(dev))

    captions = [item.caption for item in dev]
    scores = {}
    for row, beta in enumerate(betas):
        evidence = [Evidence(estimator, candidates, weights[row]) for candidates, weights in pages]
        for choice in _choices(estimator, beta):
            scores[choice] = score([page.best(choice)[0] for page in evidence], captions)
        progress("Tuning", row + 1, len(betas))
    return max(scores.items(), key=lambda pair: pair[1])


def _choices(estimator: Estimator, beta: float) -> list[Choice]:
    mus: Sequence[float] = MULTINOMIAL_MUS
    if estimator.options.distribution == "bernoulli":
        mus = [round(share * estimator.size, 1) for share in BERNOULLI_MUS_PER_ITEM]
    if not estimator.options.document:
        return [Choice(mu, beta) for mu in mus]
    pairs = list(product(mus, ALPHAS))
    return [Choice(mu, beta, alpha, of) for of in ("training", "page") for mu, alpha in pairs]


FEWEST_TRAIN = 30
FEWEST_DEV = 10
_HELD_OUT_SHARE = 0.2

OptionsOf = Callable[[Setup], Options]
_estimators: WeakKeyDictionary[Model, Estimator] = WeakKeyDictionary()


def learn(options_of: OptionsOf, lesson: Lesson, setup: Setup) -> Model:
    """Train on the lesson's train items, and tune on its dev items."""
    options = options_of(setup)
    train = _read(lesson.train, setup, options, lesson.progress, "Reading training items")
    train_hashes = {item.sha256 for item in train}
    if len(train_hashes) < FEWEST_TRAIN:
        raise CannotLearn(
            f"It needs at least {FEWEST_TRAIN} different captioned images in the train split, and "
            f"there are {len(train_hashes)}. Add more, or use a model learnt in another study."
        )
    dev = _read(lesson.dev, setup, options, lesson.progress, "Reading dev items")
    # A training image is its own nearest neighbour, which would favour the narrowest kernel.
    dev = [item for item in dev if item.sha256 not in train_hashes]
    held_out = set()
    if len(dev) < FEWEST_DEV:
        count = max(FEWEST_DEV, round(len(train_hashes) * _HELD_OUT_SHARE))
        held_out = set(random.Random(setup.seed).sample(sorted(train_hashes), count))
    dev += [item for item in train if item.sha256 in held_out]

    lesson.progress("Training", 0, 1)
    arrays = fit([item for item in train if item.sha256 not in held_out], options, setup.seed)
    lesson.progress("Training", 1, 1)
    choice, score = tune(Estimator(arrays, options), dev, lesson.score, lesson.progress)
    if held_out:
        arrays = fit(train, options, setup.seed)

    unused = set() if options.document else {"alpha", "equation_7"}
    if not options.image:
        unused.add("beta")
    chosen = {
        **{name: value for name, value in asdict(choice).items() if name not in unused},
        "dev_score": score,
        "train_items": len(train),
        "dev_items": len(dev),
        "held_out_of_train": bool(held_out),
        "vocabulary": len(arrays["words"]),
        "word_classes": setup.word_classes,
        **asdict(options),
    }
    return Model(arrays, chosen, frozenset(train_hashes | {item.sha256 for item in dev}))


def rank(options_of: OptionsOf, document: Document, setup: Setup) -> Ranking:
    """The words that are likeliest given the page, and the training images that weighed most."""
    options = options_of(setup)
    model = setup.model_for(document, asdict(options))
    if model not in _estimators:
        _estimators[model] = Estimator(model.arrays, options)
    estimator = _estimators[model]
    tuned = {field.name for field in fields(Choice)} & model.chosen.keys()
    choice = Choice(**{name: model.chosen[name] for name in tuned})

    page = read_page(document, setup, options)
    [weights] = estimator.weights(page, [choice.beta])
    words, scores = Evidence(estimator, estimator.candidates(page), weights).best(choice)
    neighbours = () if page.regions is None else estimator.neighbours(weights)
    return Ranking(tuple(map(Keyword, words, scores)), neighbours)


def _read(
    examples: Sequence[Example], setup: Setup, options: Options, progress: Progress, stage: str
) -> list[Captioned]:
    """Those with an image and a caption, in an order that does not depend on the lesson's."""
    items = []
    for done, example in enumerate(examples, 1):
        if example.document.picture and example.keywords:
            # The caption is the label: left in the document, tuning would learn to copy it.
            page = read_page(withhold_caption(example.document), setup, options)
            items.append(Captioned(example.document.picture.sha256, page, example.keywords))
        progress(stage, done, len(examples))
    return sorted(items, key=lambda item: (item.sha256, sorted(item.caption)))
