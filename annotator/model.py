"""What a learner learnt, as plain arrays: opening a model never runs code."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]
_HEADER = "__header__"


@dataclass(frozen=True, eq=False)
class Model:
    arrays: Arrays
    chosen: Mapping[str, Any]
    """What training and tuning settled on, as JSON values."""
    image_hashes: frozenset[str]
    """The images whose labels it learnt from. It must never annotate them."""

    def save(self, file: IO[bytes]) -> None:
        header = {"chosen": dict(self.chosen), "image_hashes": sorted(self.image_hashes)}
        arrays: dict[str, Any] = {**self.arrays, _HEADER: np.array(json.dumps(header))}
        np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(str(arrays.pop(_HEADER)))
        return cls(arrays, header["chosen"], frozenset(header["image_hashes"]))
