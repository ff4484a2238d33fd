import json
import random

import pytest
from nltk.metrics import AnnotationTask, masi_distance

from evaluation.agreement import least_agreed, majority_share, mean_overlap, overlap, vote_spread
from evaluation.alpha import masi_alpha, nominal_alpha, tick_alpha
from evaluation.answers import Ticks, edited, joined, votes
from tests.evaluation.studies import WORDS, draw
from tests.outside import shared


def test_the_papers_share_counts_keywords_with_three_votes():
    # 102 of 1,312 is the nearest count to the paper's 7.78%.
    item = {f"w{n}": 3 if n < 102 else 2 for n in range(1312)}
    assert majority_share([item]).value == pytest.approx(0.0778, abs=0.0001)


def test_the_spread_names_every_count_up_to_the_highest():
    assert vote_spread([votes([{"a", "b"}, {"a"}, {"a", "c"}]), {"a": 1}]) == {1: 3, 2: 0, 3: 1}


def test_a_person_votes_once_for_words_that_are_merged():
    answer = edited(["dog", "puppy", "asdf"], {"puppy": "dog", "asdf": None})
    assert votes([answer]) == {"dog": 1}


def test_rounds_join_seat_by_seat():
    assert joined([[{"a"}, {"b"}], [{"c"}]]) == [{"a", "c"}, {"b"}]


def test_overlap_is_the_mean_over_pairs():
    assert overlap([{"a", "b"}, {"a", "c"}, {"d"}]).value == pytest.approx((0.5 + 0 + 0) / 3)
    assert overlap([set(), set()]).value == 1


def test_items_with_one_answer_have_no_overlap_to_rank():
    items = [[{"a"}, {"a"}], [{"a"}], [{"a"}, {"b"}], [{"a", "b"}, {"a", "c"}]]
    assert least_agreed(items, 2) == [(2, 0), (3, 0.5)]
    assert mean_overlap(items).value == 0.5


def test_alpha_matches_every_published_nominal_case():
    cases = json.loads(shared("data/crowd/agreement-examples.json").read_text())
    nominal = [case for case in cases if case["measure"] == "krippendorff_alpha"]
    assert nominal
    for case in nominal:
        units = [[v for v in unit if v is not None] for unit in case["units_by_raters"]]
        assert nominal_alpha(units).value == pytest.approx(case["expected"]["nominal"], abs=5e-4)


@pytest.mark.parametrize("seed", range(10))
def test_masi_alpha_matches_nltk(seed, monkeypatch):
    monkeypatch.setattr("evaluation.alpha.BLOCK", 16)
    rng = random.Random(seed)
    items = []
    for _ in range(20):
        seen = draw(rng, 5)
        items.append(
            [set(rng.choices(seen, k=rng.randint(1, 5))) for _ in range(rng.randint(1, 5))]
        )
    data = [(p, i, frozenset(a)) for i, item in enumerate(items) for p, a in enumerate(item)]
    assert masi_alpha(items).value == pytest.approx(AnnotationTask(data, masi_distance).alpha())


@pytest.mark.parametrize("seed", range(10))
def test_tick_alpha_matches_nltk_over_the_words_each_person_saw(seed):
    rng = random.Random(seed)
    items, data = [], []
    for item in range(8):
        items.append([])
        for person in range(rng.randint(1, 5)):
            shown = set(rng.sample(WORDS[:8], 6))
            ticked = {w for w in sorted(shown) if rng.random() < (0.8 if w < "w3" else 0.2)}
            items[-1].append(Ticks(person, shown, ticked))
            data += [(person, f"{item} {word}", word in ticked) for word in shown]
    assert tick_alpha(items).value == pytest.approx(AnnotationTask(data).alpha())


def test_sharing_four_words_of_five_scores_only_0_22():
    items = [
        [{f"{item} {word}" for word in ("a", "b", "c", "d", person)} for person in range(5)]
        for item in range(200)
    ]
    assert masi_alpha(items).value == pytest.approx(0.22, abs=0.005)


def test_random_answers_come_out_near_zero():
    rng = random.Random(0)
    typed = [[set(draw(rng, 5)) for _ in range(5)] for _ in range(200)]
    pool = WORDS[:20]
    ticks = [[Ticks(p, set(pool), set(rng.sample(pool, 6))) for p in range(5)] for _ in range(200)]
    assert masi_alpha(typed).value == pytest.approx(0, abs=0.02)
    assert tick_alpha(ticks).value == pytest.approx(0, abs=0.02)


def test_two_empty_answers_agree():
    # By hand: of 4 values, 2 ordered pairs within items differ, and 6 of all 12: 1 − (2/4)/(6/12).
    assert masi_alpha([[set(), set()], [set(), {"a"}]]).value == pytest.approx(0)
    assert masi_alpha([[set(), set()], [{"a"}, {"a"}]]).value == 1


def test_full_agreement_is_one():
    assert masi_alpha([[{"a", "b"}] * 5, [{"c"}] * 5]).value == 1
    assert tick_alpha([[Ticks(p, {"a", "b"}, {"a"}) for p in range(5)]]).value == 1


@pytest.mark.parametrize(
    ("measure", "items", "reason"),
    [
        (masi_alpha, [], "two people"),
        (masi_alpha, [[{"a"}], [{"b"}]], "two people"),
        (masi_alpha, [[{"a"}] * 5], "every answer is the same"),
        (tick_alpha, [[Ticks(1, {"a"}, {"a"})]], "two people"),
        (tick_alpha, [[Ticks(p, {"a"}, set()) for p in range(5)]], "every answer is the same"),
        (majority_share, [{}], "nobody gave"),
        (mean_overlap, [[{"a"}]], "two answers"),
    ],
)
def test_undefined_agreement_says_why(measure, items, reason):
    result = measure(items)
    assert result.value is None
    assert reason in result.reason
