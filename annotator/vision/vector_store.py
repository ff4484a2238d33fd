"""Vectors kept on disk, for any number of processes to share."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_WAIT_SECONDS = 120
_KEYS_PER_COMMIT = 32


def stored_vectors(
    path: Path, keys: Sequence[str], compute: Callable[[list[str]], Vectors]
) -> Vectors:
    """A row for each key. Those not in the file yet are computed and added."""
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")

        def stored(key: str) -> bytes | None:
            row = database.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
            return row[0] if row else None

        found = {key: stored(key) for key in keys}
        # Looked up again as each turn comes: another worker may have got there meanwhile.
        absent = (key for key, vector in found.items() if not (vector or stored(key)))
        while batch := list(islice(absent, _KEYS_PER_COMMIT)):
            vectors = [vector.astype("<f4").tobytes() for vector in compute(batch)]
            with database:
                # The first vector stays, so that every worker goes on to read the same one.
                database.executemany(
                    "INSERT OR IGNORE INTO vectors VALUES (?, ?)", zip(batch, vectors, strict=True)
                )
        return np.array([np.frombuffer(found[key] or stored(key) or b"", "<f4") for key in keys])
