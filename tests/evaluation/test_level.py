"""Rule 16, on a few seeded studies. `benchmarks.significance` has the full table."""

import pytest
from scipy import stats

from benchmarks.significance import LEVEL, named_best, one_of, rates, two_runs
from evaluation.scores import AVERAGES

STUDIES = 120
# A test that holds its level passes this in all but one of a hundred seeds.
MOST = stats.binom.ppf(0.99, STUDIES, LEVEL) / STUDIES


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("items", [25, 180])
def test_runs_that_are_alike_differ_no_more_often_than_the_level(items, average):
    ours, _, _ = rates(two_runs((10, 1), (10, 1)), items, average, STUDIES)
    assert ours.max() <= MOST


@pytest.mark.parametrize(("items", "average"), [(25, "micro"), (180, "micro"), (25, "image")])
def test_one_word_of_twenty_has_the_precision_of_the_twenty(items, average):
    ours, plain_swaps, _ = rates(one_of(20, -1), items, average, STUDIES)[:, 0]
    assert ours <= LEVEL < MOST < plain_swaps


@pytest.mark.parametrize("average", AVERAGES)
def test_a_real_difference_is_found(average):
    ours, _, _ = rates(two_runs((10, 2), (10, 1)), 180, average, 20)
    assert ours.min() >= 0.8


@pytest.mark.parametrize(("items", "systems"), [(12, 2), (40, 2), (12, 7)])
def test_equal_systems_seldom_have_a_best(items, systems):
    assert named_best(items, [1] * systems, 40).max() <= stats.binom.ppf(0.99, 40, LEVEL) / 40


def test_a_really_better_system_is_named():
    assert named_best(200, [2, 1], 5).min() >= 0.8
