"""Rule 18: only what was chosen is published."""

import json
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.test import Client

from goldstd.collect import participants
from goldstd.collect.ballots import hold_back
from goldstd.core.errors import Refusal
from goldstd.golds import edits
from goldstd.items.corrections import remove_item
from goldstd.models import Enrolment, Submission, WithdrawalRequest
from goldstd.publish.freezing import start_freezing
from goldstd.publish.releases.details import Details
from goldstd.publish.releases.jobs import start_release, start_sharing, zip_to_serve
from goldstd.publish.versions import counts_a_leaver
from tests.factories import add_item, add_run, answer, open_context
from tests.publish.releasing import all_text, done, frozen, released, scored, write_run

FORM = "/studies/pets/golds/versions/v1/release/"


@pytest.fixture
def items(study):
    """A dog with a manifest's id, and a cat whose id was made from its file's name."""
    extra = {"WorkerId": "SECRET-worker", "site": "SECRET-ward"}
    dog = add_item(study, "dog", image_name="SECRET_4.jpg", extra=extra | {"gps": "SECRET-51.5"})
    cat = add_item(study, "SECRET_smith", key_is_given=False, extra=extra)
    answer(dog, "intuition", ["dog", "ball"], *[["dog"]] * 4)
    answer(cat, "intuition", *[["tabby"]] * 5)
    add_run(study, "mine", {dog: ["dog", "sky"], cat: ["mouse", "sky"]})
    add_run(study, "partial", {dog: ["ball"]})
    return dog, cat


@pytest.fixture(params=["new", "old"])
def version(request, study, items):
    """An old one does not say whom it counted."""
    version = frozen(study)
    if request.param == "old":
        del version.summary["counted"]
        version.save()
    return version


def person(study, name):
    return study.participants.get(platform_id=name)


def shared(version, **details):
    link, job = start_sharing(version, Details(**details))
    done(job)
    return f"/shared/{link.code}/"


def figures(report):
    return {s["system"]: (s["correct"], s["proposed"], s["relevant"]) for s in report["scores"]}


def stored_report(folder, gold="intuition"):
    return json.loads((folder / "version.json").read_text())["golds"][gold]["report"]


def test_no_column_or_file_name_goes_in_unless_it_is_chosen(study, items, tmp_path):
    version = frozen(study)
    assert "secret" not in all_text(released(version, tmp_path / "a")).lower()
    folder = released(version, tmp_path / "b", fields=["gps"])
    assert all_text(folder).count("SECRET") == all_text(folder).count("SECRET-51.5") == 2
    run = write_run(tmp_path / "new.csv", {"dog": ["dog"]})
    assert scored(folder, run, "--gold=intuition", "--where=gps=SECRET-51.5")["items"] == 1
    with pytest.raises(Refusal, match=r"no column “GPS”\. They have “WorkerId”, “gps” and “site”"):
        start_release(version, Details(fields=["GPS"]))


def test_an_id_is_replaced_if_its_page_or_a_former_picture_gave_it(study, items, tmp_path):
    add_item(study, "SECRET-letter", key_is_given=False, image_name="figure1.jpg")
    assert "SECRET" not in all_text(released(frozen(study), tmp_path))


def test_a_run_with_the_studys_own_ids_scores_as_against_the_version(study, tmp_path):
    photos = [add_item(study, f"photo{n}", key_is_given=False) for n in range(12)]
    for n, photo in enumerate(photos):
        answer(photo, "intuition", *[[f"word{n % 3}", f"word{n % 5 + 3}"]] * 5)
    add_run(study, "mine", {photo: ["word0", "word4"] for photo in photos})
    version = frozen(study)
    words = {f"photo{n}" + (".jpg" if n % 2 else ""): ["word1", "word3"] for n in range(12)}
    run, folder = write_run(tmp_path / "new.csv", words), released(version, tmp_path / "r")
    ours, theirs = (scored(each, run, "--gold=intuition") for each in (version.file.path, folder))
    assert "photo1" not in all_text(folder)
    assert (ours["scores"], ours["comparisons"]) == (theirs["scores"], theirs["comparisons"])


def test_a_blind_release_has_nothing_that_the_researcher_named(study, tmp_path, researcher):
    type(study).objects.update(title="LAB title")
    dog, cat = add_item(study, "dog"), add_item(study, "cat")
    settings = {"model": "ft:gpt-4o:LAB:person", "prompt": "LAB prompt", "temperature": 0.5}
    old = add_run(study, "LAB-old", {dog: ["dog"]}, hidden=True)
    new = add_run(study, "LAB-new", {dog: ["dog", "rude", "sky"]}, parameters=settings)
    add_run(study, "tfidf", {dog: ["sky"], cat: ["cat"]}, built_in="tfidf")
    add_run(study, "LAB-unscored", {dog: ["dog"]}, caption="withheld")
    study.rounds.create(number=1, depth=20).runs.set([old, new])
    open_context(study, {dog: ["dog", "rude"], cat: ["cat"]})
    answer(dog, "context", *[["dog"]] * 5)
    answer(cat, "context", *[["cat"]] * 5)
    edits.strike(study, ["rude"])
    version, typed = frozen(study, "LAB-final"), {"consent": "LAB board", "anonymous": True}

    folder = released(version, tmp_path / "blind", **typed)
    text = all_text(folder)
    assert ("LAB" in text, "pets" in text.lower()) == (False, False)
    assert "temperature = 0.5" in text
    download = researcher.get(f"/studies/pets/golds/releases/{study.jobs.latest('pk').pk}/file/")
    assert download.filename == "benchmark-1.zip"
    run = write_run(tmp_path / "new.csv", {"dog": ["rude", "dog"]})
    # The struck-out word is ignored, though the study's name salted its digest.
    assert figures(scored(folder, run, "--gold=context")) == {
        "tfidf": (1, 2, 2),
        "new": (1, 1, 1),
        "system1": (1, 2, 1),
    }
    kept = dict.fromkeys(("keep_names", "keep_settings", "keep_consent"), True)
    text = all_text(released(version, tmp_path / "kept", **typed, **kept))
    assert all(part in text for part in ("LAB-final", "LAB-new", "LAB prompt", "LAB board"))
    assert "LAB title" not in text


def test_the_form_shows_the_values_and_adds_nothing_by_itself(study, items, researcher):
    study.runs.update(parameters={"prompt": "Name what you see."})
    frozen(study)
    page = researcher.get(FORM).text
    assert all(value in page for value in ("SECRET-51.5", "Name what you see.", "mine, partial"))
    researcher.post(FORM, {"authors": "Doe, Jane", "consent": "Board 7", "pay": "£9"})
    researcher.post(FORM, {"anonymous": "on", "fields": "gps", "keep_names": "on"})
    assert study.jobs.latest("pk").arguments["details"]["fields"] == ["gps"]
    initial = researcher.get(FORM).context["form"].initial
    assert {name for name in initial if initial[name]} == {"authors", "anonymous"}


def test_enter_makes_the_link_that_was_named_and_the_version_lists_it(study, items, researcher):
    version = frozen(study)
    researcher.post(FORM, {"name": "Ann", "make": "zip"})
    assert not version.share_links.exists()
    researcher.post(FORM, {"name": "Ann"})
    assert version.share_links.get().code in researcher.get(version.get_absolute_url()).text


def ask_to_withdraw(someone):
    WithdrawalRequest.objects.create(participant=someone)
    participants.exclude(someone)


@pytest.mark.parametrize("leave", [participants.withdraw, participants.erase, ask_to_withdraw])
def test_all_stops_when_someone_who_was_counted_leaves(study, items, version, researcher, leave):
    address, job = shared(version), done(start_release(version, Details()))
    queued, stored = start_release(version, Details(title="Late")), version.file.read()
    leave(person(study, "p0"))
    for refused in (lambda: start_release(version, Details()), lambda: zip_to_serve(job).open()):
        with pytest.raises(Refusal, match="Freeze a new version"):
            refused()
    with pytest.raises(AssertionError, match="since withdrawn or been erased"):
        done(queued)
    assert [Client().get(address + page).status_code for page in ("", "release.zip")] == [410, 410]
    for page in (FORM, version.get_absolute_url()):
        assert "Freeze a new version" in researcher.get(page).text
    assert Path(version.file.path).read_bytes() == stored


def test_nothing_stops_for_someone_who_was_not_counted(study, items, version):
    address = shared(version)
    answer(items[0], "intuition", ["wolf"], ["fox"], first_person=7)
    participants.withdraw(person(study, "p7"))
    participants.erase(person(study, "p8"))
    participants.exclude(person(study, "p1"))
    assert Client().get(address).status_code == 200


def test_a_later_answer_with_the_same_words_hides_no_leaver(study, items, version):
    for item, word in zip(items, ("dog", "tabby"), strict=True):
        answer(item, "intuition", [word], first_person=7)
    participants.erase(person(study, "p1"))
    assert counts_a_leaver(version)


def test_a_merge_does_not_keep_the_word_of_someone_who_left(study, items, tmp_path):
    answer(items[0], "intuition", ["myaddress"], first_person=7)
    edits.merge(study, ["myaddress", "ball"], "dog")
    version = frozen(study)
    participants.withdraw(person(study, "p7"))
    folder = released(version, tmp_path)
    assert "myaddress" not in all_text(folder)
    assert "ball,dog" in (folder / "data/edits.csv").read_text()


@pytest.mark.parametrize("when", ["before", "after"])
def test_an_image_that_is_held_back_is_neither_scored_nor_released(study, items, tmp_path, when):
    version = frozen(study) if when == "after" else None
    hold_back(study, study.items.filter(pk=items[1].pk))
    folder = released(version or frozen(study), tmp_path / "release")
    text, report = all_text(folder), stored_report(folder)
    assert not any(part in text for part in ("tabby", "mouse", items[1].image_sha256[:16]))
    assert len(list(folder.rglob("*.jpg"))) == 2
    # The dog alone: its gold is dog and ball.
    assert figures(report) == {"mine": (1, 2, 2), "partial": (1, 1, 2)}
    assert report["left_out"] == [{"reason": "held back", "items": 1}]
    again = scored(folder, write_run(tmp_path / "new.csv", {"dog": ["dog"]}), "--gold=intuition")
    assert (figures(again)["mine"], again["left_out"]) == ((1, 2, 2), report["left_out"])


def test_what_was_made_before_an_image_was_held_back_is_served_no_more(study, items, work):
    version = frozen(study)
    address, job = shared(version), done(start_release(version, Details()))
    picture = f"{address}data/images/{items[1].image_sha256[:16]}.jpg"
    assert Client().get(picture).status_code == 200
    hold_back(study, study.items.filter(pk=items[1].pk))
    assert Client().get(picture).status_code == 503
    with pytest.raises(Refusal, match="outdated"):
        zip_to_serve(job).open()
    work()
    assert (Client().get(picture).status_code, Client().get(address).status_code) == (404, 200)
    study.items.update(held_back=True)
    assert "Every image" in work(start_release(version, Details())).error


def test_removing_an_image_that_is_held_back_does_not_bring_it_back(study, items, work):
    spare = add_item(study, "spare")
    address = shared(frozen(study))
    hold_back(study, study.items.filter(pk=spare.pk))
    remove_item(spare)
    assert Client().get(address).status_code == 503
    work()
    assert b"spare" not in Client().get(f"{address}version.json").getvalue()


def test_a_link_from_before_the_rule_is_made_again_at_its_address(version, work):
    link = version.share_links.create(details={"anonymous": True, "consent": "SECRET board"})
    old = [
        f"{version.releases_folder}/{name}" for name in (f"link-{link.pk}/version.json", "7.zip")
    ]
    for name in old:
        default_storage.save(name, ContentFile(b"SECRET"))
    assert Client().get(f"/shared/{link.code}/version.json").status_code == 503
    work()
    for page in ("version.json", "release.json", "datasheet.html"):
        assert b"SECRET" not in Client().get(f"/shared/{link.code}/{page}").getvalue()
    assert not any(map(default_storage.exists, old))


def test_a_version_of_the_first_format_leaves_out_what_is_held_back(harbour, tmp_path):
    hold_back(harbour, harbour.items.filter(key="gull"))
    text = all_text(released(harbour.versions.get(name="v1"), tmp_path, anonymous=True))
    assert ("sail" in text, "gull" in text, "Harbour" in text) == (True, False, False)


def enrol(study, name, **link):
    consent, _ = study.consents.get_or_create(version=1, text="I agree.")
    made = study.links.create(task="intuition", images_per_person=2, **link)
    return Enrolment.objects.create(
        link=made, participant=person(study, name), consent=consent, answered=2, images_per_person=2
    )


def test_it_is_refused_until_prolifics_statuses_are_read(study, items, work, monkeypatch):
    monkeypatch.delenv("PROLIFIC_TOKEN", raising=False)
    version = frozen(study)
    enrol(study, "p0", kind="prolific")
    link, sharing = start_sharing(version, Details())
    for job in (start_freezing(study, "v2"), start_release(version, Details()), sharing):
        assert "read the statuses" in work(job).error
    for _ in range(2):
        assert Client().get(f"/shared/{link.code}/").status_code == 503
        work()


def test_the_datasheet_has_the_recorded_pay_and_platform(study, items, tmp_path):
    enrol(study, "p0", platform="sona")
    paid = enrol(study, "p1", kind="prolific")
    Enrolment.objects.filter(pk=paid.pk).update(prolific_submission="s1")
    there = paid.link.prolific_studies.create(prolific_id="a", reward=90, currency="GBP")
    Submission.objects.create(study=there, prolific_id="s1", status="APPROVED", enrolment=paid)
    text = (released(frozen(study), tmp_path) / "README.md").read_text().replace("\\", "")
    assert "People came through SONA and through Prolific." in text
    assert "the reward on Prolific was 0.90 GBP a person for 2 images" in text


def test_the_command_and_the_api_take_the_columns(study, items, api, tmp_path):
    frozen(study)
    call_command("release", "pets", "v1", "--field=gps", "--out", tmp_path / "out")
    first = json.loads((tmp_path / "out/data/items.jsonl").read_text().splitlines()[0])
    assert first["fields"] == {"gps": "SECRET-51.5"}
    shares = "/api/v1/studies/pets/versions/v1/shares/"
    assert api.post(shares, {"fields": ["gps"]}, "json").json()["details"]["fields"] == ["gps"]
    assert api.post(shares, {"fields": ["nothing"]}, "json").status_code == 400
