import sys

import pytest
from django.core.management import CommandError

from annotator.text import normalise
from goldstd.runs.current import current_runs
from tests.factories import add_item


@pytest.fixture
def run(study, command, tmp_path, monkeypatch):
    """Write `mine.py` in the current folder, and run its `tag`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    add_item(study, "a", text="lion")
    add_item(study, "b", text="tiger")

    def run_function(body, *options, spec="mine:tag"):
        (tmp_path / "mine.py").write_text(f"def tag(document):\n    {body}\n")
        try:
            return command("run_systems", "--function", spec, *options)
        finally:
            sys.modules.pop("mine", None)

    return run_function


def words(study, gold="intuition"):
    [run] = current_runs(study, gold)
    return {output.item.key: output.error or output.words for output in run.outputs.all()}


@pytest.mark.parametrize(
    "body",
    [
        "return ['1. A dog', document.text]",
        "return f'Keywords: dogs, {document.text}'",
        "return [('dog', 0.9), (document.text, 0.1)]",
        "return {document.text: 0.1, 'dog': 0.9}",
        "yield from ('dog', document.text)",
    ],
)
def test_its_words_are_cleaned_in_whatever_shape_they_come(study, run, body):
    assert "tag-1: 2 items" in run(body)
    assert words(study) == {"a": ["dog", "lion"], "b": ["dog", "tiger"]}


def test_an_exception_fails_one_item(study, run):
    printed = run("return {'lion': ['cat']}[document.text]", "--name", "Cats")
    assert "Cats-1 failed on 1 item" in printed
    assert words(study) == {"a": ["cat"], "b": "KeyError: 'tiger'"}


def test_the_same_words_are_the_same_run_and_changed_code_is_another(study, run):
    assert [run(f"return ['{word}']").split()[-5] for word in ("cat", "dog", "cat")] == [
        "tag-1:",
        "tag-2:",
        "tag-1:",
    ]
    assert words(study)["a"] == ["cat"]


def test_it_sees_no_exam(study, run):
    add_item(study, "c", text="okapi", caption="zebra", alt="giraffe")
    run("return [w for w in ('okapi', 'zebra', 'giraffe') if w in repr(document)]")
    assert words(study, "alt")["c"] == ["okapi", "zebra"]
    assert words(study, "caption")["c"] == ["okapi"]


@pytest.mark.parametrize(
    ("body", "spec", "reason"),
    [
        ("pass", "mine", "MODULE:NAME"),
        ("pass", "mine:other", "has no attribute 'other'"),
        ("pass", "not_mine:tag", "No module named"),
        ("return (", "mine.py:tag", "SyntaxError"),
        ("pass", "mine:tag", "every item.*not NoneType"),
        ("return {'a', 'b'}", "mine:tag", "in order"),
        ("raise SystemExit(0)", "mine:tag", "every item"),
    ],
)
def test_a_function_that_cannot_work_makes_no_run(study, run, body, spec, reason):
    with pytest.raises(CommandError, match=reason):
        run(body, spec=spec)
    assert not study.runs.exists()


def test_the_api_runs_no_code(study, run, api):
    for asked in ({"function": "mine:tag"}, {"parameters": {"function": "mine:tag"}}):
        assert api.post("/api/v1/studies/pets/runs/", asked, format="json").status_code == 400


def test_a_reply_that_is_not_understood_fails_its_item(study, run):
    run("return 'cat, sofa' if document.text == 'lion' else 'I see no image'")
    assert words(study) == {
        "a": ["cat", "sofa"],
        "b": "The reply is not a plain list of keywords: “I see no image”",
    }


def test_each_entry_of_a_list_is_one_keyword(study, run):
    run("return ['those people', 'salt, pepper']")
    assert words(study)["a"] == [normalise("those people"), "salt pepper"]


def test_no_item_can_change_while_it_runs(study, run):
    with pytest.raises(CommandError, match="While a run is unfinished, items cannot be changed"):
        run("from goldstd.models import Item; raise ValueError(Item.objects.last().why_fixed())")
    assert study.items.last().why_fixed() == ""


def test_deleting_the_run_meanwhile_ends_it_with_a_reason(study, run):
    with pytest.raises(CommandError, match="tag-1 was deleted meanwhile"):
        run("from goldstd.models import Run; Run.objects.all().delete(); return ['cat']")
