import pytest

from goldstd.collect import ballots, participants
from goldstd.collect.imported import OutsideAnswer, add_answers
from goldstd.core.errors import Refusal
from goldstd.golds import edits
from goldstd.golds.derive import item_golds
from goldstd.golds.edits import set_rules
from goldstd.models import Item
from goldstd.reports.voting import DAWID_SKENE, LeftOut, Rule
from tests.factories import add_item, add_items, answer, open_context


@pytest.fixture
def item(study):
    return add_item(study, "dog")


def only(study, gold, **options):
    [derived] = item_golds(study, gold, **options)
    return derived


def tick(item, number, people, words, shown=None):
    study = item.study
    everyone = [participants.participant_for(study, f"p{n}") for n in people]
    add_answers(study, [OutsideAnswer(item, p, "context", words, shown, number) for p in everyone])


def top_up(item, words, number=2):
    ballots.add_ballots(
        item.study, [ballots.new_ballot(item.study, item, "context", words, number)]
    )


def test_the_gold_is_the_union_and_a_person_votes_once_per_keyword(study, item):
    answer(item, "intuition", ["Dogs", "dog", "ball"], ["dog"], ["Sore  Throats"], ["?!"], ["ball"])
    gold = only(study, "intuition")
    assert list(gold.keywords.items()) == [("ball", 2), ("dog", 2), ("sore throat", 1)]
    assert (gold.full, gold.left_out, gold.judged) == (True, None, None)
    assert gold.answers[0].ticked == {"dog", "ball"}


def test_only_counted_answers_count_and_restoring_gives_the_same_gold(study, item):
    answer(item, "intuition", ["spam"], *[["dog"]] * 4, ["surplus"])
    before = only(study, "intuition")
    assert before.keywords == {"dog": 4, "spam": 1}
    first = study.participants.get(platform_id="p0")
    participants.exclude(first)
    assert only(study, "intuition").keywords == {"dog": 4, "surplus": 1}
    participants.restore(first)
    assert only(study, "intuition") == before


def test_every_item_is_accounted_for(study):
    full, short, _ = add_items(study, 3)
    add_item(study, "training", split="train")
    ballots.open_intuition(study)
    answer(full, "intuition", *[["dog"]] * 5)
    answer(short, "intuition", ["cat"])
    reasons = [gold.left_out for gold in item_golds(study, "intuition")]
    assert reasons == [None, LeftOut.UNFILLED, LeftOut.UNANSWERED, LeftOut.NOT_ASKED]
    provisional = item_golds(study, "intuition", "test", provisional=True)
    seen = [(gold.keywords, gold.full) for gold in provisional]
    assert seen == [({"dog": 5}, True), ({"cat": 1}, False), ({}, False)]


def test_none_of_these_from_everyone_is_an_empty_gold_not_a_missing_one(study, item):
    open_context(study, {item: ["dog"]})
    answer(item, "context", *[[]] * 5)
    gold = only(study, "context")
    assert (gold.left_out, gold.keywords, gold.judged) == (None, {}, {"dog"})


def test_a_top_up_counts_only_once_it_is_full(study, item):
    open_context(study, {item: ["dog", "cat"]})
    tick(item, 1, range(5), ["dog"])
    top_up(item, ["ball"])
    tick(item, 2, range(4), ["ball"])
    gold = only(study, "context")
    assert (gold.full, gold.topping_up) == (True, True)
    assert (gold.keywords, gold.judged) == ({"dog": 5}, {"dog", "cat"})
    assert only(study, "context", provisional=True).keywords == {"dog": 5, "ball": 4}

    tick(item, 2, [9], [])
    gold = only(study, "context")
    assert (gold.keywords, gold.judged) == ({"dog": 5, "ball": 4}, {"dog", "cat", "ball"})
    assert not gold.topping_up
    assert [len(votes) for votes in gold.rounds] == [5, 5]


def test_a_full_top_up_does_not_stand_in_for_the_first_round(study, item):
    open_context(study, {item: ["dog"]})
    top_up(item, ["ball"])
    tick(item, 1, range(4), ["dog"])
    tick(item, 2, range(5), ["ball"])
    assert only(study, "context").left_out == LeftOut.UNFILLED


def test_a_merge_across_rounds_gives_a_person_one_vote(study, item):
    open_context(study, {item: ["dog"]})
    top_up(item, ["puppy"])
    tick(item, 1, range(5), ["dog"])
    tick(item, 2, range(1, 6), ["puppy"])
    edits.merge(study, ["puppy"], "dog")
    gold = only(study, "context")
    assert (gold.keywords, gold.judged) == ({"dog": 6}, {"dog"})


def test_words_shown_come_from_the_answer_then_the_ballot_and_are_else_unknown(study):
    pooled, unpooled = add_items(study, 2)
    open_context(study, {pooled: ["dog", "cat"]})
    tick(pooled, 1, range(4), ["dog"])
    tick(pooled, 1, [4], ["dog"], shown=["Birds"])
    tick(unpooled, 1, range(5), ["dog"])
    known, unknown = item_golds(study, "context")
    assert [vote.shown for vote in known.answers[3:]] == [{"dog", "cat"}, {"dog", "bird"}]
    assert known.judged == {"dog", "cat", "bird"}
    assert (unknown.keywords, unknown.judged) == ({"dog": 5}, None)


def test_the_studys_rule_applies_unless_another_is_given(study, item):
    answer(item, "intuition", ["dog", "ball"], ["dog", "ball"], ["dog"], ["cat"], ["sky"])
    set_rules(study, {"intuition": Rule(3)})
    gold = only(study, "intuition")
    assert (gold.keywords, gold.votes["ball"]) == ({"dog": 3}, 2)
    assert only(study, "intuition", rule=Rule(2)).keywords == {"dog": 3, "ball": 2}


@pytest.mark.parametrize("pool_is_known", [True, False])
def test_dawid_skene_discounts_someone_who_ticks_everything(study, pool_is_known):
    items = add_items(study, 4)
    pool = ["dog", "cat", "sky", "car"]
    if pool_is_known:
        open_context(study, dict.fromkeys(items, pool))
    for item in items:
        answer(item, "context", *[["dog"]] * 4, pool)
    golds = item_golds(study, "context", rule=DAWID_SKENE)
    assert [gold.keywords for gold in golds] == [{"dog": 5}] * 4


@pytest.mark.parametrize(("gold", "rule"), [("intuition", DAWID_SKENE), ("alt", Rule(2))])
def test_a_rule_that_does_not_suit_the_gold_is_refused(study, gold, rule):
    with pytest.raises(Refusal):
        item_golds(study, gold, rule=rule)


def test_text_golds_leave_out_missing_texts_and_an_alt_that_the_caption_repeats(study):
    add_item(study, "both", caption="A dog on a bench.", alt="A photo of a cat.")
    add_item(study, "same", caption="A dog on a bench.", alt="A dog on a bench")
    add_item(study, "neither")
    alts = [(gold.left_out, list(gold.keywords)) for gold in item_golds(study, "alt")]
    assert alts == [(None, ["cat"]), (LeftOut.CAPTION_REPEATS_ALT, []), (LeftOut.NO_ALT, [])]
    captions = [(gold.full, list(gold.keywords)) for gold in item_golds(study, "caption")]
    assert captions == [(True, ["dog", "bench"]), (True, ["dog", "bench"]), (False, [])]


def test_a_text_gold_follows_its_text_the_word_classes_and_the_edits(study):
    add_item(study, "dog", caption="A dog on a bench.")
    assert list(only(study, "caption").keywords) == ["dog", "bench"]
    Item.objects.update(caption="A small cat on a bench.")
    assert list(only(study, "caption").keywords) == ["cat", "bench"]
    study.word_classes = "content"
    edits.strike(study, ["bench"])
    assert list(only(study, "caption").keywords) == ["small", "cat"]
