from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator.text import split_keywords
from goldstd.access import researcher, study_view
from goldstd.errors import Refusal
from goldstd.golds import edits, reading
from goldstd.golds.rules import Rule, rule_of, rules_for, set_rules
from goldstd.models import Gold, GoldEdit, Study, Task

ROWS = 50


class RulesForm(forms.Form):
    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        for task in Task.values:
            chosen = rule_of(study, task)
            rules = dict.fromkeys([*rules_for(study, task), chosen])
            self.fields[task] = forms.ChoiceField(
                label=Gold(task).label,
                choices=[(str(rule), rule.label[0].upper() + rule.label[1:]) for rule in rules],
                initial=str(chosen),
            )


@study_view
def golds(request: HttpRequest, study: Study) -> HttpResponse:
    form = RulesForm(study, request.POST or None)
    if form.is_valid():
        set_rules(study, {task: Rule.parse(name) for task, name in form.cleaned_data.items()})
        messages.success(request, "The gold rules are saved. Every score now follows them.")
        return redirect("golds", study.name)
    survey = reading.read_survey(study)
    sizes = reading.gold_sizes(study, survey)
    context = {"study": study, "form": form, "stored": survey, "sizes": sizes}
    return render(request, "golds/golds.html", context)


@study_view
def keywords(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        return _edit(request, study)
    survey = reading.read_survey(study, "keywords")
    containing, rarest = request.GET.get("q", "")[:200], request.GET.get("order") == "rarest"
    lines = reading.keyword_lines(survey, containing, rarest_first=rarest)
    page = Paginator(lines, ROWS).get_page(request.GET.get("page"))
    context = {"study": study, "stored": survey, "page": page, "q": containing, "rarest": rarest}
    context["rows"] = reading.keyword_rows(study, list(page))
    return render(request, "golds/keywords.html", context)


def _edit(request: HttpRequest, study: Study) -> HttpResponse:
    words = request.POST.getlist("word") + split_keywords(request.POST.get("others", ""))
    into = request.POST.get("into", "").strip()
    if "strike" in request.POST:
        made = edits.strike(study, words, researcher(request))
    elif into:
        made = edits.merge(study, words, into, researcher(request))
    else:
        raise Refusal("Type the keyword to merge them into.")
    return _report(request, made)


@study_view
def suggestions(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        chosen = (pair.partition("\t") for pair in request.POST.getlist("pair"))
        pairs = [(word, into) for word, _, into in chosen]
        return _report(request, edits.merge_pairs(study, pairs, researcher(request)))
    found = reading.read_suggestions(study)
    page = Paginator(reading.open_suggestions(study, found), ROWS).get_page(request.GET.get("page"))
    context = {"study": study, "stored": found, "page": page}
    return render(request, "golds/suggestions.html", context)


def _report(request: HttpRequest, made: list[GoldEdit]) -> HttpResponse:
    more = f"; and {len(made) - 5} more" if len(made) > 5 else ""
    messages.success(request, f"{'; '.join(map(str, made[:5]))}{more}. The log can undo this.")
    return redirect(request.get_full_path())


@study_view
def log(request: HttpRequest, study: Study) -> HttpResponse:
    page = Paginator(reading.edit_log(study), ROWS).get_page(request.GET.get("page"))
    ends = edits.edits_of(study)
    rows = [(edit, ends.get(edit.word)) for edit in page]
    return render(request, "golds/log.html", {"study": study, "page": page, "rows": rows})


@require_POST
@study_view
def undo(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    edit = get_object_or_404(study.gold_edits, pk=pk)
    edits.undo(edit, researcher(request))
    messages.success(request, f"Undone: {edit}.")
    return redirect("gold-log", study.name)
