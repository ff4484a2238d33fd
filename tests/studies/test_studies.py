from pathlib import Path

from django.conf import settings

from goldstd.access import create_study
from goldstd.collect.ballots import open_intuition
from goldstd.models import Answer, Item, Study
from goldstd.runs.pools import open_context
from goldstd.studies.steps import next_step, steps_of
from tests.factories import add_item, add_run, answer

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


def test_deleting_takes_the_typed_name_and_leaves_other_studies_whole(
    study, user, researcher, work
):
    other = create_study("Other", user)
    for each in (study, other):
        item = add_item(each, "a")
        add_run(each, "mine", {item: ["dog"]})
        work(open_context(each))
        answer(item, "context", ["dog"])
    researcher.post("/studies/pets/settings/delete/", {"name": "pet"})
    assert researcher.get("/studies/pets/").status_code == 200
    researcher.post("/studies/pets/settings/delete/", {"name": "pets"})
    assert researcher.get("/studies/pets/").status_code == 404
    work()
    assert list(Study.objects.all()) == [other]
    assert (Item.objects.count(), Answer.objects.count()) == (1, 1)
    assert not Path(settings.MEDIA_ROOT, study.folder).exists()
    assert Path(settings.MEDIA_ROOT, other.folder).exists()
