"""Simulated answers for the demo's dashboards. They say nothing about people or systems."""

import random
from typing import Any

from goldstd.collect.imported import OutsideAnswer, add_answers
from goldstd.collect.participants import participant_for
from goldstd.models import Ballot, Study, Task
from goldstd.studies.demo.pages import demo_pages

PEOPLE = 8


def simulate_answers(study: Study) -> None:
    pages = {page["id"]: page for page in demo_pages()}
    people = [participant_for(study, f"simulated-{n + 1}") for n in range(PEOPLE)]
    answers = []
    for ballot in study.ballots.filter(item__key__in=pages).select_related("item").order_by("pk"):
        page, draw = pages[ballot.item.key], random.Random(f"{ballot.item.key} {ballot.task}")
        for person in draw.sample(people, min(ballot.seats, PEOPLE)):
            if ballot.task == Task.INTUITION:
                keywords = _typed(page["pictured"], study.keywords_per_answer, draw)
            else:
                keywords = _ticked(ballot, page, draw)
            answers.append(OutsideAnswer(ballot.item, person, ballot.task, keywords))
    add_answers(study, answers, simulated=True)


def _typed(pictured: list[str], count: int, draw: random.Random) -> list[str]:
    """The nth most striking word is drawn with weight 1/n."""
    arrivals = {word: draw.expovariate(1 / n) for n, word in enumerate(pictured, 1)}
    return sorted(pictured, key=arrivals.__getitem__)[:count]


def _ticked(ballot: Ballot, page: dict[str, Any], draw: random.Random) -> list[str]:
    normalise = ballot.study.language.normalise
    chances = {normalise(word): 0.45 for word in page["related"]}
    chances |= {normalise(word): 0.8 for word in page["pictured"]}
    return [word for word in ballot.words or [] if draw.random() < chances.get(word, 0.02)]
