"""What a task still needs, how many places to buy for it, and what they will cost.

A `Decimal` is in pounds or dollars, and any other amount in pence or cents, as Prolific has it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import ceil
from typing import Self

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from goldstd import models
from goldstd.collect.ballots import is_open, items_to_show
from goldstd.core.options import option
from goldstd.jobs import derived
from goldstd.models import Assignment, Ballot, Link, ProlificStudy, Study, Submission, Task
from goldstd.models.links import MOST_IMAGES_A_PERSON
from goldstd.recruit.people import review
from goldstd.recruit.questions import asked_in
from goldstd.runs import pools
from goldstd.runs.current import current_runs

MOST_PLACES = 1_000_000
USUAL_IMAGES = 20
GUESSED_SECONDS = 30
"""For an image, until someone has answered."""
READING_MINUTES = 2
"""For the consent text and the instructions."""
QUESTION_SECONDS = 15
"""For each question that participants are asked about themselves."""
_CENT = Decimal("0.01")

Shortfalls = Sequence[tuple[int, int]]
"""Pairs of a number of missing answers, and how many ballots miss that many."""
People = Sequence[tuple[int, int]]
"""Pairs of a number of people, and the images that each will do."""


@dataclass(frozen=True)
class Plan:
    images_per_person: int
    answers_needed: int = 0
    places: int = 0
    """Still to be bought: people who have not done this task yet, each doing that many images."""
    places_open: int = 0
    """On Prolific, as last read: bought, and waiting for someone."""
    places_spare: int = 0
    """Those of them whose people would find no image left."""
    share: int = 0
    """A person's images. A small study has fewer than were asked for."""
    people_at_work: int = 0
    """They hold a seat now, and will give some of the answers that are needed."""
    median_seconds: float | None = None
    """For an image."""
    minutes_per_person: float | None = None
    questions: int = 0

    def to_fill(self, shortfalls: Shortfalls, unfilled: People = (), started: People = ()) -> Self:
        """Nobody answers a ballot twice, so the emptiest ballot needs as many people as it has
        seats free. Otherwise the places just have to cover all the answers: each person is dealt a
        whole share of the emptiest ballots, so none is wasted, in whatever order people come.
        """
        needed = sum(short * ballots for short, ballots in shortfalls)
        deepest = max((short for short, _ in shortfalls), default=0)
        ballots = sum(count for _, count in shortfalls)
        share, seconds = min(self.images_per_person, ballots), self.median_seconds

        def places_after(coming: People) -> int:
            people = sum(count for count, _ in coming)
            answers = sum(count * min(images, ballots) for count, images in coming)
            return max(0, deepest - people, ceil((needed - answers) / self.images_per_person))

        places_open = sum(count for count, _ in unfilled)
        return replace(
            self,
            answers_needed=needed,
            places=places_after([*unfilled, *started]),
            places_open=places_open,
            places_spare=max(0, places_open - places_after(started)),
            share=share,
            minutes_per_person=None if seconds is None else seconds * share / 60,
        )


def plan(study: Study, task: str, images_per_person: int) -> Plan:
    """Whoever Prolific has at work or has yet to send needs no place. A draft is not bought."""
    leases = Assignment.objects.filter(lease_ends__gt=timezone.now())
    # Filtered here: given the study, the database would walk all its ballots instead.
    at_work = list(leases.values_list("ballot__study", "task")).count((study.pk, task))
    build = derived.last_build(study, review)
    return Plan(
        images_per_person,
        people_at_work=at_work,
        median_seconds=build.data["seconds"].get(task) if build else None,
        questions=asked_in(study.pk).count(),
    ).to_fill(_shortfalls(study, task), *_to_come(study, task))


def with_places_taken(studies: QuerySet[ProlificStudy]) -> list[tuple[ProlificStudy, int]]:
    """A place whose holder left is not taken: Prolific offers it again by itself."""
    reopened = Count("submissions", filter=Q(submissions__status__in=Submission.REOPENED))
    counted = studies.select_related("link").annotate(taken=Count("submissions") - reopened)
    return [(study, study.taken) for study in counted]


def ballots_by_need(study: Study, task: str) -> QuerySet[Ballot]:
    """The emptiest first, in the order of an index: any that are not on offer stand apart."""
    columns = ("study", "round", "offered", "set_aside", "seats", "answered", "taken", "item__key")
    shown = study.ballots.filter(task=task).select_related("item").only(*columns)
    return shown.order_by("offered", "set_aside", "seats", "answered", "pk")


def _to_come(study: Study, task: str) -> tuple[People, People]:
    """Prolific's open places, and its people at work.

    Whoever does not finish is replaced by Prolific, so their images will be done either way.
    """
    links = study.links.filter(task=task).exclude(state=Link.State.REVOKED)
    unfilled, started = [], []
    for each, taken in with_places_taken(ProlificStudy.objects.filter(link__in=links)):
        images, enrolled = each.link.images_per_person or 0, each.link.enrolments
        under_way = each.submissions.filter(status__in=Submission.UNDER_WAY)
        at_work = list(enrolled.filter(prolific_submission__in=under_way.values("prolific_id")))
        # They have come since the statuses were read, each into a place that was open then.
        since = enrolled.filter(prolific_study=each.prolific_id, consented__gt=each.read)
        newcomers = list(
            since.exclude(prolific_submission__in=each.submissions.values("prolific_id"))
        )
        if each.is_draft and not newcomers:
            continue
        # Whoever declined holds a place until they return it, and then Prolific fills it again.
        awaiting = each.submissions.filter(status=Submission.Status.AWAITING_REVIEW)
        asked_back = awaiting.filter(return_requested=True).exclude(enrolment__answered__gt=0)
        started.append((asked_back.count(), images))
        free = 0 if each.has_ended else (each.places or 0) - taken - len(newcomers)
        unfilled.append((max(0, free), images))
        started.append((max(0, under_way.count() - len(at_work)), images))
        unpaid = [one for one in at_work + newcomers if one.outcome not in models.Enrolment.PAYABLE]
        started += [(1, max(0, (one.images_per_person or 0) - one.answered)) for one in unpaid]
    return unfilled, started


def _shortfalls(study: Study, task: str) -> Shortfalls:
    ballots = study.ballots.filter(task=task)
    if is_open(study, task):
        return _missing(ballots.filter(offered=True))
    # Opening it would offer the ballots that are there, and make one for each other item.
    shown = items_to_show(study, task)
    new = shown.exclude(pk__in=ballots.values("item"))
    if task == Task.CONTEXT and (runs := current_runs(study, models.Gold.CONTEXT)):
        outputs = models.Output.objects.filter(run__in=runs, item=OuterRef("pk"))
        new = new.filter(Exists(outputs.exclude(words=[])))
    shortfalls = _missing(ballots.filter(item__in=shown.values("pk")))
    return [*shortfalls, (study.people_per_item, count)] if (count := new.count()) else shortfalls


def _missing(ballots: QuerySet[Ballot]) -> Shortfalls:
    groups = ballots.values_list("seats", "answered").annotate(count=Count("*"))
    return [(seats - answered, count) for seats, answered, count in groups]


@dataclass(frozen=True)
class CostTerms:
    """By default, Prolific's recommended pay in pounds, and its fee for academic researchers."""

    images_per_person: int = option(
        USUAL_IMAGES,
        label="Images a person",
        least=1,
        most=MOST_IMAGES_A_PERSON,
        flags=["--images"],
        metavar="N",
    )
    hourly: Decimal = option(
        Decimal(9), label="Pay an hour", least=0, most=9999, decimals=2, metavar="PAY"
    )
    fee: Decimal = option(
        Decimal("33.3"), label="Platform's fee (%)", least=0, most=999, decimals=2
    )
    seconds: float | None = option(None, label="Seconds an image (optional)", least=1, most=3600)
    run: Sequence[str] = option((), "A top-up's runs, if not the current ones.", metavar="LABEL")


@dataclass(frozen=True, kw_only=True)
class Estimate(Plan):
    part: str
    """A task, or "top-up"."""
    seconds: float
    """For an image."""
    is_guess: bool
    minutes: int
    """For one person, reading included."""
    reward: Decimal
    """For one person."""
    total: Decimal
    """For all the places, with the fee."""


def estimates(study: Study, terms: CostTerms) -> list[Estimate]:
    """For both tasks, and for a top-up if it would ask anything."""
    plans = {task: plan(study, task, terms.images_per_person) for task in Task.values}
    if new := _top_up_size(study, terms.run):
        plans["top-up"] = plans[Task.CONTEXT].to_fill([(study.people_per_item, new)])
    return [estimate(part, needed, terms) for part, needed in plans.items()]


def estimate(part: str, needed: Plan, terms: CostTerms) -> Estimate:
    known = terms.seconds or needed.median_seconds
    each = known or GUESSED_SECONDS
    working = each * needed.share + QUESTION_SECONDS * needed.questions
    minutes = ceil(working / 60) + READING_MINUTES if needed.share else 0
    reward = reward_for(terms.hourly, Decimal(minutes))
    total = ceil(needed.places * reward * (100 + terms.fee) / 100)
    return Estimate(
        **vars(needed),
        part=part,
        seconds=each,
        is_guess=not known,
        minutes=minutes,
        reward=reward * _CENT,
        total=total * _CENT,
    )


def reward_for(hourly: Decimal, minutes: Decimal) -> int:
    """Rounded up, so that the rate is never below the one that was meant."""
    return ceil(hourly * 100 * minutes / 60)


def _top_up_size(study: Study, labels: Sequence[str]) -> int:
    """In a large study, scaled up from its first items."""
    runs = pools.runs_labelled(study, labels)
    if not study.rounds.exists():
        return 0
    first = pools.preview(study, runs or current_runs(study, models.Gold.CONTEXT))
    images = items_to_show(study, Task.CONTEXT).count()
    return first.ballots and ceil(first.ballots * images / first.items)
