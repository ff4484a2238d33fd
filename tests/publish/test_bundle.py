import hashlib
import json
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from goldstd.collect import ballots
from goldstd.collect.assignments import next_assignment
from goldstd.collect.participants import participant_for
from goldstd.core.errors import Conflict, Refusal
from goldstd.models import Derived, Item, Study
from goldstd.publish.bundle_format import STUDY, TABLES
from goldstd.publish.exports.formats import FORMATS
from goldstd.publish.restoring import Bundle, start_restoring, unpack
from goldstd.web.access import create_study
from tests.publish.helping import (
    FIXTURE,
    add_item,
    exported,
    json_lines,
    quiet,
    restored,
    unzipped,
    zipped,
)

# Whoever adds a model or a field decides whether a bundle carries it.
MODELS_LEFT_OUT = (
    "ApiToken Endpoint FailedLogin SignUpLink Job Worker ImportNote Promise Derived "
    "TextGold PaymentList ProlificStudy Submission ShareLink Invitation"
)
FIELDS_LEFT_OUT = {
    # The language and the normaliser are in the header.
    "study": "owner members uid revision language_tag normaliser",
    "items": "shown_image thumbnail image_sha256 fingerprint width height imported_by",
    "rounds": "runs",
    "participants": "platform_id",
    "ballots": "picture answered taken claimed lot",
    "assignments": "lease_ends asked_about_script",
    "answer_imports": "job",
    "gold_edits": "made_by undone_by",
    "links": "code state completion_code no_consent_code failed_attention_code return_url",
    "enrolments": "first_token later_token code earlier_code browsers prolific_study "
    "prolific_submission excluded_before_return images_per_person "
    "attention_checks failures_to_stop payments_unknown",
}


def test_every_model_is_carried_or_left_out_on_purpose():
    models = {model.__name__ for model in apps.get_app_config("goldstd").get_models()}
    models -= {relation.related_model.__name__ for relation in Derived._meta.related_objects}
    carried = {t.model.__name__ for t in (STUDY, *TABLES) if not t.model._meta.auto_created}
    assert models - carried <= set(MODELS_LEFT_OUT.split()), "see bundle_format.py"


@pytest.mark.parametrize("table", [STUDY, *TABLES], ids=lambda table: table.name)
def test_every_field_is_carried_or_left_out_on_purpose(table):
    fields = {field.name for field in (*table.model._meta.fields, *table.model._meta.many_to_many)}
    listed = [*table.carried.split(), *FIELDS_LEFT_OUT.get(table.name, "").split()]
    assert sorted(listed) == sorted(fields - {"id", "study"}), "see bundle_format.py"


def test_a_restored_study_gives_the_same_exports(harbour):
    before = {name: exported(harbour, name) for name in FORMATS}
    Study.objects.filter(pk=harbour.pk).update(name="the-original")
    copy = restored(before["bundle"], name="")
    assert (copy.name, copy.owner) == ("harbour", harbour.owner)
    assert [name for name in FORMATS if exported(copy, name) != before[name]] == []


def test_a_study_restored_under_a_new_name_is_not_titled_like_its_original(harbour):
    copy = restored(FIXTURE.read_bytes(), "Harbour, second try")
    assert (copy.name, copy.title) == ("harbour-second-try", "Harbour, second try")


def test_a_restored_studys_links_let_nobody_in(harbour):
    harbour.links.update(state="active")
    copy = restored(exported(harbour, "bundle"))
    assert set(copy.links.values_list("state", flat=True)) == {"revoked"}


def test_seats_and_duplicates_are_right_after_restoring(study):
    first, later = add_item(study, "first"), add_item(study, "later", "first")
    Item.objects.filter(pk=first.pk).update(duplicate_of=later)
    ballots.open_intuition(study)
    next_assignment(study.pk, participant_for(study, "a").pk, "intuition")
    copy = restored(exported(study, "bundle"))
    picture = copy.items.get(key="later").pk
    assert list(copy.ballots.values_list("picture", "taken")) == [(picture, 0), (picture, 0)]


def test_a_bundle_that_was_unpacked_and_zipped_again_is_read(db):
    files = {f"harbour/{name}": content for name, content in unzipped(FIXTURE.read_bytes()).items()}
    assert restored(zipped(files)).items.count() == 5


def header_with(**changes):
    def change(files):
        files["bundle.json"] = json.dumps(json.loads(files["bundle.json"]) | changes)

    return change


def row_with(table, line=1, **changes):
    def change(files):
        rows = json_lines(files[f"tables/{table}.jsonl"])
        rows[line - 1] |= changes
        files[f"tables/{table}.jsonl"] = "".join(json.dumps(row) + "\n" for row in rows)

    return change


def a_page_for_an_image(files):
    page = b"<script>alert(1)</script>"
    name = f"files/{hashlib.sha256(page).hexdigest()}.html"
    files[name] = page
    row_with("items", 3, image=name)(files)


def without_the_last_answer(files):
    files["tables/answers.jsonl"] = b"".join(files["tables/answers.jsonl"].splitlines(True)[:-1])


def other_images(files):
    files |= {name: b"other" for name in files if name.endswith(".jpg")}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (header_with(version=999), "version 999.*Upgrade goldstd"),
        (header_with(format="other"), "not a goldstd bundle"),
        (lambda files: files.pop("bundle.json"), "not a goldstd bundle"),
        (header_with(tables={}), "does not list the tables"),
        (header_with(study=[]), "is missing or unknown"),
        (lambda files: files.pop("tables/links.jsonl"), "tables/links.jsonl is missing"),
        (lambda files: files.update({"tables/runs.jsonl": "[" * 10**5}), "not one whole JSON"),
        (without_the_last_answer, "answers.jsonl: it should have 17 rows"),
        (other_images, "does not match its checksum"),
        (a_page_for_an_image, "line 3: .* is not a JPEG"),
        (row_with("versions", file="../../db.sqlite3"), "not named by its checksum"),
        (row_with("versions", name="a/b"), "version's name"),
        (row_with("items", study=1), "'study' is missing or unknown"),
        (row_with("items", 2, key="boat"), "repeated"),
        (row_with("items", title="a\0b"), "cannot be stored"),
        (row_with("items", key="x" * 201), "at most 200"),
        (row_with("items", split="exam"), "split is none of"),
        (row_with("items", duplicate_of=6), "not in the bundle"),
        (row_with("outputs", item=0), "not in the bundle"),
        (row_with("outputs", words=[["nested"]]), "wrong kind"),
        (row_with("runs", label="x"), "label"),
        (row_with("ballots", seats=10**30), "seats"),
        (row_with("answers", seconds=float("nan")), "cannot be stored"),
        (row_with("answers", sent="yesterday"), "not a time"),
        (row_with("answers", participant=5), "not its assignment's"),
        (row_with("answers", simulated=False), "simulated and real answers are mixed"),
        (row_with("gold_rules", rule="best"), "no gold rule"),
    ],
)
def test_a_newer_damaged_or_hostile_bundle_is_refused_and_leaves_nothing(user, change, cause):
    files = unzipped(FIXTURE.read_bytes())
    change(files)
    with pytest.raises(Refusal, match=cause):
        restored(zipped(files), "copy", user)
    assert not Study.objects.visible_to(user).exists()
    assert not any(table.model.objects.exists() for table in TABLES)
    for hidden in Study.objects.all():
        folder = default_storage.base_location / hidden.folder
        assert not [path for path in folder.rglob("*") if path.is_file()]


def test_a_download_that_was_cut_short_is_refused(db):
    with pytest.raises(Refusal, match="cut short"):
        restored(FIXTURE.read_bytes()[:-100])


def test_a_study_is_never_overwritten(harbour, work):
    with pytest.raises(Conflict, match="“harbour” is taken"):
        restored(FIXTURE.read_bytes(), name="")
    job = start_restoring(ContentFile(FIXTURE.read_bytes(), "study.zip"), "race", None)
    winner = create_study("Race")
    assert "“race” is taken" in work(job).error
    assert Item.objects.count() == harbour.items.count() > winner.items.count()


def test_restoring_is_safe_to_repeat_after_a_worker_dies(user, work):
    job = start_restoring(ContentFile(FIXTURE.read_bytes(), "study.zip"), "copy", user)
    with FIXTURE.open("rb") as stream:
        unpack(Bundle(stream, "study.zip"), job.study, quiet)
        assert not Study.objects.visible_to(user).exists()
    # It dies once more, after the study is whole and before its upload is deleted.
    upload = Path(default_storage.path(job.arguments["path"]))
    assert work(job).state == "done"
    upload.parent.mkdir(parents=True, exist_ok=True)
    upload.write_bytes(FIXTURE.read_bytes())
    job.study.jobs.update(state="queued", finished=None)
    assert work(job).state == "done"
    assert Study.objects.visible_to(user).get().items.count() == Item.objects.count() == 5


def test_asking_again_for_an_unfinished_restore_joins_it(user, work):
    first, again = (
        start_restoring(ContentFile(FIXTURE.read_bytes(), "study.zip"), "copy", user)
        for _ in range(2)
    )
    assert (again, work(again).state, Study.objects.get().name) == (first, "done", "copy")
