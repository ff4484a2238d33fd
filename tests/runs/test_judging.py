import json
import sys
from collections import Counter

import pytest
from django.core.management import CommandError
from django.urls import reverse

from annotator.vlm import Reply, local
from benchmarks.model_server import completion, refusal
from goldstd.items import corrections
from goldstd.jobs import queue
from goldstd.jobs.execution import execute
from goldstd.models import Judge, Judgement, Study
from goldstd.runs import judging
from goldstd.studies.changes import change_settings
from goldstd.studies.tasks import delete_study
from tests.factories import add_item, add_items, add_run, jpeg
from tests.installation import eventually

RIGHT = {"dog": True, "cat": False, "ball": True}


def asked(request):
    return json.loads(request.text.splitlines()[-1])


def honest(request):
    return completion(json.dumps({word: word != "cat" for word in asked(request)}))


def ticks(study):
    judged = Judge.current(study).judgements.order_by("item")
    return [each.fits for each in judged]


def add_words(study, count):
    items = add_items(study, count, alt="secret alt", caption="secret caption")
    add_run(study, "alpha", {item: ["dog", "cat"] for item in items})
    add_run(study, "beta", {item: ["ball", "dog"] for item in items})
    return items


@pytest.fixture
def items(study):
    return add_words(study, 2)


@pytest.fixture
def by_function(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def judge(body, top=""):
        (tmp_path / "mine.py").write_text(f"{top}\ndef fit(document, words):\n    {body}\n")
        try:
            return command("judge", "--function", "mine:fit")
        finally:
            for module in ("mine", "truth"):
                sys.modules.pop(module, None)

    return judge


@pytest.fixture
def by_endpoint(command, server):
    server.answer = honest

    def judge(model="seer"):
        return command("judge", f"--set=endpoint={server.url}", f"--set=model={model}")

    return judge


@pytest.fixture
def start(study, server):
    server.answer = honest
    return lambda **more: judging.start_judge(
        study, judging.JudgeOptions(server.url, "seer", **more)
    )


def test_a_function_rejects_what_it_does_not_return(study, items, by_function):
    revision = Study.objects.get().revision
    printed = by_function("return {'Dogs', 'BALL', 'unicorn'}")
    assert "Asking fit about 6 new words on 2 images." in printed
    assert "fit has judged 6 words on 2 images." in printed
    assert ticks(study) == [RIGHT, RIGHT]
    assert Study.objects.get().revision > revision


@pytest.mark.parametrize(
    "given", ["None", "'dog'", "[True, False]", "{'dog': False}", "1 / 0", "exit()", "True"]
)
def test_a_function_that_goes_wrong_leaves_words_unjudged(study, items, by_function, given):
    first = f"document.picture.sha256 == '{items[0].image_sha256}'"
    assert "failed on 1 image, leaving 3 words" in by_function(f"return {given} if {first} else []")
    assert ticks(study) == [{}, dict.fromkeys(RIGHT, False)]


def test_other_code_is_another_judge_and_the_same_is_not_called(
    study, items, by_function, tmp_path
):
    printed = []
    for word in ("dog", "cat", "dog"):
        (tmp_path / "truth.py").write_text(f"WORDS = ['{word}']")
        printed.append(by_function("return truth.WORDS", top="import truth"))
        assert [w for w, fits in ticks(study)[0].items() if fits] == [word]
    assert ["about 0 new words" in each for each in printed] == [False, False, True]


@pytest.mark.parametrize("show_text", [False, True])
def test_it_sees_only_what_people_see(study, items, by_function, by_endpoint, server, show_text):
    Study.objects.update(show_text=show_text)
    by_function("return [document.text and 'dog', document.title and 'cat']")
    assert ticks(study)[0] == {"dog": show_text, "cat": False, "ball": False}
    by_endpoint()
    sent = json.dumps([request.text for request in server.received])
    assert ("chased a ball" in sent) == show_text
    assert not any(each in sent for each in ("secret", "alpha", "beta", "item0", "in the park"))


def test_the_order_tells_nothing_of_rank(study, by_endpoint, server):
    add_words(study, 30)
    by_endpoint()
    assert {asked(request)[0] for request in server.received} == set(RIGHT)


def test_it_asks_about_the_pools_words_on_the_images_that_people_see(study, by_endpoint):
    Study.objects.update(pool_depth=2, cutoffs=[1])
    shown = add_item(study, "shown")
    others = [add_item(study, "held", held_back=True), add_item(study, "train", split="train")]
    add_run(study, "alpha", {shown: ["old"]})
    add_run(study, "alpha", {item: ["dog", "cat", "deep"] for item in [shown, *others]})
    add_run(study, "beta", {shown: ["hidden"]}, hidden=True)
    by_endpoint()
    assert ticks(study) == [{"dog": True, "cat": False}]


def test_a_new_system_costs_only_its_new_words(study, items, by_endpoint, server):
    assert "6 words on 2 images, using 200 input and 14 output" in by_endpoint()
    schema = server.received[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"] == {word: {"type": "boolean"} for word in RIGHT}
    by_endpoint()
    add_run(study, "gamma", {items[0]: ["dog"], items[1]: ["dog", "tree"]})
    by_endpoint()
    assert [asked(request) for request in server.received[2:]] == [["tree"]]
    assert ticks(study) == [RIGHT, RIGHT | {"tree": True}]


@pytest.mark.parametrize(
    ("reply", "understood"),
    [
        ("I'm sorry, I can't help with that.", {}),
        ("dog, ball", {}),
        ('["dog", "ball"]', {}),
        ('{"dog": true, "cat": fal', {}),
        ("", {}),
        ("{}", {}),
        ('{"horse": false}', {}),
        ('{"dog": true, "dog": false, "cat": null, "ball": "perhaps"}', {}),
        ('{"dog": [true], "cat": {"fits": false}, "ball": 0}', {}),
        ('I cannot see the image. {"dog": false, "cat": false}', {}),
        ('Here it is: {"dog": true} Anything else?', {"dog": True}),
        ("- **dog**: yes\n- cat: No.\n- ball: no idea", {"dog": True, "cat": False}),
        ('```json\n{"Dogs": "Yes", "horse": true}\n```', {"dog": True}),
    ],
)
def test_a_reply_that_was_not_understood_is_asked_again(
    study, items, by_endpoint, server, reply, understood
):
    server.answer = lambda request: honest(request) if request.number else completion(reply)
    printed = by_endpoint()
    assert "It failed on 1 image" in printed
    assert " ".join(reply.split()) in printed
    assert sorted(ticks(study), key=len) == [understood, RIGHT]
    assert "failed" not in by_endpoint()
    assert [set(asked(r)) for r in server.received[2:]] == [RIGHT.keys() - understood.keys()]
    assert ticks(study) == [RIGHT, RIGHT]


def test_useless_first_replies_end_it_and_the_good_judge_stays(
    study, by_function, start, server, work
):
    add_words(study, 20)
    by_function("return words")
    server.answer = lambda _: completion("A nice photo.")
    job = work(start(concurrency=1))
    assert "The first 8 requests failed" in job.error
    assert "A nice photo." in job.error
    assert (len(server.received), Judge.current(study).name) == (8, "fit")
    server.answer = honest
    queue.retry(job)
    assert not work(job).error
    assert ticks(study) == [RIGHT] * 20


def test_a_judge_that_fails_on_many_does_not_displace_a_whole_one(
    study, items, by_function, by_endpoint, server
):
    by_function("return words")
    with pytest.raises(CommandError, match="failed on every image"):
        by_function("return None")
    server.answer = lambda request: honest(request) if request.number else refusal(400, "No.")
    assert "The summary keeps the earlier judge, fit" in by_endpoint()
    assert ticks(study) == [dict.fromkeys(RIGHT, True)] * 2


def test_a_stopped_judge_is_not_current_and_goes_on(study, start, server, work):
    add_words(study, 10)
    job = start(concurrency=1)
    execute(job.pk)
    execute(job.steps.earliest("pk").pk)
    queue.stop(job)
    assert (len(server.received), Judge.current(study)) == (8, None)
    queue.retry(job)
    work()
    assert (len(server.received), ticks(study)) == (10, [RIGHT] * 10)


def test_no_reply_is_stored_without_its_verdicts(study, items, by_endpoint, monkeypatch):
    monkeypatch.setattr(judging, "record", lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        by_endpoint()
    assert not study.replies.exists()


def test_it_asks_in_the_studys_language(study, command, by_endpoint, server):
    Study.objects.update(language_tag="de")
    add_run(study, "alpha", {add_item(study, "a"): ["hund"]})
    with pytest.raises(CommandError, match="knows only English"):
        command("judge")
    by_endpoint()
    assert "in German" in server.received[0].text
    assert (asked(server.received[0]), ticks(study)) == (["Hund"], [{"hund": True}])


def test_with_no_endpoint_the_local_model_gets_one_question_an_image(
    study, items, command, monkeypatch
):
    def ask(questions, *_, **__):
        for each in questions:
            assert (each.text, sorted(each.words)) == (local.JUDGE_PROMPT, sorted(RIGHT))
            yield each, Reply(json.dumps(RIGHT), each.model, None, None, cut_off=False)

    monkeypatch.setattr(local, "missing", lambda: "")
    monkeypatch.setattr(local, "ask", ask)
    assert f"{local.MODELS[0]} has judged 6 words on 2 images." in command("judge")
    assert ticks(study) == [RIGHT, RIGHT]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set=prompt=x"], "no setting “prompt”"),
        (["--set=model"], "NAME=VALUE"),
        (["--set=concurrency=0"], "Requests at once"),
        (["--set=endpoint=nowhere"], "An endpoint is an address"),
        (["--function=mine"], "MODULE:NAME"),
        (["--function=a:b", "--set=model=c"], "not allowed with"),
    ],
)
def test_bad_flags_are_refused(study, items, command, flags, message):
    with pytest.raises(CommandError, match=message):
        command("judge", *flags)
    assert not study.judges.exists()


def test_it_needs_words(study, by_endpoint):
    with pytest.raises(CommandError, match="Run a system first"):
        by_endpoint()


def test_the_page_says_what_it_will_ask_and_what_came(study, items, researcher, server, work):
    page = reverse("judge", args=[study.name])
    assert "6 words on 2 images" in researcher.get(page).text
    server.answer = lambda request: honest(request) if request.number else completion("1 < 2")
    researcher.post(page, {"endpoint": server.url, "model": "seer"})
    work()
    shown = researcher.get(page).text
    assert "seer has judged 3 words on 1 image, using 200 input and 14 output" in shown
    assert "1 &lt; 2" in shown


def test_the_api_asks_only_the_sites_endpoints(study, items, api, server, settings, work):
    server.answer, route = honest, f"/api/v1/studies/{study.name}/judges/"
    given = {"endpoint": server.url, "model": "seer"}
    assert api.post(route, given, format="json").status_code == 202
    settings.GOLDSTD_ENDPOINTS = []
    work()
    assert "may not call" in api.post(route, given, format="json").json()["detail"]
    assert not server.received
    settings.GOLDSTD_ENDPOINTS = [server.url]
    api.post(route, given, format="json")
    work()
    [row] = api.get(route).json()
    assert (row["name"], row["is_current"], row["words"], row["unjudged"]) == ("seer", True, 6, 0)


def test_ticks_go_with_the_picture_and_the_language(study, items, by_function):
    last = add_item(study, "last")
    add_run(study, "gamma", {last: ["dog"]})
    by_function("return words")
    study.runs.all().delete()
    corrections.replace_image(items[0], jpeg("another"), "another.jpg")
    corrections.remove_item(items[1])
    assert [each.item for each in Judgement.objects.all()] == [last]
    change_settings(study, {"language_tag": "de"})
    assert not Judgement.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_deleted_study_leaves_no_judge(study, user, items, by_endpoint, work):
    by_endpoint()
    delete_study(study, user)
    work()
    assert not Study.objects.exists()
    assert not Judge.objects.exists()


@pytest.mark.slow
def test_a_killed_judge_pays_for_no_stored_word_twice(live, study, server):
    items = add_words(study, 12)
    server.answer = lambda r: honest(r) if r.number != 5 else completion("never", seconds=600)
    flags = ["judge", study.name, f"--set=endpoint={server.url}", "--set=concurrency=1"]
    process = live.start(*flags)
    eventually(lambda: len(server.received) == 6)
    live.kill(process)
    assert (Judgement.objects.count(), Judge.current(study)) == (5, None)
    add_run(study, "gamma", {item: ["dog", "tree"] for item in items})
    live.run(*flags)
    # The sixth request was never answered.
    paid = Counter(word for r in server.received if r.number != 5 for word in asked(r))
    assert paid == dict.fromkeys([*RIGHT, "tree"], 12)
    assert ticks(study) == [RIGHT | {"tree": True}] * 12
