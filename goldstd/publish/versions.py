"""A study's stored versions: finding, opening and deleting one, and whom it counts (rule 18)."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from django.core.files.storage import default_storage
from django.db.models import Min, Q

from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.wording import listed
from goldstd.files.scratch import delete_folder
from goldstd.golds.derive import WITHDRAWN
from goldstd.models import Answer, Study, Task, Version
from goldstd.publish.version_file import Frozen, parse_version
from goldstd.reports.types import Report
from goldstd.reports.voting import counted_as


def clean_name(typed: str) -> str:
    """It goes into addresses and file names, so spaces become hyphens."""
    name = "-".join(unicodedata.normalize("NFC", typed).split())
    if not re.fullmatch(r"\w([\w.-]{0,58}\w)?", name):
        raise Refusal(
            "A version's name has up to 60 letters and digits, with spaces, hyphens or stops "
            "between them, such as “v1.0” or “camera ready”."
        )
    return name


def find_version(study: Study, name: str) -> Version:
    if version := study.versions.filter(name=clean_name(name)).first():
        return version
    known = listed(study.versions.order_by("frozen").values_list("name", flat=True))
    hint = f"It has {known}." if known else f"`goldstd freeze {study.name} NAME` makes one."
    raise Refusal(f"This study has no frozen version called “{name}”. {hint}")


def file_name(version: Version) -> str:
    return f"{version.study.name}-{version.name}.json"


def version_bytes(version: Version) -> bytes:
    return read_checked(version, str(version.file.name), version.sha256)


def read_version(version: Version) -> Frozen:
    return parse_version(version_bytes(version), file_name(version))


def report_of(version: Version, gold: str) -> Report | None:
    """Some versions hold a report on no items, where the gold had none in the scored split."""
    report = version.summary["golds"].get(gold, {}).get("report")
    return Report.from_json(report) if report and report["items"] else None


def read_checked(version: Version, name: str, sha256: str | None) -> bytes:
    """One of its files, unless that is no longer what was frozen."""
    if default_storage.exists(name):
        with default_storage.open(name) as file:
            content: bytes = file.read()
        if hashlib.sha256(content).hexdigest() == sha256:
            return content
    raise Conflict(
        f"The stored file of “{version.name}” is missing or no longer has its checksum. "
        f"Restore {name} from a backup."
    )


def delete_version(version: Version) -> None:
    """With its releases and their links, and the pictures that were kept for it alone."""
    study, releases = version.study, version.releases_folder
    with study_transaction(study.pk, changes_results=False):
        version.delete()
        unneeded = study.former_pictures.all()
        if first := study.versions.aggregate(first=Min("frozen"))["first"]:
            unneeded = unneeded.filter(removed__lt=first)
        files = [name for pair in unneeded.values_list("shown_image", "thumbnail") for name in pair]
        unneeded.delete()
    for name in filter(None, [version.file.name, version.material.name, *files]):
        default_storage.delete(name)
    delete_folder(releases)


def marks_of(pseudonyms: Iterable[str]) -> set[str]:
    """How a version remembers whom it counted, so that an erasure leaves no pseudonym behind."""
    return {hashlib.sha256(name.encode()).hexdigest()[:16] for name in pseudonyms}


def counts_a_leaver(version: Version) -> bool:
    """A withdrawal that awaits the researcher's confirmation is one too."""
    study = version.study
    left = frozenset(WITHDRAWN.filter(study=study).values_list("pseudonym", flat=True))
    erased = study.erasures.count()
    return bool(left or erased) and _counts_one(version, study.uid, left, erased)


def check_no_leaver(version: Version) -> None:
    if counts_a_leaver(version):
        raise Conflict(
            f"Version “{version.name}” counts someone who has since withdrawn or been erased, so "
            "it cannot be released, and its links have stopped. Freeze a new version."
        )


@lru_cache(maxsize=256)
def _counts_one(version: Version, *until_these_change: object) -> bool:
    staying = version.study.participants.exclude(pk__in=WITHDRAWN)
    if (marks := version.summary.get("counted")) is not None:
        return not set(marks) <= marks_of(staying.values_list("pseudonym", flat=True))
    # An older version does not say whom it counted, so those who stay must account for its votes.
    people = staying.filter(Q(joined__lte=version.frozen) | ~Q(undone_for=None))
    answers = Answer.objects.filter(participant__in=people, sent__lte=version.frozen)
    given = defaultdict(list)
    for key, task, words in answers.values_list("ballot__item__key", "ballot__task", "keywords"):
        given[key, task].append(words)
    frozen = read_version(version)
    for task in Task.values:
        for entry in frozen.golds[task].items:
            theirs = given[entry.item, task]
            counted = (counted_as(words, frozen.merged, frozen.language) for words in theirs)
            votes = Counter(word for words in counted for word in words)
            if entry.people > len(theirs) or Counter(entry.votes) - votes:
                return True
    return False
