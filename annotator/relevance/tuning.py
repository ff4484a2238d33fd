"""Choosing β, μ, α and the reading of equation 7, by trying every combination on dev."""

from collections.abc import Sequence
from itertools import product

from annotator.relevance.estimator import Estimator, Evidence
from annotator.relevance.options import Choice
from annotator.relevance.training import Captioned
from annotator.systems.base import Progress, Scorer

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
    return [
        Choice(mu, beta, alpha, reading)
        for reading in ("training", "page")
        for mu, alpha in product(mus, ALPHAS)
    ]
