"""How many images a difference in coverage takes, and what a budget can show: the Plan page."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluation.shares import LEAST_SAMPLE, NEARLY_AS_WIDE
from goldstd.collect.ballots import items_to_show
from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.core.wording import counted
from goldstd.jobs import derived
from goldstd.models import Job, Split, Study, Task
from goldstd.recruit import planning
from goldstd.recruit.people import review
from goldstd.reports.choices import Summarising
from goldstd.reports.spread import spread_in
from goldstd.results.tasks import build_summary, summary_arguments, summary_in
from goldstd.web.access import study_page
from goldstd.web.forms import ActionForm, refusals_on
from goldstd.web.routes import Routes

MOST_IMAGES = 1_000_000
POINTS = [tenths / 10 for tenths in range(5, 1001)]
"""The differences to plan for. A smaller number is likely to be a share, as 0.05 for 5 points."""
_AMOUNT = re.compile(r"[£$€]?\s*((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d\d?)?)\s*[£$€]?")


@dataclass(frozen=True)
class Goal(planning.CostTerms):
    difference: float | None = option(
        None, label="Difference in coverage (points)", metavar="POINTS"
    )
    budget: str = option("", label="Budget", longest=20, metavar="AMOUNT")
    systems: int | None = option(None, label="Systems to compare", least=2, most=100, metavar="N")


@dataclass(frozen=True)
class Size:
    """`images` is in all, and `cost` is what is still to pay for both tasks, with the fee."""

    images: int
    difference: float
    cost: Decimal
    sentences: list[str]
    assumed: list[str]


class Planner:
    """What any number of test images would still cost, in a study or in one that is yet to be."""

    def __init__(
        self, study: Study | None, terms: Goal, wait_for: Callable[[Job], object] | None = None
    ) -> None:
        """A page cannot `wait_for` the study's summary, and takes the last one (rule 10)."""
        self.terms, self.people = terms, (study or Study()).people_per_item
        self.images, self.summary, self.is_stale = 0, None, False
        self.plans = dict.fromkeys(Task.values, planning.Plan(terms.images_per_person))
        self.missing: dict[str, list[int]] = {task: [] for task in Task.values}
        if study:
            items = items_to_show(study).filter(split=Split.TEST).values("pk")
            self.images = items.count()
            for task in Task.values:
                self.plans[task] = planning.plan(study, task, terms.images_per_person)
                ballots = study.ballots.filter(task=task, round=1, item__in=items)
                self.missing[task] = sorted(
                    a - b for a, b in ballots.values_list("seats", "answered")
                )
        if study and study.runs.exists() and study.ballots.filter(answered__gt=0).exists():
            arguments = summary_arguments(study, Summarising())
            if wait_for:
                derived.fresh(study, build_summary, wait_for, **arguments)
            pilot = derived.read(study, build_summary, **arguments)
            self.summary = summary_in(study, pilot.build) if pilot.build else None
            self.is_stale = not pilot.up_to_date
        self.spread = spread_in(self.summary, terms.systems)

    def estimate(self, task: str, images: int) -> planning.Estimate:
        """The fullest images are finished first, and then new ones."""
        missing = Counter(self.missing[task][:images])
        missing[self.people] += images - missing.total()
        shortfalls = [(short, count) for short, count in missing.items() if short and count]
        return planning.estimate(task, self.plans[task].to_fill(shortfalls), self.terms)

    def cost(self, images: int) -> Decimal:
        return sum((self.estimate(task, images).total for task in Task.values), Decimal(0))

    def answer(self, difference: float | None, budget: str) -> Size:
        if budget and difference is None:
            return self._for_budget(budget)
        if budget or difference is None:
            raise Refusal("Give either a difference or a budget. Each works out the other.")
        if not POINTS[0] <= difference <= POINTS[-1]:
            raise Refusal("Give the difference in points, from 0.5 to 100: 60% against 55% is 5.")
        return self._size(self.spread.images_for(difference), difference)

    def _for_budget(self, typed: str) -> Size:
        if not (match := _AMOUNT.fullmatch(typed.strip())):
            raise Refusal("Give the budget as an amount above 0, such as 500 or 1,250.50.")
        budget, least = Decimal(match[1].replace(",", "")), self.spread.images_for(POINTS[-1])
        images = bisect_right(range(1, MOST_IMAGES + 1), budget, key=self.cost)
        if images < least:
            raise Refusal(
                f"A budget of {budget:,.2f} is too small. No test can show a difference on fewer "
                f"than {least} images, which cost {self.cost(least):,}."
            )
        if images == MOST_IMAGES:
            raise Refusal(f"At this pay, that budget buys {images:,} images or more.")
        place = bisect_left(POINTS, True, key=lambda p: self.spread.images_for(p) <= images)
        return self._size(images, POINTS[place], f"A budget of {budget:,.2f} is enough for ")

    def _size(self, images: int, points: float, opening: str = "You need ") -> Size:
        typing, ticking = (self.estimate(task, images) for task in Task.values)
        cost, terms, spread = self.cost(images), self.terms, self.spread
        said = [
            f"{opening}{images:,} images. They find a difference in coverage of {points:g} "
            f"point{'' if points == 1 else 's'} four times in five, at the 5% level."
        ]
        has = f"The study has {counted(self.images, 'test image')}"
        if 0 < self.images < images:
            said.append(f"{has}, so add {images - self.images:,} more.")
        elif self.images > images and typing.total:
            said.append(f"{has}. A task offers them all, so first move the rest to another split.")
        elif self.images:
            said.append(f"{has}, which is enough.")
        said.append(
            f"{'The answers that they still lack' if self.images else 'They'} cost {cost:,}: "
            f"{typing.total:,} for typed keywords ({counted(typing.places, 'place')}), which give "
            f"coverage, and {ticking.total:,} for ticks on every image "
            f"({counted(ticking.places, 'place')}), which a verdict needs too."
        )
        paces = [
            f"{e.seconds:.0f} s{' (a guess)' if e.is_guess else ''}" for e in (typing, ticking)
        ]
        assumed = [
            f"Pay is {terms.hourly:.2f} an hour, plus a fee of {terms.fee.normalize():f}%.",
            f"Each task has {counted(self.people, 'person', 'people')} an image, and a person does "
            f"{counted(terms.images_per_person, 'image')}.",
            f"An image takes {paces[0]} for keywords and {paces[1]} for ticks. Reading takes "
            f"{planning.READING_MINUTES} minutes, and each question {planning.QUESTION_SECONDS} s.",
            f"The difference has a spread of {100 * spread.value:.1f} points from image to image. "
            f"That is {spread.source}.",
            f"{spread.systems} systems are compared, with Holm's correction over every pair on "
            "both figures.",
        ]
        return Size(images, points, cost, said + self.with_judge(images), assumed)

    def with_judge(self, images: int) -> list[str]:
        """What a sample of so many images costs, once a pilot has shown how good the judge is."""
        if not self.summary or not (judge := self.summary.judge):
            return []
        if not judge.sample_enough or judge.share_enough is None:
            return [f"Ticks on {LEAST_SAMPLE} random images would show what the judge can save."]
        sample = min(images, max(LEAST_SAMPLE, ceil(judge.share_enough * images)))
        sample = judge.sample_enough if images == self.summary.items else sample
        few, every = (self.estimate(Task.CONTEXT, count).total for count in (sample, images))
        saves = judge.share_enough < 0.95 / NEARLY_AS_WIDE**2  # People alone need 1 over this.
        return [
            f"With {judge.name} as judge, ticks on a random sample of {sample:,} of the {images:,} "
            f"images are enough. They still cost {few:,}, against {every:,} for every image."
            + ("" if saves else " This judge saves next to nothing: as many would do without it.")
        ]


class GoalForm(ActionForm):
    action = Goal


@study_page("collect/plan/", "plan")
def plan_page(request: HttpRequest, study: Study) -> HttpResponse:
    query, usual = request.GET.copy(), Goal(difference=5)
    for name in ("difference", "images_per_person", "hourly", "fee"):
        query.setdefault(name, getattr(usual, name))
    form, sizes = GoalForm(query), []
    context = {"study": study, "form": form, "stale": not derived.read(study, review).up_to_date}
    if form.is_valid():
        planner, estimates = Planner(study, form.given), planning.estimates(study, form.given)
        for difference, budget in ((form.given.difference, ""), (None, form.given.budget)):
            if difference is not None or budget:
                with refusals_on(form):
                    sizes.append(planner.answer(difference, budget))
        total = sum(each.total for each in estimates)
        context |= {"planner": planner, "sizes": sizes, "estimates": estimates, "total": total}
    return render(request, "recruit/researcher/plan.html", context)


route = Routes("tasks")


@route("GET plan/")
def plan_study(study: Study, given: Goal) -> Size:
    """The images and money that find a `difference` in coverage, or what a `budget` can show."""
    derived.read(study, review)
    return Planner(study, given).answer(given.difference, given.budget)
