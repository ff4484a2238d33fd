from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from drf_spectacular.generators import SchemaGenerator

from goldstd.reports.choices import Choices
from goldstd.reports.render.output import SECTIONS
from goldstd.results import tasks
from goldstd.results.tasks import fresh_report
from goldstd.web.access import create_study
from tests.factories import add_item, add_run, answer, open_context
from tests.results.studies import (
    TYPED,
    report_of,
    same_for,
    stop_an_import,
    ticked_study,
    typed_study,
    warning,
)


def address(study, section="scores"):
    return reverse("results", args=[study.name, section])


@pytest.fixture
def shown(researcher, work):
    def once_computed(url, **query):
        researcher.get(url, query)
        work()
        return researcher.get(url, query).text

    return once_computed


def rested(study):
    study.derived.update(built=timezone.now() - timedelta(hours=1))


def test_the_web_process_queues_one_job_and_computes_nothing(study, researcher):
    typed_study(study)
    for _ in range(2):
        page = researcher.get(address(study)).text
    assert "Working out" in page
    assert "No worker is alive" in page
    assert (study.jobs.count(), study.derived.count()) == (1, 0)


def test_the_main_table_comes_first_with_its_items_and_runs(study, shown):
    typed_study(study)
    page = shown(address(study), k="10,15")
    first_table = page.split("</table>")[0]
    for text in ("2 test items", "k = 15", "<strong>66.67</strong>", "sem-1"):
        assert text in first_table
    assert "<svg" in page


@pytest.mark.parametrize("gold", ["intuition", "context", "caption", "alt"])
def test_every_section_opens_for_every_gold(study, shown, gold):
    items = ticked_study(study)
    study.items.update(caption="A dog at play", alt="A ball on grass")
    add_run(study, "<b>mine</b>", same_for(items, "dog"))
    for item in items:
        answer(item, "intuition", *TYPED, first_person=5)
    for section in SECTIONS:
        page = shown(address(study, section), gold=gold)
        assert "2 test items" in page
        assert "<b>mine" not in page


def test_stale_results_stay_up_and_are_refreshed_after_a_rest(study, shown):
    open_context(study, same_for(typed_study(study), "dog"))
    shown(address(study))
    answer(add_item(study, "later"), "intuition", *TYPED)
    page = shown(address(study))
    assert "2 test items" in page
    assert "has changed since" in page
    rested(study)
    page = shown(address(study))
    assert "3 test items" in page
    assert "has changed since" not in page


def test_refresh_now_does_not_wait_for_the_rest(study, shown, researcher):
    open_context(study, same_for(typed_study(study), "dog"))
    shown(address(study))
    answer(add_item(study, "later"), "intuition", *TYPED)
    researcher.post(address(study))
    assert "3 test items" in shown(address(study))


def test_fresh_results_queue_nothing(study, shown):
    typed_study(study)
    shown(address(study))
    rested(study)
    shown(address(study, "agreement"), k="20 15,10", rule="at-least-1")
    assert study.jobs.count() == 1


def test_an_answer_that_lands_during_an_evaluation_is_not_missed(study, work, monkeypatch):
    typed_study(study)
    build = tasks.build_report

    def build_then_answer(*arguments):
        built = build(*arguments)
        monkeypatch.undo()
        answer(add_item(study, "later"), "intuition", *TYPED)
        return built

    monkeypatch.setattr(tasks, "build_report", build_then_answer)
    for items in (2, 3):
        study.refresh_from_db()
        assert fresh_report(study, Choices("intuition"), work).items == items


def test_a_failed_evaluation_is_shown_and_not_queued_again_at_once(study, shown, monkeypatch):
    typed_study(study)
    monkeypatch.setattr(tasks, "build_report", lambda *_: 1 / 0)
    assert "division by zero" in shown(address(study))
    assert study.jobs.count() == 1


def test_until_a_ballot_is_full_the_view_is_provisional(study, shown):
    answer(add_item(study, "a"), "intuition", ["dog"])
    assert "Provisional" in shown(address(study))
    assert "see provisional scores" in shown(address(study), provisional="false")


def test_an_empty_study_names_the_next_step(study, shown):
    assert reverse("items-import", args=[study.name]) in shown(address(study))


def test_unjudged_words_lead_to_a_top_up(study, shown):
    add_run(study, "newcomer", same_for(ticked_study(study), "leash"))
    assert reverse("pool", args=[study.name]) in shown(address(study))


def test_a_least_agreed_item_leads_to_its_comparison(study, shown, researcher):
    item = add_item(study, "../a b&c")
    answer(item, "intuition", *TYPED)
    url = reverse("results-item", args=[study.name])
    link = url + shown(address(study, "agreement")).split(url)[1].split('"')[0]
    assert researcher.get(link).url == reverse("compare", args=[study.name, item.pk])


def test_the_number_of_queries_does_not_grow_with_the_study(study, user, shown, researcher):
    def queries(study):
        shown(address(study))
        with CaptureQueriesContext(connection) as captured:
            for section in SECTIONS:
                researcher.get(address(study, section))
        return len(captured)

    typed_study(study, 1)
    larger = create_study("Larger", user)
    items = typed_study(larger, 12)
    for name in "abc":
        add_run(larger, name, same_for(items, "dog"))
    assert queries(larger) == queries(study)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"gold": "silver"}, "intuition, context, caption, alt"),
        ({"k": "0"}, "from 1 to 100"),
        ({"k": "ten"}, "whole numbers"),
        ({"gold": "intuition", "rule": "dawid-skene"}, "only the context gold"),
    ],
)
def test_a_bad_choice_is_refused_with_the_good_ones(study, researcher, query, message):
    response = researcher.get(address(study), query)
    assert response.status_code == 400
    assert message in response.text


def test_a_download_is_of_the_figures_on_the_page(study, shown, researcher):
    typed_study(study)
    url = reverse("results-file", args=[study.name, "scores.tex"])
    assert researcher.get(url).status_code == 400
    page = shown(address(study), k="1")
    link = url + page.split(url)[1].split('"')[0].replace("&amp;", "&")
    assert r"Sem & \textbf{100.00}" in researcher.get(link).text
    assert researcher.get(link.replace("scores.tex", "other.tex")).status_code == 404


def test_another_researcher_sees_nothing(study, shown, client, django_user_model):
    typed_study(study)
    shown(address(study))
    client.force_login(django_user_model.objects.create_user("other"))
    for url in (address(study), reverse("results-file", args=[study.name, "all.zip"])):
        assert client.get(url).status_code == 404


def test_the_api_gives_a_job_and_then_fresh_results(study, api, work):
    typed_study(study)
    url = f"/api/v1/studies/{study.name}/results/"
    assert api.get(url).status_code == 400
    assert api.get(url, {"gold": "intuition"}).status_code == 202
    work()
    assert api.get(url, {"gold": "intuition"}).json()["scores"][0]["correct"] == 4
    assert "booktabs" in api.get(url + "files/scores.tex", {"gold": "intuition"}).text
    answer(add_item(study, "later"), "intuition", *TYPED)
    assert api.get(url, {"gold": "intuition", "stale": "true"}).json()["items"] == 2
    assert api.get(url, {"gold": "intuition"}).status_code == 202
    work()
    assert api.get(url, {"gold": "intuition"}).json()["items"] == 3


def test_a_study_with_no_text_and_no_runs_opens_on_agreement_and_the_reference(study, shown):
    item = add_item(study, "photo", title="", text="")
    assert reverse("collect", args=[study.name]) in shown(address(study))
    answer(item, "intuition", *TYPED)
    page = shown(address(study))
    for text in ("table-agreement", "table-reference", reverse("systems", args=[study.name])):
        assert text in page
    assert "Tau" not in shown(address(study, "growth"))


def test_results_say_so_for_as_long_as_work_is_half_done(study, shown, api):
    typed_study(study)
    shown(address(study))
    url, query = f"/api/v1/studies/{study.name}/results/", {"gold": "intuition"}
    stop_an_import(study)
    assert "stopped part-way" in shown(address(study))
    assert "stopped part-way" in warning(api.get(url, query).json(), "unsettled")
    assert "stopped part-way" in api.get(url + "files/scores.tex", query).text
    study.jobs.update(unsettled=False)
    assert api.get(url, query).json()["warnings"] == []


def test_the_api_schema_describes_every_field_of_a_report(study):
    ticked_study(study)
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    reply = paths["/api/v1/studies/{study}/results/"]["get"]["responses"]["200"]
    schema = reply["content"]["application/json"]["schema"]
    assert set(schema["required"]) == set(report_of(study, "context"))
    score = schema["properties"]["scores"]["items"]["properties"]
    assert (score["k"], score["f"]) == ({"type": "integer"}, {"type": "number", "nullable": True})
