"""Kinds of file by their names, and lists of addresses."""

import re

from goldstd.corpus.folders import Folder
from goldstd.corpus.textfiles import MAX_TEXT_BYTES, read_lines

MANIFESTS = (".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet")
WEB_ARCHIVES = (".mhtml", ".mht")
PAGES = (".html", ".htm", ".xhtml", ".shtml", *WEB_ARCHIVES)
IMAGES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif"),
    *(".tif", ".tiff", ".avif", ".heic", ".heif"),
)
RAWS = (".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".orf", ".rw2", ".raf", ".pef", ".srw")
IS_RAW = "is a camera's raw file, which is not read. Convert it to JPEG or PNG"

_ABOUT_THE_DATA = re.compile(
    r"(readme|licen[cs]e|citation|dataset_infos?)(\.\w+)*|.*\.sha256", re.IGNORECASE
)
_UNREAD = {
    (".webarchive",): "it is a Safari web archive, which is not read. Save the page in another "
    "browser as a complete web page, or give its address",
    (".pdf",): "it is a PDF, which is not read. Save its pictures as image files",
    (".doc", ".docx", ".odt", ".ppt", ".pptx"): "it is an office document, which is not read",
    (".xls", ".ods", ".numbers"): "this kind of workbook is not read. Save it as .xlsx or CSV",
    (".zip",): "it is a zip inside a folder or zip. Import it by itself",
    (".tar", ".gz", ".tgz", ".7z", ".rar"): "this kind of archive is not read. Unpack it first",
    (".bmp", ".svg", ".psd"): "this kind of image is not read. Convert it to JPEG or PNG",
    RAWS: f"it {IS_RAW}",
    IMAGES: "no row or page that could be read uses this picture. To import photos as they are, "
    "give them without a manifest or page",
    (".txt",): "it is neither the text of a photo of its name nor a table with an image column",
}


def is_kind(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes)


def why_unread(name: str) -> str:
    reasons = (reason for suffixes, reason in _UNREAD.items() if is_kind(name, suffixes))
    return next(reasons, "it is not a photo, a manifest or a web page, and was not read")


def describes_the_data(name: str) -> bool:
    return bool(_ABOUT_THE_DATA.fullmatch(name.rpartition("/")[2]))


def may_be_text(name: str) -> bool:
    return is_kind(name, (".txt",)) or not any(is_kind(name, suffixes) for suffixes in _UNREAD)


def is_web_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def listed_addresses(folder: Folder, name: str) -> list[str]:
    """A list's lines, without comments, a "url" heading, or the quotes that a spreadsheet adds."""
    with folder.open(name, MAX_TEXT_BYTES) as stream:
        lines = (line.strip().rstrip(",;").strip('"') for line in read_lines(stream, name))
    return [n for n in lines if n.lower() not in ("", "url", "urls") and not n.startswith("#")]
