import csv
import io
import json

import pytest

from annotator.text import normalise
from goldstd.core.errors import Refusal
from goldstd.models import Output
from goldstd.runs.current import current_runs
from tests.outside import shared
from tests.publish.helping import add_item, run_in

DRESSED = (
    "item,rank,keyword\ncat,1,1. A cat\ncat,2,**vitamin a**\ncat,3,the cats\ncat,4,Here you go:\n"
)


@pytest.fixture(autouse=True)
def cat(study):
    return add_item(study, "cat")


def replies(*rows):
    file = io.StringIO()
    csv.writer(file).writerows([["item", "keyword"], *rows])
    return file.getvalue()


def words():
    return {output.item.key: output.words for output in Output.objects.filter(error="")}


def test_a_ranked_row_loses_its_dress_and_the_original_is_kept(study):
    result = run_in(study, DRESSED)
    output = Output.objects.get()
    assert output.words == ["cat", "vitamin a"]
    assert output.raw == "1. A cat\n**vitamin a**\nthe cats\nHere you go:"
    assert (result["given"], result["added"], result["skipped"]) == (4, 2, 2)
    assert "numbering and emphasis were taken off" in " ".join(result["warnings"])


@pytest.mark.parametrize(
    "cell", ["those people", "no image sign", "cat on a mat in the warm sun", "black - white"]
)
def test_a_ranked_row_is_one_keyword_whatever_it_says(study, cell):
    assert run_in(study, f"item,rank,keyword\ncat,1,{cell}\n")["warnings"] == []
    assert words() == {"cat": [normalise(cell)]}


def test_a_terminals_codes_in_a_ranked_row_are_pointed_out(study):
    result = run_in(study, "item,rank,keyword\ncat,1,\x1b[32mpaw\x1b[0m\n")
    assert "a terminal's codes" in result["warnings"][0]


def test_an_unranked_cell_is_a_whole_reply(study):
    reply = "<think>" + "Hm. " * 400 + "</think>Keywords:\n- a cat\n- sofas\n\nI hope this helps!"
    run_in(study, replies(["cat", reply]))
    assert words() == {"cat": ["cat", "sofa"]}


def test_a_reply_that_is_not_understood_fails_its_item_and_is_shown(study, researcher):
    add_item(study, "dog")
    result = run_in(study, replies(["cat", "I see no image"], ["dog", "dog, ball"]))
    run = study.runs.get()
    assert (run.covered, run.failures, words()) == (1, 1, {"dog": ["dog", "ball"]})
    assert (result["given"], result["added"], result["skipped"]) == (2, 1, 1)
    assert "“I see no image”" in result["warnings"][0]
    assert "“I see no image”" in researcher.get("/studies/pets/systems/runs/mine-1/").text


def test_a_file_of_refusals_does_not_replace_a_good_run(study):
    run_in(study, replies(["cat", "cat, sofa"]))
    assert "is not scored" in run_in(study, replies(["cat", "Sorry, no."]))["summary"]
    assert [run.label for run in current_runs(study, "intuition")] == ["mine-1"]


def test_reasoning_that_was_split_into_rows_fails_the_item(study):
    rows = ["<think>", "fox", "</think>", "cat"]
    run_in(study, "item,rank,keyword\n" + "".join(f"cat,{n},{row}\n" for n, row in enumerate(rows)))
    assert (words(), Output.objects.get().raw) == ({}, "\n".join(rows))


def test_several_rows_of_an_item_need_ranks_or_scores(study):
    with pytest.raises(Refusal, match="no column named rank or score"):
        run_in(study, "item,keyword\ncat,fur\ncat,paw\n")


@pytest.mark.parametrize(
    "content",
    [
        "item,keyword,score\ncat,paw,0.2\ncat,fur,0.9\ncat,tail,0.2\n",
        "item;keyword;Confidence\ncat;paw;0,2\ncat;fur;0,9\ncat;tail;1e-3\n",
        "item,keyword,probability\ncat,paw,20%\ncat,fur,90%\ncat,tail,9%\n",
        "item,keyword,rank,score\ncat,paw,2,0.2\ncat,fur,1,0.1\ncat,tail,3,0.3\n",
        '[{"item": "cat", "keywords": ["fur", "paw", "tail"]}]',
    ],
)
def test_scores_order_a_run_that_has_no_ranks_and_ties_keep_the_files_order(study, content):
    run_in(study, content)
    assert words() == {"cat": ["fur", "paw", "tail"]}


def test_a_score_that_is_no_number_is_named(study):
    with pytest.raises(Refusal, match="row 2: the score must be a number"):
        run_in(study, "item,keyword,score\ncat,paw,high\n")


def test_cocos_results_are_read_as_descriptions(study):
    add_item(study, "101")
    results = [{"image_id": 101, "caption": "a heron in a river"}]
    run_in(study, json.dumps(results))
    assert words() == {"101": ["heron", "river"]}
    with pytest.raises(Refusal, match="has a description already"):
        run_in(study, json.dumps([*results, {"image_id": 101, "caption": "a bird"}]))


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("reasoning-as-keywords/replies.csv", ["heron river reed", "cat sofa", "boat pier"]),
        ("reply-with-sections/replies.csv", ["heron river reed", "cat sofa"]),
        ("refusal-as-keyword/replies.csv", []),
        ("run-as-json-or-scores/results.json", ["heron river", "cat sofa"]),
    ],
)
def test_replies_that_were_once_misread(study, file, expected):
    for key in ("heron", "boat", "101", "102"):
        add_item(study, key)
    run_in(study, shared(f"cases/{file}").read_text(), name=file.partition("/")[2])
    assert sorted(words().values()) == sorted(each.split() for each in expected)


def test_the_api_makes_the_same_run_with_or_without_clean(study, api, work):
    for more in ({}, {"clean": True}, {"clean": False}):
        file = io.BytesIO(DRESSED.encode())
        sent = api.post("/api/v1/studies/pets/imports/run/", {"file": file, "name": "m", **more})
        assert sent.status_code == 202
        work()
    assert (study.runs.count(), words()) == (1, {"cat": ["cat", "vitamin a"]})
