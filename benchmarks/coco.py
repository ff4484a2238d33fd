"""`vlm`, `siglip` and `prior` beside a person, on photos that five people described.

    python -m benchmarks.coco FOLDER [--keep FOLDER] [--release FOLDER] [--prompt TEXT]...

FOLDER has COCO's layout: annotations/, train2017/ and val2017/. The table is of val2017, and
`prior` learns from train2017. With --prompt, it compares those prompts on train2017 instead.
"""

import argparse
import json
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from benchmarks.installation import Installation
from benchmarks.photos import timed

TARGET = 0.85
DETAILS = (
    "--title=Keywords from COCO's captions",
    "--licence=CC BY 4.0",
    "--purpose=Scoring image keyword systems on everyday photos.",
    "--people=The crowd workers who wrote the captions of COCO (cocodataset.org).",
)


def add_photos(site: Installation, folder: Path, part: str, *options: str) -> None:
    captions = folder / "annotations" / f"captions_{part}.json"
    site.run("import_items", "coco", captions, folder / part, *options)
    site.run("import_answers", "coco", captions)


def cpu_seconds(site: Installation, system: str, *options: str) -> float:
    """Of the whole command, with loading the model."""
    return timed(partial(site.run, "run_systems", "coco", "--system", system, *options))[1]


def print_table(site: Installation, seconds: Mapping[str, float]) -> None:
    printed = site.run("evaluate", "coco", "--gold=intuition", "--k=10", "--format=json").stdout
    report = json.loads(printed)
    person, at_ten = report["reference"]["people"], {s["system"]: s for s in report["scores"]}
    print("| | P | R | F | times a person | F@10 against all five | CPU s an image |")
    print("|---|---|---|---|---|---|---|")
    for row in [person, *report["reference"]["systems"]]:
        name = row.get("system", "a person")
        cells = [name, *(f"{100 * row[measure]:.1f}" for measure in ("precision", "recall", "f"))]
        cells.append(f"{row['f'] / person['f']:.2f}")
        cells.append(f"{100 * at_ten[name]['f']:.1f}" if name in at_ten else "")
        cells.append(f"{seconds[name] / at_ten[name]['items']:.1f}" if name in seconds else "")
        print("|", " | ".join(cells), "|")
    print(
        f"\n{report['scores'][0]['items']} photos. The target for vlm is {TARGET} times a person."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keep", type=Path, help="leave the installation in this folder's home/")
    parser.add_argument("--release", type=Path, help="release the study in this folder")
    parser.add_argument("--prompt", action="append", default=[])
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Installation(given.keep or Path(scratch)) as site,
    ):
        if given.prompt:
            add_photos(site, given.folder, "train2017")
            cpu_seconds(site, "vlm", *(f"--set=prompt={prompt}" for prompt in given.prompt))
            print_table(site, {})
            return
        add_photos(site, given.folder, "val2017", "--annotated=all")
        seconds = {"SmolVLM": cpu_seconds(site, "vlm", "--name=SmolVLM")}
        cpu_seconds(site, "siglip")  # Its time depends on which vectors are in the cache.
        add_photos(site, given.folder, "train2017", "--split=1:0:0")
        cpu_seconds(site, "prior")
        print_table(site, seconds)
        if given.release:
            site.run("release", "coco", "v1", "--freeze", "--out", given.release, *DETAILS)


if __name__ == "__main__":
    main()
