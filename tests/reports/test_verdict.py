"""The summary's figures and verdict, from evidence that can be worked out by hand."""

from dataclasses import replace

import pytest

from goldstd.reports.choices import Choices
from goldstd.reports.evidence import Evidence, ItemEvidence, RunEvidence
from goldstd.reports.summary import summarise
from goldstd.reports.voting import BallotVotes, Vote, gold_from_answers

NARROWER = {"poodle": {"dog", "animal"}, "dog": {"animal"}}
# A hundred votes, so that a vote is a point of coverage.
TYPED = {"a": 50, "b": 20, "c": 1, "d": 29}
TRUE = [f"true{n}" for n in range(99)]


def image(typed=TYPED, unshown=(), **ranked):
    """People reject the words that start with "false"."""
    shown = {word for words in ranked.values() for word in words} - set(unshown)
    rejected = {word for word in shown if word.startswith("false")}
    return ItemEvidence("", set(), typed, ranked, shown, rejected)


def summary_of(images, most_rejected=None, k=100, **fields):
    items = [replace(each, key=str(n)) for n, each in enumerate(images)]
    runs = {s: RunEvidence(f"{s}-1", s) for item in items for s in item.ranked}
    golds = [
        Evidence("pets", Choices(gold, cutoffs=(k,)), items, runs, **fields)
        for gold in ("intuition", "context")
    ]
    return summarise(*golds, lambda word, _: {word, *NARROWER.get(word, ())}, most_rejected)


def figures(summary):
    return {row.system: (row.words, row.coverage, row.rejected) for row in summary.systems}


def test_a_worked_example():
    summary = summary_of(
        [
            image({"dog": 4, "animal": 1, "ball": 3}, x=["poodle", "false1"], y=["animal", "ball"]),
            image({"poodle": 2, "sky": 2}, x=["dog", "sky", "false2", "fourth"], y=["poodle"]),
        ],
        k=3,
    )
    # x conveys 4 + 1 and then 2 of the 12 votes: "dog" is no "poodle". y conveys 1 + 3, and 2.
    assert figures(summary) == {"x": (2.5, 7 / 12, 2 / 5), "y": (1.5, 6 / 12, 0)}
    x, y = summary.systems
    # Two images say next to nothing.
    assert all(low < 0.05 and high > 0.95 for low, high in x.intervals.values())
    # Lists of 2 and 1 words are worth 3² / (2² + 1²) images. This is Clopper and Pearson's bound.
    assert y.intervals["rejected"] == pytest.approx((0, 1 - 0.025 ** (5 / 9)))
    assert (summary.outcome, summary.best, summary.missing) == ("close", [], "images")


def test_holm_covers_both_figures():
    # Ahead on all n images, the exact p is 2 / 2^n, which the second figure doubles.
    six, seven = (summary_of([image(x=["a"], y=["b"])] * n) for n in (6, 7))
    assert [min(gap.holm for gap in s.gaps) for s in (six, seven)] == [1 / 16, 1 / 32]
    assert (six.best, seven.best) == ([], ["x"])
    # With no spread, 2 / 2^n must come under 0.025: 7 images, which is rounded up.
    assert six.verdict == (
        "x and y are too close to call. "
        "About 10 images in all would show a difference of 30 points in coverage."
    )
    assert seven.verdict == (
        "x is best: it covers 50% of what people typed, and they rejected none of its words."
    )


@pytest.mark.parametrize(
    ("gains", "false", "best"), [("b", 2, ["x"]), ("b", 3, []), ("c", 1, []), ("c", 2, ["y"])]
)
def test_a_winner_is_behind_by_two_points_at_most_and_by_less_than_it_gains(gains, false, best):
    x = [*(f"false{n}" for n in range(false)), "a", gains, *TRUE][:100]
    summary = summary_of([image(x=x, y=["a", *TRUE])] * 12)
    assert (summary.best, summary.outcome) == (best, "best" if best else "trade-off")


def test_words_that_nobody_saw_count_against_a_system_and_never_for_its_rival():
    unshown = TRUE[:4]
    ahead = summary_of([image(unshown=unshown, x=["a", "b", *TRUE], y=["a"])] * 12)
    assert (figures(ahead)["x"][2], ahead.best) == (0, [])
    assert summary_of([image(unshown=unshown, x=["a", *TRUE], y=["a"])] * 12).best == []


@pytest.mark.parametrize(("unshown", "rejected"), [(5, 0), (6, None)])
def test_rejected_needs_95_of_100_words_shown(unshown, rejected):
    summary = summary_of([image(unshown=TRUE[:unshown], x=["a", *TRUE])] * 2)
    assert summary.systems[0].rejected == rejected


def test_a_limit_sets_systems_aside_and_the_rest_meet_on_coverage():
    images = [image(x=["a", "b", "d", "false"], y=["a"], z=["b"])] * 12
    assert summary_of(images).contenders == ["x", "y"]
    assert [summary_of(images, limit).best for limit in (0, 24, 25)] == [["y"], ["y"], ["x"]]
    # None of 12 images leaves room for 26%, and twelve alike do not make x's 25% certain.
    assert "within the interval of x, y and z" in summary_of(images, 24).verdict
    nobody = summary_of([image(x=["a", "false"], y=["false"])] * 12, 10)
    assert (nobody.best, nobody.contenders, nobody.outcome) == ([], [], "none-left")


def test_one_system_is_never_best_even_under_a_limit():
    summary = summary_of([image(x=["a"])] * 12, 10)
    assert (summary.outcome, summary.best, summary.missing) == ("alone", [], "runs")


def test_twins_are_promised_no_number_of_images():
    summary = summary_of([image(x=["a"], y=["a"])] * 12)
    assert summary.verdict == "x and y are too close to call. No image so far tells x from y."
    assert summary.examples == []


def test_a_run_of_under_nine_tenths_is_apart_and_the_others_share_their_images():
    both = {"x": ["a"], "y": ["b"]}
    summary = summary_of([*[image(**both, z=["a", "b"])] * 8, image(**both), image(x=["d"])])
    assert (summary.items, summary.best) == (9, ["x"])
    assert figures(summary)["x"] == (1, 0.5, 0)
    assert [(row.system, row.items, row.coverage) for row in summary.apart] == [("z", 8, 0.7)]
    assert "leaves out z" in summary.verdict


def test_runs_with_no_image_in_common_are_not_compared():
    summary = summary_of([image(x=["a"]), image(y=["b"])])
    assert (summary.systems, summary.best, summary.missing) == ([], [], "runs")
    assert summary.verdict.startswith("No run covers 90%")


def test_a_system_with_no_words_wins_nothing():
    summary = summary_of([image(x=["a", "false"], y=[])] * 12, 10)
    assert (summary.best, summary.missing) == ([], "runs")


def test_edits_come_after_the_cut_at_k():
    images = [image(x=["false", "alias", "b"])] * 2
    summary = summary_of(images, k=2, edits={"false": None, "alias": "a"})
    assert figures(summary)["x"][:2] == (1, 0.5)


def test_simulated_answers_are_said_to_be():
    assert summary_of([image(x=["a"])], simulated=True).verdict.endswith("are simulated.")


def test_the_examples_are_where_the_two_differ_most():
    same, wide = image(x=["a"], y=["a"]), image(x=["a", "b", "false"], y=["a"])
    summary = summary_of([same, *[image(x=["a", "c"], y=["a"])] * 4, wide])
    assert summary.examples[0].item == "5"
    words = [(w.text, w.conveys, w.rejected) for w in summary.examples[0].words["x"]]
    assert words == [("a", ["a"], False), ("b", ["b"], False), ("false", [], True)]


def test_a_word_is_rejected_by_the_people_who_saw_it():
    def ballot(number, shown, *ticks):
        people = enumerate(map(frozenset, ticks), 10 * number)
        return BallotVotes(4, [Vote(n, number, said, frozenset(shown)) for n, said in people])

    rounds = [ballot(1, "ab", "ab", "a", "", ""), ballot(2, "cd", "c", "c", "", "")]
    assert gold_from_answers(1, "", "test", rounds, provisional=False).rejected == {"b", "d"}
