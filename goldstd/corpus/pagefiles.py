"""The files that were saved as parts of a page: its images, frames and adverts."""

import html
import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote

from goldstd.corpus.folders import Folder
from goldstd.errors import Refusal

MAX_PAGE_BYTES = 30_000_000
# Browsers name the folder after the page, with the word for "files" in the user's language.
_NAMED_AFTER = re.compile(r"(.+)[_.-]([^_./-]+)")
_SOURCE = re.compile(
    r"""(?:src|srcset|original|lazy|lazyload|<link\b[^<>]{0,500}href)\s*=\s*"""
    r"""(?="([^"]{1,9000})"|'([^']{1,9000})'|([^\s>"'=]{1,999}))""",
    re.IGNORECASE,
)
_LINK = re.compile(r"""<a\b[^<>]{0,500}href=["']([^"']*)""", re.IGNORECASE)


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
    in_srcsets = {
        part.strip(",") for value in values for part in re.split(r"\s|(?<=\d[wx]),", value)
    }
    return {name for each in values | in_srcsets if (name := saved_file(folder, page, each))}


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
    links = (
        saved_file(folder, page, html.unescape(n)) for n in _LINK.findall(_markup(folder, page))
    )
    return not any(link and link.startswith(f"{parts}/") and ".htm" in link for link in links)


def _markup(folder: Folder, page: str) -> str:
    from w3lib.encoding import html_to_unicode

    try:
        return html_to_unicode(None, folder.read(page, MAX_PAGE_BYTES))[1]
    except Refusal:
        return ""
