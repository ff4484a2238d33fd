"""The expected figures are worked out by hand from `analysed_study`."""

import csv
import io
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.document import Document
from annotator.text import ENGLISH, candidates
from benchmarks.manifest import examples, read_manifest
from goldstd.core.errors import Refusal
from goldstd.golds import edits
from goldstd.reports.analyses import CAUSES, CHECKS
from goldstd.reports.build import build_report
from goldstd.reports.choices import ANALYSES, Choices
from goldstd.reports.evidence import Evidence, ItemEvidence, PageEvidence, RunEvidence
from goldstd.reports.render.images import images_behind
from goldstd.reports.render.output import exhibits, printed
from goldstd.results.reading import page_evidence, read_evidence
from tests.factories import add_item, add_items, add_run, answer
from tests.outside import shared
from tests.results.studies import analysed_study, same_for, text_of, typed_report, typed_study
from tests.results.taggers import coco_taggers


@pytest.fixture
def report(study):
    analysed_study(study)
    usual = {"cutoffs": (2,), "analyses": ANALYSES}
    return lambda gold="intuition", **choices: typed_report(study, gold, **usual | choices)


def errors_of(report, system):
    return next(each for each in report.errors.systems if each.system == system)


def test_each_miss_has_its_cause(report):
    mine = errors_of(report(), "mine")
    assert {kind: images["a"] for kind, images in mine.images.items() if "a" in images} == {
        "found": ["dog"],
        "near_miss": ["car"],
        "below_k": ["ball", "pond"],
        "no_candidate": ["red"],
        "not_on_page": ["sky"],
        "ticked": ["automobile"],
    }
    assert mine.said["c"] == {"dog": "poodle"}
    assert [(w.word, w.images) for w in mine.wrong] == [("poodle", 1)]
    assert (mine.missed[0].word, mine.missed[0].kinds["below_k"]) == ("ball", 2)


def test_the_ceiling_is_a_system_that_knows_the_gold(report):
    page, picked = report(cutoffs=(4,)).errors.ceilings
    # Of 14 gold words, 4 + 4 + 2 are on the pages, and 3 + 3 + 2 are candidates.
    assert (page.words, page.recall, page.f) == (10, 10 / 14, 20 / 24)
    assert (picked.words, picked.f, picked.f_of_k_words) == (8, 16 / 22, 16 / 26)
    assert report().errors.ceilings[0].recall == 6 / 14


def test_a_withheld_caption_is_not_on_the_page(study):
    item = add_item(study, "a", caption="A zebra with a dog")
    add_run(study, "mine", {item: ["owner"]}, caption="withheld")
    mine = errors_of(typed_report(study, "caption", analyses=("errors",)), "mine")
    assert (mine.images["not_on_page"], mine.images["below_k"]) == (
        {"a": ["zebra"]},
        {"a": ["dog"]},
    )


def test_a_word_merged_into_a_gold_word_puts_it_on_the_page(study, report):
    edits.merge(study, ["kite"], "sky")
    assert errors_of(report(), "mine").images["not_on_page"] == {}


def test_without_the_pages_a_cause_is_unknown_and_not_guessed(study, report):
    evidence = read_evidence(study, Choices("intuition", cutoffs=(2,)))
    bare = build_report(replace(evidence, choices=replace(evidence.choices, analyses=("errors",))))
    assert errors_of(bare, "mine").images["unknown"]["a"] == ["pond", "red", "sky"]
    assert bare.errors.ceilings == []
    assert "page" not in text_of(bare, "causes.tex").replace("usepackage", "")


def test_a_word_that_nobody_was_shown_is_unjudged_and_not_just_wrong(study, report):
    add_run(study, "new", same_for(study.items.all(), "leash", "owner"))
    new = errors_of(report("context"), "new")
    assert (new.images["unjudged"]["b"], new.images["wrong"]["b"]) == (["leash"], ["owner"])


@pytest.mark.parametrize("gold", ["intuition", "context"])
def test_only_words_that_people_passed_over_are_wrong_and_photos_have_no_page(study, gold):
    items = coco_taggers(study)
    report = typed_report(study, gold, analyses=("errors",))
    # Two of the hallucinator's five words are absent from each photo, and no others' are.
    wrong = {each.system: each.counts["wrong"] for each in report.errors.systems}
    assert wrong == {"specific": 0, "generic": 0, "hallucinator": 2 * len(items)}
    assert not any(each.counts["not_on_page"] for each in report.errors.systems)
    assert not re.search(r"\b(page|candidate|caption)", printed(report, "table").lower())


def test_before_any_ticks_no_word_is_wrong(study):
    typed_study(study)
    sem = errors_of(typed_report(study, "intuition", analyses=("errors",)), "sem")
    assert (sem.wrong, [(w.word, w.images) for w in sem.unjudged]) == ([], [("owner", 2)])


def test_the_words_on_a_page_are_found_in_any_form():
    page = Document("Wine Glasses", "Two 10-year-old children held cups of tea.", "The dog's bowl.")
    gold = {"wine glass", "child", "year", "cup of tea", "dog", "tea cup", "hild"}
    assert gold - page_evidence(page, gold, "nouns", {}, ENGLISH).mentioned == {"tea cup", "hild"}


@pytest.mark.parametrize("word_classes", ["nouns", "content"])
def test_tagging_some_sentences_finds_what_tagging_all_does(word_classes):
    items = read_manifest(shared("data/openstax/items-180.jsonl"))[:8]
    for example in examples(items, "dev", "alt"):
        page = candidates(example.document, word_classes)
        every = {*page.words, *page.title}
        gold = example.keywords | set(sorted(every)[::9])
        assert (
            page_evidence(example.document, gold, word_classes, {}, ENGLISH).candidates
            == gold & every
        )


def test_two_systems_meet_image_by_image(report):
    result = report(pair=("mine", "tf*idf")).head_to_head
    assert (result.first, result.second, result.wins) == ("mine", "tfidf", [])
    assert [(r.item, r.first, r.second) for r in result.ties] == [("b", 0.25, 0.25)]
    assert [(r.item, r.first, r.second) for r in result.losses] == [("c", 0, 0.5), ("a", 0.25, 0.5)]
    assert [(w.word, w.images) for w in result.only_first] == [("dog", 2)]
    assert result.counts == {"both": 0, "first": 2, "second": 4}
    assert report().head_to_head.first == "tfidf"


@pytest.mark.parametrize("gold", ["intuition", "context"])
def test_the_two_golds_are_compared_alike_from_either(report, gold):
    golds = report(gold).golds
    assert {part: n for part, n in golds.counts.items() if n} == {
        "both": 2,
        "prompted": 3,
        "passed_over": 4,
        "not_offered": 8,
    }
    assert [(w.word, w.images) for w in golds.prompted] == [("automobile", 2), ("owner", 1)]
    [order] = golds.orders
    mine = next(row for row in order.systems if row.system == "mine")
    assert (mine.intuition, mine.context) == (4 / 20, 10 / 11)
    assert (mine.intuition_rank, mine.context_rank, order.tau) == (2, 1, -1)


def test_the_golds_are_compared_on_the_items_that_have_both(study, report):
    answer(add_item(study, "d"), "intuition", *[["cat"]] * 5)
    assert (report().golds.items, report().golds.relevant) == (3, {"intuition": 14, "context": 5})
    assert report(where=(("book", "biology"),)).golds.items == 1


def test_a_group_scores_as_its_subset_does(study, report):
    add_item(study, "unanswered")
    grouped = report(by="book")
    sizes = [(g.value, g.items, g.left_out, g.small) for g in grouped.groups]
    assert sizes == [("art", 2, 0, True), ("biology", 1, 0, True), ("(none)", 0, 1, True)]
    alone = report(where=(("book", "art"),))
    for ours, theirs in zip(grouped.groups[0].scores, alone.scores, strict=True):
        assert vars(ours).items() <= vars(theirs).items()
    assert "where book is “art”" in text_of(alone, "methods.txt")


def test_we_know_each_items_site_text_length_and_caption(study):
    add_item(study, "a", source_url="https://www.example.org/a", caption="A dog", alt="A pet")
    add_item(study, "b", text="word " * 250, alt="A cat")
    for field, values in {
        "site": ["example.org", "(none)"],
        "text_length": ["1-199", "200-499"],
        "has_caption": ["no", "yes"],
    }.items():
        assert [group.value for group in typed_report(study, "alt", by=field).groups] == values


def test_the_rarest_values_share_a_group(study):
    add_items(study, 33, alt="A cat")
    groups = typed_report(study, "alt", by="id").groups
    assert (len(groups), groups[-1].value, groups[-1].items) == (30, "(4 other values)", 4)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"by": "boook"}, "They have “book”"),
        ({"where": (("book", "Art"),)}, "They have “art” and “biology”"),
        ({"systems": ("nobody",)}, "Choose from tfidf and mine"),
        ({"pair": ("tfidf", "tf*idf")}, "two different systems"),
        ({"by": "a\0"}, "U\\+0000"),
    ],
)
def test_a_choice_that_names_nothing_is_refused(report, choices, message):
    with pytest.raises(Refusal, match=message):
        report(**choices)


def test_rows_and_the_baseline_are_chosen(study):
    items = add_items(study, 8)
    for item in items:
        answer(item, "intuition", *[["dog", "ball"]] * 5)
    add_run(study, "good", same_for(items, "dog", "ball"))
    for name in ("tfidf", "poor"):
        add_run(study, name, {item: ["sky", "dog"][: 1 + item.pk % 2] for item in items})

    def marks(**choices):
        made = typed_report(study, "intuition", cutoffs=(2,), **choices)
        return [(s.system, s.marks["f"]) for s in made.scores], text_of(made, "scores.tex")

    rows, latex = marks(systems=("poor", "good"))
    assert rows == [("poor", ""), ("good", "†")]
    assert "better than tf{*}idf" in latex
    rows, latex = marks(systems=("good",), baseline="poor")
    assert rows == [("good", "∗"), ("poor", "")]
    assert "better than poor" in latex
    assert "idf" not in latex


def test_lenient_matching_lists_what_it_credited(study):
    item = add_item(study, "a")
    answer(item, "intuition", *[["hot dog", "sea lion", "person", "red car", "sky"]] * 5)
    add_run(study, "mine", {item: ["dog", "lion", "people", "sky", "car"]})
    lenient = typed_report(study, "intuition", matching="lenient")
    assert lenient.scores[0].correct == 3
    assert [(c.word, c.gold, c.relation, c.systems, c.images) for c in lenient.credited] == [
        ("car", "red car", "head", ["mine"], ["a"]),
        ("people", "person", "variant", ["mine"], ["a"]),
    ]


def test_each_items_scores_are_a_csv_file(report):
    rows = list(csv.DictReader(io.StringIO(text_of(report(), "items.csv"))))
    expected = {"item": "a", "system": "tfidf", "k": "2", "correct": "2", "f": "0.5", "ndcg": "1.0"}
    assert len(rows) == 6
    assert rows[0].items() >= expected.items()


WORDS = st.sampled_from(["dog", "poodle", "animal", "car", "auto", "red car", "sky", "people"])
RANKED = st.lists(WORDS, unique=True)


@st.composite
def any_evidence(draw):
    def items():
        for key in "abcd":
            gold, ranked = draw(st.frozensets(WORDS)), {s: draw(RANKED) for s in "xy"}
            on_page = gold & draw(st.frozensets(WORDS))
            if draw(st.integers(0, 4)) == 4:
                del ranked["y"]
            page = PageEvidence(on_page, on_page & draw(st.frozensets(WORDS)))
            judged = draw(st.none() | st.frozensets(WORDS).map(gold.union))
            yield ItemEvidence(key, gold, dict.fromkeys(gold, 1), ranked, judged, page=page)

    matching, k = draw(st.sampled_from(["exact", "lenient"])), draw(st.integers(1, 5))
    choices = Choices("context", matching=matching, rule="union", cutoffs=(k,), by="shelf")
    runs = {system: RunEvidence(system, system) for system in "xy"}
    return Evidence(
        "pets",
        replace(choices, analyses=ANALYSES),
        list(items()),
        runs,
        fields={key: {"shelf": draw(st.sampled_from("12"))} for key in "abcd"},
        other=Evidence("pets", replace(choices, gold="intuition"), list(items()), runs),
    )


@settings(max_examples=30)
@given(any_evidence())
def test_every_count_adds_up_and_leads_to_just_what_it_counts(evidence):
    report = build_report(evidence)
    assert sum(group.items for group in report.groups) == report.items
    for place, (score, errors) in enumerate(zip(report.scores, report.errors.systems, strict=True)):
        for name in ("items", "correct", "proposed", "relevant"):
            assert sum(getattr(g.scores[place], name) for g in report.groups) == getattr(
                score, name
            )
        assert errors.counts["found"] == score.correct
        assert sum(errors.counts[cause] for cause in CAUSES) == score.relevant - score.correct
        # A rejected word may still be credited, as the synonym of a gold word.
        credited = sum(errors.counts[kind] for kind in CHECKS) - (score.proposed - score.correct)
        assert 0 <= credited <= (errors.counts["wrong"] if report.matching == "lenient" else 0)
    duel, golds = report.head_to_head, report.golds
    assert len(duel.wins + duel.ties + duel.losses) == report.comparisons[0].items
    assert sum(golds.counts.values()) + golds.counts["both"] == sum(golds.relevant.values())
    tables = [exhibit for exhibit in exhibits(report) if hasattr(exhibit, "rows")]
    for cell in (c for table in tables for row in table.rows for c in row if c.link == "images"):
        images = images_behind(report, **cell.query).images
        assert sum(len(image.words) or 1 for image in images) == cell.value
