"""What a researcher can choose about an import."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from goldstd.core.errors import Refusal
from goldstd.core.options import columns_option, option
from goldstd.models import Split

PAPERS_SPLIT = "110:70"
PAPERS_SIDES = range(275, 1001)
FLAGS = {"“download images”": "--fetch-images", "“all images”": "--all-images"}
"""What a report calls an option, which the command spells as its flag."""
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "restval"], Split.TRAIN.value),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], Split.DEV.value),
    **dict.fromkeys(["test", "testing"], Split.TEST.value),
}


_SHARES = f"Dev to test, such as the paper's {PAPERS_SPLIT}, or train:dev:test."
_RATIO = "[TRAIN:]DEV:TEST"


@dataclass(frozen=True)
class ImportOptions:
    split: str = option(
        "",
        f"For new items that name no split. {_SHARES} Without it, they are all test.",
        alone=PAPERS_SPLIT,
        metavar=_RATIO,
    )
    seed: int = option(0, label="Seed of the split")
    all_images: bool = option(
        False, label="All images: make an item of every picture of a page, not only of the first"
    )
    paper_filter: bool = option(
        False,
        label="Keep only pages with one image, of 275 to 1,000 pixels a side (the paper's filter)",
    )
    fetch_images: bool = option(
        False, label="Download images that a saved page or a table gives by web address"
    )
    columns: Sequence[str] = columns_option("image=Photo")


@dataclass(frozen=True)
class NewSplit:
    ratio: str = option(PAPERS_SPLIT, _SHARES, label="Shares", positional=True, metavar=_RATIO)
    seed: int = 0


def split_of_folder(path: str) -> str | None:
    """The split that the nearest folder above a file is named for."""
    folders = reversed(path.lower().split("/")[:-1])
    return next((SPLIT_NAMES[name] for name in folders if name in SPLIT_NAMES), None)


def parse_shares(text: str) -> dict[str, int]:
    """ "110:70" is dev to test; "60:20:20" is train to dev to test."""
    if not re.fullmatch(r"\d{1,6}(:\d{1,6}){1,2}", compact := "".join(text.split())):
        raise Refusal(
            f"Write the split as dev:test, such as {PAPERS_SPLIT}, "
            "or as train:dev:test, such as 60:20:20."
        )
    shares = [int(share) for share in compact.split(":")]
    if not any(shares):
        raise Refusal("At least one split needs a share above 0.")
    return dict(zip(Split.values[-len(shares) :], shares, strict=True))
