"""P(w|V) for one page, from a trained model's arrays (equations 1 to 7).

Summing equation 4 over every set of words that holds w leaves P(w|s), so equation 1 gives
P(w|V) = Σ_s P(s|V) P(w|s).
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from annotator.document import Neighbour
from annotator.model import Arrays
from annotator.relevance import Choice, Options
from annotator.relevance.training import Floats, Page, Topics, unpack
from annotator.systems.base import MAX_KEYWORDS

_BLOCK = 256
"""Training images in one matrix product: its result should stay in the processor's cache."""


class Kernel:
    """Gaussian kernels on the training regions, in the precision that these are given in."""

    def __init__(self, regions: Floats) -> None:
        """`regions` is indexed by image, region and feature."""
        starts = range(0, len(regions), _BLOCK)
        self._blocks = [_lay_out(regions[start : start + _BLOCK]) for start in starts]
        self._regions_per_image = regions.shape[1]

    def log_likelihoods(self, regions: Floats, betas: Sequence[float]) -> Floats:
        """log P(V|s) of equation 3, with a row for each β and a column for each training image."""
        count, dimensions = regions.shape
        extended = np.ones((count, dimensions + 1), dtype=self._blocks[0].dtype)
        extended[:, :-1] = regions
        # Most of the work is exp, which numpy does on one core, so the blocks take the threads
        # that BLAS would have. That also makes the sums the same on any number of cores.
        threads = max((library["num_threads"] for library in _blas().info()), default=1)
        with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
            sums = np.hstack(list(pool.map(partial(_log_sums, extended, betas), self._blocks)))
        beta = np.array(betas)[:, np.newaxis]
        own_length = np.square(regions, dtype=np.float64).sum() / (2 * beta)
        normaliser = np.log(self._regions_per_image) + dimensions / 2 * np.log(2 * np.pi * beta)
        result: Floats = sums - own_length - count * normaliser
        return result

    def weights(self, regions: Floats, betas: Sequence[float]) -> Floats:
        """P(s|V): each training image's share in equation 1. The uniform prior cancels."""
        shares: Floats = softmax(self.log_likelihoods(regions, betas), axis=1)
        return shares


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _lay_out(regions: Floats) -> Floats:
    """Indexed by feature, region and image, with −|t|²/2 as a last feature.

    As −|v − t|²/2 = v·t − |t|²/2 − |v|²/2, one product then gives all that depends on t.
    """
    lengths = np.square(regions).sum(axis=2, keepdims=True)
    return np.ascontiguousarray(np.concatenate([regions, -lengths / 2], axis=2).T)


def _log_sums(extended: Floats, betas: Sequence[float], block: Floats) -> Floats:
    """Σ_r log Σ_i exp(closeness of regions r and i / β), for each β and image of the block."""
    closeness = (extended @ block.reshape(len(block), -1)).reshape(-1, *block.shape[1:])
    # Measured from the nearest region, every sum holds a 1 and cannot underflow.
    nearest = closeness.max(axis=1, keepdims=True)
    closeness -= nearest
    nearest_total = nearest.sum(axis=(0, 1), dtype=np.float64)
    terms = closeness if len(betas) == 1 else np.empty_like(closeness)
    rows = []
    for beta in betas:
        np.exp(np.multiply(closeness, 1 / beta, out=terms), out=terms)
        rows.append(np.log(terms.sum(axis=1)).sum(axis=0, dtype=np.float64) + nearest_total / beta)
    return np.array(rows)


NEIGHBOURS = 8


@dataclass(frozen=True)
class Candidates:
    """The words that one page may be given. The arrays run in step."""

    words: NDArray[np.object_]
    columns: NDArray[np.intp]
    """Places in the model's vocabulary; one past the end for a word that it lacks."""
    in_page: Floats
    """Equation 7 on the page's own document."""
    off_topic: NDArray[np.bool_]


class Estimator:
    def __init__(self, arrays: Arrays, options: Options) -> None:
        self.options = options
        self.size = len(arrays["hashes"])
        self._arrays = arrays
        self._words = arrays["words"].astype(object)
        self._columns = {word: column for column, word in enumerate(self._words)}
        self._captions = unpack("captions", arrays)
        self._caption_lengths = self._captions.sum(axis=1)
        self._captions_with_word = self._captions.sum(axis=0)
        self._caption_words = np.flatnonzero(self._captions_with_word)
        self._documents = unpack("documents", arrays) if options.document else None
        self._kernel = Kernel(arrays["regions"]) if options.image else None
        self._topics = Topics(arrays["topics"]) if options.lda else None

    def weights(self, page: Page, betas: Sequence[float]) -> Floats:
        """P(s|V), with a row for each β. With no image to go by, it is the prior."""
        if self._kernel is None or page.regions is None:
            return np.full((len(betas), self.size), 1 / self.size)
        regions = (page.regions - self._arrays["mean"]) / self._arrays["deviation"]
        return self._kernel.weights(regions, betas)

    def candidates(self, page: Page) -> Candidates:
        """The page's best tf·idf words, if the document is used, and then the captions' words."""
        unknown = len(self._words)
        own = page.best_words if self.options.document else ()
        own_columns = np.array([self._columns.get(word, unknown) for word in own], dtype=np.intp)
        others = np.setdiff1d(self._caption_words, own_columns)
        columns = np.concatenate([own_columns, others])
        words = np.concatenate([np.array(own, dtype=object), self._words[others]])

        counts = np.zeros(unknown + 1)
        for word, count in page.counts.items():
            counts[self._columns.get(word, unknown)] = count
        in_page = np.concatenate([[page.counts[word] for word in own], counts[others]])

        off_topic = np.zeros(unknown + 1, dtype=np.bool_)
        if self._topics is not None:
            off_topic[:unknown] = self._topics.off_topic(counts[:unknown])
        return Candidates(words, columns, in_page / max(page.length, 1), off_topic[columns])

    def from_captions(self, weights: Floats, mu: float) -> Floats:
        """Σ_s P(s|V) P(w|s_a), for each word of the vocabulary."""
        frequency = self._captions_with_word
        estimates: Floats
        if self.options.distribution == "bernoulli":
            estimates = (mu * (weights @ self._captions) + frequency) / (mu + self.size)
        else:
            # Lavrenko et al. 2003: P(w|s) = (μ p_w + N_ws) / (μ + N_s).
            scaled = weights / (mu + self._caption_lengths)
            estimates = scaled @ self._captions + mu * frequency / frequency.sum() * scaled.sum()
        return estimates

    def from_documents(self, weights: Floats) -> Floats:
        """Σ_s P(s|V) P(w|s_d), for each word of the vocabulary."""
        if self._documents is None:
            return np.zeros(len(self._words))
        lengths = np.maximum(self._arrays["document_lengths"], 1)
        estimates: Floats = (weights / lengths) @ self._documents
        return estimates

    def neighbours(self, weights: Floats) -> tuple[Neighbour, ...]:
        return tuple(
            Neighbour(
                str(self._arrays["hashes"][row]),
                float(weights[row]),
                tuple(self._words[self._captions[[row]].indices]),
            )
            for row in np.argsort(-weights, kind="stable")[:NEIGHBOURS]
            if weights[row] > 0
        )


class Evidence:
    """One page's candidates under one β. It keeps the sums that tuning asks for again and again."""

    def __init__(self, estimator: Estimator, candidates: Candidates, weights: Floats) -> None:
        self._estimator = estimator
        self._candidates = candidates
        self._weights = weights
        self._from_captions: dict[float, Floats] = {}

    def probabilities(self, choice: Choice) -> Floats:
        """Equation 5, for each candidate."""
        if choice.mu not in self._from_captions:
            estimates = self._estimator.from_captions(self._weights, choice.mu)
            self._from_captions[choice.mu] = self._for_candidates(estimates)
        document = self._candidates.in_page if choice.equation_7 == "page" else self._from_documents
        return choice.alpha * self._from_captions[choice.mu] + (1 - choice.alpha) * document

    def best(self, choice: Choice) -> tuple[list[str], list[float]]:
        """The likeliest words and their scores. Those off the page's topics lose 1 and go last."""
        probabilities = self.probabilities(choice)
        places = _largest(probabilities, MAX_KEYWORDS)
        off_topic = self._candidates.off_topic
        places = places[np.argsort(off_topic[places], kind="stable")]
        scores = probabilities[places] - off_topic[places]
        return self._candidates.words[places].tolist(), scores.tolist()

    @cached_property
    def _from_documents(self) -> Floats:
        return self._for_candidates(self._estimator.from_documents(self._weights))

    def _for_candidates(self, estimates: Floats) -> Floats:
        return np.append(estimates, 0)[self._candidates.columns]


def _largest(values: Floats, count: int) -> NDArray[np.intp]:
    """The places of the largest positive values; those that tie stay in order."""
    least = np.partition(values, -count)[-count] if len(values) > count else 0
    places = np.flatnonzero(values >= least if least else values)
    return places[np.argsort(-values[places], kind="stable")[:count]]
