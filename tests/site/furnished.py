"""A study with one of everything that has an address, and a telltale word in all its texts."""

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.timezone import now

from goldstd.collect.assignments import next_assignment
from goldstd.collect.ballots import open_intuition
from goldstd.collect.participants import participant_for
from goldstd.golds import edits
from goldstd.items.importing import start_import
from goldstd.jobs import derived
from goldstd.models import Answer, Link
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.jobs import start_export
from goldstd.publish.freezing import start_freezing
from goldstd.publish.releases.details import Details
from goldstd.publish.releases.jobs import start_release, start_sharing
from goldstd.recruit.joining import join
from goldstd.recruit.links import default_link
from goldstd.reports.choices import Choices
from goldstd.results.reading import filled_in
from goldstd.results.tasks import evaluate
from goldstd.runs.importing import RunImport, start_run_import
from goldstd.runs.pools import open_context
from goldstd.web.access import create_study
from goldstd.web.tokens import issue_token
from tests.collect.helpers import submit
from tests.factories import add_item, add_run, answer, do_jobs

TELLTALE = "zqxtelltale"


def furnish():
    """The values that fill its addresses, by the part of the address before each."""
    owner = User.objects.create_user("owner")
    study = create_study(f"Study {TELLTALE}", owner, name="pets", people_per_item=2)
    texts = dict.fromkeys(("title", "text", "caption"), f"A {TELLTALE} dog.")
    item, spare = (add_item(study, key, **texts, alt="A cat.") for key in (TELLTALE, "spare"))
    run = add_run(study, "mine", {item: [TELLTALE, "dog"], spare: ["dog"]})
    open_intuition(study)
    open_context(study)
    do_jobs()
    answer(item, "intuition", [TELLTALE], ["dog"])
    answer(item, "context", [TELLTALE], [])

    link = default_link(study, "intuition", Link.Kind.PROLIFIC, 2)
    personal = default_link(study, "intuition", Link.Kind.PERSONAL)
    join(link, "a" * 24)
    person = study.participants.get(platform_id="a" * 24)
    handout = next_assignment(study.pk, person.pk, "intuition")
    submit(study.pk, person.pk, handout, [TELLTALE, "b", "c", "d", "e"])

    skipped = next_assignment(study.pk, participant_for(study, "b" * 24).pk, "intuition")
    report = study.reports.create(assignment_id=skipped.id, reason="other", note=TELLTALE)

    manifest = SimpleUploadedFile("items.csv", f"image,text\n{TELLTALE}.jpg,Text\n".encode())
    imported = start_import(study, [manifest])
    [edit] = edits.merge(study, ["dog"], TELLTALE)
    do_jobs()
    export = start_export(study, ExportRequest("csv"))
    ranked = SimpleUploadedFile("run.csv", f"item,rank,keyword\n{item.key},1,cat\n".encode())
    run_import = start_run_import(study, RunImport("theirs", ranked))
    do_jobs()
    start_freezing(study, "v1")
    derived.refresh(study, evaluate, **filled_in(study, Choices("intuition")).as_json())
    do_jobs()
    tried = study.jobs.create(
        kind="runs.try", title="Trying", state="done", finished=now(), arguments={"request": {}}
    )
    source = study.answer_imports.create(name=TELLTALE)
    source.answers.add(Answer.objects.filter(imported=True).first())
    version = study.versions.get()
    release = start_release(version, Details())
    share, _ = start_sharing(version, Details(), TELLTALE)
    do_jobs()
    token = issue_token(owner, TELLTALE)
    return {
        "token": token,
        "participant_token": join(default_link(study, "context"), "p"),
        "join": default_link(study, "context").code,
        "studies": study.name,
        "tokens": owner.api_tokens.get().pk,
        "member-links": study.sign_up_links.create().pk,
        "members": owner.username,
        "jobs": imported.pk,
        **dict.fromkeys(("import", "imports"), imported.pk),
        **dict.fromkeys(("items", "images", "held-back"), item.pk),
        **dict.fromkeys(("runs", "retry", "rename"), run.pk),
        "tries": tried.pk,
        "answers": source.pk,
        **dict.fromkeys(("log", "edits"), edit.pk),
        **dict.fromkeys(("invite", "invitations"), study.invitations.create(name=TELLTALE).pk),
        **dict.fromkeys(("assignments", "answer", "report", "image"), handout.id),
        "reports": report.pk,
        "links": link.pk,
        "payments": link.payment_lists.create(kind="bonus", paid_up_to={}, total=0).pk,
        "personal_link": personal.pk,
        "participants": person.pseudonym,
        "people": study.people_per_item,
        "run_import": run_import.pk,
        "exports": export.pk,
        "versions": "v1",
        "releases": release.pk,
        "shares": share.pk,
    }
