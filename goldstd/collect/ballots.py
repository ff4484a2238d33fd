"""Making ballots, opening and closing a task, holding items back, and how far a task has come."""

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import BigIntegerField, Count, Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import MD5, Coalesce, Concat

from goldstd.core.database import batches, study_transaction
from goldstd.core.errors import Refusal
from goldstd.core.wording import counted
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Answer, Ballot, Item, Job, Participant, Study, Task

_PICTURE = Coalesce("duplicate_of", "pk", output_field=BigIntegerField())
"""`Item.picture_id`, in a query."""
_OPEN = Q(offered=True) | Q(set_aside=True)


def annotated_items(study: Study, task: str = Task.INTUITION) -> QuerySet[Item]:
    """The items that the task covers, without their texts. Only context can have a sample."""
    items = study.items.filter(split__in=study.annotated_splits).only("study", "duplicate_of")
    if task == Task.CONTEXT and study.sample_size:
        return items.alias(drawn=_lot(study)).filter(drawn__lte=study.sample_cutoff)
    return items


def items_to_show(study: Study, task: str = Task.INTUITION) -> QuerySet[Item]:
    """Those of them that are not held back."""
    return annotated_items(study, task) & items_not_held_back(study)


def draw_sample(study: Study, size: int) -> None:
    """Draw or enlarge the context task's sample. Call it inside `study_transaction`.

    An item that comes later has the same chance as the others had, so the sample stays random.
    After a large import it may therefore hold more than `size`, and is then brought down to that.
    """
    if size < 1:
        raise Refusal("A sample needs at least one image.")
    if not study.sample_size:
        study.sample_seed = secrets.randbelow(10**9)
    elif size < (drawn := min(study.sample_size, items_to_show(study, Task.CONTEXT).count())):
        raise Refusal(f"The sample has {drawn:,} images already. It can be enlarged, never cut.")
    lots = sorted(items_to_show(study).values_list(_lot(study), flat=True))
    study.sample_size = min(size, len(lots))
    study.sample_cutoff = lots[size - 1] if size < len(lots) else "f" * 32
    study.save(update_fields=["sample_seed", "sample_size", "sample_cutoff"])


def outside_sample(study: Study) -> list[str]:
    """A warning, if some images have ticks that the sample keeps from counting."""
    answered = in_use(study.ballots.filter(task=Task.CONTEXT).exclude(answered=0))
    others = items_to_show(study).exclude(pk__in=annotated_items(study, Task.CONTEXT))
    if not (ticked := others.filter(pk__in=answered.values("item")).count()):
        return []
    return [
        f"GScontext leaves out the ticks of {counted(ticked, 'image')} outside the random sample, "
        "and so does the summary. They are kept, and count once you enlarge the sample to them."
    ]


def _lot(study: Study) -> MD5:
    """An item's place in the draw. Both databases have this hash, and nothing rests on secrecy."""
    return MD5(Concat(Value(f"{study.sample_seed} "), "key"))


def items_not_held_back(study: Study) -> QuerySet[Item]:
    """Nor showing the picture of one that is."""
    held = _pictures(study.items.filter(held_back=True))
    return study.items.alias(picture=_PICTURE).exclude(picture__in=held)


def in_use(ballots: QuerySet[Ballot]) -> QuerySet[Ballot]:
    """Without those that are there only to hold the answers of an undone import."""
    stand_ins = Participant.objects.filter(undone_for__isnull=False)
    others = Answer.objects.filter(ballot=OuterRef("ballot"), participant__undone_for=None)
    undone = Answer.objects.filter(~Exists(others), participant__in=stand_ins)
    has_pool = Q(task=Task.CONTEXT, words__isnull=False)
    return ballots.filter(_OPEN | has_pool | ~Q(pk__in=undone.values("ballot")))


def is_open(study: Study, task: str) -> bool:
    return study.ballots.filter(_OPEN, task=task).exists()


def open_tasks(study: Study) -> list[str]:
    return [task for task in Task.values if is_open(study, task)]


def check_can_open(study: Study, besides: Job | None = None) -> None:
    check_real(study)
    check_settled(study, besides)
    if not annotated_items(study).exists():
        splits = " or ".join(study.annotated_splits)
        raise Refusal(
            f"No item is in the {splits} split, so there is nothing to ask people about. "
            "Import items, or change in the settings which splits people annotate."
        )


def new_ballot(
    study: Study, item: Item, task: str, words: Iterable[str] | None, round_number: int = 1
) -> Ballot:
    """An unsaved ballot that is not offered yet."""
    return Ballot(
        study=study,
        item=item,
        task=task,
        round=round_number,
        picture=item.picture_id,
        seats=study.people_per_item,
        words=None if words is None else sorted(words),
        offered=False,
    )


def add_ballots(study: Study, ballots: Sequence[Ballot]) -> None:
    """Store them. One that is already there stays as it was frozen."""
    with study_transaction(study.pk):
        # The setting may have changed since they were made.
        study.refresh_from_db(fields=["people_per_item"])
        for ballot in ballots:
            ballot.seats = study.people_per_item
        Ballot.objects.bulk_create(ballots, ignore_conflicts=True)


def add_intuition_ballots(study: Study) -> None:
    """One for each annotated item that has none."""
    for batch in batches(without_ballot(study, Task.INTUITION).order_by("pk")):
        add_ballots(study, [new_ballot(study, item, Task.INTUITION, []) for item in batch])


def without_ballot(study: Study, task: str) -> QuerySet[Item]:
    """The annotated items that have no ballot of the task that could be handed out."""
    ready = study.ballots.filter(task=task, words__isnull=False)
    return annotated_items(study, task).exclude(pk__in=ready.values("item"))


def left_out(study: Study, task: str) -> int:
    """How many annotated items an open task has no ballot for."""
    if not is_open(study, task):
        return 0
    asked = in_use(study.ballots.filter(task=task)).values("item")
    return annotated_items(study, task).exclude(pk__in=asked).count()


def open_intuition(study: Study) -> None:
    """Offer a ballot for each annotated item. Opening again adds those imported since."""
    check_can_open(study)
    add_intuition_ballots(study)
    offer(study, Task.INTUITION)


def offer(study: Study, task: str) -> None:
    """Hand out a task's ballots, and set aside those of items that people are not to see."""
    with study_transaction(study.pk):
        study.refresh_from_db()
        check_real(study)
        ballots = study.ballots.filter(task=task, words__isnull=False)
        shown = Q(item__in=items_to_show(study, task).values("pk"))
        ballots.filter(shown, offered=False).update(offered=True, set_aside=False)
        ballots.filter(~shown, set_aside=False).update(offered=False, set_aside=True)


def update_open_tasks(study: Study) -> None:
    """Make what the open tasks hand out follow the study's settings and held-back items."""
    with study_transaction(study.pk):
        for task in open_tasks(study):
            offer(study, task)


def close_task(study: Study, task: str) -> None:
    """Hand out no more. Whoever has an image open can still answer it."""
    with study_transaction(study.pk):
        study.ballots.filter(_OPEN, task=task).update(offered=False, set_aside=False)


def hold_back(study: Study, items: QuerySet[Item], *, held_back: bool = True) -> int:
    """Hand out their pictures no more, in any task or round, whether or not it has opened.

    Returns how many items this changed, counting the other items with the same pictures.
    """
    with study_transaction(study.pk):
        showing = study.items.alias(picture=_PICTURE).filter(picture__in=_pictures(items))
        changed = showing.exclude(held_back=held_back).update(held_back=held_back)
        update_open_tasks(study)
    return changed


def release(study: Study, items: QuerySet[Item]) -> int:
    """Undo `hold_back`. The tasks that are open hand the pictures out again."""
    return hold_back(study, items, held_back=False)


def _pictures(items: QuerySet[Item]) -> QuerySet[Item, Any]:
    return items.values(its_picture=_PICTURE)


def check_real(study: Study) -> None:
    if study.simulated:
        raise Refusal("This study holds simulated answers, which never mix with real ones.")


@dataclass(frozen=True)
class TaskProgress:
    task: Task
    is_open: bool
    has_top_up: bool
    """If so, an image may have several ballots."""
    ballots: int = 0
    full: int = 0
    seats: int = 0
    answered: int = 0
    offered: int = 0
    wanting: int = 0
    """Ballots that are offered and not full."""
    set_aside: int = 0
    """Ballots of an open task that are not offered. Those that are not full count only here."""

    @property
    def is_complete(self) -> bool:
        return 0 < self.ballots == self.full


def task_progress(study: Study, task: str) -> TaskProgress:
    columns = ("offered", "set_aside", "seats", "answered")
    groups = in_use(study.ballots.filter(task=task)).values_list(*columns).annotate(n=Count("*"))
    counts: Counter[str] = Counter()
    for offered, set_aside, seats, answered, count in groups:
        if set_aside:
            counts["set_aside"] += count
        if answered == seats:
            counts["full"] += count
        elif set_aside:
            continue
        counts.update(ballots=count, seats=count * seats, answered=count * answered)
        if offered:
            counts.update(offered=count, wanting=count if answered < seats else 0)
    has_top_up = task == Task.CONTEXT and study.rounds.filter(number__gt=1).exists()
    return TaskProgress(Task(task), is_open(study, task), has_top_up, **counts)
