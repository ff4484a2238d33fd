import json

import pytest
from scipy.stats import ttest_rel

from goldstd.collect.imported import OutsideAnswer, add_answers
from goldstd.collect.participants import participant_for
from goldstd.golds.edits import merge, strike
from goldstd.reports.render.output import SECTIONS, files
from goldstd.results.showing import section_context
from goldstd.runs.pools import top_up
from tests.factories import add_item, add_items, add_run, answer, open_context
from tests.results.studies import (
    POOL,
    TICKED,
    TYPED,
    counts,
    report_of,
    same_for,
    score_of,
    text_of,
    ticked_study,
    typed_report,
    typed_study,
    warning,
)


def test_scores_and_agreement_follow_from_the_answers(study):
    typed_study(study)
    report = report_of(study, "intuition")
    sem = score_of(report, "sem")
    assert (report["items"], sem["run"], counts(sem)) == (2, "sem-1", (4, 6, 10))
    assert (sem["precision"], sem["recall"], sem["f"]) == pytest.approx((2 / 3, 2 / 5, 1 / 2))
    assert report["agreement"]["majority_share"] == 2 / 5
    assert report["agreement"]["spread"] == [4, 2, 2, 0, 2]
    assert report["growth"]["steps"][-1]["keywords"] == 5
    # Everyone's words but the last person's park and sky were given by someone else too.
    assert counts(report["reference"]["people"])[:2] == (20, 24)


def test_only_full_ballots_are_scored_unless_provisional(study):
    typed_study(study)
    answer(add_item(study, "begun"), "intuition", ["cat"])
    add_item(study, "unasked")
    report = report_of(study, "intuition")
    assert report["items"] == 2
    assert {entry["reason"]: entry["items"] for entry in report["left_out"]} == {
        "still short of answers": 1,
        "that nobody was asked about": 1,
    }
    provisional = report_of(study, "intuition", provisional=True)
    assert (provisional["items"], provisional["collecting"]) == (3, True)


def test_splits_are_scored_apart(study):
    typed_study(study)
    answer(add_item(study, "for tuning", split="dev"), "intuition", *TYPED)
    assert [report_of(study, "intuition", split=s)["items"] for s in ("test", "dev")] == [2, 1]


def test_an_uncovered_item_is_reported_and_never_scored_as_empty(study):
    first, second, third = typed_study(study, 3)
    run = add_run(study, "mine", {first: ["dog"], second: [], third: []})
    run.outputs.filter(item=third).update(error="It raised.")
    report = report_of(study, "intuition")
    assert counts(score_of(report, "mine")) == (1, 1, 10)
    assert "mine-1 does not cover 1 item (item2)" in warning(report, "uncovered")
    shared = {(pair["first"], pair["second"]): pair["items"] for pair in report["comparisons"]}
    assert shared == {("sem", "tfidf"): 3, ("sem", "mine"): 2, ("tfidf", "mine"): 2}


def test_the_caption_gold_scores_only_runs_that_did_not_see_it(study):
    item = add_item(study, "a", caption="A dog with a ball")
    add_run(study, "lex", {item: ["dog", "ball"]})
    add_run(study, "sem", {item: ["dog", "ball"]})
    add_run(study, "sem", {item: ["dog", "owner"]}, caption="withheld")
    report = report_of(study, "caption")
    assert {(score["run"], score["correct"]) for score in report["scores"]} == {("sem-2", 1)}
    assert "Lex" in warning(report, "unscored")
    assert report["agreement"]["majority_share"] is None
    assert "one text" in report["agreement"]["reasons"]["majority_share"]


def test_edits_apply_to_people_and_systems_after_the_cut(study):
    typed_study(study, 1)
    merge(study, ["park"], "grass")
    strike(study, ["owner"])
    report = report_of(study, "intuition", cutoffs=(2,))
    assert counts(score_of(report, "sem", 2)) == (1, 1, 4)
    assert report["agreement"]["majority_share"] == 3 / 4


def test_lenient_matching_takes_synonyms_and_head_nouns_once_each(study):
    item = add_item(study, "a")
    answer(item, "intuition", *[["car", "sore throat", "sky"]] * 5)
    add_run(study, "mine", {item: ["automobile", "auto", "throat", "sea"]})
    found = [report_of(study, "intuition", matching=m)["scores"][0] for m in ("exact", "lenient")]
    assert [score["correct"] for score in found] == [0, 2]


def test_p_values_and_marks_are_the_papers(study):
    items = add_items(study, 8)
    gold = ["dog", "ball", "grass", "sky"]
    found = {"sem": [4, 3, 4, 2, 3, 4, 3, 4], "doctitle": [1, 0, 1, 1, 0, 0, 1, 2]}
    found["tfidf"] = [3, 3, 3, 2, 2, 4, 3, 4]
    for item in items:
        answer(item, "intuition", *[gold] * 5)
    for system, numbers in found.items():
        add_run(study, system, {item: gold[:n] for item, n in zip(items, numbers, strict=True)})
    report = report_of(study, "intuition")
    sem = score_of(report, "sem")
    for baseline in ("doctitle", "tfidf"):
        expected = ttest_rel(found["sem"], found[baseline]).pvalue
        assert sem["p_values"][baseline]["recall"] == pytest.approx(expected)
    assert sem["marks"]["recall"] == "∗×"  # p = 0.08 against tfidf
    assert score_of(report, "doctitle")["marks"]["recall"] == ""
    # All 8 items favour sem: 2 of the 256 swaps are as extreme, and there are 3 pairs.
    pair = next(
        p for p in report["comparisons"] if (p["first"], p["second"]) == ("doctitle", "sem")
    )
    assert (pair["recall"]["p"], pair["recall"]["holm"]) == pytest.approx((2 / 256, 6 / 256))


def test_no_mark_sits_on_a_figure_below_the_baselines(study):
    *small, large = add_items(study, 13)
    many = [f"word{n}" for n in range(20)]
    for item in small:
        answer(item, "intuition", *[["dog"]] * 5)
    answer(large, "intuition", *[many] * 5)
    add_run(study, "sem", same_for(small, "dog") | {large: []})
    add_run(study, "tfidf", same_for(small, "cat") | {large: many})
    micro, image = (
        score_of(report_of(study, "intuition", average=average), "sem", 20)
        for average in ("micro", "image")
    )
    assert (micro["marks"]["recall"], image["marks"]["recall"]) == ("", "†")


def test_context_scores_stand_beside_those_under_three_votes(study):
    ticked_study(study)
    report = report_of(study, "context")
    assert counts(score_of(report, "tfidf")) == (4, 6, 6)
    assert counts(score_of(report, "tfidf", field="majority_scores")) == (2, 6, 4)
    assert counts(score_of(report_of(study, "context", rule="at-least-3"), "tfidf")) == (2, 6, 4)
    # Of 40 judgements 18 are ticks; ball's pairs differ 12/4 times an item and bench's 8/4.
    assert report["agreement"]["alpha"] == pytest.approx(1 - 39 * 10 / (2 * 18 * 22))


def test_a_system_falls_without_the_words_that_only_it_pooled(study):
    add_run(study, "newcomer", same_for(ticked_study(study), "dog"))
    sem, _, newcomer = report_of(study, "context")["fairness"]
    # Without ball, F goes from 2·2/(2 + 3) to 2·1/(2 + 2).
    assert (sem["uniques"], sem["falls"][0]) == (2, pytest.approx(0.8 - 0.5))
    assert (newcomer["pooled"], newcomer["falls"][0]) == (False, None)


def test_a_top_up_takes_the_judged_share_to_all_with_five_judgements_a_word(study, work):
    items = ticked_study(study)
    add_run(study, "newcomer", same_for(items, "dog", "grass", "leash", "ball"))
    before = report_of(study, "context")
    assert score_of(before, "newcomer")["judged"] == 0.5
    assert "newcomer" in warning(before, "unjudged")

    work(top_up(study))
    assert [ballot.words for ballot in study.ballots.filter(round=2)] == [["grass", "leash"]] * 2
    for number in range(5):
        during = report_of(study, "context")
        assert (score_of(during, "newcomer")["judged"], during["collecting"]) == (0.5, True)
        person = participant_for(study, f"later{number}")
        add_answers(study, [OutsideAnswer(i, person, "context", ["grass"], round=2) for i in items])

    after = report_of(study, "context")
    assert (score_of(after, "newcomer")["judged"], after["warnings"]) == (1, [])
    assert (after["facts"]["answers_per_ballot"], after["collecting"]) == ([5, 5], False)
    assert counts(score_of(after, "newcomer")) == (6, 8, 8)
    # The earlier answers stand, and recall is relative to the larger pool.
    assert (counts(score_of(before, "sem")), counts(score_of(after, "sem"))) == (
        (4, 4, 6),
        (4, 4, 8),
    )
    assert len(after["growth"]["steps"]) == 5


def test_a_top_up_pools_nothing_until_its_answers_count(study, work):
    first, second = ticked_study(study)
    add_run(study, "newcomer", {first: ["ball", "grass"], second: ["ball"]})
    before = report_of(study, "context")
    work(top_up(study))
    opened = report_of(study, "context")
    assert opened["facts"]["pooled_runs"] == ["sem-1", "tfidf-1"]
    assert opened["fairness"] == before["fairness"]
    assert [row["uniques"] for row in opened["fairness"]] == [2, 2, None]

    people = [participant_for(study, f"later{number}") for number in range(5)]
    add_answers(study, [OutsideAnswer(first, p, "context", ["grass"], round=2) for p in people])
    full = report_of(study, "context")
    assert full["facts"]["pooled_runs"] == ["newcomer-1", "sem-1", "tfidf-1"]
    # Two runs have brought ball, also to the item that needed no new ballot. Grass is unique.
    assert [row["uniques"] for row in full["fairness"]] == [0, 2, 1]


def test_a_run_does_not_inherit_the_uniques_of_the_one_that_it_replaces(study, work):
    items = ticked_study(study)
    add_run(study, "sem", same_for(items, "dog", "grass", "leash"), built_in="sem")
    sem = report_of(study, "context")["fairness"][0]
    assert (sem["run"], sem["pooled"], sem["uniques"]) == ("sem-2", False, None)

    work(top_up(study))
    people = [participant_for(study, f"later{number}") for number in range(5)]
    add_answers(study, [OutsideAnswer(i, p, "context", [], round=2) for i in items for p in people])
    # Nobody ticked its new words, and ball was brought by sem-1.
    assert report_of(study, "context")["fairness"][0]["uniques"] == 0


def test_ticks_imported_with_no_pool_have_no_alpha_or_judged_share(study):
    item = add_item(study, "a")
    answer(item, "context", *TICKED)
    add_run(study, "sem", {item: ["dog"]})
    report = report_of(study, "context")
    assert report["agreement"]["majority_share"] == 2 / 3
    assert (report["agreement"]["alpha"], score_of(report, "sem")["judged"]) == (None, None)
    assert "words that were shown" in report["agreement"]["reasons"]["alpha"]
    assert "judged share is unknown" in warning(report, "unknown_pool")
    for name in ("scores.tex", "f-at-10.svg", "methods.txt"):
        assert "unknown" in text_of(typed_report(study, "context"), name)


def test_a_report_repeats_and_names_no_participant(study):
    typed_study(study)
    study.participants.filter(platform_id="p0").update(platform_id="prolific-4711")
    report = report_of(study, "intuition")
    assert report == report_of(study, "intuition") == json.loads(json.dumps(report))
    assert "4711" not in json.dumps(report)


EDGES = {
    "no items": (0, TICKED, [["dog"]]),
    "no runs": (2, TICKED, []),
    "empty gold": (2, [[]] * 5, [["dog"], ["ball"]]),
    "empty run": (2, TICKED, [[], ["dog"]]),
    "empty gold and run": (2, [[]] * 5, [[], []]),
    "run that covers nothing": (2, TICKED, [None, ["dog"]]),
    "one item": (1, TICKED, [["dog"], ["owner"]]),
    "one answer": (1, [["dog"]], [["dog"], ["owner"]]),
    "identical systems": (3, TICKED, [["dog"], ["dog"]]),
    "tied scores": (3, TICKED, [["dog"], ["ball"]]),
    "full agreement": (2, [POOL] * 5, [["dog"], POOL]),
}


@pytest.mark.parametrize(
    "choices",
    [{}, {"average": "image", "rule": "dawid-skene"}, {"average": "word", "matching": "lenient"}],
)
@pytest.mark.parametrize("edge", EDGES)
def test_an_edge_case_keeps_its_items_and_explains_what_is_undefined(study, edge, choices):
    size, ticks, lists = EDGES[edge]
    items = add_items(study, size)
    runs = [
        add_run(study, system, {} if words is None else same_for(items, *words))
        for system, words in zip(["sem", "tfidf"], lists, strict=False)
    ]
    study.rounds.create(number=1, depth=20).runs.set(runs)
    if items:
        open_context(study, same_for(items, *POOL))
    for item in items:
        answer(item, "context", *ticks)
    report = typed_report(study, "context", provisional=True, **choices)
    assert report.items == size
    for name, write in files(report, lambda chart, form: repr(chart).encode()).items():
        assert b"nan" not in write().lower().split(), name
    for slug in SECTIONS:
        for block in section_context(report, slug, {}).get("blocks", []):
            cells = [cell for table, _ in block["tables"] for row in table.rows for cell in row]
            assert all(cell.reason for cell in cells if cell.text == "n/a")
