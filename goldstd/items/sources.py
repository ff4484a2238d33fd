"""Finding the files of each source of an import, and reading each source on its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, Literal

from goldstd.core.errors import Question, Refusal
from goldstd.files.folders import MAX_ZIP_BYTES, Folder, Locator, Place, last_name, leaves_folder
from goldstd.files.text import is_coco, opening, read_lines
from goldstd.items import contents, manifests, storage
from goldstd.items.contents import IMAGES, MANIFESTS, PAGES, is_kind, is_web_address
from goldstd.items.images import MAX_IMAGE_BYTES
from goldstd.items.options import ImportOptions, split_of_folder
from goldstd.items.storage import Draft, Read, Report

if TYPE_CHECKING:
    from goldstd.files.fetching import Fetcher

_HTML = re.compile(rb"(<[?!][^<>]*>\s*)*<(!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(e[-+]?\d+)?")


Kind = Literal["table", "coco", "page", "addresses"]
"""Of a document: a file that says which pictures to import."""


@dataclass(frozen=True, eq=False)
class Source:
    """A folder or zip that was given, or the files that were given loose."""

    folder: Folder
    prefix: str
    """Where it lies in `folder`, if it shares that with other sources."""
    is_loose: bool
    files: list[str]
    """Without the frames, styles and pictures that a browser saved as parts of a page."""
    photos: list[str]
    documents: dict[str, Kind]

    def path(self, name: str, *, with_top: bool) -> PurePosixPath:
        """A file's path from the source, or from above it."""
        top = PurePosixPath(self.prefix).name or self.folder.own_name
        return PurePosixPath(top if with_top else "", name.removeprefix(self.prefix))


def find_sources(folder: Folder, given: Sequence[str], columns: Sequence[str]) -> list[Source]:
    """`given` are its files, and its sub-folders with a last slash. With none, it is one source."""
    names = folder.names()
    parts = contents.parts_folders(folder, [name for name in names if is_kind(name, PAGES)])
    loose = set(given)
    groups: dict[str, list[str]] = defaultdict(list)
    for name in names:
        above = [str(each) for each in PurePosixPath(name).parents]
        prefix = next((f"{each}/" for each in above if f"{each}/" in loose), "")
        if (prefix or name in loose or not given) and parts.keys().isdisjoint(above):
            groups[prefix].append(name)
    sources = []
    for prefix, files in sorted(groups.items()):
        is_loose = bool(given) and not prefix
        photos = [name for name in files if is_kind(name, IMAGES)]
        texts = {f"{each}.txt" for name in photos for each in (name, name.rpartition(".")[0])}
        rest = [name for name in files if contents.may_be_text(name) and name not in texts]
        documents = {n: kind for n in rest if (kind := _kind(folder, n, is_loose, columns))}
        if is_loose and not documents and files == names and not photos:
            # It was meant as a table, whose reader will say what is wrong with it.
            documents = dict.fromkeys(rest, "table")
        sources.append(Source(folder, prefix, is_loose, files, photos, documents))
    folder.found.clear()
    return sources


def _kind(folder: Folder, name: str, is_loose: bool, columns: Sequence[str]) -> Kind | None:
    """A loose file was picked by name, and so is tried harder than one that came along."""
    if is_kind(name, PAGES):
        return "page"
    is_table = is_kind(name, MANIFESTS)
    with suppress(Refusal):
        if not is_table:
            with folder.open(name, MAX_ZIP_BYTES) as stream:
                head = opening(stream)
            # wget keeps a page under its address, such as post.php?id=2.
            if _HTML.match(head):
                return "page"
            if is_coco(head):
                return "coco"
        if (is_table or is_loose) and not is_kind(name, (".xlsx", ".parquet", ".json")):
            lines = contents.listed_addresses(folder, name)
            if lines and is_web_address(lines[0]):
                return "addresses"
    if not is_table and (is_loose or is_kind(name, (".txt", ".json"))):
        cells = (manifests.image_cells(folder, name, each) for each in {tuple(columns), ()})
        is_table = any(next(each, "") for each in cells)
    return "table" if is_table else None


def named_files(source: Source, columns: Sequence[str]) -> set[str]:
    """Its documents, and what they use in its folder. A fault is left for the import to report."""
    folder = source.folder
    locator = Locator([(folder, name) for name in folder.names()])
    for name, kind in source.documents.items():
        paths: Iterable[str] = ()
        if kind == "page":
            contents.page_files(folder, name)
        elif kind == "coco":
            with suppress(Refusal):
                paths = map(manifests.coco_file_name, manifests.read_coco(folder, name)[0])
        elif kind == "table":
            choices = {tuple(columns), ()}
            paths = {path for each in choices for path in manifests.image_cells(folder, name, each)}
        for path in paths:
            with suppress(Refusal):
                locator.find((folder, name), path)
    return folder.found | source.documents.keys()


class Reader:
    """Each row, page and file as a draft, or as the reason why it gives none."""

    def __init__(self, sources: Sequence[Source], options: ImportOptions, report: Report) -> None:
        self._sources, self._options, self._report = sources, options, report
        self._splits = _splits_by_folder(sources)
        kinds = {(each.folder, n): kind for each in sources for n, kind in each.documents.items()}
        self.tables = {
            place: manifests.header_fault(*place, options.columns)
            for place, kind in kinds.items()
            if kind == "table"
        }
        """Each with the reason why it cannot be read with the chosen columns, if there is one."""
        self._has_only_tables = len(kinds) == len(self.tables)

    @cached_property
    def _fetcher(self) -> "Fetcher":
        from goldstd.files.fetching import configured_fetcher

        return configured_fetcher()

    def question(self) -> Question | None:
        """If nothing can be read before a table's columns are chosen, unless as bare photos."""
        if not self._has_only_tables or None in self.tables.values():
            return None
        photos = {last_name(name) for source in self._sources for name in source.photos}
        for fault in self.tables.values():
            if isinstance(fault, Question):
                cells = {last_name(cell) for row in fault.details["rows"] for cell in row}
                if cells & photos or not photos or self._options.columns:
                    return fault
        return None

    def read(self, folders: Sequence[Folder], urls: Sequence[str]) -> Iterator[Read]:
        named: set[Place] = set()
        taken: set[Place] = set()
        described: set[Source] = set()
        for source in self._sources:
            for done, (name, kind) in enumerate(source.documents.items()):
                if kind == "page":
                    self._report.progress("Reading pages", done, len(source.documents))
                # What the paper's filter turns away does not come back as a photo.
                takes_pictures = self._options.paper_filter
                for read in _until_refused(name, self._document(source, name, kind)):
                    takes_pictures |= isinstance(read[1], Draft)
                    yield read
                found = _take_found(folders)
                named |= found | {(source.folder, name)}
                if takes_pictures:
                    taken |= found
                    described |= set() if source.is_loose else {source}
        plain = [
            source
            for source in self._sources
            if source.photos
            and source not in described
            and taken.isdisjoint((source.folder, name) for name in source.photos)
        ]
        for source in plain:
            yield from self._photos(source, with_top=len(plain) > 1)
        yield from self._rest(folders, named | _take_found(folders))
        yield from self._addresses(urls)

    def _document(self, source: Source, name: str, kind: Kind) -> Iterator[Read]:
        folder = source.folder
        if kind == "page":
            contents.page_files(folder, name)
            yield from self._page(name, folder)
        elif kind == "addresses":
            yield from self._addresses(contents.listed_addresses(folder, name))
        elif kind == "coco":
            yield from self._coco(source, name)
        else:
            yield from self._table(source, name)

    def _table(self, source: Source, name: str) -> Iterator[Read]:
        folder = source.folder
        # The chosen columns may be meant for another table.
        is_meant = not self.tables[folder, name] or all(self.tables.values())
        columns = self._options.columns if is_meant else ()
        paths = list(manifests.image_cells(folder, name, columns))
        locator = self._locator(source, name, paths)

        def load(path: str) -> tuple[bytes, str | None]:
            if leaves_folder(path):
                raise Refusal(
                    f"{path} is outside the manifest's folder. Put the image in or under that "
                    "folder, and give its path from there"
                )
            if not is_web_address(path):
                place = locator.find((folder, name), path)
                return place[0].read(place[1], MAX_IMAGE_BYTES), self._splits.get(place)
            if not self._options.fetch_images:
                raise Refusal(f"{path} is on the web. Import with “download images”")
            return self._fetcher.fetch(path, MAX_IMAGE_BYTES).content, None

        rows_of = Counter(filter(None, paths))
        repeats = 2 * sum(count > 1 for count in rows_of.values()) > len(rows_of)
        row, seen = None, set()
        with manifests.open_manifest(folder, name, columns) as table:
            try:
                for done, row in enumerate(table):
                    self._report.progress(f"Reading {name}", done, len(paths))
                    path = manifests.image_cell(row)
                    # Such a row may be one of its picture's descriptions, boxes or answers.
                    is_item = any(field in row for field in ("id", "title", "text"))
                    is_bare = bool(path) and repeats and not is_item
                    if path not in seen or not is_bare:
                        where = f"{folder.own_name}/{name}"
                        draft = partial(manifests.row_draft, row, where, load, is_bare=is_bare)
                        yield self._one(row.where, draft)
                    if is_bare:
                        seen.add(path)
            except Question as question:
                self._report.columns = question.details
                raise
        if not row:
            raise Refusal("it has a header but no rows")
        for sentence in table.notes:
            self._report.note(name, sentence)
        if seen:
            self._report.note(
                name,
                "it has several rows for a picture, so only its pictures were read. Import it as "
                "answers for its descriptions, or give it an id column to make an item of each row",
            )
            return
        self._report.warnings += manifests.column_warnings(table, row)
        if table.unread or columns:
            self._report.columns = self._report.columns or table.preview

    def _coco(self, source: Source, name: str) -> Iterator[Read]:
        images, licences = manifests.read_coco(source.folder, name)
        if not images:
            raise Refusal("it lists no images")
        locator = self._locator(source, name, list(map(manifests.coco_file_name, images)))

        def draft(image: object) -> Draft:
            if not (path := manifests.coco_file_name(image)):
                raise Refusal("it has no file_name")
            folder, found = place = locator.find((source.folder, name), path)
            data = folder.read(found, MAX_IMAGE_BYTES)
            return manifests.coco_draft(image, data, licences, self._splits.get(place))

        for done, image in enumerate(images):
            self._report.progress(f"Reading {name}", done, len(images))
            yield self._one(f"{name}, image {done + 1}", partial(draft, image))
        self._report.note(name, "only its images were read. Import it as answers for its captions")

    def _locator(self, source: Source, name: str, paths: Collection[str]) -> Locator:
        """If its pictures came with it, a missing one is not a namesake from another set."""
        among = [each for each in self._sources if not each.documents]
        if not any(source.folder.find(path, name.rpartition("/")[0]) for path in paths):
            is_own = set(map(last_name, paths)) & set(map(last_name, source.photos))
            among = [source] if is_own else list(self._sources)
        return Locator((each.folder, photo) for each in among for photo in each.photos)

    def _addresses(self, urls: Sequence[str]) -> Iterator[Read]:
        for done, url in enumerate(urls):
            self._report.progress("Fetching pages", done, len(urls))
            yield from _until_refused(url, self._page(url))

    def _page(self, where: str, folder: Folder | None = None) -> Iterator[Read]:
        """A page that was saved in a folder, or else the one at this address."""
        from goldstd.items.webpages import fetched_page, saved_page

        if folder:
            page = saved_page(folder, where, self._fetcher if self._options.fetch_images else None)
        else:
            page = fetched_page(where, self._fetcher)
        found = page.drafts(self._options.paper_filter, self._options.all_images)
        self._report.passed_over += found.passed_over
        yield from ((where, draft) for draft in found.drafts)
        yield from ((where, Refusal(problem)) for problem in found.problems)

    def _photos(self, source: Source, *, with_top: bool) -> Iterator[Read]:
        folder, photos = source.folder, source.photos
        where = source.prefix.rstrip("/") or folder.name
        if (folder, photos[0]) in self._splits:
            self._report.note(where, "each photo is in the split that its folder is named for")
        if guessed := sorted(set(photos).intersection(folder.guessed_names)):
            self._report.note(
                where,
                f"the zip does not say how its names are spelt, so ids made from names such as "
                f"“{guessed[0]}” may be wrong. If so, unpack it and import the folder",
            )
        for done, name in enumerate(photos):
            self._report.progress("Reading photos", done, len(photos))
            folder.found.add(name)
            path, split = source.path(name, with_top=with_top), self._splits.get((folder, name))
            yield self._one(name, partial(_photo_draft, folder, name, path, split))

    def _rest(self, folders: Sequence[Folder], named: set[Place]) -> Iterator[Read]:
        has_data = any(source.documents or source.photos for source in self._sources)
        for folder in folders:
            files = [name for each in self._sources if each.folder is folder for name in each.files]
            if not files and not folder.left_out:
                yield folder.name, Refusal("it holds no files")
            unread = {name: contents.why_unread(name) for name in files} | folder.left_out
            for name in sorted(name for name in unread if (folder, name) not in named):
                if has_data and contents.ABOUT_THE_DATA.fullmatch(last_name(name)):
                    self._report.note(name, "it describes the data, and was not read")
                else:
                    yield name, Refusal(unread[name])

    def _one(self, where: str, make: Callable[[], Draft]) -> Read:
        try:
            draft = make()
            if self._options.paper_filter:
                manifests.check_papers_size(draft.image, draft.image_path)
        except Refusal as refusal:
            return where, refusal
        return where, draft


def _splits_by_folder(sources: Sequence[Source]) -> dict[Place, str | None]:
    """For all of a source's photos or none: "train" beside "bus" and "car" is no split."""

    def splits(among: Iterable[Source], with_top: bool) -> dict[Place, str | None]:
        found = {
            (source.folder, name): split_of_folder(str(source.path(name, with_top=with_top)))
            for source in among
            for name in source.photos
        }
        return found if all(found.values()) else {}

    together = splits(sources, with_top=sum(bool(each.photos) for each in sources) > 1)
    apart = (splits([source], with_top=False) for source in sources)
    return together or {place: split for each in apart for place, split in each.items()}


def _photo_draft(folder: Folder, name: str, path: PurePosixPath, split: str | None) -> Draft:
    text, remarks = "", list[str]()
    if beside := folder.find(f"{name.rpartition('.')[0]}.txt") or folder.find(f"{name}.txt"):
        with folder.open(beside, 4 * storage.MAX_TEXT_CHARACTERS) as stream:
            lines = [line.rstrip("\r\n") for line in read_lines(stream, beside, remarks.append)]
        text = "\n".join(lines).strip()
    if text and all(_is_box(line) for line in text.splitlines() if line.strip()):
        text, remarks = "", ["the .txt beside it holds the coordinates of boxes, and was not read"]
    extra = {"folder": path.parent.name} if path.parent.name else {}
    fields: dict[str, Any] = {"text": text, "extra": extra}
    return Draft(
        key=path.stem[: storage.MAX_KEY_CHARACTERS],
        key_is_given=False,
        image_path=name,
        image=folder.read(name, MAX_IMAGE_BYTES),
        fields=fields | ({"split": split} if split else {}),
        remark=". ".join([*storage.text_remarks(fields), *remarks]),
    )


def _is_box(line: str) -> bool:
    """As YOLO, KITTI and DOTA write one: four numbers or more, and at most a class's name."""
    parts = line.replace(",", " ").split()
    numbers = sum(bool(_NUMBER.fullmatch(part[:40])) for part in parts)
    return numbers >= max(4, len(parts) - 2)


def _take_found(folders: Sequence[Folder]) -> set[Place]:
    """The files that have been looked up since the last call."""
    found = {(folder, name) for folder in folders for name in folder.found}
    for folder in folders:
        folder.found.clear()
    return found


def _until_refused(where: str, reads: Iterator[Read]) -> Iterator[Read]:
    try:
        yield from reads
    except Refusal as refusal:
        yield where, refusal
