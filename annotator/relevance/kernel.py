"""How alike a new image and each training image are (equations 1 to 3)."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from annotator.relevance.page import Floats

_BLOCK = 256
"""Training images in one matrix product: its result should stay in the processor's cache."""


class Kernel:
    """Gaussian kernels on the training regions, in the precision that these are given in."""

    def __init__(self, regions: Floats) -> None:
        """`regions` is indexed by image, region and feature."""
        self._blocks = [
            _lay_out(regions[start : start + _BLOCK]) for start in range(0, len(regions), _BLOCK)
        ]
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
