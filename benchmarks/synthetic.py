"""Files for a made-up study of any size: noise for images, and numbered words."""

import csv
import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image

from benchmarks.crowd import WORDS

NOUNS = ["dog", "ball", "river", "bridge", "garden", "train", "teacher", "market", "horse", "lamp"]


def pool_of(item: int) -> list[str]:
    return random.Random(item).sample(WORDS, 40)


def write_items(folder: Path, count: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "items.jsonl").open("w") as manifest:
        for n in range(count):
            draw = random.Random(n)
            blocks = Image.frombytes("RGB", (8, 8), draw.randbytes(8 * 8 * 3))
            blocks.resize((64, 64)).save(folder / f"{n}.jpg")
            sentences = [
                "The {} stands near the {}.".format(*draw.sample(NOUNS, 2)) for _ in range(60)
            ]
            row = {"id": f"img{n}", "image": f"{n}.jpg", "text": " ".join(sentences[3:])}
            texts = dict(zip(("title", "caption", "alt"), sentences, strict=False))
            print(json.dumps(row | texts), file=manifest)
    return folder / "items.jsonl"


def write_run(file: Path, count: int, system: int) -> Path:
    """Twenty words an item. Systems 0 and 1 between them propose the whole pool of forty."""
    start = (0, 20, 3, 7, 10, 13, 17)[system]
    rows = (
        (f"img{n}", rank, word)
        for n in range(count)
        for rank, word in enumerate(pool_of(n)[start : start + 20], 1)
    )
    return _write(file, ("item", "rank", "keyword"), rows)


def write_answers(file: Path, count: int) -> Path:
    """Five answers to each item in each task, from people who do fifty images each."""
    draw = random.Random(0)
    rows = (
        (f"img{n}", f"{task}-{n // 50}-{seat}", task, word)
        for n in range(count)
        for likely in [pool_of(n)[::3]]
        for task in ("intuition", "context")
        for seat in range(5)
        for word in draw.sample(likely, 5)
    )
    return _write(file, ("item", "participant", "task", "keyword"), rows)


def _write(file: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    with file.open("w", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(columns)
        writer.writerows(rows)
    return file
