"""The training set as arrays: the model has no other parameters than its examples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotator.model import Arrays
from annotator.relevance.options import Options
from annotator.relevance.page import Floats, Page
from annotator.relevance.topics import fit_topics
from annotator.systems.base import CannotLearn


@dataclass(frozen=True)
class Captioned:
    sha256: str
    page: Page
    caption: frozenset[str]


def fit(train: Sequence[Captioned], options: Options, seed: int) -> Arrays:
    words = _vocabulary(train, options.cutoff)
    columns = {word: column for column, word in enumerate(words)}
    captions = _table([dict.fromkeys(item.caption, 1) for item in train], columns)
    if not captions.nnz:
        raise CannotLearn(
            f"No word of the training captions is seen {options.cutoff} times or more. "
            "Add training items, or lower the setting “cutoff”."
        )
    arrays = {
        "words": np.array(words),
        "hashes": np.array([item.sha256 for item in train]),
        **_pack("captions", captions),
    }
    documents = _table([item.page.counts for item in train], columns)
    if options.document:
        arrays |= _pack("documents", documents)
        arrays["document_lengths"] = np.array([item.page.length for item in train])
    if options.lda:
        arrays["topics"] = fit_topics(documents, seed)
    if options.image:
        arrays |= _standardised(np.array([item.page.regions for item in train]))
    return arrays


def unpack(name: str, arrays: Arrays) -> csr_array:
    """A table of counts, with a row for each training item and a column for each word."""
    parts = arrays[f"{name}_counts"], arrays[f"{name}_columns"], arrays[f"{name}_rows"]
    return csr_array(parts, shape=(len(arrays["hashes"]), len(arrays["words"])), dtype=np.float64)


def _pack(name: str, table: csr_array) -> dict[str, NDArray[Any]]:
    return {
        f"{name}_counts": table.data,
        f"{name}_columns": table.indices,
        f"{name}_rows": table.indptr,
    }


def _vocabulary(train: Sequence[Captioned], cutoff: int) -> list[str]:
    seen: Counter[str] = Counter()
    for item in train:
        seen.update(item.caption)
        seen.update(item.page.counts)
    return sorted(word for word, count in seen.items() if count >= cutoff)


def _table(rows: Sequence[Mapping[str, int]], columns: Mapping[str, int]) -> csr_array:
    counts, indices, starts = [], [], [0]
    for row in rows:
        for word in sorted(row):
            if word in columns:
                counts.append(row[word])
                indices.append(columns[word])
        starts.append(len(indices))
    return csr_array((counts, indices, starts), shape=(len(rows), len(columns)), dtype=np.int32)


def _standardised(regions: Floats) -> dict[str, NDArray[Any]]:
    mean = regions.mean(axis=(0, 1), dtype=np.float64).astype(regions.dtype)
    deviation = regions.std(axis=(0, 1), dtype=np.float64).astype(regions.dtype)
    # A feature that never varies differs only by rounding, which must not be magnified.
    deviation[deviation < 1e-6] = 1
    regions -= mean
    regions /= deviation
    return {"regions": regions, "mean": mean, "deviation": deviation}
