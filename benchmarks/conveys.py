"""Draw pairs that `conveys` credits, for someone to read.

    python -m benchmarks.conveys CAPTIONS [--seed N] [--pairs N] [--skip FILE]... [--same-photo]

CAPTIONS is COCO's captions_train2017.json. A pair is two different keywords of its descriptions, of
the same photo or not. Each is printed once, with a description for each word to show its sense.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path

from annotator.text import conveyed, text_keywords


def credited(captions: Path, same_photo: bool) -> dict[tuple[str, str], tuple[str, str]]:
    groups: dict[int, dict[str, str]] = defaultdict(dict)
    for entry in json.loads(captions.read_bytes())["annotations"]:
        text = " ".join(entry["caption"].split())
        groups[entry["image_id"] if same_photo else 0] |= dict.fromkeys(text_keywords(text), text)
    return {
        (word, keyword): (uses[word], uses[keyword])
        for uses in groups.values()
        for word in uses
        for keyword in conveyed(word) & uses.keys() - {word}
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--skip", type=Path, action="append", default=[], help="an earlier draw")
    parser.add_argument("--same-photo", action="store_true", help="as the summary credits them")
    given = parser.parse_args()
    pairs = credited(given.captions, given.same_photo)
    lines = (line for path in given.skip for line in path.read_text().splitlines())
    fresh = sorted(pairs.keys() - {tuple(line.split("\t")[:2]) for line in lines})
    print(f"{len(pairs):,} different pairs, {len(fresh):,} of them fresh")
    for pair in random.Random(given.seed).sample(fresh, min(given.pairs, len(fresh))):
        print(*pair, *pairs[pair], sep="\t")


if __name__ == "__main__":
    main()
