"""A judge's ticks, corrected by people's on a random sample."""

from dataclasses import replace

import numpy as np
import pytest
from ppi_py import ppi_mean_pointestimate
from scipy import stats

from benchmarks import correction as simulation
from evaluation.shares import Share, lead
from goldstd.reports.choices import Choices
from goldstd.reports.evidence import Evidence, ItemEvidence, JudgedImage, JudgeEvidence, RunEvidence
from goldstd.reports.summary import summarise
from goldstd.reports.verdict import Summary
from goldstd.reports.voting import LeftOut


def simulated(count, judge, words="independent", rate=0.3, images=600):
    return list(simulation.studies(np.random.default_rng(2), count, judge, words, rate, images))


@pytest.mark.parametrize("judge", simulation.JUDGES)
@pytest.mark.parametrize("sample", [30, 200])
def test_estimates_and_differences_are_those_of_ppi_python(judge, sample):
    def peer(people, its):
        return ppi_mean_pointestimate(people[:sample], its[:sample], its[sample:]).item()

    for study in simulated(5, judge):
        people, its = study.false.mean(axis=2), study.rejected.mean(axis=2)
        first, second = study.share(0, sample), study.share(1, sample)
        assert first.estimate == pytest.approx(peer(people[0], its[0]))
        assert lead(first, second) == pytest.approx(peer(people[0] - people[1], its[0] - its[1]))


def test_peoples_interval_is_clopper_and_pearsons_on_the_effective_size():
    # 40 images of 5 words, with 1 or 2 rejected: 30%, and each image is 10 points from it.
    share = Share(np.array([1, 2] * 20), np.full(40, 5), np.full(40, True))
    squares = 40 * 0.1**2 * 40 / 39 * (stats.t.ppf(0.975, 39) / stats.norm.ppf(0.975)) ** 2
    size = 40 * (40 * 0.3 * 0.7 + 0.25) / (squares + 0.25)
    low, high = stats.beta(0.3 * size, 0.7 * size + 1), stats.beta(0.3 * size + 1, 0.7 * size)
    assert share.interval == pytest.approx((low.ppf(0.025), high.ppf(0.975)))


@pytest.mark.parametrize("judge", ["good", "lenient", "random", "favouring"])
@pytest.mark.parametrize(("words", "rate"), [("correlated", 0.02), ("independent", 0.3)])
def test_intervals_hold_the_truth(judge, words, rate):
    found = simulated(300, judge, words, rate)
    shares = [study.share(0, sample) for study in found for sample in simulation.SAMPLES]
    assert simulation.held(shares, rate) >= 0.93


def test_a_judge_that_made_no_error_on_the_sample_is_not_taken_for_perfect():
    found = simulated(300, "blind spot")
    lucky = [s for s in found if (s.false == s.rejected)[0, :30].all()]
    assert len(lucky) > 30
    assert simulation.held([study.share(0, 30) for study in lucky], 0.3) >= 0.93


def test_a_favoured_system_does_not_win():
    found = simulated(60, "favouring", "correlated", images=120)
    assert np.mean([simulation.has_winner(study, 40) for study in found]) <= 0.05


def test_a_good_judge_makes_a_third_of_the_images_enough():
    found = simulated(100, 0.95)
    everyone = simulation.width([study.share(0, 600, judged=False) for study in found])
    assert simulation.width([study.share(0, 200) for study in found]) <= 1.25 * everyone
    enough = [study.share(0, study.share(0, 100).sample_enough()) for study in found]
    assert simulation.width(enough) == pytest.approx(1.25 * everyone, rel=0.05)


def test_images_that_are_all_alike_need_the_sample_that_people_alone_would():
    every, checked = np.full(40, 5), np.arange(40) < 30
    judge = Share(every // 5, every, every > 0)
    share = Share(2 * checked, 5 * checked, checked, judge)
    assert share.share_enough() == pytest.approx(1 / 1.25**2)


def lists(n):
    """Of x's two words, one is false on every other image: 25%. Both cover the same."""
    return {"x": ["dog", "false" if n % 2 else "true"], "y": ["dog", "true"]}


def summary_of(
    checked, sample=None, *, lists=lists, fits=None, why=LeftOut.UNFILLED, typed=1, **fields
):
    """A study of 100 images. Unless `fits` says otherwise, the judge is always right."""
    truth = {"dog": True, "true": True, "false": False}
    judged = {str(n): JudgedImage(lists(n), fits(n) if fits else truth) for n in range(100)}
    runs = {s: RunEvidence(s, s) for image in judged.values() for s in image.ranked}
    ticks = [ItemEvidence(str(n), set(), {}, lists(n), set(truth), {"false"}) for n in checked]
    drawn = None if sample is None else {str(n) for n in sample}
    left_out = {
        str(n): (why if n in (sample or ()) else LeftOut.NOT_SAMPLED).label
        for n in range(100)
        if n not in checked
    }
    keywords = [ItemEvidence(str(n), set(), {"dog": 1}, lists(n)) for n in range(typed)]
    golds = [
        Evidence("pets", Choices("intuition", cutoffs=(5,)), keywords, runs, **fields),
        Evidence(
            "pets", Choices("context", cutoffs=(5,)), ticks, runs, left_out=left_out, **fields
        ),
    ]
    golds[1] = replace(golds[1], sample=drawn, judge=JudgeEvidence("judge", judged))
    return summarise(*golds, lambda word, _: {word})


def figures(summary, system="x"):
    row = next(row for row in [*summary.systems, *summary.apart] if row.system == system)
    return row.people_rejected, row.judge_rejected, row.rejected, row.corrected


# By bad luck, 30 of these 40 have a false word.
UNLUCKY = [*range(1, 60, 2), *range(0, 20, 2)]


def test_a_worked_correction():
    summary = summary_of(UNLUCKY, UNLUCKY)
    # The sample's covariance is 3/64, and the judge's variance 1/16 * 100/99.
    expected = 0.375 - (3 / 64) / (100 / 99 / 16) * (0.375 - 0.25)
    assert figures(summary) == (0.375, 0.25, pytest.approx(expected), True)
    assert (summary.items, summary.sample, summary.judge.sample) == (100, 40, 40)
    assert summary.verdict == (
        "y is best: it covers 100% of what people typed, and they rejected none of its words in "
        "the sample. Rejected words are estimated from a judge's ticks on 100 images, corrected by "
        "people's on a random 40."
    )
    # With no rejected words, y's interval shrinks as 1 / n and would need 80. It does not count.
    assert summary.judge.sample_enough < 70
    assert Summary.from_json(summary.as_json()) == summary


def test_an_estimate_is_not_said_to_be_a_count():
    summary = summary_of(UNLUCKY, UNLUCKY, lists=lambda n: {"x": lists(n)["x"]})
    assert "the estimate is that they would reject 28% of its words" in summary.verdict


@pytest.mark.parametrize(
    ("checked", "sample", "why", "says"),
    [
        (UNLUCKY, None, None, "only a random sample of 30 or more"),
        (UNLUCKY[::2], UNLUCKY[::2], None, "the sample needs 30 of these images"),
        (UNLUCKY, range(60), LeftOut.UNFILLED, "the sample lacks ticks on 20 images"),
        (UNLUCKY, [*UNLUCKY, 99], LeftOut.NOT_ASKED, "1 image. Open the context task again."),
    ],
)
def test_only_a_whole_random_sample_of_thirty_corrects(checked, sample, why, says):
    summary = summary_of(checked, sample, why=why)
    assert figures(summary) == (0.375, 0.25, 0.375, False)
    assert says in summary.verdict


def test_a_few_unfinished_images_do_not_hold_up_the_correction():
    assert figures(summary_of(UNLUCKY, [*UNLUCKY, 99]))[3]


def test_people_on_every_image_need_no_judge():
    summary = summary_of(range(100), range(100), fits=lambda n: {"dog": False, "true": False})
    assert figures(summary, "y") == (0, 1, 0, False)
    assert "judge" not in summary.verdict
    assert summary.judge.sample_needed is None


@pytest.mark.parametrize("typed", [0, 50])
def test_no_verdict_rests_on_the_judge_alone(typed):
    summary = summary_of([], typed=typed)
    assert figures(summary) == (None, 0.25, None, False)
    assert (summary.best, summary.outcome) == ([], "unchecked")


def test_a_system_that_people_were_not_shown_has_only_the_judges_figure():
    summary = summary_of(
        UNLUCKY, UNLUCKY, lists=lambda n: lists(n) | {"z": ["new"]}, fits=lambda n: {"new": False}
    )
    assert figures(summary, "z") == (None, 1, None, False)
    # Nor is a system that the judge has not seen corrected.
    assert figures(summary) == (0.375, None, 0.375, False)
    assert (summary.best, summary.missing) == ([], "top-up")


def test_unjudged_words_are_not_rejected():
    fits = {"dog": True, "true": True, "false": False}
    summary = summary_of(range(40), range(40), fits=lambda n: fits if n % 4 < 2 else {})
    assert figures(summary) == (0.25, 0.25, pytest.approx(0.25), True)
    assert summary.judge.images == 50


def test_edits_apply_to_the_judges_ticks():
    assert figures(summary_of([], edits={"false": "true"}))[1] == 0
    assert figures(summary_of([], edits={"dog": None}))[1] == 0.5


def test_a_run_of_only_the_answered_images_is_compared_and_not_corrected():
    summary = summary_of(range(40), range(40), lists=lambda n: lists(n) if n < 50 else {"y": []})
    assert (summary.apart, summary.items, figures(summary)[3]) == ([], 50, False)
    assert not figures(summary, "y")[3]


@pytest.mark.parametrize(
    ("odd", "says", "step"),
    [((1, 3, 5), "A sample of about", "sample"), ((1,), "each checked by people", "images")],
)
def test_a_close_verdict_says_what_to_enlarge(odd, says, step):
    summary = summary_of(range(40), range(40), lists=lambda n: lists(n % 40 in odd))
    assert says in summary.verdict
    assert (summary.outcome, summary.missing) == ("close", step)


def test_the_judge_and_a_person_meet_the_same_others():
    # Five saw each word. Without one of the 2 who ticked "b", the others reject it; without one of
    # the 3 who did not, they tie, which accepts it. So no person agrees on it, and the judge, who
    # rejects it, does 2 times in 5. On "a", 4 people of 5 agree, and the judge always.
    ranked, seen = {"x": ["a", "b"]}, {"a": 5, "b": 5}
    item = ItemEvidence("1", set(), {"a": 4, "b": 2}, ranked, set(seen), {"b"}, seen=seen)
    judge = JudgeEvidence("judge", {"1": JudgedImage(ranked, {"a": True, "b": False})})
    runs = {"x": RunEvidence("x", "x")}
    gold = Evidence("pets", Choices("context", cutoffs=(5,)), [item], runs, judge=judge)
    found = summarise(gold, gold, lambda word, _: {word}).judge
    assert (found.agreement, found.people_agreement) == (0.7, 0.4)
