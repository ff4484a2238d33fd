import random
from itertools import combinations
from statistics import fmean

import pytest
from scipy.stats import kendalltau

from evaluation.gold import union
from evaluation.growth import gold_growth, ranking_stability
from evaluation.reference import human_reference
from evaluation.scores import AVERAGES, score
from tests.evaluation.studies import draw, random_run


def typed(rng, items, people=5):
    return [[set(draw(rng, 4)) for _ in range(people)] for _ in range(items)]


def test_people_and_systems_meet_the_same_golds_at_the_same_length():
    # The golds are {a, c, d}, {a, b, d} and {a, b, c}. The people find a, a and nothing; the
    # system gives two words, two and one, and finds a and d, a and d, and a.
    items = [[{"a", "b"}, {"a", "c"}, {"d"}]]
    reference = human_reference(items, {"system": [["a", "d", "b"]], "absent": [None]})
    people, system = reference.people, reference.systems["system"]
    assert (people.correct, people.proposed, people.relevant) == (2, 5, 9)
    assert (system.correct, system.proposed, system.relevant) == (5, 5, 9)
    assert reference.systems["absent"].f is None


def test_a_lone_answer_has_nobody_to_be_scored_against():
    reference = human_reference([[{"a"}]], {"system": [["a"]]})
    assert reference.people.f is None
    assert reference.people.reason


def test_growth_is_the_mean_over_every_choice_of_people():
    items = typed(random.Random(0), 6)
    expected = [
        fmean(len(union(panel)) for item in items for panel in combinations(item, size))
        for size in range(1, 6)
    ]
    assert gold_growth([*items, [{"unfinished"}]]) == pytest.approx(expected)


@pytest.mark.parametrize("average", AVERAGES)
def test_stability_is_what_scoring_each_panel_afresh_would_give(average):
    rng = random.Random(0)
    items = typed(rng, 12)
    runs = {str(n): random_run(rng, [union(item) for item in items]) for n in range(4)}

    def f_scores(panel):
        golds = [union([item[seat] for seat in panel]) for item in items]
        return [round(score(run, golds, 5, average).f, 12) for run in runs.values()]

    final = f_scores(range(5))
    steps = ranking_stability(items, runs, 5, average)
    assert [step.people for step in steps] == [1, 2, 3, 4, 5]
    for step in steps:
        panels = [f_scores(panel) for panel in combinations(range(5), step.people)]
        assert step.tau == pytest.approx(fmean(kendalltau(final, f).statistic for f in panels))
    assert steps[-1].same_winner == 1


def test_the_winner_can_depend_on_who_was_asked():
    runs = {"first": [["a"]], "second": [["b", "c"]]}
    one, _, everyone = ranking_stability([[{"a"}, {"b"}, {"b", "c"}]], runs, 5)
    assert one.same_winner == pytest.approx(2 / 3)
    assert (one.tau, everyone.tau) == pytest.approx((1 / 3, 1))


def test_many_people_are_sampled_the_same_way_each_time():
    rng = random.Random(0)
    items = typed(rng, 3, people=20)
    runs = {str(n): random_run(rng, [union(item) for item in items]) for n in range(3)}
    assert ranking_stability(items, runs, 5) == ranking_stability(items, runs, 5)


@pytest.mark.parametrize("answers", [[{"a"}, {"b"}], [set(), set()]])
@pytest.mark.parametrize(
    ("runs", "reason"), [({"x": [["a"]]}, "two systems"), ({"x": [["a"]], "y": [["a"]]}, "tie")]
)
def test_an_undefined_ranking_says_why(runs, reason, answers):
    for step in ranking_stability([answers], runs, 5):
        assert step.tau is None
        assert reason in step.reason


@pytest.mark.parametrize("items", [[], [[]]])
def test_nothing_grows_from_no_answers(items):
    assert gold_growth(items) == []
    assert ranking_stability(items, {"x": [["a"]] * len(items)}, 5) == []
