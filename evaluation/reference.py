"""A human reference: each person scored as a system, against the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evaluation.answers import Answers, Edits, Matches
from evaluation.gold import union
from evaluation.scores import Average, Score, summarise
from evaluation.tally import mark


@dataclass(frozen=True)
class Reference:
    """In these scores, `items` counts answers: each is one trial."""

    people: Score
    systems: dict[str, Score]


def human_reference(
    items: Sequence[Answers],
    runs: Mapping[str, Sequence[Sequence[str] | None]],
    average: Average = "micro",
    *,
    matches: Matches | None = None,
    edits: Edits | None = None,
) -> Reference:
    """Score each answer against the union of the item's other answers.

    Each run meets those same golds, cut to that answer's number of words, so the two can be
    compared. It is a reference and no ceiling: a system may exceed it.
    """
    trials = [
        (index, sorted(answer), union([*answers[:seat], *answers[seat + 1 :]]))
        for index, answers in enumerate(items)
        if len(answers) > 1
        for seat, answer in enumerate(answers)
    ]
    golds = [gold for _, _, gold in trials]
    people = mark([words for _, words, _ in trials], golds, matches=matches)
    systems = {}
    for name, run in runs.items():
        lists = ((run[index], len(words)) for index, words, _ in trials)
        cut = [None if ranked is None else ranked[:length] for ranked, length in lists]
        systems[name] = summarise(mark(cut, golds, matches=matches, edits=edits), average)
    return Reference(summarise(people, average), systems)
