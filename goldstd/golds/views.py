"""Golds, their rules and their edits, on pages and in the API."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from rest_framework import serializers

from annotator.text import split_keywords
from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.core.wording import listed, plural
from goldstd.golds import edits, tasks
from goldstd.golds.derive import found_nowhere
from goldstd.jobs import derived
from goldstd.jobs.unsettled import unsettled_warnings
from goldstd.models import Gold, GoldEdit, Job, Study, Task
from goldstd.reports.voting import UNION, Rule
from goldstd.web.access import researcher, study_page
from goldstd.web.forms import EditForm
from goldstd.web.routes import Page, Routes

ROWS = 50


class RulesForm(EditForm, forms.Form):
    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        self.stored = {task: edits.rule_of(study, task) for task in Task.values}
        for task, chosen in self.stored.items():
            rules = dict.fromkeys([*edits.rules_for(study, task), chosen])
            self.fields[task] = forms.ChoiceField(
                label=Gold(task).label,
                choices=[(str(rule), rule.label[0].upper() + rule.label[1:]) for rule in rules],
                initial=str(chosen),
            )


@study_page("golds/", "golds")
def golds(request: HttpRequest, study: Study) -> HttpResponse:
    form = RulesForm(study, request.POST or None)
    if form.is_valid():
        if changed := {task: Rule.parse(name) for task, name in form.changes().items()}:
            edits.set_rules(study, changed, was=form.stored)
            messages.success(request, "The gold rules are saved. Every score follows them.")
        else:
            messages.info(request, "Nothing was changed. These are the rules in force.")
        return redirect("golds", study.name)
    counted = derived.read(study, tasks.count_golds)
    sizes = tasks.gold_sizes(study, counted.build)
    context = {"study": study, "latest": counted, "form": form, "sizes": sizes}
    return render(request, "golds/golds.html", context)


@study_page("golds/keywords/", "gold-keywords")
def keywords(request: HttpRequest, study: Study) -> HttpResponse:
    """One form holds the search, the ticks and the edit, so that no button loses the others."""
    sent = request.POST or request.GET
    if "show" in request.POST:
        fields = ("word", "others", "into", "spelling")
        kept = {name: sent.getlist(name) for name in fields if sent.get(name)}
        return _show_keywords(study, _listing_of(request) | kept)
    if request.POST:
        try:
            _edit(request, study)
            return _show_keywords(study, _listing_of(request))
        except Refusal as refusal:
            messages.error(request, str(refusal))
    counted = derived.read(study, tasks.count_golds)
    containing, rarest = request.GET.get("q", "")[:200], request.GET.get("order") == "rarest"
    counts = tasks.keyword_counts(study, counted.build, containing, rarest_first=rarest)
    page = Paginator(counts, ROWS).get_page(request.GET.get("page"))
    rows = tasks.keyword_rows(study, page)
    ticked = dict.fromkeys(sent.getlist("word"))
    offered = {row.keyword for row in rows if row.counts_as == row.keyword}
    context = {
        "study": study,
        "latest": counted,
        "page": page,
        "rows": rows,
        "q": containing,
        "rarest": rarest,
        "ticked": ticked,
        "ticked_elsewhere": [word for word in ticked if word not in offered],
        "sent": sent,
        "strict": [task for task in Task.values if edits.rule_of(study, task) != UNION],
    }
    return render(request, "golds/keywords.html", context)


def _listing_of(request: HttpRequest) -> dict[str, Any]:
    """The search that was typed, or else the one on the screen. A pager's button has a number."""
    page = request.POST.get("show", request.GET.get("page"))
    search = request.POST if request.POST.get("show") == "" else request.GET
    wanted = {"q": search.get("q"), "order": search.get("order"), "page": page}
    return {name: value for name, value in wanted.items() if value}


def _show_keywords(study: Study, query: dict[str, Any]) -> HttpResponse:
    return redirect(reverse("gold-keywords", args=[study.name], query=query))


def _edit(request: HttpRequest, study: Study) -> None:
    words = request.POST.getlist("word") + split_keywords(request.POST.get("others", ""))
    into = request.POST.get("into", "").strip()
    if "spell" in request.POST:
        if not (spelling := request.POST.get("spelling", "").strip()):
            raise Refusal("Type the keyword as it should be shown.")
        words = [spelling]
    elif "strike" not in request.POST and not into:
        raise Refusal("Type the keyword to merge them into.")
    nowhere = found_nowhere(study, words)
    if nowhere and nowhere == set(map(study.language.normalise, words)):
        raise Refusal(f"Nothing was changed: {_is_nowhere(nowhere)}. Check the spelling.")
    if "spell" in request.POST:
        made = edits.spell(study, spelling, researcher(request))
    elif "strike" in request.POST:
        made = edits.strike(study, words, researcher(request))
    else:
        made = edits.merge(study, words, into, researcher(request))
    if nowhere:
        messages.warning(request, f"{_is_nowhere(nowhere)}, so that edit changes nothing yet.")
    _report(request, study, [edit for edit in made if edit.word not in nowhere])


def _is_nowhere(words: set[str]) -> str:
    named = listed(f"“{word}”" for word in sorted(words))
    return f"{named} {plural(len(words), 'is', 'are')} in no answer, caption, alt text or run"


@study_page("golds/suggestions/", "gold-suggestions")
def suggestions(request: HttpRequest, study: Study) -> HttpResponse:
    ticked = request.POST.getlist("pair")
    if request.method == "POST":
        pairs = [(word, into) for word, _, into in (pair.partition("\t") for pair in ticked)]
        try:
            _report(request, study, edits.merge_pairs(study, pairs, researcher(request)))
            return redirect(request.get_full_path())
        except Refusal as refusal:
            messages.error(request, str(refusal))
    found = derived.read(study, tasks.suggest_merges)
    pairs_left = tasks.open_suggestions(study, found.build)
    page = Paginator(pairs_left, ROWS).get_page(request.GET.get("page"))
    spelt, rows = edits.spellings(study), []
    for row in page:
        value = f"{row.word}\t{row.into}"
        rows.append((row, spelt(row.word), spelt(row.into), value, value in ticked))
    context = {"study": study, "latest": found, "page": page, "rows": rows}
    return render(request, "golds/suggestions.html", context)


def _report(request: HttpRequest, study: Study, made: list[GoldEdit]) -> None:
    # Since the page was opened, someone may have merged the word that these go into.
    ends = edits.edits_of(study)
    said = [
        f"{edit}, which counts as “{end}”" if (end := ends.get(edit.into)) else str(edit)
        for edit in made[:5]
    ]
    more = f"; and {len(made) - 5} more" if len(made) > 5 else ""
    if said:
        messages.success(request, f"{'; '.join(said)}{more}. The log can undo this.")


@study_page("golds/log/", "gold-log")
def log(request: HttpRequest, study: Study) -> HttpResponse:
    page = Paginator(edits.edit_log(study), ROWS).get_page(request.GET.get("page"))
    ends = edits.edits_of(study)
    rows = [(edit, ends.get(edit.word)) for edit in page]
    return render(request, "golds/log.html", {"study": study, "page": page, "rows": rows})


@study_page("golds/log/<int:pk>/undo/", "gold-undo", post=True)
def undo(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    edit = get_object_or_404(study.gold_edits, pk=pk)
    if edits.undo(edit, researcher(request)):
        messages.success(request, f"Undone: {edit}.")
    else:
        messages.info(request, "Nothing was changed: that edit had been undone already.")
    return redirect("gold-log", study.name)


T = TypeVar("T")


class GoldEditSerializer(serializers.ModelSerializer[GoldEdit]):
    """`into` is empty for a keyword that is struck out, and is `word` if it got a `spelling`."""

    made_by = serializers.CharField(source="made_by.username", allow_null=True, read_only=True)
    undone_by = serializers.CharField(source="undone_by.username", allow_null=True, read_only=True)

    class Meta:
        model = GoldEdit
        fields = ["id", "word", "into", "spelling", "made", "made_by", "undone", "undone_by"]
        read_only_fields = fields


class NewEditSerializer(GoldEditSerializer):
    """`occurs` is false if the word is nowhere in the study, so the edit changes nothing yet."""

    occurs = serializers.BooleanField(read_only=True)

    class Meta(GoldEditSerializer.Meta):
        fields = [*GoldEditSerializer.Meta.fields, "occurs"]


@dataclass(frozen=True)
class GoldRules:
    intuition: str | None = option(None, "`union` or `at-least-N`.")
    context: str | None = option(None, "`union`, `at-least-N` or `dawid-skene`.")

    def parsed(self) -> dict[str, Rule]:
        return {task: Rule.parse(name) for task in Task.values if (name := getattr(self, task))}


@dataclass(frozen=True)
class RulesChange(GoldRules):
    was: GoldRules | None = option(None, "As you read them: 409 if one that you set has changed.")


@dataclass(frozen=True)
class Strike:
    words: Sequence[str] = option(longest=edits.LONGEST_WORD, least=1, most=edits.MOST_AT_ONCE)


@dataclass(frozen=True)
class Merge(Strike):
    into: str = option(longest=edits.LONGEST_WORD)


# The API

route = Routes("golds", GoldEditSerializer)


def page_of(
    study: Study, latest: derived.Latest, entries: Any, rows: Callable[[Any], Iterable[T]] = list
) -> Page[T] | Job:
    """A list of derived data, or its job until it has been built for the first time."""
    if latest.job and not latest.build:
        return latest.job
    beside = {"up_to_date": latest.up_to_date, "warnings": unsettled_warnings(study)}
    return Page(entries, rows, beside)


@route("GET golds/")
def list_golds(study: Study) -> Page[tasks.GoldSize] | Job:
    """The golds: their rules, their sizes, and the items that each leaves out."""
    counted = derived.read(study, tasks.count_golds)
    return page_of(study, counted, tasks.gold_sizes(study, counted.build))


@route("GET golds/rules/")
def gold_rules(study: Study) -> GoldRules:
    """How each task's answers become its gold."""
    return GoldRules(**{task: str(edits.rule_of(study, task)) for task in Task.values})


@route("PATCH golds/rules/")
def change_gold_rules(study: Study, given: RulesChange) -> GoldRules:
    """Change the rule of one task, or of both."""
    edits.set_rules(study, given.parsed(), given.was.parsed() if given.was else None)
    return gold_rules(study)


@route("GET golds/keywords/")
def list_keywords(
    study: Study, *, q: str = option("", longest=200), rarest_first: bool = False
) -> Page[tasks.Keyword] | Job:
    """Every keyword of any gold, or those that contain `q`; on most images first."""
    counted = derived.read(study, tasks.count_golds)
    counts = tasks.keyword_counts(study, counted.build, q, rarest_first=rarest_first)
    return page_of(study, counted, counts, partial(tasks.keyword_rows, study))


@route("GET golds/suggestions/")
def list_suggestions(study: Study) -> Page[tasks.Suggestion] | Job:
    """Keywords that may be worth merging, the surest first."""
    found = derived.read(study, tasks.suggest_merges)
    return page_of(study, found, tasks.open_suggestions(study, found.build))


@route("POST golds/merge/", gives=NewEditSerializer, status=201)
def merge_keywords(study: Study, user: User, given: Merge) -> list[GoldEdit]:
    """Count each of `words` as `into`, for people and systems alike."""
    nowhere = found_nowhere(study, given.words)
    return _with_occurs(edits.merge(study, given.words, given.into, user), nowhere)


@route("POST golds/strike/", gives=NewEditSerializer, status=201)
def strike_keywords(study: Study, user: User, given: Strike) -> list[GoldEdit]:
    """Leave `words` out of every gold and every system's list."""
    nowhere = found_nowhere(study, given.words)
    return _with_occurs(edits.strike(study, given.words, user), nowhere)


@route("POST golds/spell/", gives=NewEditSerializer, status=201)
def spell_keyword(
    study: Study, user: User, *, spelling: str = option(longest=edits.LONGEST_WORD)
) -> list[GoldEdit]:
    """Show as `spelling` the keyword that it counts as. No score moves."""
    nowhere = found_nowhere(study, [spelling])
    return _with_occurs(edits.spell(study, spelling, user), nowhere)


def _with_occurs(made: list[GoldEdit], nowhere: set[str]) -> list[GoldEdit]:
    for edit in made:
        edit.occurs = edit.word not in nowhere  # type: ignore[attr-defined]
    return made


@route("GET golds/edits/")
def list_edits(study: Study) -> QuerySet[GoldEdit]:
    """The log of edits, newest first."""
    return edits.edit_log(study)


@route("POST golds/edits/<int:pk>/undo/")
def undo_edit(study: Study, user: User, pk: int) -> GoldEdit:
    """Undo an edit. It stays in the log."""
    edit = get_object_or_404(study.gold_edits, pk=pk)
    edits.undo(edit, user)
    return edit
