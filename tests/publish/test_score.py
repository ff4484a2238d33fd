"""The `score` command, on files as others may hand them over."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from django.core.management import CommandError

from benchmarks.installation import MANAGE
from tests.publish.releasing import printed, released, scored, write_run


@pytest.fixture
def copy(release, tmp_path):
    return Path(shutil.copytree(release, tmp_path / "copy"))


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "mine.csv", {"photo0": ["Dogs", "zebra"], "photo1.jpg": ["sky"]})


def refusal(release, run, *options):
    with pytest.raises(CommandError) as raised:
        scored(release, run, "--gold=intuition", *options)
    return str(raised.value)


def mine(report, system="mine", k=10):
    [score] = [s for s in report["scores"] if (s["system"], s["k"]) == (system, k)]
    return score["correct"], score["proposed"], score["relevant"]


def test_it_makes_no_home_and_loads_no_database(release, run, tmp_path):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("DJANGO", "DATABASE"))}
    environment["GOLDSTD_HOME"] = str(tmp_path / "home")
    command = [sys.executable, "-X", "importtime", MANAGE, "score", release, run, "--gold=context"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "mine-1" in done.stdout
    assert "Judged" in done.stdout
    assert not (tmp_path / "home").exists()
    assert not {"celery", "goldstd.models", "goldstd.site.settings"} & set(done.stderr.split())


def test_a_folder_a_zip_of_it_and_its_version_give_one_report(copy, run, tmp_path):
    nested = shutil.make_archive(tmp_path / "from-github", "zip", tmp_path, copy.name)
    first, *others = (
        scored(each, run, "--gold=alt") for each in (copy, nested, copy / "version.json")
    )
    assert mine(first)[1] == 3
    assert others == [first, first]


def test_a_version_that_was_laid_out_anew_gives_the_same(copy, run):
    file = copy / "version.json"
    before = scored(file, run, "--gold=context")
    file.write_text(json.dumps(json.loads(file.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert scored(file, run, "--gold=context") == before


@pytest.mark.parametrize("name", ["version.json", "data/golds.csv", "data/inputs.jsonl"])
def test_a_changed_or_missing_file_is_named(copy, run, name):
    (copy / name).write_bytes((copy / name).read_bytes().replace(b"dog", b"cat"))
    assert f"is damaged: '{name}' is missing or has been changed" in refusal(copy, run)
    (copy / name).unlink()
    assert name in refusal(copy, run)


def test_an_edited_page_is_only_warned_of(copy, run):
    (copy / "CITATION.cff").write_text("doi: 10.5281/zenodo.1")
    assert "such as CITATION.cff" in scored(copy, run, "--gold=alt")["warnings"][0]["text"]


def test_checksums_cannot_lead_out_of_the_folder(copy, run):
    with (copy / "goldstd-release.sha256").open("a") as checksums:
        checksums.write(f"{hashlib.sha256(run.read_bytes()).hexdigest()}  data/../../mine.csv\n")
    assert "goldstd-release.sha256 is missing or cannot be read" in refusal(copy, run)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("goldstd-release.sha256", "larger than the limit of 20 MB"),
        ("version.json", "unpacks to 120 MB"),
    ],
)
def test_a_small_zip_of_a_huge_file_is_refused_unread(run, tmp_path, name, cause):
    with zipfile.ZipFile(tmp_path / "r.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.writestr(name, b"\n" * (120 if name == "version.json" else 21) * 10**6)
        packed.writestr("release.json", '{"format": 1}')
    assert cause in refusal(tmp_path / "r.zip", run)


def test_a_run_has_the_caption_withheld_only_if_someone_says_so(release, run):
    def told(*options):
        report = scored(release, run, "--gold=caption", *options)
        [caption] = [each["caption"] for each in report["runs"] if each["system"] == "mine"]
        return caption, "caption_unknown" in [each["kind"] for each in report["warnings"]]

    assert told() == ("unknown", True)
    assert told("--caption-withheld") == ("withheld", False)
    run.write_text("item,rank,keyword,caption\nphoto0,1,dog,withheld\n")
    assert told() == ("withheld", False)


def test_a_newer_release_or_version_says_so(copy, run):
    (copy / "release.json").write_text('{"format": 99}')
    (copy / "version.json").write_text('{"format": 99}')
    for newer in (copy, copy / "version.json"):
        assert "made by a newer goldstd" in refusal(newer, run)


def test_what_is_no_release_is_refused(copy, run, tmp_path):
    whole = Path(shutil.make_archive(tmp_path / "cut", "zip", copy))
    whole.write_bytes(whole.read_bytes()[:-5000])
    (copy / "version.json").write_bytes((copy / "version.json").read_bytes()[:-900])
    assert "cut short" in refusal(whole, run)
    assert "cut short" in refusal(copy / "version.json", run)
    assert "neither a release nor" in refusal(run, run)
    assert "is not a release" in refusal(copy / "data", run)
    assert "no file or folder" in refusal(tmp_path / "absent", run)


def test_any_value_of_a_version_may_be_wrong_without_a_crash(release, run, tmp_path):
    document, draw = json.loads((release / "version.json").read_text()), random.Random(0)
    refused = 0
    for _ in range(60):
        parent = document
        while True:
            key = draw.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not isinstance(parent[key], dict | list) or not parent[key] or draw.random() < 0.2:
                break
            parent = parent[key]
        right, parent[key] = (
            parent[key],
            draw.choice([None, -1, 10**30, "\ud800", "x", [], {}, [0]]),
        )
        (tmp_path / "v.json").write_text(json.dumps(document))
        parent[key] = right
        try:
            printed(tmp_path / "v.json", run, "--gold=context", "--k=1", "--table=all").encode()
        except CommandError:
            refused += 1
    assert refused > 20


def test_a_run_with_faults_is_refused_with_the_way_out(release, tmp_path):
    stray = write_run(tmp_path / "mine.csv", {"photo0": ["dog"], "nowhere": ["dog"]})
    message = refusal(release, stray)
    assert message.startswith("Nothing was scored.")
    assert "“nowhere”" in message
    assert "--skip-unknown" in message
    assert mine(scored(release, stray, "--gold=intuition", "--skip-unknown"))[1] == 1
    stray.write_text("Foto,Wort,Platz\nphoto0,dog,1\n")
    assert "--column" in refusal(release, stray)
    columns = ["--column=item=Foto", "--column=keyword=Wort", "--column=rank=Platz"]
    assert mine(scored(release, stray, "--gold=intuition", *columns))[1] == 1


def test_what_a_version_cannot_give_is_refused(release, run):
    assert "Its golds are intuition (test, dev)" in refusal(release, run, "--split=train")
    assert "single people's answers" in refusal(
        release, run, "--gold=context", "--rule=dawid-skene"
    )


def test_a_version_of_the_first_format_is_scored_against_and_released(harbour, tmp_path):
    # The learner's words, in the study that tests/publish/test_bundle_fixture.py works out.
    run = write_run(
        tmp_path / "mine.csv", {"boat": ["sails", "sea"], "gull": ["sky"], "net": ["x"]}
    )
    version = harbour.versions.get(name="v1")
    folder = released(version, tmp_path / "release")
    for source in (version.file.path, folder):
        report = scored(source, run, "--gold=intuition")
        assert (mine(report, k=2), [r["system"] for r in report["runs"]]) == ((3, 3, 6), ["mine"])
        assert mine(scored(source, run, "--gold=context"), k=2) == (1, 3, 2)
    assert "frozen before versions held them" in (folder / "index.html").read_text()
