import pytest
from django.urls import reverse

from goldstd.collect import ballots, participants
from goldstd.golds import edits, survey
from goldstd.golds.rules import rule_of
from goldstd.models import TablePart
from tests.factories import add_item, answer

API = "/api/v1/studies/pets/"


def test_sizes_count_finished_images_and_say_why_the_others_are_left_out(pets, ask, visit):
    intuition, _, caption, _ = ask("golds/")["results"]
    # The unions have 4, 3 and 2 keywords.
    assert (intuition["items"], intuition["keywords_per_item"]) == (3, 3)
    assert intuition["left_out"] == [{"reason": "not_asked", "items": 1}]
    assert (caption["items"], caption["left_out"]) == (1, [{"reason": "no_caption", "items": 3}])
    assert "3 with no caption" in visit("golds").text()


def test_the_rule_is_chosen_on_the_page_or_by_the_api(study, pets, researcher, api, ask):
    rules = {"intuition": "at-least-3", "context": "dawid-skene"}
    researcher.post(reverse("golds", args=[study.name]), rules)
    assert ask("golds/rules/") == rules
    # At three votes the golds are {dog}, {cat, milk} and {bird, nest}.
    assert ask("golds/")["results"][0]["keywords_per_item"] == 5 / 3
    changed = api.patch(f"{API}golds/rules/", {"context": "union"}, format="json")
    assert changed.json() == rules | {"context": "union"}


@pytest.mark.parametrize("rule", ["dawid-skene", "at-least-6", "at-least-0", "majority"])
def test_a_rule_that_cannot_work_is_refused(study, api, rule):
    assert api.patch(f"{API}golds/rules/", {"intuition": rule}, format="json").status_code == 400
    assert str(rule_of(study, "intuition")) == "union"


def test_keywords_are_listed_with_their_votes_and_found_as_typed(pets, ask):
    first = ask("golds/keywords/")["results"][0]
    assert (first["keyword"], first["images"]) == ("grass", 2)
    assert first["votes"] == {"intuition": 3, "context": 0, "caption": 0, "alt": 1}
    assert [row["keyword"] for row in ask("golds/keywords/", q=" Dogs")["results"]] == ["dog"]
    assert ask("golds/keywords/", q="1")["results"] == []
    assert ask("golds/keywords/", rarest_first=True)["results"][-1] == first


def test_merging_striking_and_undoing_in_the_pages(study, pets, researcher, visit):
    address = reverse("gold-keywords", args=[study.name])
    researcher.post(address, {"word": ["pup"], "others": "Hounds, mutt", "into": "dog"})
    researcher.post(address, {"word": ["milk"], "into": "ignored", "strike": ""})
    assert edits.edits_of(study) == {"pup": "dog", "hound": "dog", "mutt": "dog", "milk": None}
    offered = {box.attributes["value"] for box in visit("gold-keywords").css("[name=word]")}
    assert "dog" in offered
    assert not offered & {"pup", "milk"}

    researcher.post(visit("gold-log").css_first("tbody form").attributes["action"])
    assert "milk" not in edits.edits_of(study)
    assert visit("gold-log").css_first("tbody s").text() == "“milk” struck out"


def test_the_api_edits_and_logs(study, api, ask):
    made = api.post(f"{API}golds/merge/", {"words": ["Pups"], "into": "dog"}, format="json")
    assert made.status_code == 201
    circle = api.post(f"{API}golds/merge/", {"words": ["dog"], "into": "pup"}, format="json")
    assert circle.status_code == 409
    api.post(f"{API}golds/strike/", {"words": ["junk"]}, format="json")
    api.post(f"{API}golds/edits/{made.json()[0]['id']}/undo/")
    log = [(e["word"], e["into"], e["undone_by"]) for e in ask("golds/edits/")["results"]]
    assert log == [("junk", "", None), ("pup", "dog", "researcher")]


def test_an_accepted_suggestion_is_gone_before_the_next_refresh(study, researcher, visit):
    answer(add_item(study, "giza"), "intuition", ["pyramid"], ["pyramd"])
    [box] = visit("gold-suggestions").css("[name=pair]")
    address = reverse("gold-suggestions", args=[study.name])
    after = researcher.post(address, {"pair": box.attributes["value"]}, follow=True)
    assert edits.edits_of(study) == {"pyramd": "pyramid"}
    assert "Nothing to suggest" in after.text


def test_no_stored_table_keeps_an_erased_persons_words_past_its_refresh(study, visit):
    answer(add_item(study, "giza"), "intuition", ["pyramd"], ["pyramid"])

    def stored():
        visit("gold-keywords")
        visit("gold-suggestions")
        visit("search", q="pyramid")
        return {p.table.name for p in TablePart.objects.all() if b"pyramd" in bytes(p.data)}

    assert stored() == {"survey", "suggestions", "index:intuition"}
    participants.erase(study.participants.get(platform_id="p0"))
    assert stored() == set()


def test_the_api_hands_over_the_job_then_says_when_its_figures_are_stale(study, pets, api, work):
    assert api.get(f"{API}golds/").status_code == 202
    work()
    assert api.get(f"{API}golds/").json()["up_to_date"]
    edits.strike(study, ["dog"])
    assert not api.get(f"{API}golds/").json()["up_to_date"]


def test_a_table_rests_between_builds_only_while_answers_are_wanted(study, api, ask):
    add_item(study, "dog")
    ask("golds/")
    study.stored_tables.update(seconds=60)
    ballots.open_intuition(study)
    api.get(f"{API}golds/")
    assert not study.jobs.filter(finished=None).exists()
    ballots.close_task(study, "intuition")
    api.get(f"{API}golds/")
    assert study.jobs.filter(finished=None).exists()


def test_a_failed_job_is_shown_and_not_queued_again_by_each_reload(
    study, researcher, work, monkeypatch
):
    monkeypatch.setattr(survey, "survey", lambda *arguments: 1 / 0)
    for _ in range(3):
        page = researcher.get(reverse("golds", args=[study.name]))
        work()
    assert "did not finish" in page.text
    assert study.jobs.count() == 1


@pytest.mark.parametrize(
    "name",
    ["golds", "gold-keywords", "gold-suggestions", "gold-log", "versions", "gallery", "search"],
)
def test_each_page_stands_in_an_empty_study_and_is_hidden_from_others(
    study, visit, client, django_user_model, name
):
    assert visit(name).css(".empty, main .muted")
    client.force_login(django_user_model.objects.create_user("stranger"))
    assert client.get(reverse(name, args=[study.name])).status_code == 404
