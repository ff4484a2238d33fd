import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from evaluation.scores import AVERAGES, curve, per_image, score
from evaluation.tally import mark
from tests.evaluation.studies import random_golds, random_run
from tests.outside import missing

# Leong & Mihalcea 2009, Tables 2 and 3 at k = 10: gold size, correct, proposed, printed P, R, F.
PAPER = {
    "intuition sem": (1312, 82, 700, 11.71, 6.25, 8.15),
    "intuition lex": (1312, 63, 700, 9.00, 4.80, 6.26),
    "intuition sal": (1312, 32, 700, 4.57, 2.43, 3.17),
    "intuition pic": (1312, 50, 700, 7.14, 3.81, 4.97),
    "intuition combined": (1312, 20, 123, 16.26, 1.52, 2.78),
    "intuition doctitle": (1312, 50, 306, 16.33, 3.81, 6.18),
    "intuition tfidf": (1312, 68, 700, 9.71, 5.18, 6.76),
    "context sem": (1912, 501, 700, 71.57, 26.20, 38.36),
    "context sal": (1912, 325, 700, 46.42, 16.99, 24.88),
    "context combined": (1912, 93, 123, 75.60, 4.86, 9.13),
    "context doctitle": (1912, 100, 306, 32.67, 5.23, 9.02),
    "context tfidf": (1912, 391, 700, 55.85, 20.44, 29.93),
}


def dealt(total):
    return [len(range(image, total, 70)) for image in range(70)]


@pytest.mark.parametrize("row", PAPER)
def test_the_papers_tables_follow_from_its_counts(row):
    relevant, correct, proposed, *printed = PAPER[row]
    golds = [{f"right {n}" for n in range(size)} for size in dealt(relevant)]
    ranked = [
        [f"right {n}" if n < right else f"wrong {n}" for n in range(size)]
        for right, size in zip(dealt(correct), dealt(proposed), strict=True)
    ]
    result = score(ranked, golds, k=10)
    assert (result.correct, result.proposed, result.relevant) == (correct, proposed, relevant)
    percent = [100 * result.precision, 100 * result.recall, 100 * result.f]
    assert percent == pytest.approx(printed, abs=0.02)


@pytest.mark.parametrize("k", [1, 4, 10])
def test_per_image_scores_match_trec_eval(k):
    try:
        import pytrec_eval
    except ImportError:
        missing("needs pytrec-eval-terrier")
    rng = random.Random(k)
    golds = random_golds(rng, 40)
    ranked = random_run(rng, golds)
    qrels = {str(n): {"unticked": 0} | dict.fromkeys(gold, 1) for n, gold in enumerate(golds)}
    run = {str(n): dict.fromkeys(words[:k], 1.0) for n, words in enumerate(ranked)}
    measures = ("set_P", "set_recall", "set_F")
    theirs = pytrec_eval.RelevanceEvaluator(qrels, set(measures)).evaluate(run)
    for n, ours in enumerate(per_image(mark(ranked, golds).at(k))):
        assert list(ours) == pytest.approx([theirs[str(n)][name] for name in measures])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("ours", "theirs"), [("micro", "micro"), ("image", "samples"), ("word", "macro")]
)
def test_averages_match_scikit_learn(ours, theirs, seed):
    rng = random.Random(seed)
    golds = [*random_golds(rng, 15), set(), {"w1"}]
    ranked = [*random_run(rng, golds[:-1]), []]
    top = [words[:5] for words in ranked]
    binarizer = MultiLabelBinarizer().fit([*golds, *top])
    in_gold = [n for n, word in enumerate(binarizer.classes_) if any(word in g for g in golds)]
    precision, recall, f, _ = precision_recall_fscore_support(
        binarizer.transform(golds),
        binarizer.transform(top),
        average=theirs,
        labels=in_gold if ours == "word" else None,
        zero_division=0,
    )
    if ours == "word":
        f = 2 * precision * recall / (precision + recall)
    result = score(ranked, golds, 5, ours)
    assert (result.precision, result.recall, result.f) == pytest.approx((precision, recall, f))


@pytest.mark.parametrize("average", AVERAGES)
def test_an_uncovered_item_is_left_out_but_an_empty_list_is_scored(average):
    golds = [{"dog"}, {"cat"}]
    uncovered, empty = (score([["dog"], words], golds, 10, average) for words in (None, []))
    assert (uncovered.items, uncovered.recall) == (1, 1)
    assert (empty.items, empty.recall) == (2, 0.5)


@pytest.mark.parametrize(
    ("ranked", "golds", "expected", "reason"),
    [
        ([], [], (None, None, None), "no item"),
        ([None], [{"dog"}], (None, None, None), "no item"),
        ([[]], [set()], (None, None, None), "gold has no keywords"),
        ([["dog"]], [set()], (0, None, 0), "gold has no keywords"),
        ([[]], [{"dog"}], (None, 0, 0), "proposed no keywords"),
    ],
)
def test_an_undefined_score_says_why(ranked, golds, expected, reason):
    result = score(ranked, golds, 10)
    assert (result.precision, result.recall, result.f) == expected
    assert reason in result.reason


words = st.lists(st.sampled_from("abcdef"), max_size=6)


@given(st.lists(st.tuples(st.none() | words, words), max_size=4), st.sampled_from(AVERAGES))
def test_every_score_is_a_ratio_or_has_a_reason(items, average):
    result = score([r for r, _ in items], [set(g) for _, g in items], 3, average)
    for value in (result.precision, result.recall, result.f):
        assert result.reason if value is None else 0 <= value <= 1


def test_the_cut_at_k_comes_before_merges_and_strikes():
    edits = {"puppy": "dog", "asdf": None}
    result = score([["puppy", "dog", "asdf", "ball"]], [{"dog", "ball"}], 3, edits=edits)
    assert (result.correct, result.proposed) == (1, 1)


def test_a_curve_has_the_score_at_every_k():
    points = curve(mark([["dog", "sky", "ball"]], [{"dog", "ball"}]), 4)
    assert [point.recall for point in points] == [0.5, 0.5, 1, 1]
    assert [point.precision for point in points] == pytest.approx([1, 1 / 2, 2 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([["a"]], [], 1), "1 ranked lists for 0 golds"),
        (([["a"]], [{"a"}], -1), "cannot be -1"),
        (([["a"]], [{"a"}], 1, "macro"), "micro, image, word"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        score(*arguments)
