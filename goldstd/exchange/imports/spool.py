"""Sorting more rows than memory should hold."""

import pickle
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Values in a temporary file. They come back by group, by place, then as they were added."""

    def __init__(self) -> None:
        # SQLite keeps a nameless database on disk, and it goes even if the process is killed.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE spool (grouping TEXT, place REAL, value BLOB)")
        self.count = 0

    def add(self, group: str, value: T, place: float = 0) -> None:
        row = (group, place, pickle.dumps(value))
        self._database.execute("INSERT INTO spool VALUES (?, ?, ?)", row)
        self.count += 1

    def groups(self) -> Iterator[Iterator[T]]:
        self._database.execute("CREATE INDEX IF NOT EXISTS sorted ON spool (grouping, place)")
        query = "SELECT grouping, value FROM spool ORDER BY grouping, place, rowid"
        for _, rows in groupby(self._database.execute(query), itemgetter(0)):
            yield (pickle.loads(value) for _, value in rows)

    def __iter__(self) -> Iterator[T]:
        return (value for group in self.groups() for value in group)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()
