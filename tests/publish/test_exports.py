import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.base import ContentFile
from django.db import connections
from PIL import Image

from goldstd.items.importing import start_import
from goldstd.items.storage import store_image
from goldstd.models import Answer, Enrolment, WithdrawalRequest
from goldstd.publish.exports.formats import FORMATS
from goldstd.web.access import create_study
from tests import factories
from tests.publish.helping import (
    add_item,
    answers_in,
    exported,
    json_lines,
    stored_answers,
    table,
    unzipped,
)


def all_bytes(study, name, **options):
    content = exported(study, name, **options)
    return b"".join(unzipped(content).values()) if content.startswith(b"PK") else content


def golds(study, gold, **options):
    rows = table(exported(study, "csv", **options))
    return [(r["item"], r["keyword"], r["votes"], r["complete"]) for r in rows if r["gold"] == gold]


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("csv", "item,gold,keyword,votes,"),
        ("answers", "item,participant,task,keyword,status,"),
        ("runs", "item,system,caption,rank,keyword,"),
        ("crowd-kit", "task,worker,label,"),
    ],
)
def test_the_tables_start_with_their_promised_columns(harbour, name, columns):
    assert exported(harbour, name).decode().startswith(columns)


@pytest.mark.parametrize("name", FORMATS)
def test_every_export_is_marked_credited_private_and_repeatable(harbour, name):
    for person in harbour.participants.all():
        harbour.participants.filter(pk=person.pk).update(platform_id=f"prolific{person.pk}")
    harbour.links.update(completion_code="PAYME123")
    secrets = [
        *harbour.links.values_list("code", flat=True),
        *(s for row in Enrolment.objects.values_list("first_token", "code") for s in row),
    ]
    content = all_bytes(harbour, name)
    for said in (b"at-least-2", b"CC0 1.0", b"Generated"):
        assert said in content
    assert any(mark in content for mark in (b",true,", b'"simulated": true', b"Simulated answers"))
    assert not [s for s in ["prolific", "PAYME123", *secrets] if s.encode() in content]
    assert exported(harbour, name) == exported(harbour, name)


def test_a_zip_holds_no_time(harbour):
    entries = zipfile.ZipFile(io.BytesIO(exported(harbour, "trec"))).infolist()
    assert {entry.date_time for entry in entries} == {(1980, 1, 1, 0, 0, 0)}


def test_golds_follow_the_rule_and_the_edits_and_an_empty_one_has_a_row(harbour):
    assert golds(harbour, "context") == [
        ("boat", "boat", "2", "true"),
        ("boat", "sail", "2", "true"),
        ("gull", "", "0", "true"),
    ]


def test_an_unfinished_gold_is_left_out_or_marked(harbour):
    assert "net" not in {item for item, *_ in golds(harbour, "intuition")}
    assert ("net", "rope", "1", "false") in golds(harbour, "intuition", provisional=True)
    net = json.loads(exported(harbour, "json"))["items"][2]
    assert net["golds"]["intuition"] == {
        "keywords": None,
        "complete": False,
        "left_out": "unfilled",
        "judged": None,
    }
    assert b"net " not in unzipped(exported(harbour, "trec"))["qrels/intuition-test.qrels"]


def test_json_has_the_answers_as_typed_and_the_other_fields(harbour):
    harbour.participants.update(withdrawn=False)  # The excluded answer would be in no export.
    WithdrawalRequest.objects.all().delete()
    boat = json.loads(exported(harbour, "json"))["items"][0]
    assert [(a["status"], a["keywords"]) for a in boat["answers"][:4]] == [
        ("excluded", ["harbour", "spam"]),
        ("counted", ["Boats", "sail"]),
        ("counted", ["ship", "sea"]),
        ("surplus", ["harbour", "mast"]),
    ]
    assert boat["extra"] == {"tide": "low", "depths": [1.5, 2]}
    assert boat["runs"]["learner-1"] == ["sail", "sea"]


def test_crowd_kit_has_a_label_for_each_word_that_each_person_saw(harbour):
    labels = {}
    for row in table(exported(harbour, "crowd-kit")):
        labels.setdefault(row["task"], []).append(int(row["label"]))
    assert labels == {
        **{"boat boat": [1, 1], "boat harbour": [0, 0], "boat sail": [1, 1], "boat sea": [1, 0]},
        **{"gull fish": [0, 0], "gull gull": [1, 0], "gull sky": [1, 0], "gull wing": [1, 0]},
    }


def test_a_formula_stays_text_and_comes_back_unchanged(study):
    words = ["=SUM(1,2)", "+1", "'@x", " padded "]
    factories.answer(add_item(study, "-item"), "intuition", words)
    content = exported(study, "answers")
    assert [row["keyword"] for row in table(content)] == ["'=SUM(1,2)", "'+1", "''@x", " padded "]
    other = create_study("Other")
    add_item(other, "-item")
    answers_in(other, content)
    assert stored_answers(other)[0][2] == words


@pytest.fixture
def leaky(study):
    caption, alt = "A heron stands in the shallows", "Grey wading bird with long neck"
    photo, exif = io.BytesIO(), Image.Exif()
    exif[0x010E] = f"{caption}. {alt}"
    Image.open(io.BytesIO(factories.jpeg("heron"))).save(photo, "JPEG", exif=exif)
    item = study.items.create(
        key="one",
        **store_image(study, photo.getvalue(), "wading-heron.jpg"),
        text=f"Rivers feed many.\n\n{caption}.\n\nThey freeze in winter.",
        paragraphs_before_image=2,
        caption=caption,
        alt=alt,
        credit=f"“{alt}” by the river trust",
        source_url="https://example.org/wading-heron",
        extra={"description": alt},
    )
    factories.answer(item, "intuition", *[["feathers"]] * 5)
    study.items.create(key="two", **store_image(study, factories.jpeg(2), "2.jpg"), text=caption)
    study.items.filter(key="two").update(caption=caption)
    return study


def test_inputs_leak_no_gold(leaky):
    seen = all_bytes(leaky, "inputs").lower()
    assert b"heron stands" in seen
    assert b"by the river trust" in seen
    assert b"wading" not in seen
    assert b"feather" not in seen
    assert b"heron" not in all_bytes(leaky, "inputs", caption="withheld").lower()


def test_inputs_import_again_as_a_manifest(leaky, work):
    content = exported(leaky, "inputs", caption="withheld")
    other = create_study("Other")
    work(start_import(other, [ContentFile(content, "inputs.zip")]))
    one, two = other.items.order_by("pk")
    assert (one.key, one.paragraphs_before_image, two.key) == ("one", 1, "two")
    assert one.text == "Rivers feed many.\n\nThey freeze in winter."


def test_answers_about_the_exported_images_find_their_items(leaky):
    image = json_lines(unzipped(exported(leaky, "inputs"))["items.jsonl"])[1]["image"]
    answers_in(leaky, f"item,participant,task,keyword\n{image},a,intuition,reed\n")
    assert stored_answers(leaky)[-1] == ("two", "a", ["reed"])


@pytest.mark.django_db(transaction=True)
def test_an_export_shows_one_moment_and_keeps_no_answer_waiting(study):
    item = add_item(study, "cat", caption="A cat on a mat.")
    factories.answer(item, "intuition", *[["fur"]] * 4)

    def fifth_answer():
        factories.answer(item, "intuition", ["paw"], first_person=4)
        connections.close_all()

    def meanwhile(stage, done, total):
        if stage == "Writing items":
            with ThreadPoolExecutor(1) as participant:
                participant.submit(fifth_answer).result()

    [cat] = json.loads(exported(study, "json", meanwhile))["items"]
    assert Answer.objects.count() == 5
    assert (len(cat["answers"]), cat["golds"]["intuition"]["complete"]) == (4, False)
    assert cat["golds"]["caption"]["keywords"] == {"cat": 1, "mat": 1}


@pytest.mark.parametrize("given", [False, None])
def test_inputs_hide_an_id_that_was_made_from_the_images_name(study, given):
    add_item(study, "heron", key_is_given=given, text="")
    add_item(study, "stork", key_is_given=True)
    files = unzipped(exported(study, "inputs"))
    hidden, kept = json_lines(files["items.jsonl"])
    assert not any(b"heron" in name.encode() + content for name, content in files.items())
    assert (hidden["text"], kept["id"]) == ("", "stork")


@pytest.mark.parametrize("name", ["csv", "answers", "json", "trec", "imagefolder", "bundle"])
def test_exports_say_when_keywords_were_extracted_from_descriptions(study, name):
    factories.answer(add_item(study, "pond"), "intuition", *[["heron"]] * 5)

    def text():
        content = exported(study, name)
        return unzipped(content)["README.md"] if content.startswith(b"PK") else content

    assert b"extracted" not in text()
    Answer.objects.update(description="A heron is fishing.")
    assert b"extracted automatically from descriptions" in text()
    assert (b"A heron is fishing." in text()) == (name in ("answers", "json"))
