import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldstd.core.errors import Conflict, Refusal
from goldstd.golds import edits
from goldstd.golds.derive import item_golds
from goldstd.models import Answer
from tests.factories import add_item, answer


def test_a_merge_joins_votes_leaves_the_answers_alone_and_can_be_undone(study, user):
    item = add_item(study, "dog")
    answer(item, "intuition", ["Pups", "dog"], ["pup"], ["dog"], ["asdf"], ["ball"])
    typed = list(Answer.objects.order_by("pk").values())
    [before] = item_golds(study, "intuition")

    made = [*edits.merge(study, ["Pups"], "Dogs", user), *edits.strike(study, ["ASDF"], user)]
    [gold] = item_golds(study, "intuition")
    assert gold.keywords == {"dog": 3, "ball": 1}
    assert list(Answer.objects.order_by("pk").values()) == typed

    for edit in made:
        edits.undo(edit, user)
    assert list(item_golds(study, "intuition")) == [before]
    assert [(e.made_by, e.undone_by) for e in study.gold_edits.all()] == [(user, user)] * 2


def test_edits_and_their_undoing_make_stored_results_stale(study):
    [edit] = edits.strike(study, ["junk"])
    edits.undo(edit)
    before = study.revision
    study.refresh_from_db()
    assert study.revision == before + 2


def test_merges_chain_and_undoing_one_breaks_the_chain_there(study):
    edits.merge(study, ["pup"], "puppy")
    [middle] = edits.merge(study, ["puppy"], "dog")
    assert edits.edits_of(study) == {"pup": "dog", "puppy": "dog"}
    edits.strike(study, ["dog"])
    assert edits.edits_of(study) == {"pup": None, "puppy": None, "dog": None}
    edits.undo(middle)
    assert edits.edits_of(study) == {"pup": "puppy", "dog": None}


@pytest.mark.parametrize(
    ("word", "into", "reason"),
    [
        ("dog", "pup", "“pup” already counts as “dog”. To merge them the other way"),
        ("pup", "cat", "“pup” already counts as “dog”. Undo"),
        ("junk", "cat", "“junk” is already struck out"),
        ("cat", "junk", "“junk” is struck out"),
        ("Cats", "cat", "already count as the same keyword"),
        ("?!", "cat", "no letter or digit"),
        ("a" * 201, "cat", "longer than 200"),
    ],
)
def test_an_edit_that_cannot_hold_is_refused_with_its_reason(study, word, into, reason):
    edits.merge_pairs(study, [("pup", "puppy"), ("puppy", "dog")])
    edits.strike(study, ["junk"])
    with pytest.raises(Refusal, match=reason):
        edits.merge(study, [word], into)
    assert study.gold_edits.count() == 3


def test_a_circle_within_one_request_merges_nothing(study):
    with pytest.raises(Conflict):
        edits.merge_pairs(study, [("cat", "feline"), ("pup", "dog"), ("dog", "pup")])
    assert not study.gold_edits.exists()


def test_a_word_can_be_edited_again_once_its_edit_is_undone(study):
    [first] = edits.merge(study, ["pup"], "dog")
    edits.undo(first)
    edits.merge(study, ["pup"], "puppy")
    edits.undo(first)
    assert edits.edits_of(study) == {"pup": "puppy"}


@given(st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from([*"abcde", ""]))))
def test_any_log_resolves_to_words_that_are_not_themselves_edited(steps):
    resolved = edits.resolve(steps)
    assert not resolved.keys() & resolved.values()


def test_the_cut_at_k_comes_before_the_edits():
    ranked = ["pup", "junk", "dog", "ball"]
    assert edits.top_words(ranked, 3, {"pup": "dog", "junk": None}) == ["dog"]
