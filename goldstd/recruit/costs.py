"""What the places that a study needs will cost.

A `Decimal` is in pounds or dollars, and any other amount in pence or cents, as Prolific has it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from goldstd.collect.ballots import items_to_show
from goldstd.models import Gold, Run, Study, Task
from goldstd.models.links import MOST_IMAGES_A_PERSON
from goldstd.options import option
from goldstd.recruit.planning import Plan, plan
from goldstd.runs import pools
from goldstd.runs.current import current_runs

GUESSED_SECONDS = 30
"""For an image, until someone has answered."""
READING_MINUTES = 2
"""For the consent text and the instructions."""
_CENT = Decimal("0.01")


@dataclass(frozen=True)
class CostTerms:
    """By default, Prolific's recommended pay in pounds, and its fee for academic researchers."""

    images_per_person: int = option(
        label="Images a person", least=1, most=MOST_IMAGES_A_PERSON, flags=["--images"], metavar="N"
    )
    hourly: Decimal = option(
        Decimal(9), label="Pay an hour", least=0, most=9999, decimals=2, metavar="PAY"
    )
    fee: Decimal = option(
        Decimal("33.3"), label="Platform's fee (%)", least=0, most=999, decimals=2
    )
    seconds: float | None = option(None, label="Seconds an image (optional)", least=1, most=3600)
    run: Sequence[str] = option((), "A top-up's runs, if not the current ones.", metavar="LABEL")


@dataclass(frozen=True)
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
    if new := _top_up_size(study, pools.runs_labelled(study, terms.run)):
        plans["top-up"] = plan(study, Task.CONTEXT, terms.images_per_person, new_ballots=new)
    return [estimate(part, needed, terms) for part, needed in plans.items()]


def estimate(part: str, needed: Plan, terms: CostTerms) -> Estimate:
    known = terms.seconds or needed.median_seconds
    each = known or GUESSED_SECONDS
    minutes = ceil(each * needed.share / 60) + READING_MINUTES if needed.share else 0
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


def _top_up_size(study: Study, runs: Sequence[Run] | None) -> int:
    """In a large study, scaled up from its first items."""
    if not study.rounds.exists():
        return 0
    sample = pools.preview(study, runs or current_runs(study, Gold.CONTEXT))
    return sample.ballots and ceil(sample.ballots * items_to_show(study).count() / sample.items)
