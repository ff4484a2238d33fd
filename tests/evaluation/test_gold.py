import csv
import random
from collections import defaultdict

import pytest

from evaluation.answers import Ticks, votes
from evaluation.gold import dawid_skene, union
from tests.outside import shared


def at_least(answers, people):
    return {word for word, count in votes(answers).items() if count >= people}


def test_the_union_takes_every_word():
    assert union([{"a", "b"}, {"a", "c"}, {"a", "b"}, set()]) == {"a", "b", "c"}
    assert union([]) == set()


def bluebirds():
    def rows(name):
        return csv.DictReader(shared(f"data/crowd/bluebirds-{name}.csv").read_text().splitlines())

    truth = {row["task"]: row["label"] == "1" for row in rows("truth")}
    answers = defaultdict(list)
    for row in rows("answers"):
        ticked = {"bluebird"} if row["label"] == "1" else set()
        answers[row["task"]].append(Ticks(row["worker"], {"bluebird"}, ticked))
    return [answers[task] for task in truth], list(truth.values())


def right(golds, truth):
    return sum(bool(gold) == label for gold, label in zip(golds, truth, strict=True))


def test_dawid_skene_beats_the_majority_on_bluebirds():
    # crowd-kit gets 96 of the 108 right, and 82 by majority.
    items, truth = bluebirds()
    assert right([at_least([a.ticked for a in item], 20) for item in items], truth) == 82
    assert right(dawid_skene(items), truth) >= 96


def test_dawid_skene_beats_the_majority_with_five_bluebirds_workers():
    items, truth = bluebirds()
    rng = random.Random(0)
    gain = 0
    for _ in range(30):
        chosen = rng.sample([answer.person for answer in items[0]], 5)
        five = [[answer for answer in item if answer.person in chosen] for item in items]
        majority = [at_least([answer.ticked for answer in item], 3) for item in five]
        gain += right(dawid_skene(five), truth) - right(majority, truth)
    assert gain > 0


def test_two_careful_people_outweigh_three_who_tick_at_random():
    rng = random.Random(0)
    pool, truth = list("abcdefghij"), set("abcd")
    items = [
        [Ticks(p, set(pool), truth if p < 2 else set(rng.sample(pool, 5))) for p in range(5)]
        for _ in range(30)
    ]
    assert dawid_skene(items) == [truth] * 30


@pytest.mark.parametrize("people", [1, 5])
@pytest.mark.parametrize("ticked", [set(), {"a"}, {"a", "b", "c"}])
def test_a_unanimous_verdict_stands(people, ticked):
    assert dawid_skene([[Ticks(p, set("abc"), ticked) for p in range(people)]]) == [ticked]


def test_an_item_without_answers_keeps_its_place():
    assert dawid_skene([]) == []
    assert dawid_skene([[]]) == [set()]
    assert dawid_skene([[], [Ticks(1, {"a"}, {"a"})]]) == [set(), {"a"}]
