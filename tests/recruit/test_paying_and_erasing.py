import csv
import io
import sqlite3
import subprocess
from contextlib import closing
from decimal import Decimal
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from goldstd.collect.participants import exclude, restore
from goldstd.core.errors import Refusal
from goldstd.jobs import derived
from goldstd.models import Answer, Enrolment, Participant
from goldstd.recruit import payments
from goldstd.recruit.links import invite
from goldstd.recruit.people import erase, find_person, review, standing
from tests.recruit.scripted import Script, Visitor, approval_list, bonus_list, opened


def test_those_who_earned_the_code_are_approved_even_if_their_answers_are_excluded(study):
    link = opened(study, kind="prolific", images_per_person=2)
    Script(link, "done").answer_all()
    Script(link, "disagreed").answer_all()
    Script(link, "halfway").answer()
    exclude(study.participants.get(platform_id="disagreed"))
    link.attention_checks, link.failures_to_stop = 1, 1
    link.save()
    Visitor(link, "careless").answer().check(passing=False)

    assert approval_list(link) == "done\ndisagreed\n"
    rows = csv.DictReader(io.StringIO(payments.roll(link).lstrip("\ufeff")))
    assert [(row["id"], row["outcome"], row["answers"], row["code"]) for row in rows] == [
        ("careless", "failed_attention", "1", link.failed_attention_code),
        ("disagreed", "completed", "2", link.completion_code),
        ("done", "completed", "2", link.completion_code),
        ("halfway", "unfinished", "1", ""),
    ]


def test_long_lists_come_in_parts_that_prolific_takes(study):
    link = opened(study, kind="prolific", images_per_person=3)
    crowd = Participant.objects.bulk_create(
        Participant(study=study, platform_id=f"p{n}", pseudonym=f"P-{n}") for n in range(1001)
    )
    finished = {"consent": study.consents.get(), "outcome": "completed", "answered": 3}
    Enrolment.objects.bulk_create(Enrolment(link=link, participant=p, **finished) for p in crowd)
    approvals = [approval_list(link, part).split() for part in (1, 2, 3)]
    assert [len(part) for part in approvals] == [1000, 1, 0]
    bonuses = [bonus_list(link, Decimal("0.025"), 0, n).split() for n in range(1, 7)]
    assert [len(part) for part in bonuses] == [200] * 5 + [1]
    assert bonuses[5] == ["p1000,0.08"]  # 3 × 0.025, rounded up to a whole penny.
    assert bonus_list(link, Decimal("0.5"), after=2).startswith("p0,0.50\n")
    assert bonus_list(link, Decimal("0.5"), after=3) == ""


def test_an_id_is_no_formula_in_the_list_of_everyone(study):
    link = opened(study)
    Script(link, "=SUM(A1)")
    assert not payments.roll(link).splitlines()[1].startswith("=")


def test_a_withdrawal_by_someone_who_may_only_know_the_id_can_be_undone(study):
    link = opened(study, images_per_person=3)
    owner = Visitor(link, "p1").answer()
    Visitor(link, "p1", start=False).follow("Withdraw").press("Withdraw my answers")
    person = find_person(study, "p1")
    assert standing(person) == "asked to withdraw"
    assert Answer.objects.get().status == "excluded"
    assert not owner.reload().code
    assert next(csv.DictReader(io.StringIO(payments.roll(link))))["withdrew"] == "yes"
    restore(person)
    assert Answer.objects.get().status == "counted"
    assert owner.reload().heading == "Image 2 of 3"


def test_another_link_gives_an_impostor_no_more_power(study):
    Script(opened(study), "p1").answer()
    Script(opened(study, items=0), "p1").client.post("/api/v1/participation/withdraw/")
    assert not Participant.objects.get().withdrawn


def test_a_person_is_found_by_whatever_they_can_tell_the_researcher(study):
    link = opened(study, images_per_person=1)
    invite(study, ["Ada Lovelace"])
    code = Visitor(link, study.invitations.get().code).answer().code
    person = Participant.objects.get()
    for given in (f" {person.platform_id.upper()} ", person.pseudonym, code, "ada lovelace"):
        assert find_person(study, given) == person
    with pytest.raises(Refusal, match="Nobody"):
        find_person(study, "stranger")


def test_erasure_leaves_nothing_of_a_person_and_all_of_the_others(study, work):
    link = opened(study, kind="personal")
    invite(study, ["Ada Lovelace", "Someone Else"])
    ada, other = (Visitor(link, i.code) for i in study.invitations.order_by("name"))
    other.answer()
    ada.press("Send", keyword=["quagga", "b1", "c1", "d1", "e1"])
    ada.press("Report and move on", reason="other", note="my own note")
    work(derived.refresh(study, review))
    export = default_storage.save(f"{study.folder}/exports/answers/1.csv", ContentFile(b"quagga"))
    study.derived.create(key="keywords", revision=0, data=["quagga"])
    person = find_person(study, "Ada Lovelace")
    traces = ("Lovelace", "quagga", "my own note", person.platform_id, person.pseudonym)

    erase(person)
    stored = str([list(model.objects.values()) for model in apps.get_models()])
    assert [trace for trace in traces if trace in stored] == []
    assert not default_storage.exists(export)
    assert ada.reload().status == 404
    assert other.reload().heading == "Image 2"
    assert sum(study.ballots.values_list("taken", flat=True)) == 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("someone_is_reading", [False, True])
def test_an_erased_id_is_in_none_of_the_databases_files(study, work, someone_is_reading):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's files are its administrator's")
    database = Path(connection.settings_dict["NAME"])

    def files_with_the_id():
        # In another process: closing a file here would drop this process's locks on it.
        found = subprocess.run(
            ["grep", "-ls", "5f3c0a9e7b", database, f"{database}-wal"],
            capture_output=True,
            check=False,
        )
        return found.stdout.split()

    Script(opened(study), "5f3c0a9e7b").answer()
    assert files_with_the_id()
    with closing(sqlite3.connect(database)) as reader:
        if someone_is_reading:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM goldstd_participant").fetchall()
        erase(Participant.objects.get())
    assert study.jobs.count() == someone_is_reading
    work()
    assert files_with_the_id() == []


def test_people_from_before_payments_were_recorded_keep_their_terms_and_their_code(study):
    link = opened(study, images_per_person=2)
    done, _ = Visitor(link, "done").answer().answer(), Visitor(link, "halfway").answer()
    study.links.update(images_per_person=3)
    Enrolment.objects.update(images_per_person=None, browsers="")
    import_module("goldstd.migrations.0009_terms_of_earlier_people").keep_terms(apps, None)
    terms = Enrolment.objects.order_by("pk").values_list("images_per_person", "payments_unknown")
    assert list(terms) == [(2, True), (3, True)]
    earlier = Enrolment.objects.earliest("pk")
    assert Visitor().open(f"/take-part/{earlier.first_token}/").code == earlier.code == done.code
    assert "unknown for 1 person" in payments.unknown_payments(payments.accounts(link))
