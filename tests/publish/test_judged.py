"""A judge's ticks and the sample in versions, releases and bundles (rules 18 and 21)."""

import json
import random
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pytest
from django.utils.timezone import now

import goldstd
from goldstd.collect.ballots import hold_back
from goldstd.core.errors import Refusal
from goldstd.golds import edits
from goldstd.publish.exports.formats import FORMATS
from goldstd.publish.versions import version_bytes
from goldstd.recruit.tasks import open_task
from tests.factories import add_run, answer
from tests.publish.helping import FIXTURE, add_item, exported, restored, table, unzipped, zipped
from tests.publish.releasing import WORDS, all_text, done, frozen, released, scored, write_run

TRUE = set(WORDS[:7])


@pytest.fixture
def sampled(study, monkeypatch):
    """People tick 40 of 60 images, on some of which no system has a word. The ids get replaced."""
    monkeypatch.setattr("goldstd.collect.ballots.secrets.randbelow", lambda _: 7)
    study.people_per_item = 3
    study.save()
    draw = random.Random(0)
    items = [add_item(study, f"photo{n}", key_is_given=False) for n in range(60)]
    for system in ("one", "two"):
        ranked = {item: draw.sample(WORDS, 5) for item in items}
        add_run(study, system, ranked | {item: [] for item in items[:4]})
    done(open_task(study, "context", 40))
    assert 36 <= study.ballots.count() < 40
    for ballot in study.ballots.order_by("pk"):
        ticks = [[w for w in ballot.words if (w in TRUE) != (draw.random() < 0.1)] for _ in "abc"]
        answer(ballot.item, "context", *ticks)
    for item in items[:50]:
        answer(item, "intuition", *[draw.sample(WORDS, 3) for _ in "abc"])
    edits.merge(study, ["puppy"], "dog")
    edits.strike(study, ["secretname"])
    return study


def add_judge(study):
    """It likes trees, which people do not."""
    judge = study.judges.create(name="owl-7b", finished=now())
    for item in study.items.all():
        words = [word for output in item.outputs.all() for word in output.words]
        judge.judgements.create(item=item, fits={w: w in TRUE or w == "tree" for w in words})
    study.touch()


def summary(command, source):
    """Of a study or a file. Without the ids of its examples, which a release replaces."""
    if isinstance(source, str):
        found = json.loads(command("evaluate", source, "--format=json").stdout)
    else:
        found = json.loads(json.dumps(asdict(goldstd.load(source).summary().report)))
    return found | {"study": "", "examples": [each["words"] for each in found["examples"]]}


def test_a_version_a_release_and_a_bundle_have_the_studys_summary(sampled, command, tmp_path):
    add_judge(sampled)
    ours = summary(command, "pets")
    assert [system["corrected"] for system in ours["systems"]] == [True, True]
    assert ours["judge"]["people_agreement"]
    version = frozen(sampled)
    assert summary(command, Path(version.file.path)) == ours
    assert summary(command, released(version, tmp_path)) == ours
    copy = restored(exported(sampled, "bundle"))
    assert summary(command, copy.name) == ours
    done(open_task(copy, "context", 50))
    done(open_task(sampled, "context", 50))
    drawn = [
        set(s.ballots.filter(task="context").values_list("item__key")) for s in (copy, sampled)
    ]
    assert drawn[0] == drawn[1]


def test_a_release_has_the_ticks_apart_as_a_models(sampled, tmp_path):
    add_judge(sampled)
    version, held = frozen(sampled), sampled.items.get(key="photo9")
    hold_back(sampled, sampled.items.filter(pk=held.pk))
    folder = released(version, tmp_path / "named")
    rows = table((folder / "data/model-ticks.csv").read_bytes())
    expected = {
        (item.blind_key, word, json.dumps(word in TRUE or word == "tree"), "owl-7b")
        for item in sampled.items.exclude(pk=held.pk)
        for output in item.outputs.all()
        for word in output.words
        if word != "secretname"
    }
    assert {(r["item"], r["keyword"], r["model_ticked"], r["model"]) for r in rows} == expected
    for page in ("README.md", "datasheet.html"):
        text = (folder / page).read_text()
        assert all(part in text for part in ("model-ticks.csv", "with seed 7", "on 55 images"))
    assert "secretname" not in all_text(folder)
    assert "owl-7b" not in all_text(released(version, tmp_path / "blind", anonymous=True))


def test_mlcroissant_reads_the_models_ticks():
    import mlcroissant

    with TemporaryDirectory() as folder:
        ZipFile(FIXTURE.with_name("release-2.zip")).extractall(folder)
        rows = list(mlcroissant.Dataset(Path(folder, "croissant.json")).records("model-ticks"))
    refused = [row["model-ticks/keyword"] for row in rows if not row["model-ticks/model_ticked"]]
    assert (len(rows), refused) == (18, [b"katze"] * 3)


def test_a_new_run_has_the_judges_figure_only_if_its_words_were_judged(sampled, tmp_path):
    add_judge(sampled)
    outputs = sampled.runs.get(system="one").outputs.all()
    known = {output.item.key: output.words or [""] for output in outputs}
    figures, file = {}, frozen(sampled).file.path
    for name, words in {
        "known": known,
        "new": {k: [*w, "zebra"] for k, w in known.items()},
    }.items():
        systems = scored(file, write_run(tmp_path / f"{name}.csv", words))["systems"]
        figures |= {system["system"]: system["judge_rejected"] for system in systems}
    assert figures["known"] == figures["one"] > 0
    assert figures["new"] is None


def test_judging_changes_no_gold_count_or_export(sampled, command):
    def everything(name):
        files = {each: exported(sampled, each) for each in FORMATS if each != "bundle"}
        files["report"] = command("evaluate", "pets", "--gold=context", "--format=json").stdout
        return files | {"golds": json.loads(version_bytes(frozen(sampled, name)))["golds"]}

    before = everything("v1")
    add_judge(sampled)
    assert everything("v2") == before


def test_a_bundle_whose_ticks_are_not_yes_or_no_is_refused(study):
    judge = study.judges.create(name="owl")
    judge.judgements.create(item=add_item(study, "a"), fits={"dog": True})
    files = unzipped(exported(study, "bundle"))
    files["tables/judgements.jsonl"] = files["tables/judgements.jsonl"].replace(b"true", b'"no"')
    with pytest.raises(Refusal, match="fits holds the wrong kind"):
        restored(zipped(files))
