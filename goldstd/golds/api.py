"""The API of golds, their rules and their edits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from goldstd.core.options import option
from goldstd.golds import edits, tasks
from goldstd.golds.derive import found_nowhere
from goldstd.jobs import derived
from goldstd.jobs.unsettled import unsettled_warnings
from goldstd.models import GoldEdit, Job, Study, Task
from goldstd.reports.voting import Rule
from goldstd.web.routes import Page, Routes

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


@dataclass(frozen=True)
class Spelling:
    spelling: str = option(longest=edits.LONGEST_WORD)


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
def spell_keyword(study: Study, user: User, given: Spelling) -> list[GoldEdit]:
    """Show as `spelling` the keyword that it counts as. No score moves."""
    nowhere = found_nowhere(study, [given.spelling])
    return _with_occurs(edits.spell(study, given.spelling, user), nowhere)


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
