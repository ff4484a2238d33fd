"""The summary of a study, through each of its doors."""

from goldstd.jobs import derived
from goldstd.jobs.execution import execute
from goldstd.reports.choices import Summarising
from goldstd.results.tasks import build_summary, summary_arguments, summary_in
from tests.results.taggers import coco_taggers, made_up_taggers


def summary_of(study, **given):
    study.refresh_from_db()
    arguments = summary_arguments(study, Summarising(**given))
    build = derived.fresh(study, build_summary, lambda job: execute(job.pk), **arguments)
    return summary_in(study, build)


def test_on_coco_it_is_a_trade_off_that_a_limit_settles(study):
    coco_taggers(study)
    summary = summary_of(study)
    print(summary.verdict, summary.systems, summary.examples[0])
    assert (summary.outcome, summary.best, summary.items) == ("trade-off", [], 79)
    assert summary.contenders == ["hallucinator", "specific"]
    assert summary_of(study, most_rejected=10).best == ["specific"]


def test_made_up(study):
    made_up_taggers(study)
    print(summary_of(study).verdict)
    assert [r.coverage for r in summary_of(study).systems] == [0.9, 0.6, 0.1]
