"""Titles and main text against Readability's test pages.

    python -m benchmarks.pages FOLDER

FOLDER has a folder for each page, with source.html, expected.html and expected-metadata.json.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from selectolax.lexbor import LexborHTMLParser

from annotator.pages import read_page

_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Result:
    name: str
    same_title: bool
    right_title: bool
    """The same, or the same but for a name after the expected title's last bar or dash."""
    f1: float
    images: int


def word_f1(found: str, expected: str) -> float:
    ours, theirs = (Counter(re.findall(r"\w+", text.lower())) for text in (found, expected))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def measure(folder: Path) -> Result:
    page = read_page((folder / "source.html").read_bytes())
    metadata = json.loads((folder / "expected-metadata.json").read_bytes())
    title, expected = (text.translate(_QUOTES) for text in (page.title, metadata["title"]))
    without_name = re.sub(r" [|-] [A-Za-z]+( [A-Z]\w+){0,2}$", "", expected)
    text = LexborHTMLParser((folder / "expected.html").read_bytes()).text(separator=" ")
    return Result(
        folder.name,
        same_title=title == expected,
        right_title=title in (expected, without_name),
        f1=word_f1(page.text, text),
        images=len(page.images),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    pages = sorted(parser.parse_args().folder.glob("*/source.html"))
    results = [measure(page.parent) for page in pages]
    for each in results:
        title = "right" if each.right_title else "WRONG"
        print(f"{each.name:28} title {title}  word F1 {each.f1:.3f}  images {each.images}")
    print(
        f"{sum(each.right_title for each in results)} of {len(results)} titles right "
        f"({sum(each.same_title for each in results)} identical, the rest less a trailing name); "
        f"mean word F1 {mean(each.f1 for each in results):.3f}"
    )


if __name__ == "__main__":
    main()
