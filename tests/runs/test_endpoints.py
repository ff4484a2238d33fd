"""`vlm` against a stand-in that refuses, stalls, limits and talks nonsense."""

import base64
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate
from threading import Barrier

import pytest
from django.core.management import CommandError
from django.db import connections
from PIL import Image

from benchmarks.model_server import ModelServer, Response, completion, refusal
from goldstd.core.errors import Refusal
from goldstd.jobs.execution import Superseded
from goldstd.runs.current import current_runs
from goldstd.runs.request import RunRequest, checked
from goldstd.runs.tasks import retry_failures, run_model_here, start_runs
from tests.factories import add_item, add_items
from tests.publish.helping import add_item as add_stored_item
from tests.publish.helping import exported, quiet, restored, unzipped

KEY = "sk-a-telltale-key"


def here(study, server, progress=quiet, **settings):
    request = RunRequest(["vlm"], {"endpoint": server.url, "model": "seer", **settings})
    return run_model_here(study, checked(study, request), progress)


def test_a_run_records_model_prompt_replies_and_tokens(study, server, ask):
    add_items(study, 3)
    assert ask(prompt="Name things.").result["runs"] == ["seer-1"]
    run = study.runs.get()
    assert (run.parameters["model"], run.parameters["prompt"]) == ("seer", "Name things.")
    assert [run.usage[n] for n in ("prompt_tokens", "reply_tokens")] == [300, 21]
    assert run.usage["models"] == ["seer-2025"]
    assert list(run.outputs.values_list("words", "raw")) == 3 * [
        (["dog", "ball"], "1. A dog\n2. Balls")
    ]
    request = server.received[0]
    assert (request.path, request.text) == ("/v1/chat/completions", "Name things.")
    kind, data = request.body["messages"][0]["content"][0]["image_url"]["url"].split(",")
    assert kind == "data:image/jpeg;base64"
    assert Image.open(io.BytesIO(base64.b64decode(data))).size == (320, 280)


def test_a_reply_can_be_read_as_a_description_without_asking_again(study, server, ask):
    add_items(study, 1)
    server.answer = lambda _: completion("A photo of two dogs chasing a ball.")
    ask()
    ask(reply="description", prompt=server.received[0].text)
    assert study.runs.get(label="seer-2").outputs.get().words == ["dog", "ball"]
    assert len(server.received) == 1


@pytest.mark.parametrize(("sees", "sent"), [("image", 1), ("page", 2), ("both", 2)])
def test_it_sees_no_exam_and_the_same_input_is_sent_once(study, server, ask, sees, sent):
    add_item(
        study,
        "a",
        text="A lion. A zebra grazes here.",
        caption="A zebra grazes here.",
        alt="A giraffe.",
    )
    assert ask(sees=sees).result["runs"] == ["seer-1", "seer-2"]
    bodies = [json.dumps(request.body) for request in server.received]
    assert len(bodies) == sent
    assert not any("giraffe" in body or "a.jpg" in body for body in bodies)
    assert sum("zebra" in body for body in bodies) == sent - 1
    assert {"lion" in body for body in bodies} == {sees != "image"}
    assert {"image_url" in body for body in bodies} == {sees != "page"}
    withheld = current_runs(study, "caption")[0].outputs.get().reply
    assert (withheld == current_runs(study, "alt")[0].outputs.get().reply) == (sent == 1)


def test_requests_go_side_by_side_and_no_more_than_was_set(study, server, ask):
    add_items(study, 30)
    together = Barrier(3, timeout=30)

    def answer(request):
        together.wait()
        return completion("- dog", seconds=0.01)

    server.answer = answer
    job = ask(concurrency=3)
    assert (study.runs.get().covered, server.most_at_once) == (30, 3)
    assert (job.done, job.total) == (30, 30)


def test_nothing_is_paid_for_twice(study, server, ask, command):
    add_items(study, 3)
    ask()
    assert ask(concurrency=2, timeout=5).result["runs"] == ["seer-1"]
    command("runs", "--delete", "seer")
    add_items(study, 1)
    ask()
    assert (len(server.received), study.runs.get().covered) == (4, 4)


def test_a_stopped_run_keeps_the_replies_that_were_on_their_way(study, server):
    add_items(study, 20)

    def stop(stage, done, total):
        if done >= 5:
            raise Superseded

    with pytest.raises(Superseded):
        here(study, server, stop, concurrency=4)
    assert 5 <= study.replies.count() == len(server.received) < 20
    assert current_runs(study, "intuition") == []
    here(study, server)
    assert (len(server.received), study.runs.get().covered) == (20, 20)


@pytest.mark.django_db(transaction=True)
def test_two_commands_at_once_pay_once(study, server):
    add_items(study, 6)
    server.answer = lambda _: completion("- dog", seconds=0.2)

    def run(_):
        try:
            return here(study, server)["runs"]
        finally:
            connections.close_all()

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(run, "ab")) == [["seer-1"], ["seer-1"]]
    assert len(server.received) == 6


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(study, server, ask, as_date):
    add_items(study, 2)

    def answer(request):
        wait = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return (
            completion("- dog") if request.number else refusal(429, "Slow down", retry_after=wait)
        )

    server.answer = answer
    ask(concurrency=1)
    assert server.received[1].at - server.received[0].at >= 1
    assert study.runs.get().covered == 2


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (refusal(400, "The image is unsafe"), "answered 400: “The image is unsafe”"),
        (refusal(500, "Out of memory", retry_after="0.01"), "answered 500: “Out of memory”"),
        (completion("- dog", seconds=60), "no reply within 2 seconds"),
        (Response(b"<html>Log in</html>"), "not a chat completion: “<html>Log in"),
        (Response({"choices": []}), "not a chat completion"),
        (Response(b"\xff\x00"), "not a chat completion"),
        (completion("dog, gra", finish="content_filter"), "with “content_filter”. “dog, gra”"),
        (completion("dog, gra", finish="error"), "with “error”"),
        (Response({"choices": [{"message": {"refusal": "Not this"}}]}), "refused: “Not this”"),
        (completion("**Clothing:** suit, tie"), "not a plain list of keywords: “**Clothing:**"),
        (completion("dog, " * 10_000_000), "more than the limit of 2 MB"),
        (completion("dog, " * 30_000), "longer than the limit of 100,000 characters"),
        (replace(completion("- dog"), trickle=0.5), "no reply within 2 seconds"),
        (Response({"error": {"message": "Flagged", "code": 403}}), "answered 403: “Flagged”"),
        (completion(42), "not a chat completion"),
        (completion(None, finish="length"), "empty reply. Raise max_tokens."),
    ],
)
def test_one_item_fails_alone_and_only_it_is_asked_again(
    study, server, ask, work, response, reason
):
    add_items(study, 2)
    odd = add_item(study, "odd", text="A unicorn.")
    server.answer = lambda request: response if "unicorn" in request.text else completion("- dog")
    timeout = 2 if "no reply within" in reason else 120
    assert reason in ask(sees="both", timeout=timeout).result["warnings"][0]
    run = study.runs.get()
    assert (run.state, run.covered, run.failures) == ("done", 2, 1)
    server.received.clear()
    server.answer = lambda _: completion("- unicorn")
    work(retry_failures(run))
    assert (len(server.received), run.outputs.get(item=odd).words) == (1, ["unicorn"])


def test_odd_replies_are_stored_and_pointed_out(study, server, ask):
    add_items(study, 3)
    replies = [
        completion("I'm sorry, I can't."),
        completion("dog, ball, gra", finish="length"),
        Response({"choices": [{"message": {"content": "- cat\x00, \ud800"}}], "usage": "many"}),
    ]
    server.answer = lambda request: replies[request.number]
    warnings = " ".join(ask().result["warnings"])
    assert "not a plain list of keywords: “I'm sorry, I can't.”" in warnings
    assert "1 reply cut off" in warnings
    words = study.runs.get().outputs.filter(error="").values_list("words", flat=True)
    assert sorted(words) == [["cat"], ["dog", "ball"]]


@pytest.mark.parametrize(
    "response",
    [
        refusal(401, "Incorrect API key"),
        refusal(403, "Not your project"),
        refusal(404, "The model `seer` does not exist"),
        refusal(400, "seer is not a valid model"),
        refusal(429, "You exceeded your quota", "insufficient_quota"),
        Response({"error": {"message": "No funds", "type": "insufficient_quota", "code": 7}}, 429),
        refusal(400, "Your credit balance is too low to access the Anthropic API."),
        refusal(402, "Insufficient credits"),
        refusal(429, "Come back tomorrow", retry_after="86400"),
    ],
    ids=lambda response: response.body["error"]["message"],
)
def test_a_wrong_key_or_model_fails_at_once_with_the_servers_reason(study, server, ask, response):
    add_items(study, 20)
    server.answer = lambda _: response
    assert response.body["error"]["message"] in ask(concurrency=1).error
    is_fatal = response.status not in (400, 403) or "credit" in str(response.body)
    assert len(server.received) == (1 if is_fatal else 8)
    assert study.runs.get().state == "failed"
    server.answer = lambda _: completion("- dog")
    assert ask().result["runs"] == ["seer-1"]


def test_a_server_that_is_not_there_is_named(study, command):
    add_items(study, 1)
    with ModelServer() as gone:
        pass
    with pytest.raises(CommandError, match=f"{gone.url} could not be reached"):
        command("run_systems", "--system=vlm", f"--set=endpoint={gone.url}")


def test_the_key_goes_only_to_its_own_address(study, server, monkeypatch):
    add_items(study, 1)
    with ModelServer() as other:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_ORG_ID", "org-telltale")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
        here(study, other)
        assert "telltale" not in str(other.received[0].headers)
        assert "authorization" not in other.received[0].headers
        server.answer = lambda _: Response({}, 307, {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(Refusal, match="answered 307"):
            here(study, server)
        assert server.received[0].headers["authorization"] == f"Bearer {KEY}"
        assert len(other.received) == 1


def test_a_key_that_the_server_repeats_is_stored_nowhere(study, server, ask, monkeypatch, caplog):
    for key in "ab":
        add_stored_item(study, key)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    replies = [
        completion(f"Title: {KEY}\nKeywords:\n- dog"),
        refusal(400, f"Bad request with {KEY}"),
    ]
    server.answer = lambda request: replies[request.number]
    assert "Bad request with [key]" in ask().result["warnings"][0]
    kept = [unzipped(exported(study, "bundle")), list(study.jobs.values()), caplog.text]
    assert KEY not in str(kept)


def test_a_restored_study_has_the_replies(study, server, ask):
    add_stored_item(study, "a")
    ask()
    copy = restored(exported(study, "bundle"))
    assert copy.runs.get().outputs.get().raw == "1. A dog\n2. Balls"
    here(copy, server)
    assert len(server.received) == 1


def test_an_endpoint_in_the_environment_is_not_called_unless_named(study, server, monkeypatch):
    add_items(study, 1)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setattr("annotator.vlm.local.missing", lambda: "It needs the vision extra.")
    with pytest.raises(Refusal, match="vision extra"):
        start_runs(study, RunRequest(["vlm"]))
    assert checked(study, RunRequest()).parameters == {}
    assert server.received == []


def test_only_the_command_line_may_name_any_endpoint(
    study, server, settings, api, researcher, command
):
    add_items(study, 1)
    settings.GOLDSTD_ENDPOINTS = []
    asked = {"systems": ["vlm"], "parameters": {"endpoint": server.url}}
    for route in ("runs/", "runs/try/"):
        reply = api.post(f"/api/v1/studies/pets/{route}", asked, format="json")
        assert (reply.status_code, "may not call" in reply.text) == (400, True)
    for button in ("try", "run"):
        form = {"model-endpoint": server.url, button: ""}
        assert "may not call" in researcher.post("/studies/pets/systems/model/", form).text
    assert (server.received, study.jobs.count()) == ([], 0)
    assert "vlm-1: 1 item" in command("run_systems", "--system=vlm", f"--set=endpoint={server.url}")


def test_a_waiting_job_does_not_call_an_endpoint_that_is_no_longer_allowed(
    study, server, settings, work
):
    add_items(study, 1)
    job = start_runs(study, RunRequest(["vlm"], {"endpoint": server.url}))
    settings.GOLDSTD_ENDPOINTS = []
    assert "may not call" in work(job).error
    assert server.received == []


@pytest.mark.parametrize("form", ["ftp://{}", "{}", "http://me:secret@{}", "http://{}?key=secret"])
def test_an_address_that_is_none_or_holds_a_secret_is_refused(study, server, form):
    add_items(study, 1)
    with pytest.raises(Refusal, match="An endpoint") as refused:
        here(study, server, endpoint=form.format(server.url.removeprefix("http://")))
    assert "secret" not in str(refused.value)
