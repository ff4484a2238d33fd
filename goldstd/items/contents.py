"""What the files of an import are: their kinds, and which were saved as parts of a page."""

import html
import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote

from goldstd.core.errors import Refusal
from goldstd.files.folders import Folder
from goldstd.files.text import MAX_TEXT_BYTES, read_lines

MANIFESTS = (".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet")
WEB_ARCHIVES = (".mhtml", ".mht")
PAGES = (".html", ".htm", ".xhtml", ".shtml", *WEB_ARCHIVES)
IMAGES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif"),
    *(".tif", ".tiff", ".avif", ".heic", ".heif"),
)
RAWS = (".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".orf", ".rw2", ".raf", ".pef", ".srw")
IS_RAW = "is a camera's raw file, which is not read. Convert it to JPEG or PNG"

ABOUT_THE_DATA = re.compile(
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
MAX_PAGE_BYTES = 30_000_000
# Browsers name the folder after the page, with the word for "files" in the user's language.
_NAMED_AFTER = re.compile(r"(.+)[_.-]([^_./-]+)")
_SOURCE = re.compile(
    r"""(?:src|srcset|original|lazy|lazyload|<link\b[^<>]{0,500}href)\s*=\s*"""
    r"""(?="([^"]{1,9000})"|'([^']{1,9000})'|([^\s>"'=]{1,999}))""",
    re.IGNORECASE,
)
_LINK = re.compile(r"""<a\b[^<>]{0,500}href=["']([^"']*)""", re.IGNORECASE)


def is_kind(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes)


def why_unread(name: str) -> str:
    reasons = (reason for suffixes, reason in _UNREAD.items() if is_kind(name, suffixes))
    return next(reasons, "it is not a photo, a manifest or a web page, and was not read")


def may_be_text(name: str) -> bool:
    return is_kind(name, (".txt",)) or not any(is_kind(name, suffixes) for suffixes in _UNREAD)


def is_web_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def listed_addresses(folder: Folder, name: str) -> list[str]:
    """A list's lines, without comments, a "url" heading, or the quotes that a spreadsheet adds."""
    with folder.open(name, MAX_TEXT_BYTES) as stream:
        lines = (line.strip().rstrip(",;").strip('"') for line in read_lines(stream, name))
    return [n for n in lines if n.lower() not in ("", "url", "urls") and not n.startswith("#")]


def parts_folders(folder: Folder, pages: Iterable[str]) -> dict[str, str]:
    """The folders that hold the parts of one of these pages, each with that page."""
    by_stem = {name.rpartition(".")[0]: name for name in pages}
    found = {}
    for name in {str(above) for each in folder.names() for above in PurePosixPath(each).parents}:
        match = _NAMED_AFTER.fullmatch(name)
        if not match or not (page := by_stem.get(match[1])):
            continue
        # A site's own section, such as birds-europe/ beside birds.html, has pages that it links to.
        if match[2] == "files" or _draws_on(folder, page, name):
            found[name] = page
    return found


def page_files(folder: Folder, page: str) -> set[str]:
    """Every file that the page may load. It is only scanned, which no HTML can make slow."""
    import ftfy

    markup = _markup(folder, page)
    written = {html.unescape("".join(value)).strip() for value in _SOURCE.findall(markup)}
    values = {ftfy.fix_encoding(value) for value in written if not value.startswith("data:")}
    values |= {part.strip(",") for each in values for part in re.split(r"\s|(?<=\d[wx]),", each)}
    return {name for each in values if (name := saved_file(folder, page, each))}


def saved_file(folder: Folder, page: str, address: str) -> str | None:
    """The file in the folder that an address in a page stands for."""
    if address.startswith("data:"):
        return None
    path = re.split(r"[?#]", address)[0].replace("\\", "/")
    here = posixpath.dirname(page)
    # A browser's upload brings the files of a page's own folder without that folder.
    own_folder = rf"^(\./)?{re.escape(PurePosixPath(page).stem)}[_.-][^_./-]+/"
    for spelling in (unquote(path), path, unquote(address), re.sub(own_folder, "", unquote(path))):
        if name := folder.find(spelling, here):
            return name
    if not re.match(r"/|https?://", path):
        return None
    # The address starts at the site's root, which may be any folder above the page, or above
    # what was imported. In that case, only its last parts are left.
    parts = unquote(re.sub(r"^(https?:)?//[^/]*", "", path)).strip("/").split("/")
    places = [("/".join(parts), str(above)) for above in PurePosixPath(page).parents]
    if re.match(r"/(?!/)", path):
        places += [("/".join(parts[start:]), here) for start in range(1, len(parts))]
    return next(filter(None, (folder.find(*place) for place in places)), None)


def _draws_on(folder: Folder, page: str, parts: str) -> bool:
    if not any(name.startswith(f"{parts}/") for name in page_files(folder, page)):
        return False
    addresses = map(html.unescape, _LINK.findall(_markup(folder, page)))
    links = (saved_file(folder, page, address) for address in addresses)
    return not any(link and link.startswith(f"{parts}/") and ".htm" in link for link in links)


def _markup(folder: Folder, page: str) -> str:
    from w3lib.encoding import html_to_unicode

    try:
        return html_to_unicode(None, folder.read(page, MAX_PAGE_BYTES))[1]
    except Refusal:
        return ""
