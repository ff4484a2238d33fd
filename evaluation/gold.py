"""Rules that turn answers into a gold, and whether a pooled gold is fair to a later system."""

from collections.abc import Hashable, Mapping, Sequence, Set

import numpy as np
from scipy.special import expit

from evaluation.answers import Answers, Edits, Measure, Ticks, edited, judgements, undefined, votes
from evaluation.tally import Flags, Floats, Integers

ITERATIONS = 100
TOLERANCE = 1e-6
# Imaginary right and wrong ticks for everyone, so that a few answers never prove someone perfect.
PRIOR_RIGHT, PRIOR_WRONG = 0.7, 0.3


def union(answers: Answers) -> frozenset[str]:
    """The 2009 paper's rule: every word that anyone gave."""
    return frozenset[str]().union(*answers)


def dawid_skene(items: Sequence[Sequence[Ticks]]) -> list[frozenset[str]]:
    """Each item's words that are more likely right than wrong (Dawid & Skene 1979).

    How often each person ticks a right word, and leaves a wrong one, is estimated from all the
    items together. A unanimous verdict always stands.
    """
    units = [
        (item, word, verdicts)
        for item, answers in enumerate(items)
        for word, verdicts in judgements(answers).items()
    ]
    if not units:
        return [frozenset() for _ in items]
    people: dict[Hashable, int] = {}
    rows = [
        (unit, people.setdefault(person, len(people)), ticked)
        for unit, (_, _, verdicts) in enumerate(units)
        for person, ticked in verdicts.items()
    ]
    unit_ids, person_ids, ticks = np.array(rows, dtype=np.int64).T
    chances = _chances(unit_ids, person_ids, ticks.astype(bool))
    golds: list[set[str]] = [set() for _ in items]
    for (item, word, verdicts), chance in zip(units, chances, strict=True):
        if all(verdicts.values()) or (chance > 0.5 and any(verdicts.values())):
            golds[item].add(word)
    return [frozenset(gold) for gold in golds]


def _chances(unit: Integers, person: Integers, ticked: Flags) -> Floats:
    """Expectation-maximisation from the share of votes: the chance that each unit is right."""

    def accuracy(weight: Floats, right: Flags) -> Floats:
        """For each judgement, how often its person is right about this kind of word."""
        hits = np.bincount(person, weight * right) + PRIOR_RIGHT
        tries = np.bincount(person, weight) + PRIOR_RIGHT + PRIOR_WRONG
        return np.asarray(hits / tries, dtype=np.float64)[person]

    chance: Floats = np.bincount(unit, ticked) / np.bincount(unit)
    for _ in range(ITERATIONS):
        sensitivity = accuracy(chance[unit], ticked)
        specificity = accuracy(1 - chance[unit], ~ticked)
        if_ticked, if_left = sensitivity / (1 - specificity), (1 - sensitivity) / specificity
        evidence = np.where(ticked, if_ticked, if_left)
        odds = (chance.sum() + 1) / ((1 - chance).sum() + 1)
        previous, chance = chance, expit(np.log(odds) + np.bincount(unit, np.log(evidence)))
        if np.abs(chance - previous).max() < TOLERANCE:
            break
    return chance


def judged_share(
    ranked: Sequence[Sequence[str] | None],
    shown: Sequence[Set[str]],
    k: int,
    *,
    edits: Edits | None = None,
) -> Measure:
    """The share of a run's top k that people were shown. The rest can only score as wrong."""
    tops = [edited((words or ())[:k], edits or {}) for words in ranked]
    if not any(tops):
        return undefined("the run proposed no keywords")
    judged = sum(len(top & words) for top, words in zip(tops, shown, strict=True))
    return Measure(judged / sum(map(len, tops)))


def leave_out_uniques(
    golds: Sequence[Set[str]], pooled: Mapping[str, Sequence[Set[str]]]
) -> dict[str, list[frozenset[str]]]:
    """For each system, the golds as they would be had it not been pooled (Zobel 1998).

    `pooled` has the words that each system brought to each item's pool. How far a system's score
    falls against these golds is what a newcomer stands to lose.
    """
    left: dict[str, list[frozenset[str]]] = {name: [] for name in pooled}
    for index, gold in enumerate(golds):
        sources = votes([words[index] for words in pooled.values()])
        for name, words in pooled.items():
            uniques = {word for word in words[index] if sources[word] == 1}
            left[name].append(frozenset(gold - uniques))
    return left
