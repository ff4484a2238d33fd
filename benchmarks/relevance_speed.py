"""The time and memory that `extmodel` takes at the size of Feng and Lapata's database.

    python -m benchmarks.relevance_speed MANIFEST [--part kernel|job|scaling]

The BBC database is not used. Its size is imitated by cutting up a manifest's items: each image is a
random crop of a photograph, saved as a 203×152 JPEG; each document is a random run of 270 words
(about the paper's 134 content words); each caption is five keywords of the photograph's caption.
That is good for timing, and says nothing of accuracy.

The tenfold training set has new documents but uses each image ten times, from the feature cache.
The model still stores and compares every copy. The kernel is timed on random normal numbers.
"""

import argparse
import os
import random
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from annotator.document import Document, Example, Picture
from annotator.knowledge import load_knowledge
from annotator.model import Model
from annotator.relevance.estimator import Kernel
from annotator.systems import extmodel
from annotator.systems.base import Lesson, Setup
from annotator.text import text_keywords
from annotator.vision.regions import region_features
from benchmarks.manifest import read_manifest
from evaluation.scores import score

TRAIN, DEV, TEST = 2881, 240, 240
WORKERS = 2
REGIONS, FEATURES = 30, 46
DOCUMENT_WORDS, CAPTION_WORDS = 270, 5


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s ({self.cpu_seconds:.0f} s of CPU), {self.peak_mb:.0f} MB"


def cost_of(work: Callable[[], object]) -> Cost:
    """The peak is that of this whole process so far."""
    start, cpu_start = time.perf_counter(), time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - start, time.process_time() - cpu_start, peak_mb)


def fresh_processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, get_context("spawn"))


def time_kernel() -> None:
    draw = np.random.default_rng(0).standard_normal
    train = draw((TRAIN, REGIONS, FEATURES), dtype=np.float32)
    test = draw((TEST, REGIONS, FEATURES), dtype=np.float32)
    kernel, columns = Kernel(train), np.ascontiguousarray(train.reshape(-1, FEATURES).T)

    def bare(images_at_once: int) -> Callable[[], object]:
        product = np.ones((images_at_once * REGIONS, TRAIN * REGIONS), dtype=np.float32)
        batches = test.reshape(-1, len(product), FEATURES)
        return lambda: [np.matmul(batch, columns, out=product) for batch in batches]

    contenders = {
        "kernel, an image at a time": lambda: [kernel.weights(image, [32]) for image in test],
        "bare product, an image at a time": bare(1),
        "bare product, 40 images at a time": bare(40),
    }
    rounds = [[cost_of(work).seconds for work in contenders.values()] for _ in range(3)]
    fastest = np.min(rounds, axis=0)
    for name, seconds in zip(contenders, fastest, strict=True):
        print(f"{name}: {seconds:.2f} s for {TEST}; the kernel takes {fastest[0] / seconds:.2f}×")


def make_images(manifest: Path, folder: Path) -> list[Path]:
    """Image number n is cut from item n, counting round and round the manifest."""
    draw, items = random.Random(0), read_manifest(manifest)
    paths = [folder / f"{number}.jpg" for number in range(TRAIN + DEV + TEST)]
    for number, path in enumerate(paths):
        picture = items[number % len(items)].document.picture
        assert picture
        photo = Image.open(BytesIO(picture.read())).convert("RGB")
        left, top, right, bottom = (draw.uniform(0, 0.2) * side for side in photo.size * 2)
        crop = (left, top, photo.width - right, photo.height - bottom)
        photo.resize((203, 152), box=crop).save(path)
    return paths


def make_examples(manifest: Path, images: Sequence[Path]) -> list[Example]:
    draw, items = random.Random(0), read_manifest(manifest)
    words = [word for item in items for word in item.document.text.split()]
    made = []
    for path in images:
        source = items[int(path.stem) % len(items)].document
        start = draw.randrange(len(words) - DOCUMENT_WORDS)
        text = " ".join(words[start : start + DOCUMENT_WORDS])
        caption = text_keywords(source.caption, "content")[:CAPTION_WORDS]
        document = Document(source.title, text, picture=Picture.from_path(path))
        made.append(Example(document, frozenset(caption)))
    return made


def compute_features(images: Sequence[Path]) -> Cost:
    return cost_of(lambda: [region_features(Picture.from_path(path)).shape for path in images])


def learn_and_annotate(manifest: Path, images: list[Path], times: int) -> Cost:
    pages = make_examples(manifest, images[TRAIN:] + images[:TRAIN] * times)
    dev, test, train = pages[:DEV], pages[DEV : DEV + TEST], pages[DEV + TEST :]

    def f_at_10(ranked: Sequence[Sequence[str]], golds: Sequence[frozenset[str]]) -> float:
        return score([words[:10] for words in ranked], golds, 10).f or 0

    def job() -> None:
        setup = Setup(load_knowledge(), "content")
        assert extmodel.SYSTEM.learn
        with (images[0].parent / "model.npz").open("w+b") as file:
            extmodel.SYSTEM.learn(Lesson(train, dev, f_at_10), setup).save(file)
            size = file.tell()
            file.seek(0)
            model = Model.load(file)
        setup = replace(setup, model=model)
        ranking = cost_of(lambda: [extmodel.SYSTEM.rank(page.document, setup) for page in test])
        print(
            f"  {model.chosen['train_items']} training items, {model.chosen['vocabulary']} words, "
            f"a model of {size / 1e6:.0f} MB, {1000 * ranking.seconds / TEST:.0f} ms a test page"
        )

    return cost_of(job)


def time_job(manifest: Path, folder: Path, *, scaling: bool) -> None:
    images = make_images(manifest, folder)
    with fresh_processes(1) as process:
        process.submit(warm_up).result()
    start = time.perf_counter()
    with fresh_processes(WORKERS) as pool:
        shares = list(pool.map(compute_features, [images[n::WORKERS] for n in range(WORKERS)]))
    features = Cost(
        time.perf_counter() - start,
        sum(share.cpu_seconds for share in shares),
        sum(share.peak_mb for share in shares),
    )
    rate = len(images) / features.seconds
    print(f"features on {WORKERS} processes: {rate:.0f} images/s, {features}")

    def learning(times: int) -> Cost:
        with fresh_processes(1) as process:
            cost = process.submit(learn_and_annotate, manifest, images, times).result()
        print(f"training, tuning and annotating at {times}×: {cost}")
        return cost

    once = learning(1)
    whole = Cost(
        features.seconds + once.seconds,
        features.cpu_seconds + once.cpu_seconds,
        max(features.peak_mb, once.peak_mb),
    )
    print(f"the whole job: {whole}")
    if scaling:
        tenfold = learning(10)
        print(
            f"ten times the training set takes {tenfold.seconds / once.seconds:.1f}× as long "
            f"({tenfold.cpu_seconds / once.cpu_seconds:.1f}× the CPU)"
        )


def warm_up() -> None:
    """Build what an installation builds only once, which is no part of this job."""
    load_knowledge()
    text_keywords("dogs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--part", choices=("kernel", "job", "scaling"), help="default: all")
    arguments = parser.parse_args()
    if arguments.part in (None, "kernel"):
        with fresh_processes(1) as process:
            process.submit(time_kernel).result()
    if arguments.part != "kernel":
        with TemporaryDirectory() as folder:
            # An empty cache, so that every image's features are computed.
            os.environ["GOLDSTD_CACHE"] = str(Path(folder, "cache"))
            time_job(arguments.manifest, Path(folder), scaling=arguments.part != "job")


if __name__ == "__main__":
    main()
