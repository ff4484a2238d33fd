from urllib.parse import parse_qsl, urlsplit

import pytest
from django.urls import reverse
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from goldstd.collect import ballots
from goldstd.golds import edits, tasks
from goldstd.golds.edits import rule_of, set_rules
from goldstd.models import Answer
from goldstd.recruit.people import erase
from goldstd.reports.voting import Rule
from tests.factories import add_item, add_run, answer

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


def opened_rules(researcher, study):
    """What the form sends if it is left as it was shown."""
    page = LexborHTMLParser(researcher.get(reverse("golds", args=[study.name])).text)
    chosen = {
        menu.attributes["name"]: menu.css_first("[selected]").attributes["value"]
        for menu in page.css("main select")
    }
    return chosen | {"as_shown": page.css_first("[name=as_shown]").attributes["value"]}


def test_saving_the_rules_undoes_no_colleagues_change(study, researcher, ask):
    address, opened = reverse("golds", args=[study.name]), opened_rules(researcher, study)
    researcher.post(address, opened | {"context": "at-least-3"})
    researcher.post(address, opened | {"intuition": "at-least-2"})
    both = {"intuition": "at-least-2", "context": "at-least-3"}
    assert ask("golds/rules/") == both
    assert "Nothing was saved" in researcher.post(address, opened | {"context": "dawid-skene"}).text
    assert "Nothing was changed" in researcher.post(address, opened, follow=True).text
    assert ask("golds/rules/") == both


def test_the_api_refuses_to_replace_a_rule_that_its_caller_has_not_seen(study, api, ask):
    was = ask("golds/rules/")

    def patch(**rules):
        return api.patch(f"{API}golds/rules/", rules | {"was": was}, format="json").status_code

    assert [patch(context="at-least-3"), patch(context="at-least-3")] == [200, 200]
    assert patch(intuition="at-least-2", context="union") == 409
    assert ask("golds/rules/") == {"intuition": "union", "context": "at-least-3"}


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


def said(response):
    return [(message.level_tag, str(message)) for message in response.context["messages"]]


@pytest.mark.parametrize("action", [{"into": "dog"}, {"strike": ""}])
def test_editing_a_word_that_is_nowhere_is_no_success(study, pets, researcher, action):
    address = reverse("gold-keywords", args=[study.name])
    [(level, text)] = said(researcher.post(address, {"others": "Pupps"} | action, follow=True))
    assert (level, "is in no answer, caption, alt text or run" in text) == ("error", True)
    assert not study.gold_edits.exists()
    mixed = said(researcher.post(address, {"others": "pup, mutt"} | action, follow=True))
    assert [(level, "mutt" in text) for level, text in mixed] == [
        ("warning", True),
        ("success", False),
    ]


@pytest.mark.parametrize("counted", [False, True])
def test_a_word_occurs_if_any_answer_text_or_run_has_it(study, api, ask, counted):
    item = add_item(study, "dog", caption="A kennel.", alt="A lawn.")
    if counted:
        ask("golds/")
    answer(item, "intuition", ["Collars"])
    add_run(study, "mine", {item: ["leash"]})
    words = {"words": ["collar", "Kennels", "lawn", "leash", "unicorn"]}
    made = api.post(f"{API}golds/strike/", words, format="json").json()
    assert [edit["occurs"] for edit in made] == [True, True, True, True, False]


def test_an_edit_or_an_undo_that_is_sent_twice_says_that_it_changed_nothing(
    study, pets, researcher
):
    address, merge = reverse("gold-keywords", args=[study.name]), {"word": "pup", "into": "dog"}
    edits.merge(study, ["dog"], "hound")
    [(_, text)] = said(researcher.post(address, merge, follow=True))
    assert text.startswith("“pup” merged into “dog”, which counts as “hound”.")
    again = said(researcher.post(address, merge, follow=True))
    assert again == [("error", "“pup” already counts as “hound”. Nothing was changed.")]
    undo = reverse("gold-undo", args=[study.name, study.gold_edits.get(word="pup").pk])
    levels = [said(researcher.post(undo, follow=True))[0][0] for _ in range(2)]
    assert levels == ["success", "info"]


def test_a_rare_keywords_link_finds_its_image_under_a_strict_rule(study, pets, researcher, visit):
    set_rules(study, {"intuition": Rule(3)})
    link = visit("gold-keywords", q="pup").css_first("tbody a").attributes["href"]
    page = visit("search", **dict(parse_qsl(urlsplit(link).query)))
    assert [name.text() for name in page.css(".thumbnails .name")] == ["Dog"]
    assert "the gold rule drops it on 1" in page.text()
    assert "1 more where the gold rule drops it" in visit("search", q="pup").text()


def test_keywords_from_descriptions_are_said_to_be_so(study, pets, ask, visit):
    pages = [["golds"], ["gold-keywords"], ["gallery"], ["search"], ["compare", pets["dog"].pk]]
    assert not any("were extracted" in visit(*page, q="dog").text() for page in pages)
    Answer.objects.filter(keywords=["pup"]).update(description="A <b>pup</b>.")
    study.derived.all().delete()
    assert all("were extracted" in visit(*page, q="dog").text() for page in pages)
    assert [li.text() for li in visit(*pages[-1]).css(".descriptions li")] == ["A <b>pup</b>."]
    assert [size["described"] for size in ask("golds/")["results"]] == [1, 0, 0, 0]


@pytest.mark.parametrize("path", ["golds/", "images/", "images/{}/"])
def test_the_api_warns_of_a_change_that_was_stopped_part_way(study, pets, ask, path):
    path = path.format(pets["dog"].pk)
    assert ask(path)["warnings"] == []
    study.jobs.create(title="Importing", unsettled=True, state="failed", finished=timezone.now())
    assert "“Importing” was stopped part-way" in ask(path)["warnings"][0]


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


def test_no_list_or_index_keeps_an_erased_persons_words(study, visit):
    answer(add_item(study, "giza"), "intuition", ["pyramd"], ["pyramid"])

    def stored():
        visit("gold-keywords")
        visit("gold-suggestions")
        visit("search", q="pyramid")
        builds = study.derived.order_by("key").values_list("data", flat=True)
        return ["pyramd" in str(data) for data in builds]

    assert stored() == [True] * 3
    erase(study.participants.get(platform_id="p0"))
    assert stored() == [False] * 3


def test_the_api_hands_over_the_job_then_says_when_its_figures_are_stale(study, pets, api, work):
    assert api.get(f"{API}golds/").status_code == 202
    work()
    assert api.get(f"{API}golds/").json()["up_to_date"]
    edits.strike(study, ["dog"])
    assert not api.get(f"{API}golds/").json()["up_to_date"]


def test_a_table_rests_between_builds_only_while_answers_are_wanted(study, api, ask):
    add_item(study, "dog")
    ask("golds/")
    study.derived.update(seconds=60)
    ballots.open_intuition(study)
    api.get(f"{API}golds/")
    assert not study.jobs.filter(finished=None).exists()
    ballots.close_task(study, "intuition")
    api.get(f"{API}golds/")
    assert study.jobs.filter(finished=None).exists()


def test_a_failed_job_is_shown_and_not_queued_again_by_each_reload(
    study, researcher, work, monkeypatch
):
    monkeypatch.setattr(tasks, "item_golds", lambda *arguments, **named: 1 / 0)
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


def ticks(response):
    return [box.attributes["value"] for box in LexborHTMLParser(response.text).css("[checked]")]


@pytest.mark.parametrize("button", [{"merge": ""}, {"show": "", "q": "gra"}, {"show": "2"}])
def test_ticks_outlast_an_error_a_search_and_a_change_of_page(
    study, pets, researcher, visit, monkeypatch, button
):
    monkeypatch.setattr("goldstd.golds.views.ROWS", 3)
    visit("gold-keywords")
    sent = {"word": ["dog", "pup"], "others": "hound"} | button
    page = researcher.post(reverse("gold-keywords", args=[study.name]), sent, follow=True)
    assert sorted(ticks(page)) == ["dog", "pup"]
    assert 'value="hound"' in page.text
    assert page.context["q"] == button.get("q", "")
    assert page.context["page"].number == int(button.get("show") or 1)
    assert not study.gold_edits.exists()


def test_an_edit_clears_the_ticks_and_keeps_the_search(study, pets, researcher):
    address = reverse("gold-keywords", args=[study.name])
    after = researcher.post(f"{address}?q=pu&word=pup", {"word": "pup", "into": "dog"})
    assert after.url == f"{address}?q=pu"


def test_ticked_suggestions_outlast_an_error(study, researcher, visit):
    answer(add_item(study, "giza"), "intuition", ["pyramid"], ["pyramd"])
    visit("gold-suggestions")
    sent = {"pair": ["pyramd\tpyramid", "pyramd\ttomb"]}
    page = researcher.post(reverse("gold-suggestions", args=[study.name]), sent)
    assert (said(page)[0][0], ticks(page)) == ("error", ["pyramd\tpyramid"])
