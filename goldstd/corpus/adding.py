"""Storing drafts as items: each once, never over another, with its duplicates noticed."""

import hashlib
import json
from typing import Any

from goldstd.corpus.drafts import MAX_KEY_CHARACTERS, Draft
from goldstd.corpus.duplicates import KnownPictures
from goldstd.corpus.storage import store_image
from goldstd.database import study_transaction
from goldstd.errors import Refusal
from goldstd.models import Item, Job, Study


class StudyPictures:
    """A study's pictures. Ask within the study's transaction, or one may be missed."""

    def __init__(self, study: Study, without: int = 0) -> None:
        self._items = study.items.exclude(fingerprint="").exclude(pk=without).order_by("pk")
        self._known = KnownPictures()
        self._newest = 0
        self._catch_up()

    def find(self, fingerprint: str) -> int | None:
        """The id of the first item that shows this picture."""
        self._catch_up()
        return self._known.find(fingerprint)

    def _catch_up(self) -> None:
        added = self._items.filter(pk__gt=self._newest)
        for pk, first, fingerprint in added.values_list("pk", "duplicate_of", "fingerprint"):
            self._known.add(fingerprint, first or pk)
            self._newest = pk


class Adder:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._study = job.study
        self._pictures = StudyPictures(job.study)

    def add(self, draft: Draft) -> Item:
        """The draft's item: a new one, or the one that an earlier import made of it."""
        sha256 = hashlib.sha256(draft.image).hexdigest()
        content = {name: value for name, value in draft.fields.items() if name != "split"}
        digest = hashlib.sha256(json.dumps([sha256, content], sort_keys=True).encode()).hexdigest()
        if known := self._known(draft, sha256, digest):
            return known
        image = store_image(self._study, draft.image, draft.image_path)
        with study_transaction(self._study.pk):
            # Another import may have brought it while the image was being prepared.
            return self._known(draft, sha256, digest) or self._create(draft, image, digest)

    def _known(self, draft: Draft, sha256: str, digest: str) -> Item | None:
        items = self._study.items
        item = items.filter(key=draft.key).first()
        if not draft.key_is_given:
            # Filtered here, so that the database uses the index of digests.
            twins = Item.objects.filter(imported_digest=digest).order_by("pk")
            if twin := next((each for each in twins if each.study_id == self._study.pk), None):
                item = twin
            elif item and not self._is_new_version(item, sha256):
                return None
        if item is None or (item.imported_digest == digest and "split" not in draft.fields):
            return item
        compared = draft.fields | {"image_sha256": sha256}
        if item.imported_digest == digest:
            compared = {"split": draft.fields["split"]}
        if changed := [name for name, value in compared.items() if getattr(item, name) != value]:
            names = {"image_sha256": "image", "extra": "other fields"}
            raise Refusal(
                f"the study already has an item “{item.key}”, which differs in "
                f"{', '.join(names.get(name, name) for name in changed)}. It was left as it is. "
                "To replace it, remove it first; to keep both, give this one another id"
            )
        return item

    def _is_new_version(self, item: Item, sha256: str) -> bool:
        """Whether a draft with no id of its own is an edited item, not a namesake."""
        return item.imported_by_id != self._job.pk and item.image_sha256 == sha256

    def _create(self, draft: Draft, image: dict[str, Any], digest: str) -> Item:
        key = draft.key
        if self._study.items.filter(key=key).exists():
            key = f"{key[: MAX_KEY_CHARACTERS - 9]}-{digest[:8]}"
        first = self._pictures.find(image["fingerprint"])
        # The first item may have been removed since this import began.
        is_there = first and self._study.items.filter(pk=first).exists()
        return self._study.items.create(
            key=key,
            duplicate_of_id=first if is_there else None,
            imported_by=self._job,
            imported_digest=digest,
            **image,
            **draft.fields,
        )
