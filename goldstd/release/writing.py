"""Writing a release. The same version and details give the same bytes."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from goldstd import __version__
from goldstd.exchange.exports.card import SIMULATED, plain, table
from goldstd.exchange.exports.delivery import sha256_of, write_checksums
from goldstd.exchange.exports.writing import write_text
from goldstd.jobs.execution import Progress
from goldstd.release import citing, layout
from goldstd.release.contents import PublicCopy
from goldstd.release.croissant import croissant
from goldstd.release.data import write_data
from goldstd.release.datasheet import Datasheet, datasheet, left_out
from goldstd.release.pages import Site
from goldstd.wording import counted, listed, plural


def write_release(public: PublicCopy, folder: Path, progress: Progress) -> Site:
    folder.mkdir()
    (folder / layout.VERSION).write_bytes(public.file)
    sheet = datasheet(public)
    write_data(public, folder, progress)
    site = Site(public, sheet, folder)
    site.write(progress)
    about = {
        "format": layout.FORMAT,
        "made_with": f"goldstd {__version__}",
        "version_sha256": sha256_of(folder / layout.VERSION),
        "simulated": public.frozen.simulated,
        "details": asdict(public.details),
        "not_stated": sheet.missing,
    }
    texts = {
        layout.ABOUT: _indented(about),
        "croissant.json": _indented(croissant(public, sheet, folder)),
        "CITATION.cff": citing.citation_file(public),
        "README.md": _readme(site),
        ".nojekyll": "",
        # Or Git would change line ends, and with them the checksums.
        ".gitattributes": "* -text\n",
    }
    for name, text in texts.items():
        write_text(folder / name, text)
    progress("Working out the checksums", 0, 0)
    write_checksums(folder, "release")
    return site


def release_warnings(public: PublicCopy, sheet: Datasheet) -> Iterator[str]:
    if not public.version.material:
        yield f"Left out: {''.join(left_out(public))}"
    passed_on = [e.item for e in public.items if e.picture or (e.has_texts and e.any_text)]
    if bare := sum(not item.licence.strip() for item in passed_on):
        yield (
            f"{counted(bare, 'item')} in it {plural(bare, 'has', 'have')} no licence. Check that "
            "you may pass on their images and texts, or leave those out."
        )
    if renamed := [f"{name} is {alias}" for name, alias in public.aliases.items()]:
        yield f"For blind review, {listed(renamed)}."
    if held := public.held_back:
        yield f"It leaves out {counted(held, 'image')} that you held back."
    if public.details.licence and not public.details.licence_url:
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
    public, head = site.public, site.public.frozen
    parts = [
        f"# {plain(public.frozen.title)}",
        plain(f"{citing.byline(public)}. Version {head.version}, of {head.frozen.date()}."),
        SIMULATED if head.simulated else "",
        plain(citing.summary(public)),
        "Open `index.html` for the leaderboard and every image. To score a system, write its "
        "keywords as a table of `item,rank,keyword`, install goldstd, and run this here:",
        f"    {site.command}",
        table(["file", "holds"], site.files.items()),
    ]
    for heading, entries in site.sheet.sections.items():
        parts.append(f"## {heading}")
        for entry in entries:
            parts += [f"### {entry.title}", *map(plain, entry.paragraphs)]
    return "\n\n".join(filter(None, parts)) + "\n"
