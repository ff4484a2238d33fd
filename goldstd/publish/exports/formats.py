"""The export formats. A new one is a function that writes it, and its entry in `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.models import CaptionMode
from goldstd.publish.bundle_format import write_bundle
from goldstd.publish.exports import tables
from goldstd.publish.exports.images import write_imagefolder, write_inputs
from goldstd.publish.exports.source import Source


@dataclass(frozen=True)
class Format:
    title: str
    description: str
    write: Callable[[Source, Path], None]
    """Writes a file at the path, or for a folder format fills the folder there."""
    suffix: str = ""
    """Of its one file. A format without one is a folder, which travels as a zip."""
    provisional: bool = False
    """Whether it can mark, and so include, golds whose ballots are not full."""
    has_text_golds: bool = False
    """Whether it holds the golds of captions and alt texts, which are tagged beforehand."""
    if_empty: str = ""
    """What the study lacks, if the export can come out empty."""


FORMATS = {
    "catalogue": Format(
        "Catalogue",
        "A row for each image, with its file's name and people's keywords so far. For Excel, or "
        "a collection's database.",
        tables.write_catalogue,
        ".csv",
    ),
    "csv": Format(
        "Golds",
        "Each item's gold keywords with their votes.",
        tables.write_golds,
        ".csv",
        provisional=True,
        has_text_golds=True,
        if_empty="No image has all its answers, a caption or an alt text yet.",
    ),
    "answers": Format(
        "Answers",
        "What people typed or ticked, whether it counts or not, unless they withdrew.",
        tables.write_answers,
        ".csv",
        if_empty="Nobody has answered yet.",
    ),
    "runs": Format(
        "Runs",
        "The ranked keywords of each system's current runs.",
        tables.write_runs,
        ".csv",
        if_empty="No system has been run or imported yet.",
    ),
    "json": Format(
        "JSON",
        "Items, golds, answers and every run in one file.",
        tables.write_json,
        ".json",
        provisional=True,
        has_text_golds=True,
    ),
    "inputs": Format(
        "Inputs",
        "Images and texts for a system of your own, without alt text or golds.",
        write_inputs,
    ),
    "trec": Format(
        "TREC",
        "Qrels and runs for trec_eval and ir-measures.",
        tables.write_trec,
        has_text_golds=True,
        if_empty="The study has no finished gold standard and no run yet.",
    ),
    "imagefolder": Format(
        "Hugging Face",
        "An image folder with golds and a data card, for the datasets library.",
        write_imagefolder,
        provisional=True,
        has_text_golds=True,
    ),
    "crowd-kit": Format(
        "crowd-kit",
        "A row for each word that each person was shown, ticked or not.",
        tables.write_ticks,
        ".csv",
        provisional=True,
        if_empty="No image has all its answers in the context task yet.",
    ),
    "bundle": Format(
        "Bundle",
        "A private copy of the whole study, to restore here or on another installation.",
        write_bundle,
        ".zip",
    ),
}


@dataclass(frozen=True)
class ExportRequest:
    format: str = option(choices=tuple(FORMATS))
    caption: str = option("seen", "Whether `inputs` has the captions.", choices=CaptionMode.values)
    provisional: bool = option(
        False, "Also give golds that are still short of answers, marked as not complete."
    )

    def __post_init__(self) -> None:
        if self.withholds and self.format != "inputs":
            raise Refusal("Captions can be withheld only from: inputs.")
        # A catalogue always has them.
        if self.provisional and not self.kind.provisional and self.format != "catalogue":
            able = ", ".join(name for name, kind in FORMATS.items() if kind.provisional)
            raise Refusal(f"Only these formats can mark provisional golds: {able}.")

    @property
    def kind(self) -> Format:
        return FORMATS[self.format]

    @property
    def folder_format(self) -> str:
        return "" if self.kind.suffix else self.format

    @property
    def withholds(self) -> bool:
        return self.caption == CaptionMode.WITHHELD

    @property
    def variant(self) -> str:
        if self.withholds:
            return f"{self.format}-withheld"
        return f"{self.format}-provisional" if self.provisional else self.format
