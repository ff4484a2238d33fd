import random

import numpy as np
import pytest
from scipy import stats

from evaluation.bootstrap import interval, intervals
from evaluation.randomisation import randomisation_tests
from evaluation.scores import AVERAGES, METRICS, per_image, score
from evaluation.significance import Difference, holm, paper_marks, t_tests
from evaluation.tally import mark
from tests.evaluation.studies import random_golds, random_run

K = 5


def two_runs(items, seed=0):
    rng = random.Random(seed)
    golds = random_golds(rng, items)
    return golds, random_run(rng, golds, 0.4), random_run(rng, golds, 0.3)


def randomised(golds, first, second, average="micro", **options):
    runs = {"a": mark(first, golds).at(K), "b": mark(second, golds).at(K)}
    return randomisation_tests(runs, average, **options)["a", "b"]


def scored(ranked, golds, average):
    result = score(ranked, golds, K, average)
    return np.array([getattr(result, metric) for metric in METRICS])


@pytest.mark.parametrize("items", [3, 70])
def test_t_tests_match_scipy(items):
    golds, *runs = two_runs(items)
    first, second = (mark(run, golds).at(K) for run in runs)
    expected = stats.ttest_rel(per_image(first), per_image(second)).pvalue
    assert [test.p for test in t_tests(first, second).values()] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ([["a"], []], [["a"], []], "the same on every item"),
        ([["a"], ["a"]], [["b"], ["b"]], "t is undefined"),
        ([["a"], None], [["b"], ["b"]], "at least two items"),
        ([["a"], None], [None, ["b"]], "no item in common"),
    ],
)
def test_an_undefined_t_test_says_why(first, second, reason):
    golds = [{"a"}, {"a"}]
    test = t_tests(mark(first, golds), mark(second, golds))["f"]
    assert test.p is None
    assert reason in test.reason


@pytest.mark.parametrize(
    ("doctitle", "tfidf", "marks"),
    [
        (Difference(0.1, 0.01), Difference(0.1, 0.04), "∗†"),
        (Difference(0.1, 0.01), Difference(0.1, 0.07), "∗×"),
        (Difference(0.1, 0.07), Difference(0.1, 0.1), ""),
        (Difference(-0.1, 0.001), Difference(-0.1, 0.001), ""),
        (Difference(0.1, None, "one item"), None, ""),
    ],
)
def test_the_papers_marks_go_only_on_significant_improvements(doctitle, tfidf, marks):
    assert paper_marks(doctitle, tfidf) == marks


def test_holm_steps_down_and_never_reorders():
    # By hand: 4 × 0.005, 3 × 0.01, 2 × 0.03, then 0.04 raised to the 0.06 before it.
    adjusted = holm({"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005, "e": None})
    assert adjusted == pytest.approx({"a": 0.03, "b": 0.06, "c": 0.06, "d": 0.02, "e": None})
    assert holm({"a": 0.6, "b": 0.7}) == {"a": 1, "b": 1}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("average", AVERAGES)
def test_on_lists_of_one_length_randomisation_is_scipys_exact_test(average, seed):
    golds, *runs = two_runs(7, seed)
    first, second = ([[*words, *"vwxyz"][:K] for words in run] for run in runs)
    lists = first + second

    def difference(ours, theirs):
        a, b = (scored([lists[int(n)] for n in side], golds, average) for side in (ours, theirs))
        return a - b

    sides = (np.arange(7), np.arange(7, 14))
    expected = [
        stats.permutation_test(
            sides, lambda a, b, m=m: difference(a, b)[m], permutation_type="samples"
        )
        for m in range(3)
    ]
    tests = randomised(golds, first, second, average).values()
    for metric, test, exact in zip(METRICS, tests, expected, strict=True):
        if average == "word" and metric != "recall":  # These may get an allowance at any length.
            assert test.p >= exact.pvalue
        else:
            assert test.p == pytest.approx(exact.pvalue)
    assert [test.difference for test in tests] == pytest.approx([e.statistic for e in expected])


@pytest.mark.parametrize("average", AVERAGES)
def test_random_swaps_come_near_the_exact_p_value_and_repeat(average):
    study = two_runs(15)
    exact = randomised(*study, average, swaps=2**15)["f"].p
    sampled = randomised(*study, average, seed=1)
    assert sampled["f"].p == pytest.approx(exact, abs=0.02)
    assert sampled == randomised(*study, average, seed=1)
    assert sampled != randomised(*study, average, seed=2)


@pytest.mark.parametrize("average", ["micro", "image"])
@pytest.mark.parametrize(("correct", "word"), [(1, "wrong"), (19, "w0")])
def test_a_streak_of_single_words_is_no_proof_against_twenty(average, correct, word):
    # At a precision of 5%, 25 single words are all wrong with a chance of 0.95 ** 25 = 0.28; at
    # 95% they are all correct as often. Yet every image favours the same run.
    golds = [{f"w{n}" for n in range(correct)}] * 25
    long, short = mark([[f"w{n}" for n in range(20)]] * 25, golds), mark([[word]] * 25, golds)
    test = randomisation_tests({"a": long, "b": short}, average)["a", "b"]["precision"]
    assert abs(test.difference) == pytest.approx(0.05)
    assert test.p == pytest.approx(0.28, abs=0.15)


def test_a_sampled_p_value_is_never_zero():
    golds = [{"a"}] * 50
    assert randomised(golds, [["a"]] * 50, [["b"]] * 50)["f"] == Difference(1, 1 / 10_000)


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("items", [1, 30])
def test_identical_runs_do_not_differ(items, average):
    golds, run, _ = two_runs(items)
    assert set(randomised(golds, run, run, average).values()) == {Difference(0, 1)}


@pytest.mark.parametrize("average", AVERAGES)
def test_a_pair_is_tested_on_its_common_items_whatever_the_other_runs(average):
    golds, first, second = two_runs(30)
    runs = {"a": first, "b": [None] * 10 + second[10:], "c": second, "d": [None] * 30}
    tests = randomisation_tests({n: mark(run, golds).at(K) for n, run in runs.items()}, average)
    alone = randomised(golds[10:], first[10:], second[10:], average)["f"]
    assert tests["a", "b"]["f"].p == alone.p
    assert tests["a", "b"]["f"].difference == pytest.approx(alone.difference)
    assert "no item in common" in tests["a", "d"]["f"].reason


@pytest.mark.parametrize("average", AVERAGES)
def test_an_empty_gold_has_no_recall_to_test(average):
    test = randomised([set(), set()], [["a"], ["b"]], [["b"], []], average)["recall"]
    assert test.p is None
    assert "gold has no keywords" in test.reason


@pytest.mark.parametrize("average", AVERAGES)
def test_intervals_match_scipys_bootstrap_of_the_same_average(average):
    golds, run, _ = two_runs(30)

    def statistic(drawn):
        return scored([run[n] for n in drawn], [golds[n] for n in drawn], average)[2]

    theirs = stats.bootstrap(
        [np.arange(30)], statistic, n_resamples=800, method="percentile", rng=0
    )
    expected = np.array(theirs.confidence_interval)
    if average == "word":
        expected += statistic(range(30)) - np.median(theirs.bootstrap_distribution)
    assert interval(run, golds, K, average).f == pytest.approx(expected, abs=0.012)


def test_a_word_interval_holds_its_score_when_most_words_are_rare():
    golds = [{"sky", f"rare {n}"} for n in range(100)]
    low, high = interval([["sky"]] * 100, golds, K, "word").f
    assert low <= 1 / 101 <= high


def test_an_interval_depends_on_its_seed_and_not_on_other_runs():
    golds, first, second = two_runs(30)
    tallies = [mark(run, golds).at(K) for run in ([None, *second[1:]], second, first)]
    assert intervals(tallies)[2] == interval(first, golds, K)
    assert interval(first, golds, K, seed=1) != interval(first, golds, K)


@pytest.mark.parametrize("average", AVERAGES)
def test_an_undefined_interval_says_why(average):
    assert "two items" in interval([["a"]], [{"a"}], K, average).reason
    empty = interval([["a"], ["b"]], [set(), set()], K, average)
    assert empty.recall is None
    assert "gold has no keywords" in empty.reason
