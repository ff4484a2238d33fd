"""Rule 18: a mark in each place where private text enters, sought in every byte that goes out.

A mark is "zq", a place and "q": one plain word, which no normaliser or escaping changes.
"""

import io
import re
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.test import Client
from django.utils.timezone import now
from PIL import Image, PngImagePlugin

from goldstd.collect import ballots
from goldstd.collect.participants import exclude, withdraw
from goldstd.core.errors import Refusal
from goldstd.golds import edits
from goldstd.models import Enrolment, Link
from goldstd.publish.exports.formats import FORMATS, ExportRequest
from goldstd.publish.exports.jobs import export_file, start_export
from goldstd.publish.releases.details import Details
from goldstd.publish.releases.jobs import start_release, start_sharing, zip_to_serve
from goldstd.recruit.links import invite, save_link
from goldstd.recruit.people import erase
from goldstd.web.access import create_study
from tests.factories import add_run, jpeg
from tests.items.samples import manifest, write
from tests.publish import helping as exchange
from tests.publish.releasing import done, frozen, zipped
from tests.publish.test_pictures import tagged
from tests.recruit.scripted import WORDS, Script

PUBLIC = {"keyword", "givenid", "caption"}
NAMED = {"studyname", "studytitle", "system", "prompt", "model", "consent", "instructions"}
NAMED |= {"author", "contact", "ethics", "version", "judgename"}
COUNTED = {"question", "commonchoice"}
WORKING = {"column", "columnname", "filename", "idfromname", "excluded", "checkpoint", "endpoint"}
HELD = {f"{when}{part}" for when in ("heldbefore", "heldafter") for part in ("id", "text", "word")}
PRIVATE_COPY = {"exif", "linkname", "answerfile", "reportnote", "reply", "rarechoice"}
PRIVATE_COPY |= {"judgeaddress", "judgefunction", "judgeerror", "formerword"}
NOWHERE = {"researcher", "platformid", "importedid", "volunteer", "completioncode", "returnurl"}
NOWHERE |= {"prolificid", "sharename", "withdrawn", "withdrawnnote", "asked", "erased", "erasedid"}
NOWHERE |= {"leaversreply"}

MAY_HOLD = {
    "anonymous release": PUBLIC,
    "release": PUBLIC | NAMED | COUNTED,
    "inputs": PUBLIC | {"studytitle"},
    "imagefolder": PUBLIC | {"studytitle", "column", "columnname", "idfromname"},
    "working export": PUBLIC | NAMED | WORKING,
    "bundle": PUBLIC | NAMED | COUNTED | WORKING | HELD | PRIVATE_COPY,
}


def mark(place):
    return f"zq{place}q"


def marks_in(data):
    """In any capitals, as UTF-8 or UTF-16, and inside zips and the packed texts of images."""
    text = data.replace(b"\0", b"").decode("latin-1").lower()
    found = set(re.findall(r"zq([a-z]+?)q", text)) & {*MAY_HOLD["bundle"], *NOWHERE}
    if data.startswith(b"PK"):
        found = found.union(*map(marks_in, exchange.unzipped(data).values()))
    elif data.startswith((b"\x89PNG", b"\xff\xd8", b"RIFF")):
        image = Image.open(io.BytesIO(data))
        image.load()
        found |= marks_in(repr(image.info).encode())
    return found


def test_the_search_finds_a_mark_however_it_is_packed():
    notes, png = PngImagePlugin.PngInfo(), io.BytesIO()
    notes.add_text("Author", mark("exif") * 9, zip=True)
    Image.new("RGB", (4, 4)).save(png, "PNG", pnginfo=notes)
    files = {"a.png": png.getvalue(), "b": mark("column").upper().encode("utf-16")}
    for _ in range(2):
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        files = {mark("filename"): out.getvalue()}
    assert marks_in(out.getvalue()) == {"exif", "column", "filename"}


def import_items(study, folder):
    ids = [mark("givenid"), "", "c", "d", mark("heldbeforeid"), mark("heldafterid")]
    rows = []
    for n, (key, kind) in enumerate(zip(ids, ["JPEG", "PNG", "WEBP"] * 2, strict=True)):
        name = f"{mark('filename' if key else 'idfromname')}{n}.{kind.lower()}"
        picture = Image.open(io.BytesIO(jpeg(n)))
        write(folder, {name: tagged(picture, kind, 6 if n == 3 else 1, mark("exif").encode())})
        about = mark({4: "heldbeforetext", 5: "heldaftertext"}.get(n, "caption"))
        texts = dict.fromkeys(("title", "text", "caption", "credit", "licence"), f"A {about} dog.")
        columns = {"photographer_email": mark("column"), mark("columnname"): "ab"[n % 2]}
        rows.append({"id": key, "image": name, "alt": f"The {about}.", **texts, **columns})
    call_command("import_items", study.name, manifest(folder, rows, images=0))
    return list(study.items.order_by("pk"))


def collect(study, items):
    """Six people give each image their own mark, on two links and in a file."""
    ballots.open_intuition(study)
    study.consents.create(version=1, text=mark("consent"))
    study.briefings.create(task="intuition", instructions=mark("instructions"))
    terms = {"name": mark("linkname"), "completion_code": mark("completioncode")}
    terms["return_url"] = f"https://example.org/{mark('returnurl')}"
    link = save_link(Link(study=study, task="intuition", **terms))
    personal = save_link(Link(study=study, task="intuition", kind="personal"))
    invite(study, [mark("volunteer")])
    people = {}
    for place in ("withdrawn", "asked", "keyword", "excluded"):
        name = study.invitations.get().code if place == "keyword" else mark("platformid") + place
        script = Script(personal if place == "keyword" else link, name)
        people[place] = study.participants.get(platform_id=name)
        if place in ("withdrawn", "excluded"):
            note = mark("withdrawnnote" if place == "withdrawn" else "reportnote")
            report = f"/api/v1/assignments/{script.next()['id']}/report/"
            script.client.post(report, {"reason": "other", "note": note}, "json")
        while script.answer([mark(place), *WORDS[:4]]):
            pass
    Enrolment.objects.update(prolific_submission=mark("prolificid"))
    rows = ["item,participant,task,keyword"]
    for n, item in enumerate(items):
        word = mark({4: "heldbeforeword", 5: "heldafterword"}.get(n, "keyword"))
        rows += [f"{item.key},{mark('erasedid')},intuition,{mark('erased')}"]
        rows += [f"{item.key},{mark('importedid')}{n % 4}{p},intuition,{word}" for p in range(5)]
    file = write(Path(default_storage.path("")), {mark("answerfile"): "\n".join(rows)})
    call_command("import_answers", study.name, file / mark("answerfile"))
    return people | {"erased": study.participants.get(platform_id=mark("erasedid"))}


def ask(study, people):
    """Many people share a choice, and one who counts makes another. All type a reply."""
    choices = [mark("commonchoice"), mark("rarechoice")]
    chosen = study.questions.create(text=mark("question"), choices=choices, place=0)
    typed = study.questions.create(text="Where do you live?", place=1)
    for person in study.participants.filter(platform_id__startswith=mark("importedid")):
        text = choices[0] if person.platform_id[-2] in "01" else ""
        chosen.replies.create(participant=person, text=text)
    chosen.replies.create(participant=people["keyword"], text=choices[1])
    for place, person in people.items():
        stays = place in ("keyword", "excluded")
        typed.replies.create(participant=person, text=mark("reply" if stays else "leaversreply"))


def judge(study, items):
    """It has also seen a word that no current run has, and both images that are held back."""
    parameters = {"endpoint": f"https://{mark('judgeaddress')}.test"}
    parameters["function"] = f"/{mark('judgefunction')}.py:fits"
    made = study.judges.create(name=mark("judgename"), parameters=parameters, finished=now())
    for n, item in enumerate(items):
        word = mark({4: "heldbeforeword", 5: "heldafterword"}.get(n, "formerword"))
        made.judgements.create(item=item, fits={"dog": True, word: False}, error=mark("judgeerror"))


def export(study, name):
    return done(start_export(study, ExportRequest(name)))


def read(file):
    with file:
        return file.read()


def shared_files(link):
    """Whatever a stranger is given for any file that is stored for the link."""
    folder = Path(default_storage.path(link.folder))
    names = ["", *(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())]
    replies = {name: Client().get(urlsplit(link.address).path + name) for name in names}
    return {name or "home": r.getvalue() for name, r in replies.items() if r.status_code == 200}


@pytest.mark.django_db
def test_nothing_private_is_in_any_release_link_or_export(django_user_model, tmp_path, work):
    owner = django_user_model.objects.create_user(mark("researcher"))
    study = create_study(mark("studytitle"), owner, name=mark("studyname"))
    items = import_items(study, tmp_path)
    settings = {"prompt": mark("prompt"), "model": f"ft:gpt-4o:{mark('model')}"}
    settings |= {"endpoint": f"https://{mark('endpoint')}.test", "file": f"/{mark('checkpoint')}"}
    words = {item: ["dog"] for item in items} | {items[5]: [mark("heldafterword")]}
    add_run(study, mark("system"), words, parameters=settings)
    people = collect(study, items)
    ask(study, people)
    judge(study, items)
    edits.merge(study, [mark("asked"), mark("erased"), mark("heldbeforeword")], "dog", owner)
    edits.undo(edits.strike(study, [mark("withdrawn")], owner)[0], owner)
    ballots.hold_back(study, study.items.filter(pk=items[4].pk))
    typed = {"authors": mark("author"), "contact": mark("contact"), "consent": mark("ethics")}
    forms = {"release": Details(**typed), "anonymous release": Details(**typed, anonymous=True)}

    # Made while everyone counts: the marks are there to be found, and none of it may stay on offer.
    early = frozen(study, "v1")
    stored = {name: export(study, name) for name in FORMATS}
    release = done(start_release(early, forms["release"]))
    link, job = start_sharing(early, forms["release"], mark("sharename"))
    done(job)
    assert marks_in(read(export_file(stored["bundle"]).open())) >= {
        "withdrawn",
        "withdrawnnote",
        "erased",
    }
    assert marks_in(read(zip_to_serve(release).open())) >= {"withdrawn", "heldaftertext"}
    assert marks_in(exchange.zipped(shared_files(link))) >= {"withdrawn", "heldaftertext"}
    call_command("dumpdata", output=tmp_path / "all.json")
    in_database = marks_in((tmp_path / "all.json").read_bytes())
    assert in_database == MAY_HOLD["bundle"] - {"exif", "version"} | NOWHERE

    withdraw(people["withdrawn"])
    for job in stored.values():
        with pytest.raises(Refusal, match="no longer stored"):
            export_file(job).open()
    with pytest.raises(Refusal):
        zip_to_serve(release).open()
    with pytest.raises(Refusal):
        done(start_release(early, Details()))
    assert not shared_files(link)

    later = Script(study.links.get(kind="generic"), people["asked"].platform_id)
    later.client.post("/api/v1/participation/withdraw/")
    assert people["asked"].withdrawal_request
    exclude(people["excluded"])
    erase(people["erased"])
    version = frozen(study, mark("version"))
    links = {kind: start_sharing(version, form, mark("sharename")) for kind, form in forms.items()}
    work()
    ballots.hold_back(study, study.items.filter(pk=items[5].pk))

    found = {}
    for name in FORMATS:
        kind = name if name in MAY_HOLD else "working export"
        found[name, kind] = marks_in(read(export_file(export(study, name)).open()))
    for kind, form in forms.items():
        found["zip", kind] = marks_in(zipped(version, **vars(form)))
        link = links[kind][0]
        before_it_is_made_again = marks_in(exchange.zipped(shared_files(link)))
        work()
        found["link", kind] = before_it_is_made_again | marks_in(
            exchange.zipped(shared_files(link))
        )
    leaks = {where: marks - MAY_HOLD[where[1]] for where, marks in found.items()}
    assert {where: marks for where, marks in leaks.items() if marks} == {}
    assert all(marks >= PUBLIC for (name, _), marks in found.items() if name in ("zip", "link"))
    assert found["zip", "release"] >= COUNTED | {"judgename"}
    assert found["json", "working export"] >= PUBLIC | WORKING
    assert found["bundle", "bundle"] >= PUBLIC | WORKING | HELD | PRIVATE_COPY
