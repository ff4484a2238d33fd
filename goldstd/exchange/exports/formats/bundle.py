"""The whole study in one zip."""

import tempfile
from pathlib import Path

from goldstd.corpus.folders import MAX_ZIP_BYTES
from goldstd.exchange.bundle.packing import pack
from goldstd.exchange.exports.card import write_card
from goldstd.exchange.exports.format import Format
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import zip_folder

_ABOUT = (
    "A whole goldstd study: items, runs, ballots, answers, edits and frozen versions. Restore it "
    "with `goldstd import_bundle FILE`. People appear only under pseudonyms, and it holds no "
    "link, completion code or withdrawn answer. It is a private copy: it has the original image "
    "files with their metadata, and those that were held back."
)


def write(source: Source, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        pack(source, Path(folder))
        write_card(source, Path(folder), [_ABOUT])
        zip_folder(Path(folder), path, source.progress)
    if path.stat().st_size > MAX_ZIP_BYTES:
        source.warnings.append(
            f"This bundle is larger than the {MAX_ZIP_BYTES // 10**9} GB that can be imported. "
            "To move or back up this study, copy the whole installation."
        )


FORMAT = Format(
    "Bundle",
    "A private copy of the whole study, to restore here or on another installation.",
    write,
    ".zip",
)
