"""Every release must open the bundles and releases in tests/fixtures, and find these scores.

Two people per image, k = 2 and 3. "ship" is merged into "boat", and "asdf" is struck out. The
answers are simulated.

| test item | intuition           | ticks, of 2 people         | caption    |
|-----------|---------------------|----------------------------|------------|
| boat      | boat sail; ship sea | ship 2, sea 1; then sail 2 | boat, quay |
| gull      | gull sky; bird asdf | gull 1, wing 1; then sky 1 | gull, post |
| net       | one counted answer  | not asked                  | none       |

| run             | boat             | gull           |
|-----------------|------------------|----------------|
| tfidf           | ship harbour sea | gull wing fish |
| tfidf, withheld | boat sea         | wing fish      |
| learner         | sail sea         | sky            |

An excluded and a surplus answer to the boat both say "harbour", which must not count.

Bundle 2 adds an undone import, a hidden run, an erasure and the version v2, which has a picture
that was removed afterwards. Release 1 is of that version.

Bundle 3 and release 2 are of a study in German, with a spelling, a question, a sample and a judge.
"Schiff" is merged into "Boot", and "asdf" is struck out. Both people tick every word but "Katze"
and "Turm". The judge rejects only "Katze".

| item  | intuition                | drawn | eins               | zwei, in a top-up |
|-------|--------------------------|-------|--------------------|-------------------|
| boot  | Boot Segel; Schiff Meer  | no    | Boote Segel Auto   | Schiff Meer       |
| moewe | Möwen Himmel; Vogel asdf | yes   | Möwe Himmel Katze  | Vogel Katze       |
| netz  | Netz Seil; Netz Fisch    | yes   | Netz Fisch Seil    | Seil Katze        |
| kran  | Kran Straße; Kran Himmel | yes   | Kran Straße Himmel | Turm Katze        |
"""

import json
from dataclasses import asdict

import pytest

import goldstd
from goldstd.collect.ballots import items_to_show
from goldstd.golds.edits import spellings
from goldstd.publish.bundle_format import TABLES, in_version
from goldstd.publish.versions import version_bytes
from goldstd.reports.render.output import files
from goldstd.reports.render.wording import methods_paragraph
from goldstd.reports.types import Report
from tests.publish.helping import FIXTURE, assert_german_summary, report, restored
from tests.publish.releasing import released

RELEASE = FIXTURE.with_name("release-1.zip")
SCORES = [
    # {boat, sail, sea} and {gull, sky, bird}
    ("intuition", "tfidf", 2, 2, 4, 6),
    ("intuition", "tfidf", 3, 3, 6, 6),
    ("intuition", "learner", 2, 3, 3, 6),
    # At least two votes: {boat, sail} and nothing
    ("context", "tfidf", 2, 1, 4, 2),
    ("context", "learner", 2, 1, 3, 2),
    ("caption", "tfidf", 2, 1, 4, 4),
]
GERMAN_SCORES = [
    # Three keywords for each image
    ("intuition", "eins", 2, 8, 8, 12),
    ("intuition", "eins", 3, 10, 12, 12),
    ("intuition", "zwei", 2, 4, 8, 12),
    ("context", "eins", 2, 6, 6, 9),
    ("context", "zwei", 2, 2, 6, 9),
]


def bundle(version):
    return restored(FIXTURE.with_name(f"bundle-{version}.zip").read_bytes())


def assert_scores(report_on, scores=SCORES):
    for gold, system, k, correct, proposed, relevant in scores:
        found = report_on(gold)
        [score] = [s for s in found["scores"] if (s["system"], s["k"]) == (system, k)]
        items = 2 if scores is SCORES else {"intuition": 4, "context": 3}[gold]
        assert (found["items"], found["simulated"]) == (items, True)
        counts = (score["correct"], score["proposed"], score["relevant"])
        assert counts == (correct, proposed, relevant), (gold, system, k)
        assert score["f"] == pytest.approx(2 * correct / (proposed + relevant))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_bundle_has_every_kind_of_row_and_keeps_its_scores(db, version):
    study = bundle(version)
    tables = [table for table in TABLES if in_version(table.name, version)]
    assert [table.name for table in tables if not table.rows(study).exists()] == []
    assert_scores(lambda gold: report(study, gold), SCORES if version < 3 else GERMAN_SCORES)


def test_the_third_bundle_keeps_its_sample_its_judge_and_its_spelling(command):
    study = bundle(3)
    assert {item.key for item in items_to_show(study, "context")} == {"moewe", "netz", "kran"}
    assert spellings(study)("kran") == "KRAN"
    assert_german_summary(json.loads(command("evaluate", study.name, "--format=json").stdout))
    assert_german_summary(asdict(goldstd.load(study.versions.get().file.path).summary().report))


def test_the_second_release_keeps_its_scores_and_its_summary():
    loaded = goldstd.load(FIXTURE.with_name("release-2.zip"))
    assert_scores(lambda gold: loaded.score(gold=gold).report.as_json(), GERMAN_SCORES)
    assert_german_summary(asdict(loaded.summary().report))


def test_the_release_keeps_its_scores_and_its_pictures():
    loaded = goldstd.load(RELEASE)
    assert_scores(lambda gold: loaded.score(gold=gold).report.as_json())
    assert [item.document.picture.read()[:2] for item in loaded] == [b"\xff\xd8"] * 6


def test_the_second_bundles_version_is_released_as_it_was(db, tmp_path):
    again = goldstd.load(released(bundle(2).versions.get(name="v2"), tmp_path))
    assert [(i.golds, i.runs) for i in again] == [(i.golds, i.runs) for i in goldstd.load(RELEASE)]
    # Rule 18: "boat" is the name of its image's file, and nothing says that a manifest gave it.
    assert "boat" not in [item.id for item in again]


def without_newer_fields(new, old):
    if isinstance(old, dict):
        return {name: without_newer_fields(new[name], old[name]) for name in old}
    if isinstance(old, list):
        return [without_newer_fields(*pair) for pair in zip(new, old, strict=True)]
    return new


def test_its_frozen_reports_open_with_every_field_as_it_was(harbour):
    golds = harbour.versions.get(name="v1").summary["golds"]
    for frozen in (golds[gold]["report"] for gold in ("intuition", "context", "caption")):
        opened = Report.from_json(frozen)
        assert without_newer_fields(opened.as_json(), frozen) == frozen
        assert all(write() for write in files(opened, lambda *_: b"a chart").values())
        assert "studentised" not in methods_paragraph(opened)


def test_its_frozen_version_keeps_its_checksum(harbour):
    assert b'"sail"' in version_bytes(harbour.versions.get(name="v1"))
