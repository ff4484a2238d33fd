"""Telling manifests, pages and lists of addresses apart."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from goldstd.corpus.folders import Folder
from goldstd.corpus.textfiles import read_lines

MANIFESTS = (".jsonl", ".ndjson", ".csv", ".tsv")
WEB_ARCHIVES = (".mhtml", ".mht")
PAGES = (".html", ".htm", ".xhtml", ".shtml", *WEB_ARCHIVES)
IMAGES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".tif", ".tiff", ".avif")

_MAX_LIST_BYTES = 2_000_000_000
# Where browsers, in their several languages, put the parts of a "complete" page.
_PARTS_FOLDER = re.compile(
    r"(.*)[_.-](files?|dateien|fichiers|archivos|arquivos|ficheiros|bestanden|pliki|filer)",
    re.IGNORECASE,
)


def is_kind(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes)


def is_web_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def importable(folder: Folder) -> list[str]:
    """A folder's manifests and pages, without the frames and adverts saved as parts of a page."""
    names = [name for name in folder.names() if is_kind(name, MANIFESTS + PAGES)]
    pages = {name.rpartition(".")[0] for name in names if is_kind(name, PAGES)}

    def is_part(name: str) -> bool:
        folders = (_PARTS_FOLDER.fullmatch(str(each)) for each in PurePosixPath(name).parents)
        return any(match and match[1] in pages for match in folders)

    return [name for name in names if not is_part(name)]


def listed_addresses(folder: Folder, name: str) -> Iterator[str]:
    """A list's lines, without comments, a "url" heading, or the quotes that a spreadsheet adds."""
    with folder.open(name, _MAX_LIST_BYTES) as stream:
        for line in read_lines(stream, name):
            address = line.strip().rstrip(",;").strip('"')
            if address.lower() not in ("", "url", "urls") and not address.startswith("#"):
                yield address


def is_address_list(folder: Folder, name: str) -> bool:
    return is_web_address(next(listed_addresses(folder, name), ""))
