"""How many inflected nouns join their lemma, and how many lemmas stay, in seven languages.

    python -m benchmarks.languages FOLDER

FOLDER has `nouns-es.tsv` and the like: the forms and lemmas of the nouns in the Parallel Universal
Dependencies treebanks. The rules were written with only the development half in view.
"""

import argparse
import csv
import hashlib
from pathlib import Path

from annotator.text import normalise
from annotator.text.base_forms import LANGUAGES

HALVES = ("development", "test")


def nouns(folder: Path, code: str, half: str) -> set[tuple[str, str]]:
    """Pairs of form and lemma. All the forms of a lemma are in one half."""
    with (folder / f"nouns-{code}.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        pairs = {(row["form"].lower(), row["lemma"].lower()) for row in rows}
    return {
        (form, lemma)
        for form, lemma in pairs
        if HALVES[hashlib.sha256(lemma.encode()).digest()[0] % 2] == half
    }


def measure(pairs: set[tuple[str, str]], code: str) -> tuple[float, float]:
    """The share of inflected forms that join their lemma, and of lemmas that stay as they are."""
    joined = [normalise(a, code) == normalise(b, code) for a, b in pairs if a != b]
    stayed = [normalise(lemma, code) == lemma for lemma in {lemma for _, lemma in pairs}]
    return sum(joined) / len(joined), sum(stayed) / len(stayed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print("| language | half | nouns | forms that join | lemmas that stay |")
    print("|---|---|---|---|---|")
    for code in LANGUAGES:
        for half in HALVES:
            pairs = nouns(folder, code, half)
            joined, stayed = measure(pairs, code)
            print(f"| {code} | {half} | {len(pairs)} | {joined:.1%} | {stayed:.1%} |")


if __name__ == "__main__":
    main()
