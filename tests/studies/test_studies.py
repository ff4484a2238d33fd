import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from goldstd.collect.ballots import open_intuition
from goldstd.core.errors import Conflict
from goldstd.items.importing import start_import
from goldstd.management.commands.import_items import study_to_import_into
from goldstd.models import Study
from goldstd.runs.pools import open_context
from goldstd.studies.steps import next_step, steps_of
from goldstd.web.access import create_study, find_study
from tests.factories import add_item, add_run, answer, jpeg
from tests.forms import as_shown

PAGE = "/studies/pets/settings/"
LONG_TITLE = "a" * 59 + " birds"
SETTINGS = {
    "title": "Pets",
    "people_per_item": 5,
    "keywords_per_answer": 5,
    "annotated": "test",
    "lease_minutes": 10,
    "word_classes": "nouns",
    "pool_depth": 20,
}


def test_the_overview_always_names_the_next_step(study, work):
    def action():
        return next_step(steps_of(study)).action

    assert action() == "Import items"
    item = add_item(study, "a")
    assert action() == "Choose systems"
    add_run(study, "mine", {item: ["dog"]})
    assert action() == "Open the intuition task"
    open_intuition(study)
    assert action() == "Open the context task"
    work(open_context(study))
    assert action() == "Send out the link"
    for task in ("intuition", "context"):
        answer(item, task, *[["dog"]] * 5)
    assert action() == "See the results"


def test_a_title_is_text_and_a_taken_name_is_explained(researcher):
    page = researcher.post("/", {"title": "<b>Café</b> study"}, follow=True)
    assert "&lt;b&gt;Café&lt;/b&gt; study" in page.text
    assert "is taken" in researcher.post("/", {"title": "<b>Café</b> Study"}).text


def test_cutoffs_are_read_as_people_type_them(study, researcher):
    researcher.post("/studies/pets/settings/", {**SETTINGS, "cutoffs": "20; 5 10,"})
    study.refresh_from_db()
    assert study.cutoffs == [5, 10, 20]
    refused = researcher.post("/studies/pets/settings/", {**SETTINGS, "cutoffs": "0"})
    assert "from 1 to 100" in refused.text


def test_a_setting_that_answers_depend_on_is_fixed(study, api):
    answer(add_item(study, "a"), "intuition", ["dog"])
    for change, status in [({"people_per_item": 3}, 409), ({"lease_minutes": 3}, 200)]:
        assert api.patch("/api/v1/studies/pets/", change, format="json").status_code == status
    study.refresh_from_db()
    assert (study.people_per_item, study.lease_minutes) == (5, 3)


def test_a_member_works_in_a_study_but_cannot_delete_it(api, client, django_user_model):
    api.post("/api/v1/studies/", {"title": "Shared"}, format="json")
    client.force_login(django_user_model.objects.create_user("colleague"))
    assert client.get("/studies/shared/").status_code == 404
    api.put("/api/v1/studies/shared/members/colleague/")
    assert client.get("/studies/shared/").status_code == 200
    assert client.post("/studies/shared/settings/delete/", {"name": "shared"}).status_code == 403
    api.delete("/api/v1/studies/shared/members/colleague/")
    assert client.get("/studies/shared/").status_code == 404


def test_a_double_click_on_create_study_opens_the_one_study(researcher):
    assert {researcher.post("/", {"title": "Birds"}).url for _ in range(2)} == {"/studies/birds/"}


def test_a_name_that_is_cut_short_does_not_end_in_a_hyphen(user):
    study = create_study(LONG_TITLE, user)
    assert study.name == "a" * 59
    assert find_study(LONG_TITLE) == find_study(study.name) == study


def test_a_stored_name_that_ends_in_a_hyphen_is_found_and_gets_no_second_study(user):
    study = create_study(LONG_TITLE, user, name="a" * 59 + "-")
    for given in (study.name, LONG_TITLE):
        assert find_study(given) == study_to_import_into(given, {}) == study
    with pytest.raises(Conflict):
        create_study(LONG_TITLE, user)
    assert Study.objects.count() == 1


def test_two_stored_names_that_differ_by_a_last_hyphen_are_told_apart(user):
    studies = [create_study("Title", user, name="a" * 59 + end) for end in ("-", "")]
    assert [find_study(study.name) for study in studies] == studies


def test_a_second_save_of_the_settings_undoes_nothing(study, researcher):
    first, second, third = (as_shown(researcher.get(PAGE).context["form"]) for _ in range(3))
    researcher.post(PAGE, first | {"pool_depth": 30, "show_text": "on"})
    researcher.post(PAGE, second | {"lease_minutes": 4})
    assert "someone changed this to “30”" in researcher.post(PAGE, third | {"pool_depth": 9}).text
    study.refresh_from_db()
    assert (study.pool_depth, study.show_text, study.lease_minutes) == (30, True, 4)


@pytest.mark.parametrize("encoding", ["json", "multipart"])
def test_a_partial_update_changes_only_what_it_names(study, api, encoding):
    Study.objects.update(show_text=True, cutoffs=[3])
    stored = api.patch("/api/v1/studies/pets/", {"pool_depth": 9}, format=encoding).json()
    assert (stored["show_text"], stored["cutoffs"], stored["pool_depth"]) == (True, [3], 9)


def test_a_setting_that_was_fixed_after_the_page_opened_is_not_called_saved(study, researcher):
    Study.objects.update(show_text=True)
    opened = as_shown(researcher.get(PAGE).context["form"])
    answer(add_item(study, "a"), "context", ["dog"])
    unticked = {name: value for name, value in opened.items() if name != "show_text"}
    for sent in (opened | {"people_per_item": 3}, unticked):
        page = researcher.post(PAGE, sent | {"title": "New"}, follow=True).text
        assert "Nothing was saved" in page
    assert Study.objects.filter(title="Pets", people_per_item=5, show_text=True).exists()

    for sent in (opened, as_shown(researcher.get(PAGE).context["form"])):
        assert "are saved" in researcher.post(PAGE, sent | {"title": "New"}, follow=True).text
    assert Study.objects.filter(title="New", people_per_item=5, show_text=True).exists()


def test_a_study_with_no_text_begins_with_people_and_then_has_its_words_checked(study):
    item = add_item(study, "a", text="", doubts=["tiny"])
    items, *_ = steps = steps_of(study)
    assert (items.state, items.remark) == ("1 item with no text: 1 test.", "1 is worth a look.")
    assert next_step(steps).action == "Open the intuition task"
    answer(item, "intuition", *[["dog"]] * 5)
    assert "looks at the picture" in next_step(steps_of(study)).state
    add_run(study, "mine", {item: ["dog"]})
    assert next_step(steps_of(study)).action == "Open the context task"


def test_a_wider_choice_of_splits_reaches_the_open_task(study, researcher, work):
    add_item(study, "a")
    add_item(study, "b", split="dev")
    open_intuition(study)
    for annotated, offered in (("dev+test", 2), ("test", 1), ("all", 2)):
        researcher.post(
            PAGE, as_shown(researcher.get(PAGE).context["form"]) | {"annotated": annotated}
        )
        work()
        assert study.ballots.filter(offered=True).count() == offered


def test_importing_is_not_ticked_off_while_an_import_is_unfinished(study):
    add_item(study, "a")
    start_import(study, [SimpleUploadedFile("b.jpg", jpeg("b"))])
    assert next_step(steps_of(study)).remark == "An import is unfinished."
