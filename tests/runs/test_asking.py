"""How `vlm` suits its requests to a server, and what becomes of the replies (rule 19)."""

import base64
import hashlib
import io
import json
import time
from threading import Lock

import pytest
from PIL import Image

from annotator.document import Picture
from annotator.vlm import Question
from annotator.vlm.endpoint import Client
from annotator.vlm.prompts import LIST_PROMPT
from benchmarks.model_server import ModelServer, Response, completion, refusal
from goldstd.jobs.execution import Superseded
from goldstd.reports.choices import Choices
from goldstd.results.reading import read_evidence
from goldstd.runs import labels, replies
from goldstd.runs.current import current_runs
from goldstd.runs.request import RunRequest
from goldstd.runs.tasks import retry_failures, start_runs
from tests.factories import add_item, add_items
from tests.outside import shared

PROSE = "A photo of two dogs chasing a ball."


def words(study):
    return [output.words for output in study.runs.latest("pk").outputs.filter(error="")]


def with_schema(request):
    return completion('{"keywords": ["owl"]}' if "response_format" in request.body else PROSE)


def test_a_list_is_asked_for_by_a_schema_that_strict_servers_take(study, server, ask):
    add_items(study, 1)
    server.answer = with_schema
    ask(prompt="What is here?")
    assert words(study) == [["owl"]]
    asked = server.received[0].body["response_format"]
    schema = asked["json_schema"]["schema"]
    assert (asked["type"], asked["json_schema"]["strict"]) == ("json_schema", True)
    assert (schema["required"], schema["additionalProperties"]) == (["keywords"], False)


def test_each_prompt_is_read_as_what_it_asks_for(study, server, ask):
    add_items(study, 1)
    server.answer = with_schema
    ask(prompts=["Describe it.", "Describe it in five keywords."])
    found = {run.parameters["reply"]: run.outputs.get().words for run in study.runs.all()}
    assert found == {"description": ["dog", "ball"], "list": ["owl"]}


def test_a_model_that_only_writes_prose_is_not_paid_for_every_item(study, server, ask):
    add_items(study, 20)
    server.answer = lambda _: completion(PROSE)
    assert PROSE in ask(prompt="What is here?", concurrency=1).error
    assert len(server.received) == study.replies.count() == 8


@pytest.mark.parametrize(
    "errors",
    [
        {"temperature": "`temperature` is deprecated for this model."},
        {"max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead."},
        {"response_format": "Json mode is not enabled for this model"},
        {"seed": 'Unknown name "seed": Cannot find field.'},
        {name: f"Unsupported: {name}" for name in ("max_tokens", "response_format", "temperature")},
    ],
    ids=" ".join,
)
def test_a_refused_parameter_is_left_out_and_the_run_records_it(
    study, server, ask, researcher, errors
):
    add_items(study, 3)

    def answer(request):
        refused = [message for name, message in errors.items() if name in request.body]
        return refusal(400, refused[0]) if refused else completion("- dog")

    server.answer = answer
    job = ask(max_tokens=50, temperature=0.5, concurrency=1)
    assert (words(study), len(server.received)) == (3 * [["dog"]], 3 + len(errors))
    assert (
        server.received[-1].body[
            "max_completion_tokens" if "max_tokens" in errors else "max_tokens"
        ]
        == 50
    )
    assert study.runs.get().usage["refused"] == sorted(errors)
    assert ("refused the temperature" in str(job.result["warnings"])) == ("temperature" in errors)
    assert "Refused by the server" in researcher.get("/studies/pets/systems/runs/seer-1/").text


def test_one_items_error_that_names_a_parameter_changes_no_other_request(study, server, ask):
    add_items(study, 3)
    too_long = refusal(400, "max_tokens is too large for this input")
    server.answer = lambda request: too_long if request.number < 2 else completion("- dog")
    ask(max_tokens=50, concurrency=1)
    assert (study.runs.get().failures, study.runs.get().usage["refused"]) == (1, [])


@pytest.mark.parametrize(
    "limit",
    [
        Response({"error": {"message": "Too many requests", "code": 429}}),
        Response({"error": {"message": "Slow down", "type": "rate_limit_error"}}),
        refusal(402, "In-flight budget exhausted", retry_after="0.1"),
    ],
)
def test_a_limit_is_waited_out_however_it_is_sent(study, server, ask, limit):
    add_items(study, 3)
    server.answer = lambda request: limit if request.number == 1 else completion("- dog")
    ask()
    assert study.runs.get().covered == 3


def test_time_in_the_queue_of_a_server_that_takes_one_at_a_time_does_not_count(study, server, ask):
    add_items(study, 8)
    turn = Lock()

    def answer(request):
        with turn:
            time.sleep(0.5)
        return completion("- dog")

    server.answer = answer
    ask(timeout=2)
    assert study.runs.get().covered == 8


def test_seed_0_is_sent_and_a_blank_model_is_not(study, server, ask):
    add_items(study, 1)
    ask(temperature=0.7, model=" ")
    assert (server.received[0].body["seed"], "model" in server.received[0].body) == (0, False)


def test_a_reply_that_was_stored_without_a_schema_is_not_paid_for_again(study, server, ask):
    [item] = add_items(study, 1)
    asked = {"endpoint": server.url, "model": "seer", "text": LIST_PROMPT, "max_tokens": 0}
    asked |= {"picture": item.image_sha256, "temperature": 0.0, "seed": 0}
    key = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
    study.replies.create(key=key, text="heron, reeds", model="seer")
    ask()
    assert (words(study), server.received) == ([["heron", "reed"]], [])


def test_each_model_and_prompt_has_its_own_row_which_outlasts_renaming(study, server, ask):
    add_items(study, 1)
    server.answer = lambda request: completion("- " + request.body["model"][-5:])
    ask(model="llava")
    ask(model="google/gemma")
    ask(model="llava", prompt="Name things.")
    labels.rename(study, "gemma", "Gemma 3")
    ask(model="google/gemma")
    labels.set_hidden(study, study.runs.filter(system="Gemma 3"), hidden=True)
    rows = {run.system: run.outputs.get().words for run in current_runs(study, "intuition")}
    assert rows == {"llava": ["llava"], "llava-b": ["llava"]}


def test_queued_requests_and_names_that_look_alike_get_rows_of_their_own(study, server, work):
    add_items(study, 1)
    for model in ("gpt-4o", "GPT4o", "siglip"):
        start_runs(study, RunRequest(["vlm"], {"endpoint": server.url, "model": model}))
    work()
    assert {run.system for run in study.runs.all()} == {"gpt-4o", "GPT4o-b", "siglip-b"}


def test_a_stopped_retry_keeps_the_failures(study, server, ask, work, monkeypatch, researcher):
    add_items(study, 3)
    server.answer = lambda request: completion("I see no image" if request.number else "- dog")
    ask(concurrency=1)

    def stopped(*given, **named):
        study.jobs.filter(finished=None).update(state="failed", finished=study.created)
        raise Superseded

    with monkeypatch.context() as patch:
        patch.setattr(replies, "ask", stopped)
        work(retry_failures(study.runs.get()))
    page = researcher.get("/studies/pets/systems/runs/seer-1/").text
    assert (page.count("I see no image"), "Try the failed items again" in page) == (2, True)
    server.answer = lambda _: completion("- dog")
    work(retry_failures(study.runs.get()))
    assert (study.runs.get().covered, study.runs.get().failures, study.replies.count()) == (3, 0, 5)


def test_hiding_the_run_that_suits_a_gold_draws_no_warning(study, server, ask):
    add_item(study, "a", caption="A dog.", alt="A dog.")
    ask()
    labels.set_hidden(study, study.runs.filter(caption="seen"), hidden=True)
    assert read_evidence(study, Choices(gold="alt")).unscored == ()


def asked_directly(address, picture=None):
    question = Question(address, "seer", "Which fit?", picture, 0, 0, 0)
    client = Client(address, "its-own-key", concurrency=1, timeout=30)
    return list(client.ask([question], lambda: True, lambda *_: "", is_proven=False))


def test_a_wide_gamut_photo_reaches_the_model_in_srgb(server):
    path = shared("cases/model-sees-other-colours/photos/poppy.jpg")
    asked_directly(server.url, Picture.from_path(path))
    url = server.received[0].body["messages"][0]["content"][0]["image_url"]["url"]
    sent = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    assert sent.getpixel((20, 20))[0] > 190 >= Image.open(path).getpixel((20, 20))[0]


def test_the_environments_proxy_is_used(server, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        asked_directly(server.url)
        assert (proxy.received[0].path, server.received) == (f"{server.url}/chat/completions", [])
        assert proxy.received[0].headers["authorization"] == "Bearer its-own-key"
