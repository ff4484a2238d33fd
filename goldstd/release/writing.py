"""Writing a release. The same version and details give the same bytes."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from goldstd import __version__
from goldstd.errors import Refusal
from goldstd.exchange.exports.card import SIMULATED, plain, table
from goldstd.exchange.exports.delivery import write_checksums
from goldstd.exchange.exports.writing import open_text
from goldstd.jobs.execution import Progress
from goldstd.models import Version
from goldstd.release import citing, layout
from goldstd.release.contents import Names, PublicCopy
from goldstd.release.croissant import croissant
from goldstd.release.data import write_data
from goldstd.release.datasheet import Datasheet, datasheet, left_out
from goldstd.release.details import Details
from goldstd.release.pages import Site
from goldstd.release.source import Source
from goldstd.results.versions.contents import Frozen
from goldstd.results.versions.freezing import file_name, open_checked
from goldstd.wording import counted, listed, plural


@contextmanager
def source_of(version: Version, details: Details, folder: Path) -> Iterator[Source]:
    """It writes the public copy of the version, from which all the rest is made."""
    names = Names(version, details)
    folder.mkdir()
    with (folder / layout.VERSION).open("w+b") as copy:
        with open_checked(version) as stored:
            PublicCopy(version, Frozen(stored, file_name(version)), details, names).write(copy)
        copy.flush()
        source = Source(version, Frozen(copy, layout.VERSION), details, names)
        if not source.sizes:
            raise Refusal("Every image of this version that has a gold is held back.")
        yield source


def write_release(source: Source, folder: Path, progress: Progress) -> Site:
    sheet = datasheet(source)
    write_data(source, folder, progress)
    site = Site(source, sheet, folder)
    site.write(progress)
    about = {
        "format": layout.FORMAT,
        "made_with": f"goldstd {__version__}",
        "version_sha256": hashlib.sha256((folder / layout.VERSION).read_bytes()).hexdigest(),
        "simulated": source.frozen.head.simulated,
        "details": asdict(source.details),
        "not_stated": sheet.missing,
    }
    texts = {
        layout.ABOUT: _indented(about),
        "croissant.json": _indented(croissant(source, sheet, folder)),
        "CITATION.cff": citing.citation_file(source),
        "README.md": _readme(site),
        ".nojekyll": "",
        # Or Git would change line ends, and with them the checksums.
        ".gitattributes": "* -text\n",
    }
    for name, text in texts.items():
        with open_text(folder / name) as out:
            out.write(text)
    progress("Working out the checksums", 0, 0)
    write_checksums(folder, "release")
    return site


def warnings(source: Source, sheet: Datasheet) -> Iterator[str]:
    if not source.version.material:
        yield f"Left out: {''.join(left_out(source))}"
    if bare := source.counts.unlicensed_passed_on:
        yield (
            f"{counted(bare, 'item')} in it {plural(bare, 'has', 'have')} no licence. Check that "
            "you may pass on their images and texts, or leave those out."
        )
    if renamed := [f"{name} is {alias}" for name, alias in source.names.systems.items()]:
        yield f"For blind review, {listed(renamed)}."
    if held := source.held_back:
        yield f"It leaves out {counted(held, 'image')} that you held back."
    if source.details.licence and not source.details.licence_url:
        yield (
            "The citation file gives no licence, because it takes only a standard name, such as "
            "CC BY 4.0, or a web address."
        )
    if sheet.missing:
        yield f"The datasheet lists as not stated: {'; '.join(sheet.missing)}."


def _indented(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def _readme(site: Site) -> str:
    """The datasheet again, for a repository's front page."""
    source, head = site.source, site.source.frozen.head
    parts = [
        f"# {plain(source.title)}",
        plain(f"{citing.byline(source)}. Version {head.version}, of {head.frozen.date()}."),
        *[SIMULATED] * head.simulated,
        plain(citing.summary(source)),
        "Open `index.html` for the leaderboard and every image. To score a system, write its "
        "keywords as a table of `item,rank,keyword`, install goldstd, and run this here:",
        f"    {site.command}",
        table(["file", "holds"], site.files.items()),
    ]
    for heading, entries in site.sheet.sections.items():
        parts.append(f"## {heading}")
        for entry in entries:
            parts += [f"### {entry.title}", *map(plain, entry.paragraphs)]
    return "\n\n".join(parts) + "\n"
