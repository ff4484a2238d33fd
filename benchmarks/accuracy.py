"""Every system and YAKE against the alt texts and the captions, and an ablation of `fusion`.

pip install ".[vision]" yake
python -m benchmarks.accuracy MANIFEST [--split dev] [--vlm] [--wikipedia DUMP]
"""

import argparse
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

from annotator.document import Document, Example, Ranking
from annotator.fusion.learner import shortened
from annotator.knowledge import load_knowledge
from annotator.model import Model
from annotator.systems import NAMES, get_system
from annotator.systems.base import CannotLearn, Lesson, Setup, System, best_first
from annotator.text import candidates, normalise
from annotator.text.tokens import paragraphs
from annotator.vision.crops import crops
from benchmarks.manifest import Gold, Item, examples, read_manifest
from benchmarks.wikipedia import read_dump
from evaluation.bootstrap import interval
from evaluation.scores import score

K = 10
GOLDS: tuple[Gold, ...] = ("alt", "caption")
PAPERS = ("sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf", "lavrenko03", "extmodel")
SIMPLE = ("tf", "tfidf", "lex", "doctitle")
LEARNERS = ("fusion", "fusion-vision")


@dataclass(frozen=True)
class Result:
    f: float
    interval: tuple[float, float] | None
    seconds_per_page: float = 0
    seconds_to_learn: float = 0

    def __str__(self) -> str:
        bounds = " ({:.1%} to {:.1%})".format(*self.interval) if self.interval else ""
        return f"{self.f:.1%}{bounds}".replace("%", "")


class Bench:
    def __init__(self, items: Sequence[Item], split: str) -> None:
        self._setup = Setup(load_knowledge())
        splits = {item.split for item in items}
        taught = [name for name in ("train", "dev") if name in splits - {split}]
        # Rule 8: no learner is scored on an image that it learnt from.
        seen = {item.document.picture for item in items if item.split in taught}
        scored = [item for item in items if item.document.picture not in seen]
        self.exams = {gold: examples(scored, split, gold) for gold in GOLDS}
        teaching = _without_crops([i for i in items if i.split in taught], self.exams["caption"])
        self._taught = {gold: [examples(teaching, name, gold) for name in taught] for gold in GOLDS}
        self._has_train = "train" in taught
        self._models: dict[str, tuple[Model, float]] = {}
        self._runs = count(1)

    def run(
        self,
        system: System,
        gold: Gold,
        parameters: Mapping[str, Any],
        exam: Sequence[Example] | None = None,
    ) -> Result:
        exam = exam or self.exams[gold]
        print(f"{system.name} against {gold} {dict(parameters) or ''}", file=sys.stderr)
        setup, seconds_to_learn = replace(self._setup, parameters=parameters), 0.0
        if system.learn:
            model, seconds_to_learn = self._learn(system, gold, setup)
            setup = replace(setup, model=model)
        # Spaces at the end change no keyword, and keep a system from reusing another's tagging.
        spaces = " " * next(self._runs)
        pages = [replace(e.document, text=e.document.text + spaces) for e in exam]
        system.rank(replace(pages[0], title=""), setup)  # loading is not a cost of each page
        start = time.process_time()
        ranked = [system.rank(page, setup).words for page in pages]
        seconds = (time.process_time() - start) / len(pages)
        result = _judge(ranked, exam)
        return replace(result, seconds_per_page=seconds, seconds_to_learn=seconds_to_learn)

    def _learn(self, system: System, gold: Gold, setup: Setup) -> tuple[Model, float]:
        assert system.learn
        if not system.learns_from_any_gold:
            if not self._has_train:
                raise CannotLearn("It needs a train split.")
            gold = "caption"
        learning = {name: on for name, on in setup.parameters.items() if name != "least_chance"}
        key = f"{system.name} {gold} {learning}"
        if key not in self._models:
            train, *others = self._taught[gold] or [[]]
            dev = others[0] if others else []
            start = time.process_time()
            model = system.learn(Lesson(train, dev, _f), setup)
            self._models[key] = model, time.process_time() - start
        return self._models[key]


def _without_crops(items: Sequence[Item], exam: Sequence[Example]) -> list[Item]:
    """As in a study."""
    start = time.process_time()
    own, tested = (filter(None, (i.document.picture for i in each)) for each in (items, exam))
    found = crops(own, tested)
    seconds = time.process_time() - start
    print(f"Training leaves out {len(found)} crops of scored photos, found in {seconds:.0f} CPU s.")
    return [item for item in items if item.document.picture not in found]


def _judge(ranked: Sequence[Sequence[str]], exam: Sequence[Example]) -> Result:
    golds = [example.keywords for example in exam]
    return Result(_f(ranked, golds), interval(ranked, golds, K).f)


def _f(ranked: Sequence[Sequence[str]], golds: Sequence[frozenset[str]]) -> float:
    return score([words[:K] for words in ranked], golds, K).f or 0.0


def _best_from_page(example: Example) -> list[str]:
    """Ten of the page's own words, the correct ones first."""
    page = candidates(example.document)
    words = dict.fromkeys([*page.words, *page.title])
    return sorted(words, key=lambda word: word not in example.keywords)[:K]


def _yake(document: Document, setup: Setup) -> Ranking:
    """YAKE's single words, held to the same normal forms and word classes as the golds."""
    import yake

    text, split = paragraphs(document.text), document.paragraphs_before_image
    page = "\n\n".join([document.title, *text[:split], document.caption, *text[split:]])
    allowed = candidates(document, setup.word_classes).words
    scores: dict[str, float] = {}
    for word, cost in yake.KeywordExtractor(n=1, top=100).extract_keywords(page):
        if normalise(word) in allowed:
            scores.setdefault(normalise(word), -cost)
    return best_first(scores)


YAKE = System(
    "YAKE", "A peer.", _yake, missing=lambda: "" if find_spec("yake") else "pip install yake"
)


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _heading(*names: str) -> None:
    print()
    _row(*names)
    _row(*["---"] * len(names))


def print_systems(bench: Bench, systems: Sequence[System]) -> dict[str, list[Result]]:
    _heading("system", "alt", "caption", "CPU s per page", "CPU s to learn")
    results = {}
    for system in systems:
        try:
            if not (reason := system.missing()):
                results[system.name] = [bench.run(system, gold, {}) for gold in GOLDS]
        except CannotLearn as error:
            reason = str(error)
        if reason:
            _row(system.name, f"not run: {reason}", "", "", "")
            continue
        alt, caption = results[system.name]
        learning = f"{alt.seconds_to_learn:.0f}" if system.learn else ""
        _row(system.name, alt, caption, f"{alt.seconds_per_page:.3f}", learning)
    limits = [_judge(list(map(_best_from_page, exam)), exam) for exam in bench.exams.values()]
    _row("best ten of the page's own words", *limits, "", "")
    return results


def print_ratios(results: Mapping[str, list[Result]]) -> None:
    papers = [name for name in PAPERS if name in results]
    learners = [name for name in LEARNERS if name in results]
    if papers and learners:
        best = [max((results[name][at].f, name) for name in papers) for at in range(len(GOLDS))]
        _heading("times the papers' best", *GOLDS)
        for name in learners:
            pairs = zip(results[name], best, strict=True)
            _row(name, *(f"{own.f / f:.2f} × {other}" if f else "" for own, (f, other) in pairs))


def print_likely_words(bench: Bench, names: Sequence[str]) -> None:
    _heading("with `least_chance` 0.1", *GOLDS)
    for name in names:
        _row(name, *(bench.run(get_system(name), gold, {"least_chance": 0.1}) for gold in GOLDS))


def print_with_vlm(bench: Bench) -> None:
    _heading("with `vlm`", *GOLDS, "CPU s per page", "CPU s to learn")
    alt, caption = (bench.run(get_system("fusion-vision"), gold, {"vlm": True}) for gold in GOLDS)
    _row(
        "fusion-vision", alt, caption, f"{alt.seconds_per_page:.3f}", f"{alt.seconds_to_learn:.0f}"
    )
    likely = {"vlm": True, "least_chance": 0.1}
    _row(
        "and `least_chance` 0.1",
        *(bench.run(get_system("fusion-vision"), g, likely) for g in GOLDS),
    )


def print_short_texts(bench: Bench, wikipedia: Sequence[Example]) -> None:
    """`fusion`, taught on the manifest's whole pages, on short pages from there and elsewhere."""
    _heading("caption gold", "items", "best simple system", "fusion", "ratio")
    for source, whole in (("manifest", bench.exams["caption"]), ("Wikipedia", wikipedia)):
        for text, kept in (("two sentences", 2), ("title alone", 0)) if whole else ():
            exam = [replace(one, document=shortened(one.document, kept)) for one in whole]
            found = {
                name: bench.run(get_system(name), "caption", {}, exam)
                for name in (*SIMPLE, "fusion")
            }
            best, own = max(SIMPLE, key=lambda name: found[name].f), found["fusion"]
            ratio = f"{own.f / found[best].f:.2f}" if found[best].f else ""
            _row(f"{source}, {text}", len(exam), f"`{best}` {found[best]}", own, ratio)


def print_ablation(bench: Bench, whole: list[Result]) -> None:
    fusion = get_system("fusion")
    _heading("fusion", *GOLDS)
    _row("whole", *whole)
    for name, parameter in fusion.parameters.items():
        if parameter.default is True:
            _row(f"without `{name}`", *(bench.run(fusion, gold, {name: False}) for gold in GOLDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("manifest", type=Path, help="JSON Lines, with captions and alt texts")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--system", action="append", choices=(*NAMES, YAKE.name))
    parser.add_argument("--no-ablation", action="store_true")
    parser.add_argument("--vlm", action="store_true", help="also fusion-vision with descriptions")
    parser.add_argument("--wikipedia", type=Path, help="a small dump (.xml.bz2), for short texts")
    arguments = parser.parse_args()

    bench = Bench(read_manifest(arguments.manifest), arguments.split)
    sizes = {gold: len(exam) for gold, exam in bench.exams.items()}
    if not all(sizes.values()):
        parser.error(f"the {arguments.split} split needs items with captions and with alt texts")
    print(f"Micro F@{K} in percent, with 95% bootstrap intervals, on the {arguments.split} split.")
    print("alt: {alt} items, captions seen. caption: {caption}, captions withheld.".format(**sizes))
    names = arguments.system or [name for name in (*NAMES, YAKE.name) if name != "vlm"]
    results = print_systems(bench, [get_system(name) if name in NAMES else YAKE for name in names])
    print_ratios(results)
    if learners := [name for name in LEARNERS if name in results]:
        print_likely_words(bench, learners)
    if arguments.vlm:
        print_with_vlm(bench)
    if "fusion" in results:
        articles = read_dump(arguments.wikipedia) if arguments.wikipedia else []
        print_short_texts(bench, examples(articles, arguments.split, "caption"))
    if "fusion" in results and not arguments.no_ablation:
        print_ablation(bench, results["fusion"])


if __name__ == "__main__":
    main()
