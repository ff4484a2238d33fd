"""How often the local judge is right, and how much it narrows the interval of people's ticks.

    python -m benchmarks.judge COCO TAGGERS [--part train2017] [--replies FILE]

COCO holds the photos, in train2017/ and val2017/. TAGGERS holds coco-objects.json, with the objects
that people outlined in each, and runs.csv and ticks.csv, with three systems' words on val2017 and
those that are true. The prompt and the threshold may be chosen on train2017 only.
"""

import argparse
import csv
import hashlib
import json
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from annotator.document import Picture
from annotator.vlm import NoReply, Question, local
from evaluation.shares import Share

TARGET = 0.8
DRAWS = 500
STUDIES = ((79, 30), (79, 50), (600, 200))
"""Images, and the sample. A study that has more images than there are photos repeats them."""
Ticks = Mapping[str, Mapping[str, bool]]
"""Whether a word fits, by the photo's file name and the word."""


def objects(file: Path, photos: Sequence[str], training: Sequence[str]) -> Ticks:
    """As many absent objects as present, those most often seen with them (POPE: Li et al. 2023)."""
    listed = json.loads(file.read_text())
    present = listed["present"]
    together = Counter((a, b) for name in training for a in present[name] for b in present[name])

    def of(there: Sequence[str]) -> dict[str, bool]:
        absent = sorted(
            set(listed["categories"]).difference(there),
            key=lambda word: (
                -sum(together[word, it] for it in there),
                -together[word, word],
                word,
            ),
        )
        return dict.fromkeys(there, True) | dict.fromkeys(absent[: len(there)], False)

    return {name: of(present[name]) for name in photos}


def systems(folder: Path) -> dict[str, Ticks]:
    def rows(name: str) -> list[dict[str, str]]:
        return list(csv.DictReader((folder / name).read_text().splitlines()))

    true = {(row["item"], row["keyword"]) for row in rows("ticks.csv")}
    found: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
    for row in rows("runs.csv"):
        item, word = row["item"], row["keyword"]
        found[row["system"]][f"{item:0>12}.jpg"][word] = (item, word) in true
    return dict(found)


def mixed(runs: Sequence[Ticks]) -> Ticks:
    """Five of all the runs' words. Unlike theirs, its false words vary from image to image."""
    random, found = np.random.default_rng(0), {}
    for name in runs[0]:
        pool = {word: fits for run in runs for word, fits in run[name].items()}
        found[name] = {word: pool[word] for word in random.choice(sorted(pool), 5, replace=False)}
    return found


def judged(folder: Path, wanted: Sequence[Ticks], file: Path | None) -> Ticks:
    kept = json.loads(file.read_text()) if file and file.exists() else {}
    found, seconds = {}, []
    for name in wanted[0]:
        photo = folder / name
        picture = Picture(hashlib.sha256(photo.read_bytes()).hexdigest(), photo.read_bytes)
        words = tuple(sorted({word for ticks in wanted for word in ticks[name]}))
        question = Question("", local.MODELS[0], local.JUDGE_PROMPT, picture, 1, 0, 0, words=words)
        if question.key not in kept:
            start = time.process_time()
            [(_, reply)] = local.ask([question], lambda: True, in_batches=False)
            if isinstance(reply, NoReply):
                raise reply
            kept[question.key] = json.loads(reply.text), time.process_time() - start
            if file:
                file.write_text(json.dumps(kept))
        found[name], spent = kept[question.key]
        seconds.append(spent)
    counts = [len(fits) for fits in found.values()]
    print(
        f"{len(found)} photos, with {np.mean(counts):.1f} words each. "
        f"The median took {np.median(seconds):.1f} CPU s.\n"
    )
    return found


def print_agreement(truths: Mapping[str, Ticks], judge: Ticks) -> None:
    print("| | true words | accepted | false words | rejected | right |\n" + "|---" * 6 + "|")
    for title, truth in truths.items():
        fits, said = np.array(
            [(fits, judge[name][word]) for name in truth for word, fits in truth[name].items()]
        ).T
        cells = [title]
        for right in (said[fits], ~said[~fits]):
            cells += [str(len(right)), f"{right.mean():.1%}" if len(right) else ""]
        print("|", " | ".join(cells), f"| {(fits == said).mean():.1%} |")
    print(f"\nThe target for objects is {TARGET:.0%}.\n")


def widths(truth: Ticks, judge: Ticks, images: int, size: int) -> tuple[float, float, float]:
    """The mean width of the interval: people on the sample, with the judge, and people on all."""
    counts = np.array(
        [
            (len(ticks), sum(not ticks[w] for w in ticks), sum(not judge[name][w] for w in ticks))
            for name, ticks in truth.items()
        ]
    )
    random, found = np.random.default_rng(0), []
    every, sample = np.ones(images, bool), np.arange(images) < size
    for _ in range(DRAWS):
        wholes, people, model = random.choice(counts, images, replace=images > len(counts)).T
        asked = (people * sample, wholes * sample, sample)
        shares = Share(*asked), Share(*asked, Share(model, wholes, every))
        found.append([share.interval for share in (*shares, Share(people, wholes, every))])
    alone, corrected, on_all = np.diff(np.array(found)).mean(axis=0).ravel()
    return alone, corrected, on_all


def print_savings(runs: Mapping[str, Ticks], judge: Ticks) -> None:
    print(f"The width of the interval for words rejected, in points, over {DRAWS} samples:\n")
    print("| | sample | people alone | with the judge | narrower by | people on all |")
    print("|---" * 6 + "|")
    for system, truth in runs.items():
        for images, size in STUDIES:
            alone, corrected, on_all = widths(truth, judge, images, size)
            print(
                f"| {system} | {size} of {images} | {100 * alone:.1f} | {100 * corrected:.1f} "
                f"| {1 - corrected / alone:.0%} | {100 * on_all:.1f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("taggers", type=Path)
    parser.add_argument("--part", choices=("train2017", "val2017"), default="val2017")
    parser.add_argument("--replies", type=Path, help="keep the replies here, and reuse them")
    given = parser.parse_args()
    photos, training = (
        sorted(photo.name for photo in (given.coco / part).glob("*.jpg"))
        for part in (given.part, "train2017")
    )
    runs = systems(given.taggers) if given.part == "val2017" else {}
    truths = {"objects": objects(given.taggers / "coco-objects.json", photos, training), **runs}
    judge = judged(given.coco / given.part, list(truths.values()), given.replies)
    print_agreement(truths, judge)
    if runs:
        print_savings({**runs, "a mix of them": mixed(list(runs.values()))}, judge)


if __name__ == "__main__":
    main()
