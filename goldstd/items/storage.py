"""Storing what an import has read: each item once, with its image, and all of it in the report."""

import hashlib
import json
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal, check_storable, made_storable
from goldstd.core.wording import counted, plural
from goldstd.items.images import PreparedImage, StudyPictures, check_not_raw, prepare_image
from goldstd.items.language import doubts_of
from goldstd.items.options import ImportOptions, parse_shares
from goldstd.items.splits import assign_splits
from goldstd.jobs.execution import progress_of
from goldstd.models import ImportNote, Item, Job, Study

MAX_TEXT_CHARACTERS = 300_000
MAX_FIELD_CHARACTERS = 10_000
MAX_KEY_CHARACTERS = 200
WORDS = ("title", "text", "caption", "alt")
"""The fields that keywords are taken from."""
TEXTS = (*WORDS, "source_url", "licence", "credit")

_MARKUP = re.compile(
    r"</(p|div|span|a|b|i|em|strong|li|h\d|td)>|<(p|br ?/?)>|<img |&(amp|nbsp|quot|lt|gt|#\d+);"
)
THREADS = min(os.cpu_count() or 1, 8)
# A batch is one transaction, for which answers wait. Two are in memory at a time.
_MOST_DRAFTS = 25
_MOST_BYTES = 20_000_000
_MOST_SECONDS = 1
_MOST_ALIKE = 20
_WHAT_TO_DO = "It was left as it is. To replace it, remove it first"
_EMPTY: dict[str, Any] = {**dict.fromkeys(TEXTS, ""), "paragraphs_before_image": 0, "extra": {}}


@dataclass(frozen=True)
class Draft:
    key: str
    key_is_given: bool
    """Otherwise it was made from a file's name, and may be changed to keep two items apart."""
    image_path: str
    image: bytes = field(repr=False)
    fields: dict[str, Any]
    """Of `Item`. There is a split only if the source names one."""
    remark: str = ""
    """For the report, if the item goes in."""
    page: str = ""
    """As `Item.page`."""
    doubts: tuple[str, ...] = ()
    """Those of `Item.Doubt` that only its reader can know."""

    def __post_init__(self) -> None:
        if len(self.key) > MAX_KEY_CHARACTERS or len(self.key.splitlines()) != 1:
            raise Refusal(f"the id must be one line of at most {MAX_KEY_CHARACTERS} characters")
        for name, value in self.fields.items():
            limit = MAX_TEXT_CHARACTERS if name in ("text", "extra") else MAX_FIELD_CHARACTERS
            check_storable(str(value), f"the {name}")
            if len(str(value)) > limit:
                what = "the other fields are" if name == "extra" else f"the {name} is"
                raise Refusal(f"{what} longer than the limit of {limit:,} characters")

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.image).hexdigest()

    @cached_property
    def digest(self) -> str:
        """What it is known again by, as `Item.imported_digest`."""
        return _digest(self.sha256, self.key, self.fields)


def text_remarks(fields: dict[str, Any]) -> list[str]:
    """What would turn into false keywords. The words are kept as given, since it may be meant."""
    remarks = []
    for name in WORDS:
        text = fields.get(name, "")
        if _MARKUP.search(text):
            remarks.append(
                f"the {name} holds HTML markup, which systems will read as words. "
                "Give plain text, or import the page itself"
            )
        if not text.isascii():
            from ftfy.badness import is_bad

            if is_bad(text):
                remarks.append(f"the {name} seems garbled by a wrong encoding, as in “cafÃ©”")
    return remarks


Read = tuple[str, Draft | Refusal]
"""Where it is, and what it gave."""


class Report:
    def __init__(self, job: Job) -> None:
        self.added = self.already_there = self.skipped = 0
        self.duplicates = self.doubtful = self.passed_over = self.read_again = 0
        self.warnings: list[str] = []
        self.columns: dict[str, Any] = {}
        """The preview of a table whose columns might be chosen otherwise."""
        self._job, self.progress = job, progress_of(job)
        self._alike: Counter[str] = Counter()
        job.notes.filter(removed="").delete()

    def skip(self, where: str, reason: str) -> None:
        self.skipped += 1
        self._write(where, reason, skipped=True)

    def note(self, where: str, remark: str) -> None:
        """One that holds for very many rows is counted, so that it does not bury the others."""
        self._alike[remark] += 1
        if self._alike[remark] <= _MOST_ALIKE:
            self._write(where, remark, skipped=False)

    def finish(self) -> dict[str, Any]:
        """The job's result."""
        for remark, count in self._alike.items():
            if count > _MOST_ALIKE:
                self._write(f"And {count - _MOST_ALIKE:,} more", remark, skipped=False)
        if self.passed_over:
            self.warnings.append(
                f"{counted(self.passed_over, 'further picture')} in the pages "
                f"{plural(self.passed_over, 'was', 'were')} passed over. To add "
                f"{plural(self.passed_over, 'it', 'them')}, import again with “all images”."
            )
        counts = {
            "Already there": self.already_there,
            "Of those, read again with these columns": self.read_again,
            "Skipped": self.skipped,
            "Added with a picture that another item has": self.duplicates,
        }
        others = [f"{label}: {count:,}." for label, count in counts.items() if count]
        told = ("added", "already_there", "skipped", "duplicates", "doubtful", "passed_over")
        return {
            "summary": " ".join([f"Added {counted(self.added, 'item')}.", *others]),
            "warnings": self.warnings,
            "given": self.added + self.already_there + self.skipped,
            **{name: getattr(self, name) for name in told},
        }

    def _write(self, where: str, text: str, *, skipped: bool) -> None:
        message = made_storable(text if text.startswith(where) else f"{where}: {text}")[:2000]
        self._job.notes.create(message=message, skipped=skipped)


def _batches(reads: Iterable[Read]) -> Iterator[list[Read]]:
    batch, size, began = [], 0, time.monotonic()
    for where, read in reads:
        batch.append((where, read))
        size += len(read.image) if isinstance(read, Draft) else 0
        is_late = time.monotonic() - began > _MOST_SECONDS
        if len(batch) == _MOST_DRAFTS or size > _MOST_BYTES or is_late:
            yield batch
            batch, size, began = [], 0, time.monotonic()
    yield batch


def _decoded(known: set[str], read: Read) -> tuple[str, Draft | Refusal, PreparedImage | None]:
    """With its image, unless its digest is known."""
    where, draft = read
    if isinstance(draft, Refusal) or draft.digest in known:
        return where, draft, None
    try:
        check_not_raw(draft.image, draft.image_path)
        return where, draft, prepare_image(draft.image, draft.image_path)
    except Refusal as refusal:
        return where, refusal, None


def _digest(sha256: str, key: str, fields: dict[str, Any]) -> str:
    content = {name: value for name, value in fields.items() if name != "split"}
    if not any(map(content.get, WORDS)):
        # Only its name tells a bare photo from a copy of it, and answers may use either name.
        content["key"] = key
    return hashlib.sha256(json.dumps([sha256, content], sort_keys=True).encode()).hexdigest()


def _is_as_imported(item: Item) -> bool:
    """Whether it is still what a row or a photo gave."""
    key = item.key.removesuffix(f"-{item.imported_digest[:8]}")
    return item.imported_digest in (
        _digest(item.image_sha256, key, {name: getattr(item, name) for name in names})
        for names in (_EMPTY, ("text", "extra"))
    )


class Adder:
    """The items that this job or a `stopped` one stored earlier count as added by this one.

    The `former` imports read the same table with other columns, and their items are read again.
    What was removed from a stopped or a `continued` import does not come back.
    """

    def __init__(
        self,
        job: Job,
        options: ImportOptions,
        report: Report,
        stopped: Sequence[int],
        former: Sequence[int],
        continued: Sequence[int],
    ) -> None:
        self._job, self._study = job, job.study
        self._options, self._report = options, report
        self._ours = {job.pk, *stopped}
        self._pictures = StudyPictures(job.study)
        self._added: set[int] = set()
        self._to_be_split: list[int] = []
        self._dealt: Counter[str] = Counter()
        notes = ImportNote.objects.filter(job__in=[*self._ours, *continued]).exclude(removed="")
        self._removed = Counter(notes.values_list("removed", flat=True))
        self._removed_digests: set[str] = set()
        self._former: dict[str, list[tuple[str, int]]] = defaultdict(list)
        items = job.study.items.filter(imported_by__in=former).order_by("pk")
        for sha256, digest, pk in items.values_list("image_sha256", "imported_digest", "pk"):
            self._former[sha256].append((digest, pk))

    def add(self, reads: Iterable[Read]) -> None:
        study, options = self._study, self._options
        decode = partial(_decoded, set(study.items.values_list("imported_digest", flat=True)))
        with ThreadPoolExecutor(THREADS) as pool:
            # In pairs, so that the next batch is being decoded while this one is stored.
            begun = (pool.map(decode, batch) for batch in chain(_batches(reads), [[]]))
            for decoding, _ in pairwise(begun):
                batch = list(decoding)
                with study_transaction(study.pk):
                    for where, draft, image in batch:
                        self._add_one(where, draft, image)
        if self._to_be_split:
            assign_splits(study, self._to_be_split, options.split, options.seed)
        elif options.split and not self._former:
            self._report.warnings.append(
                "The split was not used: it is for new items that name none. "
                "To split all the items again, use the items page or `split_items`."
            )
        study.touch()

    def _add_one(self, where: str, draft: Draft | Refusal, image: PreparedImage | None) -> None:
        try:
            if isinstance(draft, Refusal):
                raise draft
            item = self._read_again(draft) or self._known(draft) or self._create(draft, image)
        except Refusal as refusal:
            self._report.skip(where, str(refusal))
        else:
            self._count(where, draft, item)

    def _read_again(self, draft: Draft) -> Item | None:
        """The item that other columns made of this picture, changed to what these give."""
        items = self._study.items
        if not (former := self._former.get(draft.sha256)):
            return None
        digest, pk = next((each for each in former if each[0] == draft.digest), former[0])
        former.remove((digest, pk))
        item = items.filter(pk=pk).first()
        if not item or digest == draft.digest:
            return item
        if reason := item.why_fixed():
            raise Refusal(f"“{item.key}” keeps the columns that it was imported with. {reason}")
        if not _is_as_imported(item):
            raise Refusal(f"“{item.key}” has been corrected since its import. {_WHAT_TO_DO}")
        if not items.filter(key=draft.key).exclude(pk=pk).exists():
            item.key, item.key_is_given = draft.key, draft.key_is_given
        elif draft.key_is_given:
            raise Refusal(f"another item has the id “{draft.key}”, so “{item.key}” is as it was")
        for name, value in (_EMPTY | draft.fields).items():
            setattr(item, name, value)
        item.imported_digest = draft.digest
        item.doubts = doubts_of(item, item.doubts)
        item.save()
        item.judgements.all().delete()
        self._report.read_again += 1
        return item

    def _known(self, draft: Draft) -> Item | None:
        """The item that an earlier row or import made of it. It refuses if that one differs."""
        item = self._study.items.filter(key=draft.key).first()
        if not draft.key_is_given:
            if twins := self._having("imported_digest", draft.digest):
                return twins[0]
            # Otherwise it is a namesake, not the same item edited.
            if not (item and self._is_earlier(item) and item.image_sha256 == draft.sha256):
                self._check_new_page(draft, item)
                return None
        if item is None or item.imported_digest == draft.digest:
            return item
        compared = draft.fields | {"image_sha256": draft.sha256}
        changed = [name for name, value in compared.items() if getattr(item, name) != value]
        if changed and changed != ["split"]:
            names = {"image_sha256": "image", "extra": "other fields"}
            raise Refusal(
                f"the study already has an item “{item.key}”, which differs in "
                f"{', '.join(names.get(name, name) for name in changed)}. "
                f"{_WHAT_TO_DO}; to keep both, give this one another id"
            )
        return item

    def _check_new_page(self, draft: Draft, namesake: Item | None) -> None:
        """A page that is saved again with other files may give another of its pictures."""
        if not draft.page or self._options.all_images:
            return
        again = [n for n in self._having("page", draft.page) if Item.Doubt.NOT_FIRST in n.doubts]
        if namesake and (namesake.page == draft.page or namesake.text == draft.fields["text"]):
            again.append(namesake)
        if item := next(filter(self._is_earlier, again), None):
            raise Refusal(
                f"the study already has this page as “{item.key}”, with another picture than "
                f"{draft.image_path}. {_WHAT_TO_DO}; to keep both, import with “all images”"
            )

    def _create(self, draft: Draft, image: PreparedImage | None) -> Item:
        items = self._study.items
        if self._removed[draft.sha256] and draft.digest not in self._removed_digests:
            self._removed[draft.sha256] -= 1
            self._removed_digests.add(draft.digest)
        if draft.digest in self._removed_digests:
            raise Refusal("its item was removed after this import added it, and stays removed")
        fields = store_image(self._study, draft.image, draft.image_path, image) | draft.fields
        unsaved = Item(study=self._study, **fields)
        fields["doubts"] = doubts_of(unsaved, [*unsaved.doubts, *draft.doubts])
        first = self._pictures.find(fields["fingerprint"])
        if siblings := self._having("page", draft.page):
            fields["split"] = siblings[0].split
        elif self._options.split and "split" not in fields:
            fields["split"] = first.split if first else self._shortest_split()
        key = draft.key
        if items.filter(key=key).exists():
            key = f"{key[: MAX_KEY_CHARACTERS - 9]}-{draft.digest[:8]}"
        return items.create(
            key=key,
            key_is_given=draft.key_is_given,
            page=draft.page,
            duplicate_of=first,
            held_back=bool(first and first.held_back),
            imported_by=self._job,
            imported_digest=draft.digest,
            **fields,
        )

    def _shortest_split(self) -> str:
        """Lots are drawn at the end. Until then, what a stopped import holds keeps to the ratio."""
        shares = parse_shares(self._options.split)
        due = (self._dealt.total() + 1) / sum(shares.values())
        return max(shares, key=lambda split: shares[split] * due - self._dealt[split])

    def _count(self, where: str, draft: Draft, item: Item) -> None:
        report = self._report
        if draft.page and not item.page:  # It came before items knew their page.
            self._study.items.filter(pk=item.pk).update(page=draft.page)
        if self._is_earlier(item) or item.pk in self._added:
            report.already_there += 1
            if item.pk in self._added:
                report.note(where, f"it repeats “{item.key}”, which this import has added")
            if (split := draft.fields.get("split", item.split)) != item.split:
                report.note(where, f"it differs in split, and stays in {item.split}, not {split}")
            return
        if item.imported_by_id != self._job.pk:
            self._study.items.filter(pk=item.pk).update(imported_by=self._job)
        self._added.add(item.pk)
        report.added += 1
        report.doubtful += bool(item.doubts or item.duplicate_of_id)
        if to_be_split := self._options.split and "split" not in draft.fields:
            self._to_be_split.append(item.pk)
            self._dealt[item.split] += 1
        if draft.remark:
            report.note(where, draft.remark)
        if item.key != draft.key:
            report.note(where, f"another item is called “{draft.key}”, so its id is “{item.key}”")
        if Item.Doubt.BLANK in item.doubts:
            report.note(where, "its picture is blank")
        if sibling := next(filter(self._is_earlier, self._having("page", draft.page)), None):
            report.note(where, f"“{item.key}” is another picture of the page of “{sibling.key}”")
        if first := item.duplicate_of:
            report.duplicates += 1
            clash = f", but one is in {item.split} and the other in {first.split}"
            clash = "" if to_be_split or item.split == first.split else clash
            report.note(where, f"“{item.key}” shows the same picture as “{first.key}”{clash}")

    def _is_earlier(self, item: Item) -> bool:
        return item.imported_by_id not in self._ours

    def _having(self, name: str, value: str) -> list[Item]:
        """The study is not in the query, so that the database uses the index of this field."""
        items = Item.objects.filter(**{name: value}).order_by("pk") if value else ()
        return [item for item in items if item.study_id == self._study.pk]


def store_image(
    study: Study, data: bytes, name: str, prepared: PreparedImage | None = None
) -> dict[str, Any]:
    """Check an image, store it with its copies, and give the `Item` fields that describe it."""
    image = prepared or prepare_image(data, name)
    stem = f"{study.folder}/images/{image.sha256[:2]}/{image.sha256}"
    return {
        "image": _save(stem + image.extension, data),
        "shown_image": _save(f"{stem}-shown.jpg", image.shown),
        "thumbnail": _save(f"{stem}-small.jpg", image.thumbnail),
        "image_name": name.replace("\\", "/").rpartition("/")[2][-255:],
        "image_sha256": image.sha256,
        "fingerprint": image.fingerprint,
        "width": image.width,
        "height": image.height,
        "doubts": list(image.doubts),
    }


def _save(name: str, content: bytes) -> str:
    """A file that a crash cut short is completed. Any other may be what people have been shown."""
    path = Path(default_storage.path(name))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    with path.open("r+b") as file:
        if content.startswith(stored := file.read()):
            file.write(content[len(stored) :])
            return name
    return default_storage.save(name, ContentFile(content))
