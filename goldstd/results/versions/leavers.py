"""Whether a version counts someone who has since withdrawn or been erased (rule 18)."""

from collections import Counter, defaultdict
from functools import lru_cache

from django.db.models import Q

from goldstd.errors import Conflict
from goldstd.golds.derive import WITHDRAWN
from goldstd.golds.voting import counted_as
from goldstd.models import Answer, Task, Version
from goldstd.results.versions.contents import Frozen
from goldstd.results.versions.document import marks_of
from goldstd.results.versions.freezing import file_name, open_checked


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
    if (counted := version.summary.get("counted")) is not None:
        return not set(counted) <= marks_of(staying.values_list("pseudonym", flat=True))
    # An older version does not say whom it counted, so those who stay must account for its votes.
    people = staying.filter(Q(joined__lte=version.frozen) | ~Q(undone_for=None))
    answers = Answer.objects.filter(participant__in=people, sent__lte=version.frozen)
    given = defaultdict(list)
    for key, task, words in answers.values_list("ballot__item__key", "ballot__task", "keywords"):
        given[key, task].append(words)
    with open_checked(version) as file:
        frozen = Frozen(file, file_name(version))
        for record in frozen.records():
            for task in record.golds.keys() & set(Task.values):
                entry, theirs = record.golds[task], given[record.entry.item, task]
                votes = Counter(
                    word for words in theirs for word in counted_as(words, frozen.head.merged)
                )
                if entry.people > len(theirs) or Counter(entry.keywords | entry.dropped) - votes:
                    return True
    return False
