"""Whether a version counts someone who has since withdrawn or been erased (rule 18)."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from django.db.models import Q

from annotator.text import normalise
from evaluation.answers import edited
from goldstd.models import Answer, Task, Version
from goldstd.results.versions.contents import Frozen
from goldstd.results.versions.freezing import file_name, open_checked

_STAYING = Q(withdrawn=False, withdrawal_request=None)


def counts_a_leaver(version: Version) -> bool:
    """A withdrawal that awaits the researcher's confirmation is one too."""
    study = version.study
    left = frozenset(study.participants.exclude(_STAYING).values_list("pseudonym", flat=True))
    erased = study.erasures.count()
    return bool(left or erased) and _counts_one(version, study.uid, left, erased)


def marks_of(pseudonyms: Iterable[str]) -> set[str]:
    """How a version remembers whom it counted, so that an erasure leaves no pseudonym behind."""
    return {hashlib.sha256(name.encode()).hexdigest()[:16] for name in pseudonyms}


@lru_cache(maxsize=256)
def _counts_one(version: Version, *until_these_change: object) -> bool:
    staying = version.study.participants.filter(_STAYING)
    if (counted := version.summary.get("counted")) is not None:
        return not set(counted) <= marks_of(staying.values_list("pseudonym", flat=True))
    # An older version does not say whom it counted, so those who stay must account for its votes.
    people = staying.filter(Q(undone_for=None) | Q(undone_for__in=staying))
    answers = Answer.objects.filter(
        participant__in=people.filter(Q(joined__lte=version.frozen) | ~Q(undone_for=None)),
        sent__lte=version.frozen,
    )
    given = defaultdict(list)
    for key, task, words in answers.values_list("ballot__item__key", "ballot__task", "keywords"):
        given[key, task].append(words)
    with open_checked(version) as file:
        frozen = Frozen(file, file_name(version))
        for record in frozen.records():
            for task in record.golds.keys() & set(Task.values):
                entry, theirs = record.golds[task], given[record.entry.item, task]
                votes = Counter(
                    word
                    for words in theirs
                    for word in edited(map(normalise, words), frozen.head.merged)
                )
                if entry.people > len(theirs) or Counter(entry.keywords | entry.dropped) - votes:
                    return True
    return False
