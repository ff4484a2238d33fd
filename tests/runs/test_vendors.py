"""Endpoints that the administrator adds, their keys (rule 17), and several models at once."""

import io
import json
import re
import zipfile
from urllib.parse import quote

import pytest
from django.contrib.auth.models import User
from django.test import Client
from selectolax.lexbor import LexborHTMLParser

from benchmarks.model_server import ModelServer, Response, completion, refusal
from goldstd.models import Endpoint
from goldstd.publish.exports.formats import FORMATS
from goldstd.site.backup import back_up
from tests.factories import add_item, add_items
from tests.installation import Installation
from tests.publish.helping import exported

MARK = "zqxmarked"
KEYS = (f"sk-a/{MARK}+1", f"sk-b/{MARK}+2")
MODEL = "/studies/pets/systems/model/"
PHOTO = {"title": "", "text": ""}


def send(client, pk="new", **form):
    return client.post("/endpoints/", {"endpoint": pk, **form}, follow=True)


def change(client, name, **form):
    row = Endpoint.objects.filter(name=name).values("name", "address", "model", "pk").get()
    return send(client, **row | form).text


@pytest.fixture
def vendors(researcher, server, settings):
    settings.GOLDSTD_ENDPOINTS = []
    with ModelServer(KEYS[0]) as one, ModelServer(KEYS[1]) as two:
        two.answer = lambda _: completion("- cat")
        send(researcher, name="One", address=one.url + "/", model="owl-1", key=one.key)
        send(researcher, name="Two", address=two.url, model="labs/hawk", key=f" {two.key}\n")
        yield one, two


def both(vendors, **more):
    return {"model-endpoint": vendors[0].url, "model-endpoint_1": vendors[1].url, **more}


def words(study):
    return {run.system: run.outputs.first().words for run in study.runs.filter(state="done")}


def files_with_a_key(home):
    return [f for f in home.rglob("*") if f.is_file() and MARK.encode() in f.read_bytes()]


@pytest.fixture(autouse=True)
def _no_keys_left(settings):
    yield
    for file in settings.GOLDSTD_HOME.glob("keys/*"):
        file.unlink()


def test_only_the_first_account_changes_endpoints_and_others_choose(study, vendors, work):
    add_items(study, 1)
    study.members.add(colleague := User.objects.create_user("colleague"))
    (client := Client()).force_login(colleague)
    before = list(Endpoint.objects.values())
    assert "administrator, researcher," in client.get("/endpoints/").text
    for pk in ("new", before[0]["id"]):
        for button in ("save", "test", "remove"):
            form = {"name": "Mine", "address": vendors[1].url + "/x", button: ""}
            assert send(client, pk, **form).status_code == 403
    assert (list(Endpoint.objects.values()), vendors[0].received) == (before, [])
    client.post(MODEL, both(vendors, run=""))
    work()
    assert words(study) == {"owl-1": ["dog", "ball"], "hawk": ["cat"]}
    assert [each.received[0].body["model"] for each in vendors] == ["owl-1", "labs/hawk"]


def test_the_test_gives_the_servers_reason(researcher, vendors):
    one, two = vendors
    assert "The test passed: owl-1 replied" in change(researcher, "One", test="")
    one.answer = lambda _: refusal(404, "No such model")
    assert "404: “No such model”" in change(researcher, "One", test="")
    one.answer = lambda _: Response(b"<html>Welcome</html>")
    assert "not a chat completion" in change(researcher, "One", test="")
    one.answer = lambda _: Response({}, 307, {"Location": f"{two.url}/chat/completions"})
    assert "answered 307" in change(researcher, "One", test="")
    assert two.received == []
    for wrong in (two.key, "abc12"):
        assert "Incorrect API key provided: [key]" in change(researcher, "One", key=wrong, test="")
    with ModelServer() as gone:
        pass
    assert "could not be reached" in change(researcher, "One", address=gone.url, test="")


def test_changing_the_address_or_removing_clears_the_key(researcher, vendors, server, settings):
    assert "is cleared" in change(researcher, "One", address=server.url, test="")
    assert "authorization" not in server.received[0].headers
    assert "answered 401" in change(researcher, "One", address=vendors[0].url, test="")
    [file] = files_with_a_key(settings.GOLDSTD_HOME)
    assert (file.read_text(), file.stat().st_mode & 0o777) == (KEYS[1], 0o600)
    pk = Endpoint.objects.get(name="Two").pk
    assert "is removed" in send(researcher, pk, remove="").text
    assert files_with_a_key(settings.GOLDSTD_HOME) == []
    assert "has been removed" in send(researcher, pk, name="Two", address=vendors[1].url).text


def test_a_bad_form_changes_nothing_and_does_not_show_the_key(researcher, vendors):
    for form, fault in [
        ({"address": vendors[1].url + "/chat/completions"}, "already exists"),
        ({"address": "localhost"}, "An endpoint is an address"),
        ({"key": f"Bearer {KEYS[0]}"}, "Paste the key alone"),
        ({"address": f"{vendors[0].url}?key={KEYS[0]}"}, "cannot hold a password"),
    ]:
        page = change(researcher, "One", **{"key": KEYS[0]} | form)
        assert (fault in page, MARK in page) == (True, False)
    assert "The test passed" in change(researcher, "One", test="")


def test_the_api_and_the_command_use_each_stored_key(study, vendors, api, work, command):
    add_items(study, 1)
    offered = api.get("/api/v1/endpoints/").json()
    assert offered[0] == {"name": "One", "address": vendors[0].url, "model": "owl-1"}
    models = [{"endpoint": each["address"]} for each in offered]
    asked = {"systems": ["vlm"], "models": models, "prompts": [{"prompt": "Tags?", "name": "x"}]}
    api.post("/api/v1/studies/pets/runs/", asked, format="json")
    work()
    command("run_systems", "--system=vlm", f"--set=endpoint={vendors[1].url}", "--set=model=kite")
    assert words(study) == {"owl-1-x": ["dog", "ball"], "hawk-x": ["cat"], "kite": ["cat"]}
    models.append({"endpoint": vendors[0].url + "/other"})
    for route in ("runs/", "runs/try/"):
        reply = api.post(f"/api/v1/studies/pets/{route}", asked | {"prompts": []}, format="json")
        assert "may not call" in reply.text


def test_a_model_that_fails_stops_no_other(study, vendors, researcher, work):
    add_items(study, 2)
    vendors[0].key = "another"
    tried = researcher.post(MODEL, both(vendors)).url
    researcher.post(MODEL, both(vendors, run=""))
    work()
    assert words(study) == {"hawk": ["cat"]}
    for address in (tried, "/studies/pets/systems/"):
        assert "Incorrect API key" in researcher.get(address).text


def test_the_forecast_is_what_the_run_then_takes(study, vendors, researcher, work):
    for number in range(12):
        add_item(study, f"photo{number}", **PHOTO)
    assert "12 requests" in researcher.get(MODEL).text

    def forecast():
        address = researcher.post(MODEL, both(vendors)).url
        work()
        rows = LexborHTMLParser(researcher.get(address).text).css("#forecast tbody tr")
        return [[cell.text() for cell in row.iter()] for row in rows]

    # Five of twelve were tried, and the stand-in counts 100 tokens in and 7 out.
    assert forecast() == [[name, "7", "700", "49", "5"] for name in ("owl-1", "hawk")]
    researcher.post(MODEL, both(vendors, run=""))
    work()
    assert [len(each.received) for each in vendors] == [5 + 7] * 2
    assert 'id="forecast"' not in researcher.get(MODEL).text
    assert forecast() == [[name, "0", "0", "0", "12"] for name in ("owl-1", "hawk")]


def test_a_study_of_photos_leads_with_models(study, vendors, researcher, work):
    add_items(study, 2, **PHOTO)
    for _ in ("before a run", "after it"):
        text = (
            LexborHTMLParser(researcher.get("/studies/pets/systems/").text).css_first("main").text()
        )
        assert not re.findall(r"(?i).{0,30}(?:page|caption|knowledge)", text)
        assert text.index("Where it runs") < text.index("siglip")
        researcher.post(MODEL, both(vendors, run=""))
        work()


def test_no_byte_that_leaves_holds_a_key(
    transactional_db, study, vendors, researcher, api, work, settings, tmp_path, caplog
):
    for number in range(5):
        add_item(study, f"photo{number}")
    key = KEYS[0]
    echoes = [
        completion(f"dog, {key}"),
        refusal(400, f"Bad request with {quote(key, safe='')}"),
        Response(json.dumps({"detail": key}).replace("/", "\\/").encode(), 400),
        completion("- dog", finish=f"error {key}"),
        Response(completion("- dog").body | {"model": key}),
    ]
    vendors[0].answer = lambda request: echoes[request.number % 5]
    pages = [change(researcher, "One", test="") for _ in echoes]
    tried = researcher.post(MODEL, both(vendors)).url
    researcher.post(MODEL, both(vendors, run=""))
    work()
    for address in (tried, "/studies/pets/systems/", "/studies/pets/systems/runs/owl-1-1/"):
        pages.append(researcher.get(address).text)
    assert all("[key]" in page for page in pages[1:4] + pages[5:])
    pages += [api.get(f"/api/v1/{at}").text for at in ("endpoints/", "studies/pets/runs/")]
    assert MARK not in str([pages, caplog.text, list(study.jobs.values())])

    back_up(backup := tmp_path / "backup.zip")
    for data in [backup.read_bytes(), *(exported(study, name) for name in FORMATS)]:
        assert MARK.encode() not in unpacked(data)
    assert {file.parent.name for file in files_with_a_key(settings.GOLDSTD_HOME)} == {"keys"}

    with Installation(tmp_path / "restored") as site:
        assert "its key again" in site.run("restore", backup).stdout
        assert files_with_a_key(site.home) == []
        assert "The key of “One” must be given again" in site.python(SHOW_PAGE)
        sent = len(vendors[1].received)
        settings = [f"--set=endpoint={vendors[1].url}", "--set=model=kite"]
        failed = site.run("run_systems", "pets", "--system=vlm", *settings, check=False)
        assert ("must be given again" in failed.stderr, len(vendors[1].received)) == (True, sent)


SHOW_PAGE = """
from django.contrib.auth.models import User
from django.test import Client

client = Client(headers={"Host": "localhost"})
client.force_login(User.objects.get())
print(client.get("/endpoints/").text)
"""


def unpacked(data):
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return data + b"".join(unpacked(archive.read(name)) for name in archive.namelist())
