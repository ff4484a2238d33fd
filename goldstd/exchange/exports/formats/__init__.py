"""The export formats. A new one is a function that writes it, and its entry in `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from goldstd.exchange.bundle.packing import write_bundle
from goldstd.exchange.exports.formats.imagefolder import write_imagefolder
from goldstd.exchange.exports.formats.inputs import write_inputs
from goldstd.exchange.exports.formats.json import write_json
from goldstd.exchange.exports.formats.tables import (
    write_answers,
    write_golds,
    write_runs,
    write_ticks,
)
from goldstd.exchange.exports.formats.trec import write_trec
from goldstd.exchange.exports.source import Source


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
    withholds: bool = False
    """Whether it can withhold the captions."""
    if_empty: str = ""
    """What the study lacks, if the export can come out empty."""


FORMATS = {
    "csv": Format(
        "Golds",
        "Each item's gold keywords with their votes.",
        write_golds,
        ".csv",
        provisional=True,
        has_text_golds=True,
        if_empty="No image has all its answers, a caption or an alt text yet.",
    ),
    "answers": Format(
        "Answers",
        "What people typed or ticked, whether it counts or not, unless they withdrew.",
        write_answers,
        ".csv",
        if_empty="Nobody has answered yet.",
    ),
    "runs": Format(
        "Runs",
        "The ranked keywords of each system's current runs.",
        write_runs,
        ".csv",
        if_empty="No system has been run or imported yet.",
    ),
    "json": Format(
        "JSON",
        "Items, golds, answers and every run in one file.",
        write_json,
        ".json",
        provisional=True,
        has_text_golds=True,
    ),
    "inputs": Format(
        "Inputs",
        "Images and texts for a system of your own, without alt text or golds.",
        write_inputs,
        withholds=True,
    ),
    "trec": Format(
        "TREC",
        "Qrels and runs for trec_eval and ir-measures.",
        write_trec,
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
        write_ticks,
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
NAMES = tuple(FORMATS)
