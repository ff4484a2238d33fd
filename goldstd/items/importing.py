"""Importing items. The files go into zips in storage, since the worker may be elsewhere.

The job opens those, has `sources` read each row, page and photo, and `storage` add them.
The same files give the same bytes, and so the same job: that is how a stopped import is resumed.
"""

import json
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import IO, Any, NotRequired, TypedDict

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from goldstd.core.errors import Refusal, made_storable
from goldstd.files.folders import MAX_ZIP_BYTES, MAX_ZIP_FILES, DiskFolder, ZipFolder, is_hidden
from goldstd.files.sheets import MAX_PARQUET_BYTES
from goldstd.files.tables import check_columns
from goldstd.files.text import MAX_JSON_BYTES, MAX_TEXT_BYTES
from goldstd.items.contents import IMAGES, MANIFESTS, PAGES, is_kind, is_web_address, why_unread
from goldstd.items.images import MAX_IMAGE_BYTES
from goldstd.items.manifests import FIELDS
from goldstd.items.options import ImportOptions, parse_shares
from goldstd.items.sources import Reader, Source, find_sources, named_files
from goldstd.items.storage import Adder, Report
from goldstd.jobs.execution import job_kind
from goldstd.jobs.queue import enqueue
from goldstd.jobs.uploads import file_name, release_upload, store_upload
from goldstd.models import Job, Study

Given = Path | str | File[Any]
"""A path on this machine, a page's web address, or an uploaded file."""

_LIMITS = {
    IMAGES: MAX_IMAGE_BYTES,
    (".json",): MAX_JSON_BYTES,
    (".parquet",): MAX_PARQUET_BYTES,
    (*MANIFESTS, *PAGES, ".txt"): MAX_TEXT_BYTES,
}
# A small file of any name may be a page, or a part of one. A large one is a video or the like.
_MOST_BYTES_OF_OTHERS = 5_000_000
GIVEN = ".given"
"""In a zip of several sources, their names, apart by NUL. static/import.js writes it too."""
LEFT_OUT = ".left-out.json"
_MAX_LISTING_BYTES = 50_000_000


class Pack(TypedDict):
    """A zip in storage, as it is in a job's arguments."""

    name: str
    """For messages."""
    file: str
    top: NotRequired[str]
    """The name of the folder on disk that it was packed from."""
    entries: NotRequired[list[str]]
    """Only in old queued jobs, if their files were given loose."""


def check_import(sources: Sequence[Given], options: ImportOptions) -> None:
    """Refuse what is plainly wrong, before anything is created."""
    if options.split:
        parse_shares(options.split)
    check_columns(options.columns, FIELDS)
    if not sources:
        raise Refusal("Choose a file to import, or give the address of a page.")
    for source in sources:
        if isinstance(source, str) and not is_web_address(source):
            raise Refusal(f"“{source[:200]}” does not start with http:// or https://.")
        if isinstance(source, Path) and not (source.is_file() or source.is_dir()):
            raise Refusal(f"There is no file or folder at {source}.")
    lone = sources[0]
    if len(sources) == 1 and isinstance(lone, Path) and (reason := _why_too_large(lone, True)):
        raise Refusal(f"{lone.name}: {reason}.")


def start_import(
    study: Study, sources: Sequence[Given], options: ImportOptions | None = None
) -> Job:
    options = options or ImportOptions()
    check_import(sources, options)
    uploads = [each for each in sources if isinstance(each, File)]
    paths = [each for each in sources if isinstance(each, Path)]
    packs: list[Pack] = []
    try:
        packs += chain(_pack_uploads(study, uploads), _pack_paths(study, paths, options.columns))
    except BaseException:
        for pack in packs:
            release_upload(study, pack["file"])
        raise
    urls = [each for each in sources if isinstance(each, str)]
    given = asdict(options)
    # An argument of its own, which the page that asks for a table's columns fills in.
    columns = list(given.pop("columns"))
    return enqueue(import_items, study, packs=packs, urls=urls, options=given, columns=columns)


def can_choose_again(job: Job) -> bool:
    """Whether a finished import has a table to choose columns of, and still has its files."""
    stored = (default_storage.exists(pack["file"]) for pack in job.arguments.get("packs", []))
    return job.state == Job.State.DONE and "headings" in job.result and all(stored)


def choose_again(job: Job, columns: list[str]) -> Job:
    continued = [*job.arguments.get("continued", []), job.pk]
    arguments = job.arguments | {"columns": columns, "continued": continued}
    return enqueue(import_items, job.study, **arguments)


def import_jobs(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(kind=import_items.name).defer("arguments").order_by("-pk")


@job_kind("corpus.import", "Importing items", changes_study=True, page="items-report")
def import_items(
    job: Job,
    packs: list[Pack],
    urls: list[str],
    options: dict[str, Any],
    columns: Sequence[str] = (),
    continued: Sequence[int] = (),
) -> dict[str, Any]:
    """Repeating it gives what one undisturbed run gives (rule 14)."""
    chosen, report = replace(ImportOptions(**options), columns=columns), Report(job)
    is_upload = not any("top" in pack for pack in packs)
    imports = job.study.jobs.filter(kind=job.kind).exclude(finished=None)
    stopped = list(imports.filter(unsettled=True))
    with ExitStack() as stack:
        folders, sources = list[ZipFolder](), list[Source]()
        for pack in packs:
            if not default_storage.exists(pack["file"]):
                advice = "Import it again: nothing is added twice."
                raise Refusal(f"{pack['name']} is no longer stored here. {advice}")
            stream = stack.enter_context(default_storage.open(pack["file"]))
            try:
                folder, given = _opened(pack, stream)
            except Refusal as refusal:
                report.skip(pack["name"], str(refusal))
            else:
                folders.append(folder)
                sources += find_sources(folder, given, columns)
        reader = Reader(sources, chosen, report)
        if not urls and (question := reader.question()):
            if is_upload:
                raise question
            # The pictures that it names were not packed, so only the command can be repeated.
            _release(job)
            raise Refusal(f"{question} Choose each with --column FIELD=HEADING.")
        tables = [each.checksum(n) for each in folders for at, n in reader.tables if at is each]
        had_tables = imports.values_list("pk", "result__tables") if columns else ()
        former = [pk for pk, theirs in had_tables if set(tables) & set(theirs or ())]
        adder = Adder(job, chosen, report, [each.pk for each in stopped], former, continued)
        adder.add(reader.read(folders, urls))
    for earlier in stopped:
        # Files that were zipped anew, or corrected, make another job than the one that was stopped.
        emptied = imports.filter(pk=earlier.pk, state=Job.State.FAILED)
        if not earlier.items.exists() and emptied.update(unsettled=False):
            _release(earlier)
    if not is_upload or not report.columns:  # Otherwise the report offers to choose them again.
        _release(job)
    return report.finish() | report.columns | {"tables": tables}


def _opened(pack: Pack, stream: IO[bytes]) -> tuple[ZipFolder, list[str]]:
    """With the names of its sources, if it holds several."""
    folder = ZipFolder(stream, pack["name"], pack.get("top", ""))
    if "top" in pack:
        folder.left_out |= json.loads(folder.read(LEFT_OUT, MAX_ZIP_BYTES))
    if listing := folder.find(GIVEN):
        given = folder.read(listing, _MAX_LISTING_BYTES).decode(errors="replace")
        return folder, given.split("\0") if given else []
    return folder, folder.names() if pack.get("entries") else []


def _release(job: Job) -> None:
    for pack in job.arguments["packs"]:
        release_upload(job.study, pack["file"], besides=job)


def _pack_uploads(study: Study, uploads: Sequence[File[Any]]) -> Iterator[Pack]:
    """Each zip as it is, and the other files in one."""
    loose: dict[str, File[Any]] = {}
    for upload in sorted(uploads, key=lambda upload: upload.name or ""):
        name = upload.name or "upload"
        if is_kind(name, (".zip",)):
            yield Pack(name=file_name(upload), file=store_upload(study, upload))
        elif loose.setdefault(name, upload) is not upload:
            raise Refusal(f"Two of the files are called {name}. Zip them in their folders.")
    if loose:
        pack = Pack(name="The upload", file="")
        with _writing(study, pack, list(loose), [each.size for each in loose.values()]) as archive:
            for name, upload in loose.items():
                upload.seek(0)
                _add(archive, name, upload)
        yield pack


def _pack_paths(study: Study, paths: Sequence[Path], columns: Sequence[str]) -> Iterator[Pack]:
    """A folder's files go together, and with any of its sub-folders, where their paths may lead."""
    given: dict[Path, list[str]] = defaultdict(list)
    for path in sorted({path.resolve() for path in paths}, key=lambda path: (path.is_dir(), path)):
        if path.is_dir():
            top = next((above for above in path.parents if above in given), None)
            if top and not is_hidden(name := path.relative_to(top).as_posix()):
                given[top].append(f"{name}/")
            else:
                yield _pack_folder(study, path, [], columns)
        elif is_kind(path.name, (".zip",)):
            with path.open("rb") as file:
                yield from _pack_uploads(study, [File(file, path.name)])
        else:
            given[path.parent].append(path.name)
    yield from (_pack_folder(study, top, names, columns) for top, names in given.items())


def _pack_folder(study: Study, top: Path, given: list[str], columns: Sequence[str]) -> Pack:
    folder, loose = DiskFolder(top, [name.rstrip("/") for name in given]), set(given)
    names = folder.names()
    left_out = {name: why for name in names if (why := _why_too_large(top / name, name in loose))}
    needed = set(names) - set(left_out)
    is_too_much = _is_too_much([(top / name).stat().st_size for name in needed])
    # A table or page may name files that were not given, or lead to them through a link.
    if given or folder.left_out or is_too_much:
        sources = find_sources(folder, given, columns)
        followed = [each for each in sources if each.is_loose or folder.left_out or is_too_much]
        named = {name for each in followed for name in named_files(each, columns)}
        if is_too_much and any(is_kind(name, IMAGES) for name in named):
            left_out = {name: why_unread(name) for name in needed - named} | left_out
        needed = (needed | named) - {*left_out, *folder.left_out, GIVEN, LEFT_OUT}
    name = given[0] if len(given) == 1 else top.name
    pack = Pack(name=made_storable(name), file="", top=made_storable(top.name))
    with _writing(study, pack, given, [(top / each).stat().st_size for each in needed]) as archive:
        for each in sorted(needed):
            try:
                file = (top / each).open("rb")
            except OSError as error:
                left_out[each] = f"it cannot be read ({error.strerror})"
            else:
                with file:
                    _add(archive, each, file)
        listing = json.dumps(left_out | folder.left_out, sort_keys=True)
        archive.writestr(zipfile.ZipInfo(LEFT_OUT), listing)
    return pack


def _why_too_large(path: Path, is_loose: bool) -> str:
    size = path.stat().st_size if path.is_file() else 0
    for suffixes, limit in _LIMITS.items():
        if is_kind(path.name, suffixes):
            return f"it is larger than the limit of {limit // 10**6:,} MB" if size > limit else ""
    return why_unread(path.name) if size > _MOST_BYTES_OF_OTHERS and not is_loose else ""


def _is_too_much(sizes: list[int]) -> bool:
    return sum(sizes) > MAX_ZIP_BYTES or len(sizes) + 2 > MAX_ZIP_FILES


@contextmanager
def _writing(
    study: Study, pack: Pack, given: list[str], sizes: list[int]
) -> Iterator[zipfile.ZipFile]:
    if _is_too_much(sizes):
        raise Refusal(
            f"{pack['name']} comes to more than the limit of {MAX_ZIP_BYTES // 10**9} GB or "
            f"{MAX_ZIP_FILES:,} files. Import it in parts."
        )
    with tempfile.TemporaryFile() as stream:
        with zipfile.ZipFile(stream, "w") as archive:
            archive.writestr(zipfile.ZipInfo(GIVEN), "\0".join(map(made_storable, given)))
            yield archive
        pack["file"] = store_upload(study, File(stream, pack["name"]))


def _add(archive: zipfile.ZipFile, name: str, file: IO[bytes] | File[Any]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        shutil.copyfileobj(file, member)
