import json

import pytest

from goldstd.core.errors import Refusal
from goldstd.models import Answer
from tests.outside import shared
from tests.publish.helping import add_item, answers_in, stored_answers


@pytest.fixture
def photos(study):
    for number in range(6):
        add_item(study, f"photo{number}", image_name=f"img00{number}.jpg")
    return study


def typed(*words, field="keywords"):
    return {"from_name": field, "type": "textarea", "value": {"text": list(words)}}


def export(*results, image="/data/local-files/?d=images/img000.jpg", **more):
    annotations = [
        {"id": n, "completed_by": n, "result": result, **more}
        for n, result in enumerate(results, 1)
    ]
    return json.dumps([{"id": 7, "data": {"image": image}, "annotations": annotations}])


@pytest.mark.parametrize(
    ("name", "task", "value"),
    [
        ("keywords.json", "intuition", "text"),
        ("choices.json", "context", "choices"),
        ("choices-snapshot.json", "context", "choices"),
    ],
)
def test_label_studios_own_exports_import_whole(photos, name, task, value):
    content = shared(f"peers/label-studio/{name}").read_bytes()
    tasks = json.loads(content)
    assert answers_in(photos, content, name)["warnings"] == []
    given = [
        [word for result in annotation["result"] for word in result["value"][value]]
        for each in tasks
        for annotation in each["annotations"]
    ]
    assert [keywords for _, _, keywords in stored_answers(photos)] == given
    assert photos.ballots.filter(task=task, answered=5).count() == 6
    if task == "context":
        none = Answer.objects.get(keywords=[])
        assert none.shown_words == sorted(c["value"] for c in tasks[5]["data"]["candidates"])


def test_both_kinds_of_export_name_the_same_people_and_no_address_is_kept(photos):
    answers_in(photos, shared("peers/label-studio/choices-snapshot.json").read_bytes())
    again = answers_in(photos, shared("peers/label-studio/choices.json").read_bytes())
    assert again["already_there"] == 30
    assert not photos.participants.filter(platform_id__contains="@").exists()


def test_a_comma_starts_a_new_keyword_and_what_was_typed_is_kept(photos):
    answers_in(photos, export([typed("sun, sky", "Sun")]))
    answer = Answer.objects.get()
    assert (answer.keywords, answer.typed) == (["sun", "sky", "Sun"], ["sun, sky", "Sun"])


def test_a_skip_is_not_an_answer_of_none(photos):
    [task] = json.loads(export([typed("sun")], [], []))
    task["annotations"][1]["was_cancelled"] = True
    answers_in(photos, json.dumps([task]))
    assert [(person, words) for _, person, words in stored_answers(photos)] == [
        ("label-studio-1", ["sun"]),
        ("label-studio-3", []),
    ]


@pytest.mark.parametrize(
    "image",
    [
        "/data/upload/3/9f86d081-img001.jpg",
        "/data/local-files/?d=my%20photos%5Cimg001.jpg",
        "https://example.org/photos/img001.jpg?signature=a/b",
    ],
)
def test_the_image_is_known_however_label_studio_served_it(photos, image):
    answers_in(photos, export([typed("sun")], image=image))
    assert stored_answers(photos)[0][0] == "photo1"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_is_read(photos, encoding):
    answers_in(photos, export([typed("café")]).replace("\\u00e9", "é").encode(encoding))
    assert stored_answers(photos)[0][2] == ["café"]


def test_a_comment_box_is_not_taken_for_keywords(photos):
    content = export([typed("sun"), typed("nice task", field="comment")])
    with pytest.raises(Refusal, match="fields “comment”, “keywords”"):
        answers_in(photos, content)
    answers_in(photos, content, field="keywords")
    assert stored_answers(photos)[0][2] == ["sun"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (export([typed("sun")])[:-9], "not valid JSON"),
        ('[{"image": "img000.jpg", "keywords": "sun", "annotation_id": 1}]', "not JSON-MIN"),
        ("[]", "holds no answer"),
        (export([typed("sun")], image="other.jpg"), "task 7: no item has .* “other.jpg”"),
        (export([typed("sun")], completed_by=None), "task 7, annotation 1: completed_by"),
        (export([typed(["sun"])]), "must be a list of words"),
        (export([typed("a\0b")]), "not a character of text"),
    ],
)
def test_a_bad_export_is_refused_with_its_cause(photos, content, cause):
    with pytest.raises(Refusal, match=cause):
        answers_in(photos, content)
    assert not Answer.objects.exists()


def test_answers_to_another_kind_of_control_are_not_taken_for_none(photos):
    [task] = json.loads(export([{"from_name": "k", "type": "taxonomy", "value": {}}]))
    task["data"]["candidates"] = [{"value": "sun"}]
    with pytest.raises(Refusal, match="no answer to a TextArea or a Choices"):
        answers_in(photos, json.dumps([task]))


@pytest.mark.parametrize("image", ["img000.jpg", "img001.jpg"])
def test_the_users_of_two_servers_are_not_taken_for_each_other(photos, image):
    answers_in(photos, export(*[[typed("sun")]] * 3))
    other = export(*[[typed("sky")]] * 3, image=image)
    with pytest.raises(Refusal, match="another server"):
        answers_in(photos, other)
    assert [answers_in(photos, other, server=2)["added"] for _ in range(2)] == [3, 0]
    assert photos.participants.count() == 6


def test_a_later_export_or_another_project_of_one_server_has_the_same_users(photos):
    answers_in(photos, export([typed("sun")]))
    assert answers_in(photos, export([typed("sun")], [typed("sky")]))["added"] == 1
    assert answers_in(photos, export([typed("sea")], image="img001.jpg"), server=1)["added"] == 1
    assert photos.participants.count() == 2
