"""Seeded splits that keep the items with one picture, or of one page, together."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Count

from goldstd.core.database import batches, study_transaction
from goldstd.core.errors import Conflict
from goldstd.items.options import parse_shares
from goldstd.jobs.execution import job_kind
from goldstd.jobs.queue import enqueue
from goldstd.jobs.unsettled import Unsettled, unsettled_jobs
from goldstd.models import Job, Split, Study


def split_counts(study: Study) -> dict[str, int]:
    """The number of items in train, dev and test, in that order."""
    counts = dict(study.items.values_list("split").annotate(Count("pk")))
    return {split: counts.get(split, 0) for split in Split.values}


def can_split(study: Study) -> bool:
    return not study.runs.exists() and not study.ballots.exists()


def start_split(study: Study, ratio: str, seed: int) -> Job:
    parse_shares(ratio)
    _check_can_split(study)
    return enqueue(split_items, study, ratio=ratio, seed=seed)


def _check_can_split(study: Study) -> None:
    if not can_split(study):
        raise Conflict(
            "The splits are fixed once a system has run or a task has opened, because results "
            "rest on them. To try another split, import the items into a new study."
        )
    # The rest of an import would come in outside the ratio.
    if job := unsettled_jobs(study).filter(kind="corpus.import").first():
        raise Unsettled(f"“{job.title}” is unfinished. Finish it, or keep what it did.", job)


@job_kind("corpus.split", "Splitting the items", changes_study=True)
def split_items(job: Job, ratio: str, seed: int) -> dict[str, Any]:
    split_study(job.study, ratio, seed)
    # Whatever a stopped split had done is now done over.
    stopped = job.study.jobs.filter(kind=job.kind, unsettled=True).exclude(finished=None)
    stopped.update(unsettled=False)
    counts = split_counts(job.study)
    sizes = ", ".join(f"{count:,} {split}" for split, count in counts.items())
    return {"summary": f"Split with seed {seed}: {sizes}.", **counts}


def split_study(study: Study, ratio: str, seed: int) -> None:
    _check_can_split(study)
    assign_splits(study, list(study.items.values_list("pk", flat=True)), ratio, seed)


def assign_splits(study: Study, ids: Collection[int], ratio: str, seed: int) -> None:
    """Split these items. One whose picture or page is in a split already joins it there."""
    from scipy.cluster.hierarchy import DisjointSet

    wanted = set(ids)
    rows = list(study.items.values_list("pk", "duplicate_of", "page", "image_sha256", "split"))
    together = DisjointSet(row[0] for row in rows)
    first_of_page: dict[str, int] = {}
    for pk, first, page, _, _ in rows:
        together.merge(pk, first or pk)
        together.merge(pk, first_of_page.setdefault(page, pk) if page else pk)

    groups: dict[int, list[int]] = defaultdict(list)
    settled: dict[int, str] = {}
    lots: dict[int, bytes] = {}
    for pk, _, _, sha256, split in sorted(rows, key=lambda row: row[3]):
        group = together[pk]
        if pk in wanted:
            groups[group].append(pk)
            # Drawn from the picture itself, so the order of import does not matter.
            lots.setdefault(group, hashlib.sha256(f"{seed} {sha256}".encode()).digest())
        else:
            settled[group] = split

    room = quotas(parse_shares(ratio), sum(map(len, groups.values())))
    members: dict[str, list[int]] = defaultdict(list)
    for group in sorted(groups, key=lambda group: (group not in settled, lots[group])):
        size = len(groups[group])
        fitting = (split for split, free in room.items() if free >= size)
        split = settled.get(group) or next(fitting, None) or room.most_common(1)[0][0]
        room[split] -= size
        members[split] += groups[group]

    unused = study.items.filter(outputs=None, ballots=None)
    for split, pks in members.items():
        for batch in batches(pks):
            with study_transaction(study.pk):
                unused.filter(pk__in=batch).exclude(split=split).update(split=split)


def quotas(shares: Mapping[str, int], total: int) -> Counter[str]:
    """Whole numbers in proportion to the shares, by the largest remainder."""
    exact = {split: divmod(share * total, sum(shares.values())) for split, share in shares.items()}
    counts = Counter({split: whole for split, (whole, _) in exact.items()})
    by_remainder = sorted(exact, key=lambda split: -exact[split][1])
    counts.update(by_remainder[: total - counts.total()])
    return counts
