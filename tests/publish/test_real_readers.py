"""The programs that our exports are for do read them."""

import io
import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from PIL import Image

from goldstd.items.storage import store_image
from goldstd.publish.exports.files import deliver
from goldstd.publish.exports.formats import ExportRequest
from tests import factories
from tests.outside import missing
from tests.publish.helping import add_item, exported, report, run_in

# In a process of its own, since the library reads its settings as it is imported.
LOAD = """
import json, sys, datasets
data = datasets.load_dataset("imagefolder", data_dir=sys.argv[1])
card = datasets.load_dataset(sys.argv[1])
assert card.num_rows == data.num_rows
print(json.dumps({s: [row | {"image": row["image"].size} for row in data[s]] for s in data}))
"""


def export_to(folder, study, name):
    deliver(io.BytesIO(exported(study, name)), folder, ExportRequest(name).folder_format)
    return folder


@pytest.fixture
def ir_measures():
    if not find_spec("ir_measures"):
        missing("needs ir-measures")
    import ir_measures

    return ir_measures


def test_ir_measures_finds_our_scores_in_the_trec_export(harbour, ir_measures, tmp_path):
    folder = export_to(tmp_path, harbour, "trec")
    measures = [ir_measures.SetP, ir_measures.SetR, ir_measures.SetF]
    for gold in ("intuition", "context", "caption"):
        qrels = list(ir_measures.read_trec_qrels(str(folder / f"qrels/{gold}-test.qrels")))
        scores = report(harbour, gold, average="image")["scores"]
        assert scores
        for ours in scores:
            run = ir_measures.read_trec_run(str(folder / f"runs-at-{ours['k']}/{ours['run']}.run"))
            theirs = ir_measures.calc_aggregate(measures, qrels, run)
            expected = [ours["precision"], ours["recall"], ours["f"]]
            assert [theirs[measure] for measure in measures] == pytest.approx(expected)


def test_map_and_ndcg_are_those_of_ir_measures(harbour, ir_measures, tmp_path):
    folder, seen = export_to(tmp_path, harbour, "trec"), set()
    for gold in ("intuition", "context", "caption"):
        qrels = list(ir_measures.read_trec_qrels(str(folder / f"qrels/{gold}-test.qrels")))
        for ours in report(harbour, gold)["scores"]:
            run = ir_measures.read_trec_run(str(folder / f"runs-at-{ours['k']}/{ours['run']}.run"))
            measures = [ir_measures.AP @ ours["k"], ir_measures.nDCG @ ours["k"]]
            theirs = ir_measures.calc_aggregate(measures, qrels, run)
            assert [theirs[m] for m in measures] == pytest.approx([ours["map"], ours["ndcg"]])
            seen.add(ours["map"])
    assert len(seen) > 2


def test_spaces_survive_trec_and_an_unjudged_word_has_no_line(study, ir_measures, tmp_path):
    item = add_item(study, "#1 of\u00a0100%20")
    words = ["sore throat", "кот", "ear"]
    factories.add_run(study, "a_b & 100%/..", {item: words})
    factories.open_context(study, {item: words[:2]})
    factories.answer(item, "context", *[["sore throat"]] * 5)
    folder = export_to(tmp_path, study, "trec")
    qrels = list(ir_measures.read_trec_qrels(str(folder / "qrels/context-test.qrels")))
    assert [(q.doc_id, q.relevance) for q in qrels] == [("sore%20throat", 1), ("кот", 0)]
    [file] = (folder / "runs").iterdir()
    top = ir_measures.P @ 1
    assert ir_measures.calc_aggregate([top], qrels, ir_measures.read_trec_run(str(file)))[top] == 1
    run_in(study, file.read_bytes(), "again")
    assert study.runs.get(system="again").outputs.get().words == words


def loaded(study, tmp_path):
    if not find_spec("datasets"):
        missing("needs datasets")
    folder = export_to(tmp_path / "export", study, "imagefolder")
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")}
    done = subprocess.run(
        [sys.executable, "-c", LOAD, folder], env=os.environ | offline, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_datasets_loads_the_image_folder(harbour, tmp_path):
    for kind in ("PNG", "WEBP", "GIF", "TIFF", "AVIF"):
        file = io.BytesIO()
        Image.open(io.BytesIO(factories.jpeg(kind, (48, 42)))).save(file, kind)
        image = store_image(harbour, file.getvalue(), "test-eval.jpg")
        harbour.items.create(key=f"eval/{kind}", split="train", text="x", **image)
    add_item(harbour, "twin", "twins", split="dev")
    add_item(harbour, "other twin", "twins", split="dev", extra={"tide": 3})
    data = loaded(harbour, tmp_path)
    assert {split: len(data[split]) for split in data} == {"train": 6, "validation": 3, "test": 3}
    boat, _, net = data["test"]
    assert (boat["image"], boat["licence"], boat["simulated"]) == ([48, 42], "CC0 1.0", True)
    assert (boat["intuition_keywords"], boat["intuition_votes"]) == ("boat; sail; sea", "2; 1; 1")
    assert (net["intuition_keywords"], net["intuition_status"]) == ("", "unfilled")


def test_ids_and_titles_that_look_like_dates_load_as_they_were_written(study, tmp_path):
    add_item(study, "2024-01-05", title="2024-01-05T10:30")
    add_item(study, "heron", split="train")
    data = loaded(study, tmp_path)
    assert [(row["id"], row["title"]) for row in data["test"]] == [
        ("2024-01-05", "2024-01-05T10:30")
    ]
    assert [row["id"] for row in data["train"]] == ["heron"]


@pytest.mark.filterwarnings("ignore:.* keyword .*is deprecated")  # crowd-kit's use of pandas
def test_crowd_kit_aggregates_its_export(study):
    if not find_spec("crowdkit"):
        missing("needs crowd-kit")
    import pandas
    from crowdkit.aggregation import DawidSkene, MajorityVote

    heron, cat = add_item(study, "grey heron"), add_item(study, "cat")
    factories.open_context(study, {heron: ["bird", "null", "river"], cat: ["bird", "sofa"]})
    factories.answer(heron, "context", *[["bird", "null"]] * 3, ["bird", "river"], [])
    factories.answer(cat, "context", *[["sofa"]] * 4, ["bird"])
    ticks = pandas.read_csv(io.BytesIO(exported(study, "crowd-kit")))
    majority = {"grey%20heron bird": 1, "grey%20heron null": 1, "cat sofa": 1}
    majority |= {"grey%20heron river": 0, "cat bird": 0}
    assert MajorityVote().fit_predict(ticks).to_dict() == majority
    assert DawidSkene().fit_predict(ticks).keys().sort_values().tolist() == sorted(majority)
