"""Feng and Lapata's (2008) Table 1 and ablations, redone on a manifest with three splits.

    python -m benchmarks.feng_lapata MANIFEST [--split dev]

Captions are withheld. Each model is trained on train and tuned on dev, for the F at 10 of the table
that it is in. `--split dev` therefore gives optimistic figures, but leaves the test split unread.
"""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from annotator.document import Example, WordClasses
from annotator.knowledge import load_knowledge
from annotator.systems import get_system
from annotator.systems.base import Lesson, Setup
from benchmarks.manifest import Item, examples, read_manifest
from evaluation.scores import Average, score, summarise
from evaluation.significance import t_tests
from evaluation.tally import Tally, mark

DEPTHS = (10, 15, 20)


@dataclass(frozen=True)
class Row:
    system: str
    parameters: Mapping[str, Any] = field(default_factory=dict)


ROWS = {
    "tfidf": Row("tfidf"),
    "doctitle": Row("doctitle"),
    "lavrenko03": Row("lavrenko03"),
    "extmodel": Row("extmodel"),
    "extmodel without LDA": Row("extmodel", {"lda": False}),
    "extmodel without the document": Row("extmodel", {"document": False}),
    "extmodel without the image": Row("extmodel", {"image": False}),
    "lavrenko03 with LDA": Row("lavrenko03", {"lda": True}),
    "lavrenko03 without the image": Row("lavrenko03", {"image": False}),
    "tf": Row("tf"),
}

TABLE_1 = {
    "tfidf": (4.37, 7.09, 5.41, 3.57, 8.12, 4.86, 2.65, 8.89, 4.00),
    "doctitle": (9.22, 7.03, 7.20, 9.22, 7.03, 7.20, 9.22, 7.03, 7.20),
    "lavrenko03": (9.05, 16.01, 11.81, 7.73, 17.87, 10.71, 6.55, 19.38, 9.79),
    "extmodel": (14.72, 27.95, 19.82, 11.62, 32.99, 17.18, 9.72, 36.77, 15.39),
}
PUBLISHED_CHANGES = {"extmodel without LDA": "-0.62", "lavrenko03 with LDA": "+0.41"}
"""In F1, from the paper's section 6."""


@dataclass(frozen=True)
class Result:
    tally: Tally
    chosen: Mapping[str, Any]

    def percentages(self, k: int, average: Average) -> list[float]:
        found = summarise(self.tally.at(k), average)
        return [100 * (value or 0) for value in (found.precision, found.recall, found.f)]

    def f(self, average: Average) -> float:
        return self.percentages(10, average)[2]


class Experiment:
    """One way of scoring. With `cut_off`, rare words leave the golds and the systems' lists."""

    def __init__(
        self, items: Sequence[Item], classes: WordClasses, average: Average, *, cut_off: bool
    ) -> None:
        self._setup = Setup(load_knowledge(), classes)
        self._average = average
        self._splits = {
            name: examples(items, name, "caption", classes) for name in ("train", "dev", "test")
        }
        # An image must not be in the exam and in the lesson too (rule 8).
        for name, later in (("train", "dev"), ("train", "test"), ("dev", "test")):
            taken = {example.document.picture for example in self._splits[later]}
            self._splits[name] = [e for e in self._splits[name] if e.document.picture not in taken]
        self._counts: Callable[[str], bool] = lambda word: True
        if cut_off:
            quickest = self._learnt(Row("lavrenko03", {"image": False}))
            assert quickest.model
            self._counts = set(quickest.model.arrays["words"].tolist()).__contains__

    def run(self, row: Row, split: str) -> Result:
        setup = self._learnt(row)
        if setup.model and split == "dev":
            setup = replace(setup, model=replace(setup.model, image_hashes=frozenset()))
        pages: Sequence[Example] = self._splits[split]
        ranked = [get_system(row.system).rank(page.document, setup).words for page in pages]
        tally = mark(*self._counted(ranked, [page.keywords for page in pages]))
        return Result(tally, setup.model.chosen if setup.model else {})

    def _learnt(self, row: Row) -> Setup:
        setup = replace(self._setup, parameters=row.parameters)
        learn = get_system(row.system).learn
        lesson = Lesson(self._splits["train"], self._splits["dev"], self._f_at_10)
        return replace(setup, model=learn(lesson, setup)) if learn else setup

    def _f_at_10(self, ranked: Sequence[Sequence[str]], golds: Sequence[frozenset[str]]) -> float:
        return score(*self._counted(ranked, golds), 10, self._average).f or 0

    def _counted(
        self, ranked: Sequence[Sequence[str]], golds: Sequence[frozenset[str]]
    ) -> tuple[list[list[str]], list[set[str]]]:
        return (
            [list(filter(self._counts, words))[: max(DEPTHS)] for words in ranked],
            [set(filter(self._counts, gold)) for gold in golds],
        )


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = [cell if isinstance(cell, str) else f"{cell:.2f}" for cell in row]
        print("|", " | ".join(cells), "|", flush=True)


def describe(chosen: Mapping[str, Any]) -> str:
    symbols = {"beta": "β", "mu": "μ", "alpha": "α", "equation_7": "eq. 7"}
    return ", ".join(f"{sign} {chosen[name]}" for name, sign in symbols.items() if name in chosen)


def as_in_the_paper(items: Sequence[Item], split: str) -> None:
    experiment = Experiment(items, "content", "word", cut_off=True)
    results = {name: experiment.run(row, split) for name, row in ROWS.items()}
    table: list[list[str | float]] = []
    for name, published in TABLE_1.items():
        ours = [value for k in DEPTHS for value in results[name].percentages(k, "word")]
        table += [[name, "here", *ours], ["", "published", *published]]
    print_table(
        f"Table 1 on {len(results['tfidf'].tally)} {split} items: content words seen five times or "
        "more in training, averaged over words (%)",
        ["system", "", *(f"{metric}@{k}" for k in DEPTHS for metric in "PRF")],
        table,
    )
    ablations: list[list[str | float]] = []
    for name, row in ROWS.items():
        result = results[name]
        change = f"{result.f('word') - results[row.system].f('word'):+.2f}" * bool(row.parameters)
        published_change = PUBLISHED_CHANGES.get(name, "")
        ablations.append(
            [name, result.f("word"), change, published_change, describe(result.chosen)]
        )
    header = ["run", "F@10", "change", "published change", "chosen on dev"]
    print_table("Ablations, scored in the same way", header, ablations)


def as_in_a_study(items: Sequence[Item], split: str, classes: WordClasses) -> None:
    experiment = Experiment(items, classes, "micro", cut_off=False)
    results = {name: experiment.run(row, split) for name, row in ROWS.items()}
    table: list[list[str | float]] = []
    for name, result in results.items():
        p = t_tests(result.tally.at(10), results["tfidf"].tally.at(10))["f"].p
        against = "" if p is None else f"{p:.2g}"
        micro = result.percentages(10, "micro")
        table.append([name, *micro, against, result.f("word"), describe(result.chosen)])
    print_table(
        f"Against the whole `caption` gold ({classes}), micro-averaged at 10 (%)",
        ["run", "P", "R", "F", "p against tfidf", "F by word", "chosen on dev"],
        table,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    arguments = parser.parse_args()
    items = read_manifest(arguments.manifest)
    as_in_the_paper(items, arguments.split)
    as_in_a_study(items, arguments.split, "content")
    as_in_a_study(items, arguments.split, "nouns")


if __name__ == "__main__":
    main()
