"""What a release holds, and what it must not."""

import csv
import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from goldstd.collect import participants
from goldstd.core.errors import Refusal
from goldstd.golds import edits
from goldstd.golds.edits import set_rules
from goldstd.items.corrections import correct_item, remove_item, replace_image
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.jobs import export_file, start_export
from goldstd.publish.releases.details import Details
from goldstd.publish.releases.jobs import start_release
from goldstd.publish.versions import delete_version
from goldstd.reports.voting import Rule
from tests.factories import add_item, add_run, answer, jpeg
from tests.outside import missing
from tests.publish.helping import restored
from tests.publish.releasing import MARKUP, all_text, done, frozen, released, scored, zipped


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def small(study):
    """A dog with a gold and a licence, and a spare item with neither."""
    dog = add_item(study, "dog", title="Rex", licence="CC0", text="Rex sat by the quay.")
    answer(dog, "intuition", ["dog", "ball"], *[["dog"]] * 4)
    return dog, add_item(study, "spare", title="Spare title", text="Spare text.")


def test_every_file_has_its_checksum(release):
    listed = (release / "goldstd-release.sha256").read_text().splitlines()
    files = [p for p in release.rglob("*") if p.is_file() and p.suffix != ".sha256"]
    assert sorted(listed) == sorted(
        f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.relative_to(release)}" for p in files
    )


def test_it_names_no_participant_and_no_struck_out_word(study, version, tmp_path):
    text = all_text(released(version, tmp_path))
    for person in study.participants.all():
        assert person.pseudonym not in text
        assert f'"{person.platform_id}"' not in text
    assert "secretname" not in text
    assert "private remark" not in text


def test_the_inputs_have_no_alt_text_and_can_lack_the_caption(release):
    items = lines_of(release / "data/items.jsonl")
    seen, withheld = (
        (release / f"data/{name}.jsonl").read_text()
        for name in ("inputs", "inputs-caption-withheld")
    )
    assert not any(item["alt"] in seen + withheld for item in items)
    assert (items[2]["caption"] in seen, items[2]["caption"] in withheld) == (True, False)
    for row in lines_of(release / "data/inputs.jsonl"):
        assert (release / "data" / row["image"]).read_bytes().startswith(b"\xff\xd8")


def test_a_released_run_scores_as_it_did_when_it_is_given_again(release):
    report = scored(release, release / "data/runs.csv", "--gold=context", "--name=other", "--k=3")
    figures = {s["system"]: (s["correct"], s["proposed"], s["judged"]) for s in report["scores"]}
    assert "struck-out" in (release / "data/runs.csv").read_text()
    assert figures["other (new)"] == figures["other"]


def test_the_golds_have_their_votes_and_rule(study, small, tmp_path):
    set_rules(study, {"intuition": Rule(2)})
    with (released(frozen(study), tmp_path) / "data/golds.csv").open() as file:
        assert list(csv.reader(file))[1:] == [
            ["dog", "test", "intuition", "dog", "5", "true", "at-least-2", "false", "dog"],
            ["dog", "test", "intuition", "ball", "1", "false", "at-least-2", "false", "ball"],
        ]


def test_nothing_that_happens_later_changes_a_byte(study, small):
    dog, spare = small
    gone = add_item(study, "gone")
    add_run(study, "mine", {dog: ["dog", "cat"]})
    version = frozen(study)
    before = zipped(version, authors="Doe, Jane")
    participants.exclude(study.participants.get(platform_id="p0"))
    answer(dog, "intuition", ["wolf"], first_person=7)
    edits.strike(study, ["dog"])
    add_run(study, "mine", {dog: ["wolf"]})
    correct_item(spare, {"title": "Another title"})
    replace_image(spare, jpeg("another"), "another.jpg")
    remove_item(gone)
    type(study).objects.update(title="Renamed")
    assert zipped(version, authors=" Doe,  Jane\r\n") == before

    delete_version(version)
    assert not study.former_pictures.exists()
    assert not Path(version.file.path).parents[1].joinpath("releases", str(version.pk)).exists()


def test_a_restored_study_releases_its_version_whole(study, small, user, tmp_path):
    version = frozen(study)
    remove_item(small[1])
    with export_file(done(start_export(study, ExportRequest("bundle")))).open() as bundle:
        again = restored(bundle.read(), "again", user).versions.get()
    first, second = released(version, tmp_path / "a"), released(again, tmp_path / "b")
    for name in ("version.json", "data/items.jsonl", "datasheet.html"):
        assert (first / name).read_bytes() == (second / name).read_bytes()
    assert len(list((second / "data/images").iterdir())) == 2


@pytest.mark.parametrize(
    ("option", "images", "texts", "warned"),
    [
        ({}, 2, ["Rex", "Spare"], True),
        ({"no_images": True}, 0, ["Rex", "Spare"], True),
        ({"no_texts": True}, 2, [], True),
        ({"no_images": True, "no_texts": True}, 0, [], False),
        ({"licensed_only": True}, 1, ["Rex"], False),
    ],
)
def test_images_and_texts_can_be_left_out(study, small, tmp_path, option, images, texts, warned):
    folder = released(frozen(study), tmp_path, **option)
    assert len(list(folder.rglob("*.jpg"))) == 2 * images
    assert [text for text in ("Rex", "Spare") if text in all_text(folder)] == texts
    warnings = " ".join(study.jobs.latest("pk").result["warnings"])
    assert ("1 item in it has no licence" in warnings) == warned


def test_simulated_answers_are_marked_everywhere(harbour, tmp_path):
    folder = released(frozen(harbour, "v2"), tmp_path)
    marked = [*folder.rglob("*.html"), *folder.rglob("*.tex"), *folder.glob("results/*/*.csv")]
    marked += [folder / name for name in ("README.md", "CITATION.cff", "croissant.json")]
    assert [file.name for file in marked if "simulated" not in file.read_text().lower()] == []
    assert all(item["simulated"] for item in lines_of(folder / "data/items.jsonl"))


def test_an_address_must_be_one(study, small):
    with pytest.raises(Refusal, match="neither a DOI"):
        start_release(frozen(study), Details(address="javascript:alert(1)"))


def test_mlcroissant_validates_it_and_reads_its_records(release):
    import mlcroissant

    described = mlcroissant.Dataset(release / "croissant.json")
    assert not described.metadata.ctx.issues.errors
    assert "Krippendorff" in str(described.metadata.data_annotation_analysis)
    items, golds, runs = (list(described.records(name)) for name in ("items", "golds", "runs"))
    gold = json.loads((release / "version.json").read_text())["golds"]["intuition"]["items"][0]
    assert [item["items/id"] for item in items] == [b"photo%d" % n for n in range(8)]
    assert items[0]["items/gold_intuition"] == [word.encode() for word in gold["keywords"]]
    assert {
        row["golds/keyword"].decode(): row["golds/votes"]
        for row in golds
        if (row["golds/item"], row["golds/gold"]) == (b"photo0", b"intuition")
    } == gold["keywords"]
    assert len(runs) == 8 * 5 + 7 * 5 + 8 * 4 + 2


def validate_citation(folder):
    program = shutil.which("cffconvert") or shutil.which(
        "cffconvert", path=Path(sys.executable).parent
    )
    if not program:
        missing("needs cffconvert, as .ci/run installs it")
    subprocess.run([program, "--validate"], cwd=folder, check=True)
    return yaml.safe_load((folder / "CITATION.cff").read_text())


def test_the_citation_file_is_valid(release):
    cited = validate_citation(release)
    assert cited["authors"] == [
        {"family-names": "Lovelace", "given-names": "Ada"},
        {"name": f"The {MARKUP} Team"},
    ]
    assert (cited["license"], cited["doi"]) == ("CC-BY-4.0", "10.5281/zenodo.123")


def test_both_descriptions_are_valid_with_an_empty_form(study, small, tmp_path):
    import mlcroissant

    folder = released(frozen(study, "1.0"), tmp_path, no_images=True, no_texts=True)
    assert len(list(mlcroissant.Dataset(folder / "croissant.json").records("items"))) == 2
    cited = validate_citation(folder)
    assert (cited["authors"], "license" in cited) == ([{"name": "Authors not stated"}], False)
    described = json.loads((folder / "croissant.json").read_text())
    assert "http://mlcommons.org/croissant/RAI/1.0" in described["conformsTo"]
    # What Croissant 1.0 requires of a data set, and what NeurIPS adds.
    required = "name description license url creator datePublished"
    required += " rai:dataLimitations rai:dataBiases rai:personalSensitiveInformation"
    required += " rai:dataUseCases rai:dataSocialImpact prov:wasDerivedFrom prov:wasGeneratedBy"
    assert [name for name in required.split() if not described.get(name)] == []
    assert described["rai:hasSyntheticData"] is False


def test_a_licence_that_the_citation_format_lacks_is_given_by_its_address(study, small, tmp_path):
    folder = released(frozen(study), tmp_path, licence="CDLA Permissive 2.0")
    address = "https://spdx.org/licenses/CDLA-Permissive-2.0.html"
    assert validate_citation(folder)["license-url"] == address
