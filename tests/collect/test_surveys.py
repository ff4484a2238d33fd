"""Answers and runs in other tools' tables, with other headings."""

import io
import json

import openpyxl
import pytest

from goldstd.core.errors import Question, Refusal
from goldstd.models import Answer, Output
from tests import factories
from tests.outside import shared
from tests.publish.helping import add_item, answers_in, exported, run_in, stored_answers

HEADER = "item,participant,task,keyword\n"
TURK = "WorkerId,Keywords,Description,AssignmentStatus,Input.url,Answer.a,Answer.b\n"
TURK_COLUMNS = ["item=Input.url", "participant=WorkerId", "keyword=Answer.a", "keyword=Answer.b"]


@pytest.fixture
def pets(study):
    add_item(study, "cat", source_url="https://photos.example/77/large")
    add_item(study, "dog", image_name="brown dog (1).jpg")
    return study


def said(result):
    return "\n".join(result["warnings"])


def test_a_row_with_several_keyword_columns_is_one_answer(pets):
    rows = (
        'W1,hit,Tag it,Approved,cat.jpg,"fur, paw",tail\nW2,hit,Tag it,Submitted,cat.jpg,fur,{}\n'
    )
    result = answers_in(pets, TURK + rows, columns=TURK_COLUMNS)
    assert stored_answers(pets) == [("cat", "W1", ["fur", "paw", "tail"]), ("cat", "W2", ["fur"])]
    first = Answer.objects.earliest("pk")
    assert (first.typed, first.description) == (["fur, paw", "tail"], "")
    assert "these columns were not read: “Keywords” and “Description”" in said(result)
    assert "every row was read as intuition" in said(result)


def test_every_answer_of_a_file_is_counted_once(pets):
    answers_in(pets, HEADER + "cat,old,intuition,fur\n")
    rows = [
        "W1,,,Rejected,cat.jpg,asdf,",
        "W1,,,Approved,cat.jpg,fur,",
        "W1,,,Approved,cat.jpg,second,try",
        "old,,,Approved,cat.jpg,fur,",
        "W2,,,Approved,eel.jpg,fin,",
        "W3,,,Approved,cat.jpg,NA,",
    ]
    result = answers_in(pets, TURK + "\n".join(rows), columns=TURK_COLUMNS, skip_unknown=True)
    counts = [result[name] for name in ("given", "added", "already_there", "clashes", "skipped")]
    assert counts == [6, 1, 1, 1, 3]
    for row, cause in [
        (2, "its status is “Rejected”"),
        (6, "no item has"),
        (7, "it has no keyword"),
    ]:
        assert f"row {row}: skipped, since {cause}" in said(result)
    assert stored_answers(pets) == [("cat", "old", ["fur"]), ("cat", "W1", ["fur"])]


def test_skipped_rows_are_still_named_after_the_first_ten(pets):
    rows = "".join(f"eel{n},a,intuition,fin\n" for n in range(12))
    result = answers_in(pets, f"{HEADER}{rows}cat,a,intuition,fur", skip_unknown=True)
    assert "12 answers to an unknown item. The others are at row 12; row 13." in said(result)


@pytest.mark.parametrize(
    "kinds",
    [
        ("Survey Preview", "IP Address"),
        ("Imported Spam", "Offline"),
        *[(n, "0") for n in ("1", "9", "12", "17")],
    ],
)
def test_qualtrics_has_three_header_rows_and_previews(pets, kinds):
    ids = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in "abcd")
    content = (
        f'Status,ResponseId,img,Q1\nResponse Type,Response ID,img,"Type\nwords"\n{ids}\n'
        f"{kinds[0]},R_0,,test\n{kinds[1]},R_1,cat,fur; paw\n"
    )
    result = answers_in(pets, content, columns=["item=img", "participant=ResponseId", "keyword=Q1"])
    assert stored_answers(pets) == [("cat", "R_1", ["fur", "paw"])]
    assert (result["given"], result["skipped"]) == (2, 1)


def test_a_google_form_saved_as_a_workbook_may_repeat_a_question(pets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Timestamp", "Your number", "Which image?", "A keyword", "A keyword"])
    book.active.append([None, 17, "cat", "fur", "paw"])
    book.save(file)
    columns = ["item=which image?", "participant=Your number", "keyword=A keyword", "task=context"]
    answers_in(pets, file.getvalue(), "form.xlsx", columns=columns)
    assert stored_answers(pets) == [("cat", "17", ["fur", "paw"])]
    assert Answer.objects.get().ballot.task == "context"


def test_a_status_column_that_means_something_else_can_be_left_unread(pets):
    content = "item,participant,task,keyword,Status\ncat,a,intuition,fur,student\n"
    with pytest.raises(Question, match="choose no column for the status"):
        answers_in(pets, content)
    assert "not read: “Status”" in said(answers_in(pets, content, columns=["status="]))


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("https://img.example/a/brown%20dog%20%281%29.jpg", "dog"),
        ("https://img.example/cat.jpg?sig=a/b.c&size=2#top", "cat"),
        ("https://img.example/get?file=pets%2Fbrown+dog+(1).jpg&size=2", "dog"),
        ("/data/upload/1/0a1b2c3d-brown_dog_1.jpg", "dog"),
        ("https://photos.example/77/large", "cat"),
    ],
)
def test_an_item_is_named_by_its_images_address(pets, name, key):
    answers_in(pets, f"{HEADER}{name},a,intuition,fur\n")
    assert stored_answers(pets) == [(key, "a", ["fur"])]


def test_an_item_is_named_by_its_id_in_the_inputs_export(pets):
    blind = add_item(pets, "heron", key_is_given=False).blind_key
    assert "heron" not in blind
    run_in(pets, f"item,rank,keyword\n{blind},1,fur\n")
    assert Output.objects.get().item.key == "heron"


def test_an_id_and_an_image_that_disagree_are_refused(pets):
    result = [{"from_name": "k", "type": "textarea", "value": {"text": ["bone"]}}]
    data = {"id": "cat", "image": "/data/local-files/?d=brown%20dog%20(1).jpg"}
    content = json.dumps([{"data": data, "annotations": [{"completed_by": 1, "result": result}]}])
    with pytest.raises(Refusal, match="different items: “cat”, and “dog”"):
        answers_in(pets, content)
    answers_in(pets, content, columns=["item=image"])
    assert stored_answers(pets) == [("dog", "label-studio-1", ["bone"])]


@pytest.mark.parametrize(
    ("task", "cell", "keywords", "note"),
    [
        ("context", "fur|paw", ["fur", "paw"], "was read as 2 ticks"),
        ("context", "NA", [], "was read as an empty cell"),
        ("intuition", "fur|paw", ["fur|paw"], "counts as one keyword"),
        ("intuition", "<b>fur</b>", ["<b>fur</b>"], "holds HTML"),
        ("intuition", "NA", ["NA"], "may stand for an empty cell"),
    ],
)
def test_a_cell_that_may_not_be_one_keyword_gets_a_note(pets, task, cell, keywords, note):
    assert note in said(answers_in(pets, f"{HEADER}cat,a,{task},{cell}\n"))
    assert stored_answers(pets) == [("cat", "a", keywords)]


def test_our_own_export_needs_no_note(pets):
    answers_in(pets, HEADER + "".join(f"cat,{person},intuition,fur\n" for person in "abcde"))
    assert answers_in(pets, exported(pets, "answers"))["warnings"] == []


def test_a_tick_without_a_round_joins_its_items_first_ballot(pets):
    factories.open_context(pets, {pets.items.get(key="cat"): ["fur"]})
    pets.ballots.update(round=2)
    answers_in(pets, HEADER + "cat,a,context,fur\n")
    assert list(pets.ballots.values_list("round", "answered")) == [(2, 1)]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (
            "Photo,Place,Tag\ncat,2,paw\ncat,1,grey fur\n",
            ["item=Photo", "rank=Place", "keyword=Tag"],
        ),
        ("item,top1,top2,top3\ncat,grey fur,paw,\n", [f"keyword=top{n}" for n in (1, 2, 3)]),
        ("item,rank,keyword\ncat,1.0e+01,paw\ncat,2.000e+00,grey fur\n", []),
        ('{"item": "cat", "keyword": ["grey fur", "paw"]}', []),
        ("item,rank,keyword\ncat,1,\"('grey fur', 0.7)\"\ncat,2,\"(1e-3, 'paw')\"\n", []),
        ("cat\tQ0\tgrey fur\t1\t0.9\tmy run\ncat\tQ0\tpaw\t2\t0.5\tmy run\n", []),
        ("cat Q0 grey fur 1.0 0.9 x\ncat Q0 paw 2.0 0.5 x\n", []),
    ],
)
def test_a_run_is_read_as_its_system_meant_it(pets, content, columns):
    run_in(pets, content, columns=columns)
    assert Output.objects.get().words == ["grey fur", "paw"]


def test_a_trec_tie_goes_backwards_by_word_as_in_trec_eval(pets):
    result = run_in(pets, "cat Q0 ear 0 0.5 x\ncat Q0 paw 0 0.5 x\ncat Q0 fur 0 0.9 x\n")
    assert Output.objects.get().words == ["fur", "paw", "ear"]
    assert "line 1: ties with “paw”" in said(result)


def test_every_keyword_of_a_run_file_is_counted_once(pets):
    rows = "cat,one,1,fur\ncat,one,2,Furs\neel,one,1,fin\ncat,two,1,ear\ndog,one,1,bone\n"
    for added, there in [(2, 0), (0, 2)]:
        result = run_in(pets, "item,system,rank,keyword\n" + rows, "one", skip_unknown=True)
        counts = [result[name] for name in ("given", "added", "already_there", "skipped")]
        assert counts == [5, added, there, 3]
    assert "not asked for, and so skipped: “two”" in said(result)


@pytest.fixture
def three(study):
    for key, name in enumerate(["heron.jpg", "brown dog (1).jpg", "cat.jpg"], start=1):
        add_item(study, str(key), image_name=name)
    return study


@pytest.mark.parametrize(
    ("case", "columns", "expected"),
    [
        ("answers-misread/pipes.csv", [], ["1 bird river fish", "1 bird"]),
        ("answers-misread/r-na.csv", [], ["1", "1", "3 cat", "3"]),
        ("answers-misread/rejected.csv", [], ["1 bird", "1 bird"]),
        ("label-studio-renamed-upload/export.json", [], ["1 bird", "2 dog"]),
        ("unread-formats/qualtrics.csv", [], ["1 bird"]),
        (
            "unread-formats/mturk.csv",
            ["item=Input.image_url", TURK_COLUMNS[1], "keyword=Answer.kw1", "keyword=Answer.kw2"],
            ["1 bird river"],
        ),
    ],
)
def test_answers_from_other_tools_bug_reports(three, case, columns, expected):
    answers_in(three, shared(f"cases/{case}").read_bytes(), columns=columns)
    assert [" ".join([key, *words]) for key, _, words in stored_answers(three)] == expected


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("runs-misread/tuple.csv", ["grey heron", "river"]),
        ("trec-space/space.run", ["grey heron", "river"]),
        ("trec-space/tab.run", ["grey heron", "river"]),
        ("trec-space/floatrank.run", ["heron", "river"]),
        ("trec-space/rank0.run", ["heron", "river", "fish"]),
    ],
)
def test_runs_from_other_tools_bug_reports(three, case, expected):
    run_in(three, shared(f"cases/{case}").read_bytes())
    assert Output.objects.get().words == expected


def test_row_numbers_as_ids_from_label_studios_bug_report(three):
    with pytest.raises(Refusal, match="its id and its image name different items"):
        answers_in(three, shared("cases/label-studio-id-vs-image/export.json").read_bytes())


@pytest.mark.parametrize(
    "header",
    [
        "participant,cat,dog",
        "Email Address,Keywords for cat.jpg,Keywords for brown dog (1).jpg",
        "Username,1. What is in it? [cat],2. What is in it? [dog]",
        "PROLIFIC_PID,cat.jpg_1,brown dog (1).jpg_1",
        "participant,Describe the cat,Describe the dog",
    ],
)
def test_a_survey_may_have_a_column_for_each_image(pets, header):
    result = answers_in(pets, f'{header}\nann,"fur, paw",bone\nbob,,tail\n')
    assert stored_answers(pets) == [
        ("cat", "ann", ["fur", "paw"]),
        ("dog", "ann", ["bone"]),
        ("dog", "bob", ["tail"]),
    ]
    assert (result["given"], result["skipped"]) == (4, 1)


def test_qualtrics_names_the_image_in_its_row_of_questions(pets):
    ids = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in "abcde")
    content = (
        "Status,ResponseId,1_Q1_1,1_Q1_2,2_Q1_1\nResponse Type,Response ID,cat.jpg - Type - Word 1,"
        f"cat.jpg - Type - Word 2,brown dog (1).jpg - Type - Word 1\n{ids}\n"
        "1,R_0,test,,test\n0,R_1,fur,paw,bone\n"
    )
    answers_in(pets, content)
    assert stored_answers(pets) == [("cat", "R_1", ["fur", "paw"]), ("dog", "R_1", ["bone"])]


def test_each_row_of_an_anonymous_form_is_a_person_and_a_blank_is_not_none_of_these(pets):
    content = "Timestamp,cat,dog\n1/2/2026 9:00:00,fur;paw,\n1/2/2026 9:00:00,None of these,bone\n"
    assert [answers_in(pets, content, columns=["task=context"])["added"] for _ in range(2)] == [
        3,
        0,
    ]
    assert [row[2] for row in stored_answers(pets)] == [["fur", "paw"], [], ["bone"]]
    assert pets.participants.count() == 2


@pytest.mark.parametrize(
    ("header", "columns", "cause"),
    [
        ("participant,Words for cat.jpg,How sure are you of cat.jpg?", [], "different things"),
        ("Timestamp,Your name,cat.jpg", [], "no column named participant"),
        ("participant,cat.jpg,Q2", ["keyword=cat.jpg", "keyword=Q2"], "“Q2” names no image"),
        ("participant,cat.jpg,eel.jpg", [], "no item has the id or image name “eel.jpg”"),
    ],
)
def test_a_survey_that_can_be_read_in_two_ways_is_asked_about(pets, header, columns, cause):
    with pytest.raises(Question, match=cause):
        answers_in(pets, f"{header}\nann,fur,very\n", columns=columns)
    assert not Answer.objects.exists()
