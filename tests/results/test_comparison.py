import re

from django.urls import reverse

from goldstd.golds import edits
from goldstd.golds.edits import set_rules
from goldstd.models import Output
from goldstd.reports.voting import DAWID_SKENE, Rule
from goldstd.results.browsing import ImageQuery, select
from goldstd.results.image import compare, comparison_files
from goldstd.web.access import create_study
from tests.factories import add_item, add_run, answer, open_context


def texts(node, selector):
    return [found.text().strip() for found in node.css(selector)]


def test_words_are_bold_in_context_and_underlined_in_intuition(pets, visit):
    lex, mine = visit("compare", pets["dog"].pk).css(".words tbody tr")[:2]
    assert (texts(lex, "b"), texts(lex, "u")) == (["dog", "park"], ["dog", "ball"])
    assert texts(lex, ".unseen") == [
        "(in GScontext and GSintuition)",
        "(in GScontext; rejected)",
        "(in GSintuition; rejected)",
        "(rejected)",
    ]
    assert texts(lex, ".number") == ["2/4", "50.0"]
    assert "leash† (unchecked)" in mine.text()


def test_a_photos_page_tells_rejected_from_unchecked_and_says_what_a_word_conveys(study, visit):
    item = add_item(study, "photo", title="", text="", caption="", alt="")
    add_run(study, "mine", {item: ["poodle", "owner", "animal"]})
    add_run(study, "other", {add_item(study, "next", text="", caption="", alt=""): ["cat"]})
    answer(item, "intuition", *[["dog"]] * 5)
    open_context(study, {item: ["poodle", "owner"]})
    answer(item, "context", *[["poodle"]] * 3, ["owner"], ["owner"])
    page = visit("compare", item.pk).css_first(".comparison")
    assert " ".join(page.css_first(".words tbody td").text().split()) == (
        "poodle (in GScontext) (conveys dog), owner✗ (in GScontext; rejected), animal† (unchecked)"
    )
    assert not re.search("page|caption|alt text", page.text().lower())
    compared = compare(study, item, select(study, ImageQuery()))
    latex = next(iter(comparison_files(study, compared).values())).decode()
    assert r"\textbf{poodle} (dog), \textbf{owner}$^\times$, animal$^\dagger$" in latex


def test_each_gold_is_given_with_its_votes_and_what_the_rule_drops(study, pets, ask):
    set_rules(study, {"intuition": Rule(2)})
    golds = {gold["gold"]: gold for gold in ask(f"images/{pets['dog'].pk}/")["golds"]}
    votes = {
        name: {entry["keyword"]: entry["votes"] for entry in gold["keywords"]}
        for name, gold in golds.items()
    }
    assert votes == {
        "context": {"dog": 5, "park": 1},
        "intuition": {"dog": 3, "grass": 2},
        "caption": {"dog": 1, "ball": 1},
        "alt": {"pup": 1, "grass": 1},
    }
    assert [entry["keyword"] for entry in golds["intuition"]["below_the_rule"]] == ["ball", "pup"]


def test_edits_show_on_a_systems_words(study, pets, ask):
    edits.merge(study, ["leash"], "ball")
    edits.strike(study, ["dog"])
    mine = ask(f"images/{pets['dog'].pk}/")["systems"][1]
    assert mine["words"] == [
        {
            "word": "leash",
            "counts_as": "ball",
            "golds": ["intuition", "caption"],
            "unjudged": False,
            "rejected": True,
            "conveys": [],
            "judge_fits": None,
        },
        {
            "word": "dog",
            "counts_as": None,
            "golds": [],
            "unjudged": False,
            "rejected": False,
            "conveys": [],
            "judge_fits": None,
        },
    ]
    assert (mine["score"]["correct"], mine["score"]["proposed"]) == (1, 1)


def test_a_run_that_misses_or_fails_on_the_image_is_not_scored(pets, visit):
    Output.objects.filter(item=pets["cat"]).update(error="ValueError: no", words=[])
    lex, mine = visit("compare", pets["cat"].pk).css(".words tbody tr")[:2]
    assert "It failed on this image: ValueError: no" in lex.text()
    assert "does not cover" in mine.text()
    assert texts(lex, ".number") == texts(mine, ".number") == ["–", "–"]


def test_with_no_answers_words_are_marked_against_the_alt_text(study, visit):
    item = add_item(study, "dog", alt="A photo of a dog on the grass.")
    add_run(study, "lex", {item: ["dog", "park", "grass"]})
    page = visit("compare", item.pk)
    assert texts(page, ".words mark") == ["dog", "grass"]
    assert "Boxed: in the alt text" in page.css_first(".legend").text()


def test_the_web_process_leaves_tagging_and_weighing_to_a_job(study, pets, api, work):
    address = f"/api/v1/studies/pets/images/{pets['dog'].pk}/"
    assert api.get(address).json()["title"] == "Reading captions and alt texts"
    work()
    set_rules(study, {"context": DAWID_SKENE})
    assert api.get(address).json()["title"] == "Reading the gold"
    work()
    assert api.get(address).json()["golds"][0]["keywords"][0] == {"keyword": "dog", "votes": 5}


def test_another_rules_gold_never_passes_for_dawid_skenes(study, pets, api, ask):
    address = f"images/{pets['dog'].pk}/"
    ask(address)
    ask("images/", gold="context")
    set_rules(study, {"context": DAWID_SKENE})
    assert api.get(f"/api/v1/studies/pets/{address}").status_code == 202


def test_a_photo_by_itself_has_no_rows_or_menus_for_what_it_lacks(study, visit):
    item = add_item(study, "IMG_1", title="", text="")
    answer(item, "intuition", ["dog"])
    page = visit("compare", item.pk)
    assert texts(page, "h1, h2") == ["IMG_1"]
    assert [row.split()[0] for row in texts(page, ".golds th")] == ["GScontext", "GSintuition"]
    assert not page.css("main select")


def test_the_caption_stands_in_its_place_and_the_pages_text_stays_text(study, visit):
    item = add_item(
        study,
        "dog",
        text="First <b>bold</b>.\n\nSecond.",
        caption="The caption.",
        paragraphs_before_image=1,
        credit="A. Photographer",
        licence="CC BY 4.0",
        source_url="javascript:alert(1)",
    )
    page = visit("compare", item.pk)
    assert texts(page, ".page-text > *") == ["First <b>bold</b>.", "The caption.", "Second."]
    assert texts(page, ".picture dd")[1:] == ["A. Photographer", "CC BY 4.0", "javascript:alert(1)"]
    assert not page.css("a[href^=javascript]")


def test_a_training_image_is_shown_only_from_a_study_that_the_researcher_may_open(
    study, user, pets, ask, visit, django_user_model
):
    theirs = create_study("Private", django_user_model.objects.create_user("stranger"))
    secret = add_item(theirs, "secret", title="Unpublished")
    neighbours = [
        {"sha256": pets["fish"].image_sha256, "weight": 0.6, "words": ["dog", "sea"]},
        {"sha256": secret.image_sha256, "weight": 0.3, "words": ["park"]},
    ]
    Output.objects.filter(run__system="lex").update(neighbours=neighbours)
    assert ask(f"images/{pets['dog'].pk}/")["systems"][0]["neighbours"] == [
        {"study": "pets", "item": pets["fish"].pk, "weight": 0.6, "words": ["dog", "sea"]},
        {"study": None, "item": None, "weight": 0.3, "words": ["park"]},
    ]
    page = visit("compare", pets["dog"].pk)
    assert (len(page.css(".thumbnails img")), texts(page, ".thumbnails em")) == (1, ["dog", "park"])
    assert "Unpublished" not in page.html
    assert "/private/" not in page.html

    theirs.members.add(user)
    shown = visit("compare", pets["dog"].pk).css(".thumbnails img")[1].attributes["src"]
    assert shown == reverse("item-thumbnail", args=["private", secret.pk])


def test_another_studys_item_is_not_found(study, user, researcher):
    other = add_item(create_study("Other", user), "dog")
    assert researcher.get(reverse("compare", args=[study.name, other.pk])).status_code == 404
