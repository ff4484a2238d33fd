"""What is wrong with a file, gathered so that one try names it all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from goldstd.errors import Refusal

MOST_PROBLEMS = 20
MOST_WARNINGS_OF_A_KIND = 10


class Findings:
    def __init__(self) -> None:
        self._problems: list[str] = []
        self._examples: dict[str, list[str]] = {}
        self._counts: Counter[str] = Counter()

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note a refusal as a problem, and read on until there are too many."""
        try:
            yield
        except Refusal as refusal:
            self._problems.append(f"{refusal}.")
            if len(self._problems) == MOST_PROBLEMS:
                self._problems.append("Reading stopped here, so there may be more.")
                self.refuse_if_any()

    def refuse_if_any(self) -> None:
        if self._problems:
            advice = "Nothing was imported. Mend the file and import it again:"
            raise Refusal("\n".join([advice, *self._problems]))

    def warn(self, kind: str, where: str, message: str) -> None:
        """`kind` is a plural for the count of those that are not listed, such as "clashes"."""
        self._counts[kind] += 1
        if self._counts[kind] <= MOST_WARNINGS_OF_A_KIND:
            self._examples.setdefault(kind, []).append(f"{where}: {message}.")

    def warnings(self) -> list[str]:
        lines = []
        for kind, examples in self._examples.items():
            lines += examples
            if self._counts[kind] > len(examples):
                lines.append(f"In all there are {self._counts[kind]:,} {kind}.")
        return lines


def quoted(text: str) -> str:
    return f"“{text[:80]}{'…' * (len(text) > 80)}”"
