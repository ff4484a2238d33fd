"""Rule 18 for exports, bundles and erasure. test_nothing_private.py searches them all."""

import io
import json
import zipfile
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.urls import reverse

from goldstd.collect import ballots
from goldstd.collect.imports.undoing import start_undoing
from goldstd.collect.participants import participant_for, withdraw
from goldstd.golds import edits
from goldstd.models import Answer, Assignment, Enrolment, Job, Link, Output
from goldstd.publish.exports.formats import FORMATS, ExportRequest
from goldstd.publish.exports.jobs import export_file, start_export
from goldstd.recruit.links import invite, save_link
from goldstd.recruit.payments import roll
from goldstd.recruit.people import erase, find_person
from tests.factories import add_run, answer
from tests.installation import Installation
from tests.publish.helping import add_item, exported, json_lines, report, restored, table, unzipped
from tests.publish.releasing import done, frozen
from tests.recruit.scripted import Script, opened


def everything_in(study, name):
    content = exported(study, name)
    return (
        b"".join(unzipped(content).values()) if zipfile.is_zipfile(io.BytesIO(content)) else content
    )


def holding(study, word):
    return [name for name in FORMATS if word.encode() in everything_in(study, name)]


def person(study, name="p0"):
    return study.participants.get(platform_id=name)


@pytest.fixture
def cat(study):
    """p0 alone says "zebra". p5 is surplus, so the gold stays whole without p0."""
    item = add_item(study, "cat", caption="A kitten.")
    answer(item, "intuition", ["zebra", "cat"], *[["cat", "fur"]] * 5)
    add_run(study, "mine", {item: ["cat", "paw"]})
    return item


def test_a_restored_copy_counts_the_withdrawal_and_scores_the_same(study, cat):
    withdraw(person(study))
    copy = restored(exported(study, "bundle"))
    assert (copy.participants.count(), copy.participants.filter(withdrawn=True).count()) == (6, 1)
    assert Answer.objects.filter(ballot__study=copy).count() == 5
    assert report(copy, "intuition")["scores"] == report(study, "intuition")["scores"]


def test_a_withdrawn_persons_undone_answers_stay_out_too(study, tmp_path, work):
    add_item(study, "cat")
    (tmp_path / "a.csv").write_text("item,participant,task,keyword\ncat,p0,intuition,zebra\n")
    call_command("import_answers", study.name, tmp_path / "a.csv")
    done(start_undoing(study.answer_imports.get()))
    assert holding(study, "zebra") == ["bundle"]
    withdraw(person(study))
    assert holding(study, "zebra") == []


@pytest.mark.parametrize("leave", [withdraw, erase])
def test_only_the_edits_of_a_leavers_own_words_stay_behind(study, cat, leave):
    edits.merge(study, ["zebra", "fur", "paw", "kitten"], "cat")
    assert holding(study, "zebra") == ["answers", "json", "bundle"]
    leave(person(study))
    assert holding(study, "zebra") == []
    others = dict.fromkeys(["fur", "paw", "kitten"], "cat")
    assert json.loads(exported(study, "json"))["edits"] == others
    assert edits.edits_of(restored(exported(study, "bundle"))) == others


def test_an_erasure_deletes_the_edits_of_their_own_words_and_changes_no_other(study, cat):
    answer(add_item(study, "dog"), "intuition", ["pup", "anna smith"])
    edits.merge(study, ["fur"], "pup")
    edits.merge(study, ["pup"], "dog")
    edits.strike(study, ["anna smith", "unseen"])
    erase(person(study))
    assert edits.edits_of(study) == {"fur": "dog", "pup": "dog", "unseen": None}


@pytest.mark.parametrize("leave", [withdraw, erase])
def test_a_bundle_keeps_the_versions_that_have_no_word_of_a_leaver(study, cat, leave):
    frozen(study, "with-them")
    leave(person(study))
    frozen(study, "without")
    [warning] = done(start_export(study, ExportRequest("bundle"))).result["warnings"]
    assert "Left out the version with-them" in warning
    assert restored(exported(study, "bundle")).versions.get().name == "without"


def test_a_version_that_only_merged_a_leavers_word_stays_behind(study, cat):
    answer(cat, "intuition", ["okapi"], first_person=6)
    edits.merge(study, ["okapi"], "cat")
    frozen(study)
    withdraw(person(study, "p6"))
    assert holding(study, "okapi") == []


def test_what_a_learner_kept_of_a_leavers_answers_stays_behind(study, cat):
    model = study.trained_models.create(fingerprint="f", system="prior")
    model.file.save("model.npz", io.BytesIO(b"okapi"))
    run = add_run(study, "prior", {cat: ["cat"]}, learnt_from="intuition", trained_model=model)
    Output.objects.filter(run=run).update(
        neighbours=[{"sha256": "", "weight": 1, "words": ["okapi"]}]
    )
    assert everything_in(study, "bundle").count(b"okapi") == 2
    withdraw(person(study))
    assert holding(study, "okapi") == []
    assert restored(exported(study, "bundle")).runs.count() == 2


def test_a_later_copy_of_a_held_back_picture_is_held_back_too(study, cat):
    first = add_item(study, "gore", held_back=True)
    add_item(study, "gore-again", "gore", duplicate_of=first, alt="A wound.")
    answer(add_item(study, "last"), "intuition", *[["dog"]] * 5)
    assert holding(study, "gore") == ["bundle"]
    items = json.loads(exported(study, "json"))["items"]
    golds = {item["id"]: item["golds"]["intuition"]["keywords"] for item in items}
    assert golds == {"cat": {"cat": 5, "fur": 4, "zebra": 1}, "last": {"dog": 5}}
    files = unzipped(exported(study, "imagefolder"))
    assert sum(name.endswith(".jpg") for name in files) == 2
    assert b"Left out 2 items that you held back." in files["README.md"]


def test_exporting_to_a_folder_again_removes_what_is_now_held_back(study, cat, tmp_path):
    add_item(study, "dog")
    for images in (2, 1):
        call_command("export", study.name, format="imagefolder", out=tmp_path / "out")
        assert len(list(tmp_path.rglob("*.jpg"))) == images
        ballots.hold_back(study, study.items.filter(key="dog"))


@pytest.mark.parametrize("since", ["withdrawn", "held back", "upgraded"])
def test_a_stored_export_is_not_served_once_it_may_hold_too_much(
    study, cat, researcher, api, since
):
    job = done(start_export(study, ExportRequest("json")))
    page, file = (reverse(name, args=[study.name, job.pk]) for name in ("export", "export-file"))
    answer(cat, "intuition", ["late"], first_person=6)
    assert b"zebra" in researcher.get(file).getvalue()
    if since == "withdrawn":
        withdraw(person(study))
    elif since == "held back":
        ballots.hold_back(study, study.items.all())
    else:
        stored = export_file(job).path
        stored.rename(stored.with_name(str(job.pk)))  # As it once was named.
    assert researcher.get(file).status_code == 400
    assert api.get(f"/api/v1/studies/pets/exports/{job.pk}/file/").status_code == 400
    assert "no longer stored" in researcher.get(page).text


def test_neither_times_nor_order_match_an_id_to_its_pseudonym(study):
    link = opened(study, items=1)
    names = [f"worker{n}" for n in (7, 2, 9, 0, 4, 8, 1, 6, 3, 5)]
    scripts = [Script(link, name) for name in names]
    for script in scripts[:5]:
        script.answer_all()
    moment = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
    study.participants.update(joined=moment)
    Enrolment.objects.update(consented=moment, finished=moment)
    Assignment.objects.update(shown=moment)
    Answer.objects.update(sent=moment)

    files = unzipped(exported(study, "bundle"))
    assert not [name for name, content in files.items() if b"05:06" in content]
    pseudonyms = [row["pseudonym"] for row in json_lines(files["tables/participants.jsonl"])]
    assert pseudonyms == sorted(study.participants.values_list("pseudonym", flat=True))
    enrolled = [row["participant"] for row in json_lines(files["tables/enrolments.jsonl"])]
    assert enrolled == list(range(1, 11))
    assert "2026" not in roll(link)
    assert [row["id"] for row in table(roll(link).encode())] == sorted(names)


def test_an_erasure_clears_what_imports_said_of_their_files(study, cat, researcher):
    quoted = "a.csv, row 2: “zebra” was not among the words shown."
    outcomes = [
        {"state": "done", "result": {"summary": "Imported 6 answers.", "warnings": [quoted]}},
        {"state": "failed", "error": quoted},
    ]
    for outcome in outcomes:
        job = study.jobs.create(
            kind="exchange.answers", finished=study.created, arguments={"name": "a.csv"}, **outcome
        )
        assert "zebra" in researcher.get(reverse("exchange-imported", args=["pets", job.pk])).text
    erase(person(study))
    assert "zebra" not in str(list(Job.objects.values()))
    assert Job.objects.get(state="done").result["summary"] == "Imported 6 answers."


def test_exports_and_results_say_when_prolifics_statuses_were_read(study, researcher):
    link = opened(study, kind=Link.Kind.PROLIFIC, images_per_person=1)
    Script(link, "a" * 24).answer()
    link.prolific_studies.create(prolific_id="s", read=datetime(2026, 3, 4, 5, 6, tzinfo=UTC))
    job = done(start_export(study, ExportRequest("answers")))
    for page in (reverse("export", args=["pets", job.pk]), reverse("results", args=["pets"])):
        assert "last read on 2026-03-04 at 05:06 UTC" in researcher.get(page).text


def test_find_knows_the_capitals_of_every_alphabet(study):
    opened(study)
    invite(study, ["Zoë Ng"])
    personal = save_link(Link(study=study, task="intuition", kind=Link.Kind.PERSONAL))
    Script(personal, study.invitations.get().code)
    zoe = study.participants.get()
    assert find_person(study, "ZOË NG") == find_person(study, " zoe\u0308  ng") == zoe
    ivan = participant_for(study, "Иван")
    assert find_person(study, "ИВАН") == ivan


def test_a_restored_backup_lets_nobody_in_by_what_may_have_been_revoked(installation, tmp_path):
    ways_in = "[m.objects.count() for m in (ShareLink, ApiToken, SignUpLink, Session)]"
    made = installation.python(
        "from django.test import Client; from goldstd.web.tokens import issue_token; "
        "user = User.objects.create_user('ann'); issue_token(user, 'laptop'); "
        "Client().force_login(user); study = Study.objects.create(name='s', owner=user); "
        "study.sign_up_links.create(); "
        "study.versions.create(name='v1', summary={}).share_links.create(); "
        f"print({ways_in})"
    )
    assert made == "[1, 1, 1, 1]"
    installation.run("backup", tmp_path / "backup.zip")
    with Installation(tmp_path / "restored") as site:
        said = site.run("restore", tmp_path / "backup.zip").stdout
        assert "starts revoked" in said
        assert "Repeat any erasure" in said
        assert site.python(f"print({ways_in}, Version.objects.count())") == "[0, 0, 0, 0] 1"
