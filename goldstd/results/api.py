"""The API of results and of images."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.golds.views import page_of
from goldstd.jobs import derived
from goldstd.jobs.unsettled import unsettled_warnings
from goldstd.models import Derived, Job, Study
from goldstd.reports.choices import Scoring, Summarising
from goldstd.reports.comparison import GoldRow, SystemRow
from goldstd.reports.render.images import ImageList, images_behind
from goldstd.reports.types import Report
from goldstd.reports.verdict import Summary
from goldstd.results import browsing
from goldstd.results.image import compare, comparison_zip
from goldstd.results.reading import filled_in
from goldstd.results.showing import download
from goldstd.results.tasks import build_summary, evaluate, report_in, summary_arguments, summary_in
from goldstd.web.routes import Page, Routes

route = Routes("results")


@dataclass(frozen=True, kw_only=True)
class ResultsQuery(Scoring):
    stale: bool = option(
        False,
        "Accept the last report even if the study has changed, as the dashboard does. "
        "While answers are pouring in, no report stays fresh for long enough to be fetched.",
    )


@dataclass(frozen=True, kw_only=True)
class CountQuery(ResultsQuery):
    of: str = option(help="`group`, `errors`, `page`, `pair`, `golds` or `credited`.")
    about: str = option("", "The group, the system or the gold word.")
    kind: str = option("", "Such as `missed` or `wins`.")
    word: str = ""


@dataclass(frozen=True)
class SummaryQuery(Summarising):
    stale: bool = option(False, "Accept the last summary even if the study has changed.")


def _build_or_job(study: Study, given: ResultsQuery | SummaryQuery) -> Derived | Job:
    if isinstance(given, SummaryQuery):
        kind, arguments = build_summary, summary_arguments(study, given)
    else:
        kind, arguments = evaluate, filled_in(study, given.choices()).as_json()
    latest = derived.read(study, kind, **arguments)
    if latest.build and (latest.up_to_date or given.stale):
        return latest.build
    if latest.job and latest.job.error:
        raise Refusal(f"The evaluation did not finish: {latest.job.error}")
    return latest.job or derived.refresh(study, kind, **arguments)


@route("GET summary/")
def summary(study: Study, given: SummaryQuery) -> Summary | Job:
    """Which system is better, as `evaluate` prints it with no gold. On 202, ask again later."""
    build = _build_or_job(study, given)
    return build if isinstance(build, Job) else summary_in(study, build)


@route("GET results/")
def results(study: Study, given: ResultsQuery) -> Report | Job:
    """What `evaluate --format json` prints. On 202, ask again when the job is done."""
    build = _build_or_job(study, given)
    return build if isinstance(build, Job) else report_in(study, build)


@route("GET results/images/")
def results_images(study: Study, given: CountQuery) -> ImageList | Job:
    """The images behind one count of the report with these choices."""
    if isinstance(build := _build_or_job(study, given), Job):
        return build
    report = report_in(study, build, images_of=[given.about])
    return images_behind(report, given.of, given.about, given.kind, given.word)


@route("GET results/files/<str:name>")
def results_file(study: Study, name: str, given: ResultsQuery) -> HttpResponse | Job:
    """One file, such as `scores.tex`, `f-at-10.pdf`, `methods.txt` or `all.zip`."""
    if isinstance(build := _build_or_job(study, given), Job):
        return build
    return download(report_in(study, build), name)


@dataclass(frozen=True)
class ImageDetail(browsing.Thumbnail):
    """Scores are against `gold`. `up_to_date` is false while Dawid-Skene is due again."""

    gold: str
    k: int
    systems: list[SystemRow]
    golds: list[GoldRow]
    up_to_date: bool
    warnings: list[str]


@route("GET images/", tag="images")
def list_images(study: Study, given: browsing.GalleryQuery) -> Page[browsing.GalleryImage] | Job:
    """The images, by a system's score or by the difference between two systems."""
    gallery = browsing.Gallery(study, browsing.select(study, given))
    return page_of(study, gallery.latest, gallery.order, gallery.rows)


@route("GET images/<int:pk>/", tag="images")
def compare_image(
    study: Study, user: User, pk: int, given: browsing.ImageQuery
) -> ImageDetail | Job:
    """One image's golds and each system's words. 202 while a gold is being worked out."""
    item, selection = get_object_or_404(study.items, pk=pk), browsing.select(study, given)
    compared = compare(study, item, selection, user)
    return compared.job or ImageDetail(
        *(item.pk, item.key, item.title, item.split, selection.gold, selection.k),
        systems=compared.systems,
        golds=compared.golds,
        up_to_date=compared.latest.up_to_date,
        warnings=unsettled_warnings(study),
    )


@route("GET images/<int:pk>/latex.zip", tag="images", media="application/zip")
def image_as_latex(study: Study, pk: int, given: browsing.ImageQuery) -> HttpResponse | Job:
    """The same as a LaTeX table, with the picture that it includes."""
    compared = compare(study, get_object_or_404(study.items, pk=pk), browsing.select(study, given))
    return compared.job or comparison_zip(study, compared)


@route("GET search/", tag="images")
def search_images(
    study: Study,
    *,
    q: str = option(help="Keywords.", longest=browsing.LONGEST_QUERY),
    by: str = option("", "`gold:NAME` or `system:NAME`."),
    before_rule: bool = option(False, "Also find keywords that the gold rule does not keep."),
) -> Page[browsing.SearchHit] | Job:
    """The images that have any of the keywords, best first."""
    found = browsing.Search(study, q, by, before_rule=before_rule)
    return page_of(study, found.latest, found.hits, found.rows)
