"""COCO's, Flickr's and Karpathy's captions as intuition answers."""

import json

import pytest

from goldstd.collect.imported import descriptions_notice
from goldstd.core.errors import Question, Refusal
from goldstd.models import Answer
from tests.publish.helping import add_item, answers_in, exported, restored, stored_answers


@pytest.fixture
def photos(study):
    add_item(study, "1", image_name="other.jpg")
    add_item(study, "1-2", image_name="park.jpg")
    return study


def coco(*captions, file_name="park.jpg", indent=None):
    annotations = [{"id": n, "image_id": 1, "caption": text} for n, text in enumerate(captions, 1)]
    document = {"images": [{"id": 1, "file_name": file_name}], "annotations": annotations}
    return json.dumps(document, indent=indent)


@pytest.mark.parametrize("indent", [None, 2])
def test_each_description_is_one_person_and_gives_its_nouns(photos, indent):
    answers_in(photos, coco("A photo of two dogs with a ball. ", "A dog.", indent=indent))
    assert stored_answers(photos) == [
        ("1-2", "coco-1-1", ["dog", "ball"]),
        ("1-2", "coco-1-2", ["dog"]),
    ]
    assert Answer.objects.earliest("pk").description == "A photo of two dogs with a ball."


def test_the_first_five_descriptions_count_even_one_with_no_keyword(photos):
    result = answers_in(photos, coco("It is very nice.", " ", *["A dog."] * 6), "c.json")
    statuses = list(Answer.objects.order_by("pk").values_list("status", flat=True))
    assert statuses == ["counted"] * 5 + ["surplus"] * 2
    assert (result["given"], result["added"], result["skipped"]) == (8, 7, 1)
    said = " ".join(result["warnings"])
    assert "annotation 1: the description has no keyword" in said
    assert "annotation 2: skipped, since the description is empty" in said
    assert "annotation 8: kept as surplus" in said


def test_a_study_says_whether_its_answers_came_from_descriptions(photos):
    assert descriptions_notice(photos) == ""
    answers_in(photos, coco("A dog."))
    assert "of the intuition answers were extracted" in descriptions_notice(photos)
    answers_in(photos, "item,participant,task,keyword\n1,a,intuition,dog\n")
    assert "of some intuition answers were extracted" in descriptions_notice(photos)


def test_descriptions_survive_the_answers_export_and_a_bundle(photos):
    empty = restored(exported(photos, "bundle"))
    content = coco("A dog.", "It is very nice.")
    answers_in(photos, content)
    answers_in(empty, exported(photos, "answers"))
    assert exported(empty, "answers") == exported(photos, "answers")
    copy = restored(exported(photos, "bundle"))
    assert exported(copy, "answers") == exported(photos, "answers")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (coco("A dog.", file_name="beach.jpg"), "annotation 1: no item has .* “beach.jpg”"),
        (coco("A dog.", ["A cat."]), "annotation 2: needs an image_id, and a caption"),
        (coco("A dog.").replace("caption", "bbox"), "has no captions"),
        (coco("A dog.")[:-5], "not valid JSON"),
        (coco(), "holds no answers"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(photos, content, cause):
    with pytest.raises(Refusal, match=cause):
        answers_in(photos, content)
    assert not Answer.objects.exists()


FLICKR_30K = "image_name| comment_number| comment\n"
FLICKR_30K += "park.jpg| 0| A dog with a ball , on grass .\npark.jpg| 1| A dog on grass .\n"
SENTENCES = [{"raw": "A dog with a ball, on grass.", "sentid": 1}, {"raw": "A dog on grass."}]


@pytest.mark.parametrize(
    "content",
    [
        FLICKR_30K,
        'image,caption\npark.jpg,"A dog with a ball , on grass ."\npark.jpg,A dog on grass .\n',
        json.dumps({"images": [{"filename": "park.jpg", "sentences": SENTENCES}]}),
        json.dumps({"image": "park.jpg", "caption": [each["raw"] for each in SENTENCES]}),
    ],
)
def test_flickrs_captions_are_descriptions_in_any_of_their_forms(photos, content):
    answers_in(photos, content, "captions.txt")
    assert [row[2] for row in stored_answers(photos)] == [
        ["dog", "ball", "grass"],
        ["dog", "grass"],
    ]
    assert answers_in(photos, FLICKR_30K)["already_there"] == 2


def test_karpathys_copy_of_cocos_captions_adds_nothing_to_them(photos):
    answers_in(photos, coco(SENTENCES[0]["raw"]))
    image = {"filename": "park.jpg", "cocoid": 1, "sentences": SENTENCES[:1]}
    assert answers_in(photos, json.dumps({"images": [image]}))["already_there"] == 1


def test_sentences_that_are_chosen_as_keywords_are_asked_about(photos):
    columns = ["item=image_name", "participant=comment_number"]
    with pytest.raises(Question, match="holds sentences") as asked:
        answers_in(photos, FLICKR_30K, columns=[*columns, "keyword=comment"])
    assert "description" in [field["name"] for field in asked.value.details["fields"]]
    answers_in(photos, FLICKR_30K, columns=[*columns, "description=comment"])
    assert stored_answers(photos)[1] == ("1-2", "1", ["dog", "grass"])


def test_a_comment_beside_other_columns_is_not_taken_for_a_description(photos):
    with pytest.raises(Question):
        answers_in(photos, "item,participant,tags,comment\n1,a,dog,A nice task.\n")
