from django.urls import reverse

from goldstd.collect.ballots import open_intuition
from goldstd.items.sheet import PER_PAGE
from tests.factories import add_item, add_items, add_run

SHEET = "/studies/pets/items/"
API = "/api/v1/studies/pets/items/"


def shown(researcher, **query):
    return [item.key for item in researcher.get(SHEET, query).context["page"]]


def act(researcher, action, items, query=""):
    form = {"action": action, "items": [item.pk for item in items]}
    return researcher.post(f"{SHEET}selection/{query}", form, follow=True)


def offered(study):
    return set(study.ballots.filter(offered=True).values_list("item__key", flat=True))


def test_doubtful_items_come_first_with_their_reasons(researcher, study, api):
    fine = add_item(study, "fine")
    add_item(study, "second", doubts=["not_first"])
    add_item(study, "blank", doubts=["blank", "not_first"])
    add_item(study, "again", duplicate_of=fine)
    assert shown(researcher) == ["blank", "again", "second", "fine"]
    assert shown(researcher, show="duplicates") == ["again"]
    page = researcher.get(SHEET).text
    assert "The picture is blank" in page
    assert "None" not in page
    assert "It repeats the picture of “fine”." in page
    counts = [api.get(API, {"doubtful": wanted}).json()["count"] for wanted in ("true", "false")]
    assert counts == [3, 1]


def test_the_sheet_is_paged_and_filtered(researcher, study):
    add_items(study, PER_PAGE)
    add_item(study, "only", split="dev")
    add_item(study, "tiny", doubts=["tiny"])
    assert len(shown(researcher)) == PER_PAGE
    assert shown(researcher, page=2) == [f"item{PER_PAGE - 1}", "only"]
    assert shown(researcher, show="dev") == ["only"]
    assert shown(researcher, show="duplicates", page="x") == []


def test_removing_several_says_which_stay_and_comes_back_to_the_same_view(researcher, study):
    items = add_items(study, 4)
    add_run(study, "lex", {items[0]: ["dog"]})
    page = act(researcher, "remove", items[:3], "?show=test")
    assert page.redirect_chain == [(f"{SHEET}?show=test", 302)]
    assert "2 items are removed." in page.text
    assert "1 item could not be removed. Once a run rests" in page.text
    assert "are removed" not in act(researcher, "remove", items[1:3]).text
    assert "Tick some items" in act(researcher, "remove", []).text
    assert shown(researcher) == ["item0", "item3"]


def test_an_item_is_held_back_and_released_before_and_after_a_task_opens(researcher, study):
    items = add_items(study, 3)
    assert "2 items are held back" in act(researcher, "hold_back", items[:2]).text
    assert shown(researcher, show="held-back") == ["item0", "item1"]
    open_intuition(study)
    assert offered(study) == {"item2"}
    researcher.post(reverse("item-hold-back", args=["pets", items[0].pk]), {"release": ""})
    researcher.post(reverse("item-hold-back", args=["pets", items[2].pk]))
    assert offered(study) == {"item0"}


def test_a_script_holds_back_an_item_that_can_no_longer_be_corrected(api, study):
    first, second = add_items(study, 2)
    open_intuition(study)
    address = f"{API}{first.pk}/"
    whole = api.get(address).json() | {"held_back": True}
    assert api.patch(address, whole, format="json").json()["held_back"] is True
    assert offered(study) == {"item1"}
    assert [each["key"] for each in api.get(API, {"held_back": "true"}).json()["results"]] == [
        "item0"
    ]

    asked = {"action": "release", "items": [first.pk, second.pk + 1]}
    outcome = api.post(f"{API}selection/", asked, format="json").json()
    assert (outcome["done"], list(outcome["refused"])) == ([first.pk], [str(second.pk + 1)])
    assert offered(study) == {"item0", "item1"}


def test_holding_back_says_that_it_takes_repeats_of_the_picture_too(researcher, study):
    first = add_item(study, "a")
    add_item(study, "again", duplicate_of=first)
    assert "So is 1 more with the same picture." in act(researcher, "hold_back", [first]).text
