"""Storing what an import has read: each item once, with its image, and all of it in the report."""

import hashlib
import json
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from ftfy.badness import is_bad

from goldstd.corpus.doubts import doubts_of
from goldstd.corpus.duplicates import StudyPictures
from goldstd.corpus.images import PreparedImage, check_not_raw, prepare_image
from goldstd.corpus.options import ImportOptions, parse_shares
from goldstd.corpus.splits import assign_splits
from goldstd.database import study_transaction
from goldstd.errors import Refusal
from goldstd.models import ImportNote, Item, Job, Study
from goldstd.storable import check_storable, made_storable
from goldstd.wording import counted, plural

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
_NOTES_AT_A_TIME = 200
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
        if not text.isascii() and is_bad(text):
            remarks.append(f"the {name} seems garbled by a wrong encoding, as “café” is in “cafÃ©”")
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
        self._job = job
        self._unsaved: list[ImportNote] = []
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
        self._save()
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
        return {
            "summary": " ".join([f"Added {counted(self.added, 'item')}.", *others]),
            "warnings": self.warnings,
            "given": self.added + self.already_there + self.skipped,
            "added": self.added,
            "already_there": self.already_there,
            "skipped": self.skipped,
            "duplicates": self.duplicates,
            "doubtful": self.doubtful,
            "passed_over": self.passed_over,
        }

    def _write(self, where: str, text: str, *, skipped: bool) -> None:
        message = made_storable(text if text.startswith(where) else f"{where}: {text}")[:2000]
        self._unsaved.append(ImportNote(job=self._job, message=message, skipped=skipped))
        if len(self._unsaved) == _NOTES_AT_A_TIME:
            self._save()

    def _save(self) -> None:
        ImportNote.objects.bulk_create(self._unsaved)
        self._unsaved.clear()


@dataclass(frozen=True)
class Candidate:
    """A draft with what it is known again by."""

    draft: Draft
    sha256: str
    digest: str
    """As `Item.imported_digest`."""
    decoding: Future[PreparedImage] | None

    def image(self) -> PreparedImage:
        if self.decoding:
            return self.decoding.result()
        return _decoded(self.draft)


Batch = list[tuple[str, Candidate | Refusal]]


def _batches(reads: Iterable[Read], is_known: Callable[[str], bool]) -> Iterator[Batch]:
    """In order, each with its images decoded, except those whose digest `is_known`."""
    pool = ThreadPoolExecutor(THREADS)
    earlier: Batch = []
    batch: Batch = []
    size, began = 0, time.monotonic()
    try:
        for where, read in reads:
            if isinstance(read, Draft):
                size += len(read.image)
            batch.append(
                (where, read if isinstance(read, Refusal) else _begun(read, pool, is_known))
            )
            is_late = time.monotonic() - began > _MOST_SECONDS
            if len(batch) == _MOST_DRAFTS or size > _MOST_BYTES or is_late:
                if earlier:
                    yield _finished(earlier)
                earlier, batch, size, began = batch, [], 0, time.monotonic()
        yield from map(_finished, filter(None, [earlier, batch]))
    finally:
        pool.shutdown(cancel_futures=True)


def _begun(draft: Draft, pool: ThreadPoolExecutor, is_known: Callable[[str], bool]) -> Candidate:
    sha256 = hashlib.sha256(draft.image).hexdigest()
    digest = _digest(sha256, draft.key, draft.fields)
    decoding = None if is_known(digest) else pool.submit(_decoded, draft)
    return Candidate(draft, sha256, digest, decoding)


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


def _decoded(draft: Draft) -> PreparedImage:
    check_not_raw(draft.image, draft.image_path)
    return prepare_image(draft.image, draft.image_path)


def _finished(batch: Batch) -> Batch:
    for _, candidate in batch:
        if isinstance(candidate, Candidate) and candidate.decoding:
            candidate.decoding.exception()  # Waits here, not within the study's transaction.
    return batch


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
        self._by_key: dict[str, Item] = {}
        self._by_digest: dict[str, Item] = {}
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
        brought = set(study.items.values_list("imported_digest", flat=True))
        for batch in _batches(reads, brought.__contains__):
            with study_transaction(study.pk):
                self._look_up([each for _, each in batch if isinstance(each, Candidate)])
                for where, candidate in batch:
                    self._add_one(where, candidate)
        if self._to_be_split:
            assign_splits(study, self._to_be_split, options.split, options.seed)
        elif options.split and not self._former:
            self._report.warnings.append(
                "The split was not used: it is for new items that name none. "
                "To split all the items again, use the items page or `split_items`."
            )
        study.touch()

    def _add_one(self, where: str, candidate: Candidate | Refusal) -> None:
        try:
            if isinstance(candidate, Refusal):
                raise candidate
            item = self._read_again(candidate) or self._known(candidate) or self._create(candidate)
        except Refusal as refusal:
            self._report.skip(where, str(refusal))
        else:
            self._count(where, candidate.draft, item)

    def _read_again(self, candidate: Candidate) -> Item | None:
        """The item that other columns made of this picture, changed to what these give."""
        draft, items = candidate.draft, self._study.items
        if not (former := self._former.get(candidate.sha256)):
            return None
        digest, pk = next((each for each in former if each[0] == candidate.digest), former[0])
        former.remove((digest, pk))
        item = items.filter(pk=pk).first()
        if not item or digest == candidate.digest:
            return item
        if reason := item.why_fixed():
            raise Refusal(f"“{item.key}” keeps the columns that it was imported with. {reason}")
        if not _is_as_imported(item):
            raise Refusal(f"“{item.key}” has been corrected since its import. {_WHAT_TO_DO}")
        if not items.filter(key=draft.key).exclude(pk=pk).exists():
            self._by_key.pop(item.key, None)
            item.key, item.key_is_given = draft.key, draft.key_is_given
        elif draft.key_is_given:
            raise Refusal(f"another item has the id “{draft.key}”, so “{item.key}” is as it was")
        for name, value in (_EMPTY | draft.fields).items():
            setattr(item, name, value)
        item.imported_digest = candidate.digest
        item.doubts = doubts_of(item.doubts, item.title, item.caption, item.text)
        item.save()
        self._by_key[item.key] = self._by_digest[candidate.digest] = item
        self._report.read_again += 1
        return item

    def _look_up(self, candidates: list[Candidate]) -> None:
        self._pictures.catch_up()
        namesakes = self._study.items.filter(key__in=[each.draft.key for each in candidates])
        self._by_key = {item.key: item for item in namesakes}
        # The study is not in the query, so that the database uses the index of digests.
        twins = Item.objects.filter(imported_digest__in=[each.digest for each in candidates])
        self._by_digest = {
            item.imported_digest: item
            for item in twins.order_by("-pk")
            if item.study_id == self._study.pk
        }

    def _known(self, candidate: Candidate) -> Item | None:
        """The item that an earlier row or import made of it. It refuses if that one differs."""
        draft, item = candidate.draft, self._by_key.get(candidate.draft.key)
        if not draft.key_is_given:
            if twin := self._by_digest.get(candidate.digest):
                return twin
            # Otherwise it is a namesake, not the same item edited.
            if not (item and self._is_earlier(item) and item.image_sha256 == candidate.sha256):
                self._check_new_page(draft, item)
                return None
        if item is None or item.imported_digest == candidate.digest:
            return item
        compared = draft.fields | {"image_sha256": candidate.sha256}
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
        again = [each for each in self._of_page(draft) if Item.Doubt.NOT_FIRST in each.doubts]
        if namesake and (namesake.page == draft.page or namesake.text == draft.fields["text"]):
            again.append(namesake)
        if item := next(filter(self._is_earlier, again), None):
            raise Refusal(
                f"the study already has this page as “{item.key}”, with another picture than "
                f"{draft.image_path}. {_WHAT_TO_DO}; to keep both, import with “all images”"
            )

    def _create(self, candidate: Candidate) -> Item:
        draft, items = candidate.draft, self._study.items
        if self._removed[candidate.sha256] and candidate.digest not in self._removed_digests:
            self._removed[candidate.sha256] -= 1
            self._removed_digests.add(candidate.digest)
        if candidate.digest in self._removed_digests:
            raise Refusal("its item was removed after this import added it, and stays removed")
        fields = store_prepared(self._study, candidate.image(), draft.image, draft.image_path)
        fields |= draft.fields
        words = (fields.get(name, "") for name in ("title", "caption", "text"))
        fields["doubts"] = doubts_of([*fields["doubts"], *draft.doubts], *words)
        # The first item may have been removed since this import began.
        first = items.filter(pk=self._pictures.known.find(fields["fingerprint"]) or 0).first()
        if sibling := next(iter(self._of_page(draft)), None):
            fields["split"] = sibling.split
        elif self._options.split and "split" not in fields:
            fields["split"] = first.split if first else self._shortest_split()
        key = draft.key
        if key in self._by_key:
            key = f"{key[: MAX_KEY_CHARACTERS - 9]}-{candidate.digest[:8]}"
        item = items.create(
            key=key,
            key_is_given=draft.key_is_given,
            page=draft.page,
            duplicate_of=first,
            held_back=bool(first and first.held_back),
            imported_by=self._job,
            imported_digest=candidate.digest,
            **fields,
        )
        self._pictures.add(item.pk, item.duplicate_of_id, item.fingerprint)
        self._by_key[key] = item
        self._by_digest.setdefault(candidate.digest, item)
        return item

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
        if sibling := next(filter(self._is_earlier, self._of_page(draft)), None):
            report.note(where, f"“{item.key}” is another picture of the page of “{sibling.key}”")
        if first := item.duplicate_of:
            report.duplicates += 1
            clash = f", but one is in {item.split} and the other in {first.split}"
            clash = "" if to_be_split or item.split == first.split else clash
            report.note(where, f"“{item.key}” shows the same picture as “{first.key}”{clash}")

    def _is_earlier(self, item: Item) -> bool:
        return item.imported_by_id not in self._ours

    def _of_page(self, draft: Draft) -> list[Item]:
        if not draft.page:
            return []
        items = Item.objects.filter(page=draft.page).defer("text").order_by("pk")
        return [item for item in items if item.study_id == self._study.pk]


def store_image(study: Study, data: bytes, name: str) -> dict[str, Any]:
    """Check an image, store it with its copies, and give the `Item` fields that describe it."""
    return store_prepared(study, prepare_image(data, name), data, name)


def store_prepared(study: Study, image: PreparedImage, data: bytes, name: str) -> dict[str, Any]:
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
