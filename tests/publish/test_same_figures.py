"""`score` gives the dashboard's report, as it would be with the run imported."""

import json

import pytest
from django.core.files.base import ContentFile

from goldstd.golds.edits import set_rules
from goldstd.reports.choices import OPTIONS
from goldstd.reports.voting import Rule
from goldstd.runs.importing import RunImport, start_run_import
from tests.publish.releasing import (
    NEEDS_ANSWERS,
    done,
    frozen,
    furnish,
    my_words,
    scored,
    write_run,
)
from tests.results.studies import report_of


def frozen_then_imported(study, tmp_path):
    """The version's file, and a run that the study got only afterwards."""
    keys = [item.key for item in furnish(study)]
    file = frozen(study).file.path
    run = write_run(tmp_path / "mine.csv", my_words(keys[1:]))
    for caption in ("seen", "withheld"):
        upload = ContentFile(run.read_bytes(), run.name)
        done(start_run_import(study, RunImport("mine", upload, caption)))
    return file, run


def assert_same(study, file, run, gold, **choices):
    flags = [f"--{n}={v}" for n, v in choices.items()]
    if gold == "caption":
        flags.append("--caption-withheld")
    ours = scored(file, run, f"--gold={gold}", *flags)
    theirs = report_of(study, gold, **choices)
    assert {score["system"] for score in ours["scores"]} >= {"tfidf", "mine"}
    # The study's run without captions is its second.
    assert ours == json.loads(json.dumps(theirs | NEEDS_ANSWERS).replace("mine-2", "mine-1"))


@pytest.mark.parametrize("rule", ["union", "at-least-2", "dawid-skene"])
def test_under_every_rule_average_and_matching(study, tmp_path, rule):
    for_intuition = Rule.parse(rule) if rule != "dawid-skene" else Rule(3)
    set_rules(study, {"intuition": for_intuition, "context": Rule.parse(rule)})
    file, run = frozen_then_imported(study, tmp_path)
    for gold in ("intuition", "context"):
        for average in OPTIONS["average"]:
            for matching in OPTIONS["matching"]:
                assert_same(study, file, run, gold, average=average, matching=matching)
        assert_same(study, file, run, gold, rule="union")
        assert_same(study, file, run, gold, rule="at-least-3", split="dev")


def test_against_the_golds_of_texts(study, tmp_path):
    file, run = frozen_then_imported(study, tmp_path)
    for gold in ("caption", "alt"):
        for split in ("test", "dev"):
            assert_same(study, file, run, gold, split=split)


def test_a_new_run_has_its_judged_share_and_its_tests(study, tmp_path):
    items = furnish(study)
    shown = items[0].ballots.get(task="context").words
    word = next(word for word in shown if word not in ("puppy", "secretname"))
    run = write_run(tmp_path / "mine.csv", {"photo0": [word, "zebra", "violin", "kettle"]})
    report = scored(frozen(study).file.path, run, "--gold=context", "--k=4")
    assert [score["judged"] for score in report["scores"]] == [1, 0.25, 1]
    assert [(pair["first"], pair["second"]) for pair in report["comparisons"]] == [
        ("tfidf", "mine"),
        ("tfidf", "other"),
        ("mine", "other"),
    ]
