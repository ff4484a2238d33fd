"""A study's language, normaliser and spellings go with its files, and decide how they score."""

import json

import pytest
import yaml

import goldstd
from goldstd.collect import ballots
from goldstd.collect.participants import withdraw
from goldstd.core.errors import Refusal
from goldstd.publish.exports.formats import FORMATS
from goldstd.publish.versions import counts_a_leaver, version_bytes
from goldstd.web.access import create_study
from tests import factories
from tests.publish.helping import (
    FIXTURE,
    add_item,
    answers_in,
    exported,
    report,
    restored,
    run_in,
    table,
    unzipped,
    zipped,
)
from tests.publish.releasing import all_text, frozen, released, scored, write_run


def counts(found, system):
    score = next(each for each in found["scores"] if each["system"] == system)
    return score["correct"], score["proposed"], score["relevant"]


def spell(study, word, spelling):
    study.gold_edits.create(word=word, into=word, spelling=spelling)


@pytest.fixture
def earlier(db):
    """A bundle that a goldstd with only normaliser 1 made, with its version v1 and a run.

    | item  | five people's gold                   | the run "mine"           |
    |-------|--------------------------------------|--------------------------|
    | room  | blind (typed "blinds"), french fries | blind, french fry        |
    | beach | a dog, dog, t shirt, t-shirt         | the dog, tshirt, t shirt |

    A sixth person's answer is surplus.
    """
    return restored(FIXTURE.with_name("bundle-2-words.zip").read_bytes())


def test_what_normaliser_1_made_keeps_its_golds_and_scores(earlier, tmp_path):
    assert (earlier.language_tag, earlier.normaliser) == ("en", 1)
    assert counts(report(earlier, "intuition"), "mine") == (2, 5, 6)
    assert restored(exported(earlier, "bundle")).normaliser == 1

    words = {"room": ["blinds", "french fry"], "beach": ["tshirt", "t shirt"]}
    run, old = write_run(tmp_path / "new.csv", words), earlier.versions.get()
    (tmp_path / "v1.json").write_bytes(version_bytes(old))
    later = released(frozen(earlier, "v2"), tmp_path / "v2")
    for path in (tmp_path / "v1.json", released(old, tmp_path / "v1"), later):
        found = scored(path, run, "--gold=intuition")
        assert (counts(found, "mine"), counts(found, "new")) == ((2, 5, 6), (2, 4, 6))
        assert not [each for each in found["warnings"] if "normalis" in each["text"]]
    by_function = goldstd.load(later).score(lambda document: ["blinds", "tshirt"], name="f")
    assert counts(by_function.report.as_json(), "f") == (1, 4, 6)


def test_an_old_version_stops_only_for_someone_whom_it_counted(earlier):
    version = earlier.versions.get()
    withdraw(earlier.participants.get(answers__status="surplus"))
    assert not counts_a_leaver(version)
    withdraw(earlier.participants.filter(withdrawn=False).first())
    assert counts_a_leaver(version)


@pytest.fixture
def museum(db):
    study = create_study("Museo", language_tag="es-MX")
    factories.answer(add_item(study, "fiesta"), "intuition", *[["Años", "coches", "méxico"]] * 5)
    factories.answer(add_item(study, "privada"), "intuition", *[["lucía"]] * 5)
    spell(study, "méxico", "México")
    spell(study, "lucía", "Lucía")
    return study


def test_a_release_names_its_language_and_reads_runs_by_it(museum, tmp_path):
    version = frozen(museum)
    ballots.hold_back(museum, museum.items.filter(key="privada"))
    folder = released(version, tmp_path / "release")
    run = write_run(tmp_path / "new.csv", {"fiesta": ["ano", "Coches", "MÉXICO"]})
    assert counts(scored(folder, run, "--gold=intuition"), "new") == (2, 3, 3)
    by_function = goldstd.load(folder).score(lambda document: ["años"], name="f")
    assert counts(by_function.report.as_json(), "f") == (1, 1, 3)

    assert json.loads((folder / "croissant.json").read_text())["inLanguage"] == "es-MX"
    for name in ("README.md", "datasheet.html", "index.html", "CITATION.cff"):
        assert "Spanish (Mexico)" in (folder / name).read_text()
    rows = table((folder / "data/golds.csv").read_bytes())
    assert ("méxico", "México") in [(row["keyword"], row["spelling"]) for row in rows]
    for name in ("images/page-1.html", "images/1.html"):
        assert "México" in (folder / name).read_text()
    assert "lucía" not in all_text(folder).lower()


def test_exports_name_the_language_and_carry_the_spellings(museum):
    ballots.hold_back(museum, museum.items.filter(key="privada"))
    for name in FORMATS.keys() - {"runs", "crowd-kit"}:
        content = exported(museum, name)
        text = b"".join(unzipped(content).values()) if content.startswith(b"PK") else content
        assert b"es-MX" in text
        assert b"normaliser" in text
        assert ("México".encode() in text) == (name not in ("answers", "inputs", "trec"))
        assert ("Lucía".encode() in text) == (name == "bundle")
    card = unzipped(exported(museum, "imagefolder"))["README.md"].decode()
    assert yaml.safe_load(card.split("---\n")[1])["language"] == ["es"]
    assert table(exported(museum, "catalogue"))[0]["keywords"] == "año; coche; México"


@pytest.mark.parametrize(
    ("tag", "words"), [("ar", ["كلب", "شجرة"]), ("zh", ["狗", "自行车"]), ("hi", ["कुत्ता", "पेड़"])]
)
def test_any_script_comes_back_from_each_format(db, tmp_path, tag, words):
    study, other = (create_study(name, language_tag=tag) for name in ("First", "Second"))
    item, _ = add_item(study, words[0]), add_item(other, words[0])
    factories.answer(item, "intuition", *[words] * 5)
    factories.add_run(study, "mine", {item: [study.language.normalise(words[1])]})
    answers_in(other, exported(study, "answers"))
    run_in(other, exported(study, "runs"))
    for copy in (other, restored(exported(study, "bundle"))):
        assert copy.language == study.language
        assert counts(report(copy, "intuition"), "mine") == (1, 1, 2)
        assert table(exported(copy, "catalogue"))[0]["keywords"] == "; ".join(sorted(words))
    folder = released(frozen(study), tmp_path)
    found = scored(folder, folder / "data/runs.csv", "--gold=intuition")
    assert [(score["correct"], score["relevant"]) for score in found["scores"]] == [(1, 2)] * 6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"normaliser": 99}, "it has normaliser 99.*Upgrade goldstd"),
        ({"normaliser": "1"}, "damaged: it does not name its language"),
        ({"language": "spanish"}, "damaged: its language, 'spanish', is unknown"),
    ],
)
def test_a_newer_normaliser_or_an_unknown_language_is_refused(earlier, tmp_path, change, cause):
    files, version = unzipped(exported(earlier, "bundle")), version_bytes(earlier.versions.get())
    files["bundle.json"] = json.dumps(json.loads(files["bundle.json"]) | change)
    with pytest.raises(Refusal, match=cause):
        restored(zipped(files))
    (tmp_path / "v1.json").write_text(json.dumps(json.loads(version) | change))
    with pytest.raises(Refusal, match=cause):
        goldstd.load(tmp_path / "v1.json")


def test_a_run_in_another_script_is_scored_only_on_request(museum, tmp_path):
    (tmp_path / "v1.json").write_bytes(version_bytes(frozen(museum)))
    release, words = goldstd.load(tmp_path / "v1.json"), {"fiesta": ["год", "машина", "дом"]}
    with pytest.raises(Refusal, match="another script than Spanish"):
        release.score(words)
    assert counts(release.score(words, other_script=True).report.as_json(), "mine") == (0, 3, 3)
