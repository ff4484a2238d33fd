"""The pages of systems, runs and pools."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import register_converter, reverse
from django.urls.converters import PathConverter

from annotator.systems import NAMES, get_system
from goldstd.collect.ballots import is_open
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.wording import listed
from goldstd.models import Gold, Run, Study, Task
from goldstd.runs import annotating, judging, labels, pools, tasks
from goldstd.runs.current import current_among, current_runs, in_table_order, unfinished_runs
from goldstd.runs.forms import JudgeForm, ModelForm, RunForm, VariantForm
from goldstd.runs.replies import start_try, tries
from goldstd.runs.request import VLM, check_language, system_named
from goldstd.web.access import study_page
from goldstd.web.forms import refusals_on

_OF_2009 = ("sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf")
_OF_2008 = ("lavrenko03", "extmodel")


GROUPS = (  # A title, a summary and the names.
    (
        "From the 2009 paper (Leong and Mihalcea)",
        "They pick words from the page's text, never see the image, and need no training.",
        _OF_2009,
    ),
    (
        "From the 2008 paper (Feng and Lapata)",
        "They learn from the train split's captions which words go with which images.",
        _OF_2008,
    ),
    (
        "Ours",
        "Simple baselines, learners that combine many cues, and pretrained image models.",
        tuple(name for name in NAMES if name not in _OF_2009 + _OF_2008),
    ),
)


class LabelConverter(PathConverter):
    """A system's name may hold a slash. A browser would take `../a` for a way out of the folder."""

    def to_url(self, value: str) -> str:
        return value.replace("/", "%2F") if {"", ".", ".."} & set(value.split("/")) else value


register_converter(LabelConverter, "path_of_run")


@study_page("systems/", "systems")
def systems(request: HttpRequest, study: Study) -> HttpResponse:
    form = RunForm(request.POST or None, study=study, user=request.user)
    built_in = [system for system in map(get_system, NAMES) if system.knows(study.language)]
    ticked = request.POST.getlist("system")
    if form.is_valid():
        with refusals_on(form):
            if not ticked:
                raise Refusal("Tick at least one system.")
            tasks.start_runs(study, form.request(ticked))
            return redirect("systems", study.name)
    text = form.text  # Empty outside English, where no system reads the page by itself.
    usual = [s.name for s in built_in if not s.slow] if text else ["siglip"]
    runs = in_table_order(study.runs.order_by("pk"))
    golds = Gold.values if text else Task.values
    current = {gold: current_among(runs, study, gold) for gold in golds}
    jobs = study.jobs.filter(kind__in=[tasks.run_systems.name, tasks.retry_items.name])
    choices = {s.name: (s, s.missing(), annotating.why_none(s, {}, text)) for s in built_in}
    others = [name for name in choices if name not in (VLM, *_OF_2008)]
    for_photos = tuple(name for name in others if not choices[name][2])
    groups = GROUPS if text else [("", "", for_photos)]
    context = {
        "study": study,
        "form": form,
        "model_form": ModelForm(study, tried=tries(study).first()),
        "groups": [(*about, [choices[name] for name in names]) for *about, names in groups],
        "ticked": ticked if form.is_bound else usual,
        "has_text": bool(text),
        "has_items": study.items.exists(),
        "runs": [(run, [gold for gold in golds if run in current[gold]]) for run in runs],
        "jobs": list(jobs.filter(finished=None)) or jobs.order_by("-pk")[:1],
    }
    return render(request, "runs/systems.html", context)


@study_page("systems/settings/<str:name>/", "system-settings")
def variant(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    if name == VLM:
        return redirect("model", study.name)
    system = system_named(name)
    check_language(study, [system])
    form = VariantForm(request.POST or None, system, study=study, user=request.user)
    if form.is_valid():
        with refusals_on(form):
            tasks.start_runs(study, form.variant())
            return redirect("systems", study.name)
    return render(request, "runs/variant.html", {"study": study, "system": system, "form": form})


@study_page("systems/runs/<path_of_run:label>/", "run")
def run(request: HttpRequest, study: Study, label: str) -> HttpResponse:
    found = study.runs.filter(label=label).first()
    found = found or get_object_or_404(study.runs, label=label.replace("%2F", "/"))
    outputs = found.outputs.select_related("item").only("run", "words", "raw", "error", "item__key")
    pages = Paginator(outputs.filter(error="").order_by("item"), 25)
    pages.count = found.covered
    context = {
        "study": study,
        "run": found,
        "has_text": bool(annotating.text_in(study)),
        "has_raw": outputs.exclude(raw="").exists(),
        "why_kept": labels.why_kept(found),
        "page": pages.get_page(request.GET.get("page")),
        "failures": outputs.exclude(error="").order_by("item")[:50] if found.failures else [],
    }
    return render(request, "runs/run.html", context)


@study_page("systems/manage/", "runs-manage", post=True)
def manage(request: HttpRequest, study: Study) -> HttpResponse:
    """By id: another run may have taken a label since the page was opened."""
    ticked, action = set(request.POST.getlist("run")), request.POST.get("action")
    runs = [run for run in study.runs.order_by("pk") if str(run.pk) in ticked]
    named = listed(run.title for run in runs)
    try:
        if len(runs) < len(ticked):
            raise Conflict("Nothing was changed, since one of those runs has been deleted.")
        if not runs or action not in ("hide", "show", "delete"):
            raise Refusal("Tick at least one run, and choose what to do with it.")
        if action == "delete":
            labels.delete(study, runs)
        else:
            labels.set_hidden(study, runs, hidden=action == "hide")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        done = {"hide": "Hidden", "show": "No longer hidden", "delete": "Deleted"}[action]
        messages.success(request, f"{done}: {named}.")
    return redirect("systems", study.name)


@study_page("systems/rename/<int:pk>/", "run-rename", post=True)
def rename(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.runs, pk=pk)
    try:
        if request.POST.get("system", found.system) != found.system:
            raise Conflict(f"Since you opened the page, it has been renamed “{found.system}”.")
        labels.rename(study, found.system, request.POST.get("name", ""))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        found.refresh_from_db()
        messages.success(request, f"The system is now called “{found.system}”.")
    return redirect("run", study.name, found.label)


@study_page("systems/retry/<int:pk>/", "run-retry", post=True)
def retry(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    tasks.retry_failures(get_object_or_404(study.runs, pk=pk))
    return redirect("systems", study.name)


@study_page("systems/pool/", "pool")
def pool(request: HttpRequest, study: Study) -> HttpResponse:
    given = request.POST if request.method == "POST" else request.GET
    current = current_runs(study, Gold.CONTEXT)
    chosen = pools.runs_labelled(study, given.getlist("run")) if "chosen" in given else current
    rounds = study.rounds.order_by("number").prefetch_related("runs")
    if (typed := given.get("sample", "")) and not (typed.isdecimal() and len(typed) < 10):
        raise Refusal("Give the sample as a whole number of images.")
    size = int(typed) if typed else None
    if request.method == "POST":
        if "enlarge" in given:
            return redirect(pools.open_context(study, sample=size or 0))
        if "chosen" not in given and "top_up" not in given:
            return redirect(pools.reopen_context(study))
        if "preview" in given and not {"freeze", "top_up"} & given.keys():
            query = {"chosen": 1, "run": given.getlist("run"), "sample": [size] if size else []}
            return redirect(reverse("pool", args=[study.name], query=query))
        if given.get("depth", str(study.pool_depth)) != str(study.pool_depth):
            raise Conflict("The pool depth has changed. Check the list length, and try again.")
        if "freeze" in given and rounds and set(rounds[0].runs.all()) != set(chosen):
            raise Conflict("The pools have been frozen with other runs. A top-up can add yours.")
        if "top_up" in given:
            return redirect(pools.top_up(study, chosen))
        return redirect(pools.open_context(study, chosen, size))
    context = {
        "study": study,
        "runs": in_table_order(study.runs.filter(state=Run.State.DONE).order_by("pk")),
        "current": current,
        "chosen": chosen,
        "preview": pools.preview(study, chosen),
        "rounds": rounds,
        "size": size,
        "sample": pools.sample_notice(study),
        "unfinished": unfinished_runs(study),
        "has_text": bool(annotating.text_in(study)),
        "is_top_up": bool(rounds),
        "is_closed": rounds and not is_open(study, Task.CONTEXT) and not study.simulated,
    }
    return render(request, "runs/pool.html", context)


@study_page("systems/judge/", "judge")
def judge(request: HttpRequest, study: Study) -> HttpResponse:
    job = study.jobs.filter(kind=judging.judge_job.name).order_by("pk").last()
    form = JudgeForm(study, request.POST or None, job.arguments["settings"] if job else {})
    if form.is_valid():
        with refusals_on(form):
            judging.start_judge(study, form.given)
            return redirect("judge", study.name)
    due = judging.words_due(study)
    context = {
        "study": study,
        "form": form,
        "job": job,
        "depth": judging.depth(study),
        "images": len(due),
        "words": sum(map(len, due.values())),
        "judges": judging.rows(study).values(),
    }
    return render(request, "runs/judge.html", context)


@study_page("systems/model/", "model")
@study_page("systems/model/tries/<int:pk>/", "model-tried")
def model(request: HttpRequest, study: Study, pk: int | None = None) -> HttpResponse:
    """The form, with what try `pk` gave, or else the last try."""
    job = tries(study).first() if pk is None else get_object_or_404(tries(study), pk=pk)
    form = ModelForm(study, request.POST or None, job)
    if form.is_valid():
        with refusals_on(form):
            if "run" in request.POST:
                tasks.start_runs(study, form.request())
                return redirect("systems", study.name)
            return redirect("model-tried", study.name, start_try(study, form.request()).pk)
    replies = job.result.get("replies", []) if job else []
    items = study.items.filter(key__in=[reply["item"] for reply in replies]).only("study", "key")
    context = {
        "study": study,
        "job": job,
        "model_form": form,
        "prompts": {reply["system"]: reply["prompt"] for reply in replies},
        "rows": [(i, [r for r in replies if r["item"] == i.key]) for i in items.order_by("pk")],
    }
    return render(request, "runs/model.html", context)
