"""What `goldstd.load` gives: a release to go through and to score against, and its scores."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from annotator.document import Document
from annotator.text.replies import NotUnderstood
from goldstd.core.errors import Refusal
from goldstd.core.options import filled
from goldstd.core.wording import counted, listed
from goldstd.files.names import LONGEST_NAME, check_system_name
from goldstd.files.runs import RankedWord, RunName
from goldstd.publish import scoring
from goldstd.publish.releases.reading import Input, Opened, caption_mode
from goldstd.publish.scoring import NewRun, RunFindings, RunOptions
from goldstd.reports.choices import Choices, Scoring, Summarising
from goldstd.reports.render.exhibits import Cell, Table, as_ratio, summary_charts
from goldstd.reports.render.output import cautions, charts_of, exhibits, printed
from goldstd.reports.render.summary import printed_summary, summary_table
from goldstd.reports.render.wording import flags
from goldstd.reports.types import Caution, Report
from goldstd.reports.verdict import Summary
from goldstd.runs import returned

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

T = TypeVar("T")
_COLUMNS = "system run k items correct proposed relevant precision recall f map ndcg"


@dataclass(frozen=True, repr=False)
class Scores:
    report: Report
    """Every figure. `report.as_json()` is what `evaluate --format json` prints."""

    def to_pandas(self, table: str = "") -> "DataFrame":
        """A row for each system and k; or the table with this name. Ratios are from 0 to 1."""
        from pandas import DataFrame

        if table:
            frame = _frame(_named(self._tables, table, "table"))
        else:
            frame = DataFrame(
                {name: getattr(score, name) for name in _COLUMNS.split()}
                | dict(zip(("f_low", "f_high"), score.intervals.f or (None, None), strict=True))
                | ({"judged": score.judged} if self.report.gold == "context" else {})
                for score in self.report.scores
            )
        return frame.assign(**dict.fromkeys(flags(self.report), True))

    def plot(self, chart: str = "") -> "Figure":
        """F with its intervals at the first k; or the chart with this name."""
        from goldstd.reports.render.drawing import figure

        charts = {each.name: each for each in charts_of(self.report)}
        return figure(_named(charts, chart or next(iter(charts), "f"), "chart"))

    def to_latex(self, table: str = "scores") -> str:
        return printed(self.report, "latex", [table])

    def __repr__(self) -> str:
        tables = printed(self.report, "table") if self._tables else ""
        return "\n".join([tables, *cautions(self.report)]).strip()

    def _repr_html_(self) -> str | None:
        if not (table := self._tables.get("scores")):
            return None
        notes = [table.scope, " ".join(table.typeset_notes)]
        notes += [line for line in cautions(self.report) if line not in table.scope]
        return _html(table, notes)

    @property
    def _tables(self) -> dict[str, Table]:
        return {each.name: each for each in exhibits(self.report) if isinstance(each, Table)}


@dataclass(frozen=True, repr=False)
class Verdict:
    report: Summary
    """Every figure. `report.as_json()` is what `score --format json` prints with no gold."""

    def to_pandas(self) -> "DataFrame":
        if not (table := summary_table(self.report)):
            raise Refusal(self.report.verdict)
        return _frame(table).assign(**dict.fromkeys(table.flags, True))

    def plot(self) -> "Figure":
        from goldstd.reports.render.drawing import figure

        return figure(_named({c.name: c for c in summary_charts(self.report)}, "summary", "chart"))

    def to_latex(self) -> str:
        return printed_summary(self.report, "latex")

    def __repr__(self) -> str:
        return "\n".join([printed_summary(self.report, "table"), *self.report.warnings]).strip()

    def _repr_html_(self) -> str | None:
        if not (table := summary_table(self.report)):
            return None
        notes = [table.scope, *table.footnotes, *self.report.warnings]
        return f"<p><b>{escape(self.report.verdict)}</b></p>{_html(table, notes)}"


def _frame(table: Table) -> "DataFrame":
    from pandas import DataFrame

    values = [[cell.value for cell in row] for row in table.rows]
    return DataFrame(values, columns=[as_ratio(c.full_heading) for c in table.columns])


def _html(table: Table, notes: Iterable[str]) -> str:
    groups = "".join(
        f'<th colspan="{span}" style="text-align: center">{escape(name)}</th>'
        for name, span in table.groups
    )
    rows = [groups, "".join(f"<th>{escape(column.heading)}</th>" for column in table.columns)]
    head = "".join(f"<tr>{row}</tr>" for row in rows)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in table.rows)
    below = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{below}"


def _named(known: dict[str, T], name: str, kind: str) -> T:
    if name not in known:
        others = ", ".join(known) or "none"
        raise Refusal(f"These scores have no {kind} called “{name}”. They have: {others}.")
    return known[name]


def _cell(cell: Cell) -> str:
    text = f"<b>{escape(cell.text)}</b>" if cell.best else escape(cell.text)
    return f"<td>{text}<sup>{escape(cell.marks)}</sup></td>"


System = Callable[[Document], object] | Mapping[Any, object] | str | os.PathLike[str]


@dataclass(frozen=True)
class Item:
    id: str
    split: str
    document: Document = field(repr=False)
    """All that a system may see: `title`, `text`, `caption` and `picture`."""
    golds: dict[str, dict[str, int]]
    """For each gold that it has, the keywords with their votes."""
    runs: dict[str, list[str]] = field(repr=False)
    """The released runs' words, by label."""

    def _repr_jpeg_(self) -> bytes | None:
        return self.document.picture.read() if self.document.picture else None


class Release:
    """Go through it for its items, or `score` a system against it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._opened = Opened(Path(path).expanduser().absolute())
        self._frozen = self._opened.frozen

    def __repr__(self) -> str:
        head = self._frozen
        facts = [counted(len(self), "item"), counted(len(head.runs), "run")]
        facts += [f"keywords in {head.language.name}", f"scores against {listed(head.reports)}"]
        if head.simulated:
            facts.append("simulated answers")
        return f"<{head.title}, version {head.version}: {', '.join(facts)}>"

    def __len__(self) -> int:
        return len(self._frozen.records)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items())

    def items(self, split: str | None = None, gold: str | None = None) -> list[Item]:
        """All of them, or those of a split, or those that have a gold.

        With the `caption` gold, their documents have the caption withheld.
        """
        Choices(gold or "alt", split or "test")  # It refuses a name that is neither.
        inputs, items = self._opened.inputs(caption_mode(gold or "")), []
        for record in self._frozen.records.values():
            if split in (None, (entry := record.entry).split) and gold in (None, *record.golds):
                document = self._opened.document(inputs.get(entry.item, Input()))
                golds = {name: each.keywords for name, each in record.golds.items()}
                items.append(Item(entry.item, entry.split, document, golds, entry.runs))
        return items

    def score(
        self,
        system: System | None = None,
        gold: str = "intuition",
        *,
        name: str = "",
        split: str = "test",
        average: str = "micro",
        matching: str = "exact",
        rule: str = "",
        k: int | Iterable[int] = (),
        where: Mapping[str, object] | None = None,
        by: str = "",
        baseline: str = "",
        analysis: str | Iterable[str] = (),
        skip_unknown: bool = False,
        caption_withheld: bool = False,
        other_script: bool = False,
    ) -> Scores:
        """Score a system beside the released runs, or those alone. The options are `evaluate`'s.

        A system is a function from a document to its words, best first; a dictionary of such words
        by item id; or the path of a run's file.
        """
        subset = _conditions(where)
        cutoffs, analyses = ",".join(map(str, _several(k))), _several(analysis)
        typed = Scoring(gold, split, average, matching, rule, cutoffs, where=subset, by=by)
        choices = replace(typed, baseline=baseline, analysis=analyses).choices()
        how = RunOptions(name, skip_unknown, caption_withheld, other_script)
        new, warnings = self._runs(system, choices, how)
        report = scoring.report_for(self._opened, choices, new)
        cautions = [Caution("run", text) for text in warnings]
        return Scores(replace(report, warnings=[*report.warnings, *cautions]))

    def summary(
        self,
        system: System | None = None,
        *,
        name: str = "",
        most_rejected: float | None = None,
        split: str = "test",
        k: int | None = None,
        where: Mapping[str, object] | None = None,
        skip_unknown: bool = False,
        other_script: bool = False,
    ) -> Verdict:
        """Which is better, of the released runs and this system, which is given as to `score`."""
        typed = {"split": split, "k": k and str(k), "where": _conditions(where)}
        given = filled(Summarising, typed | {"most_rejected": most_rejected})
        how = RunOptions(name, skip_unknown, other_script=other_script)
        new, warnings = self._runs(system, given.choices(), how)
        found = scoring.summary_of(self._frozen, given, new)
        warnings = [*self._opened.warnings, *found.warnings, *warnings]
        return Verdict(replace(found, warnings=warnings))

    def _runs(
        self, system: System | None, choices: Choices, how: RunOptions
    ) -> tuple[list[NewRun], list[str]]:
        frozen, gold = self._frozen, choices.gold
        if system is None:
            return [], []
        if isinstance(system, str | os.PathLike):
            return scoring.runs_of_file(frozen, Path(system).expanduser(), gold, how)
        if callable(system):
            return self._called(system, choices, how)
        how = replace(how, name=how.name or "mine")
        return scoring.new_runs(frozen, _rows(system), RunFindings("the dictionary"), gold, how)

    def _called(
        self, function: Callable[[Document], object], choices: Choices, how: RunOptions
    ) -> tuple[list[NewRun], list[str]]:
        """Its words are read as `run_systems --function` reads them."""
        own = getattr(function, "__name__", "")
        name = check_system_name(how.name or (own[:LONGEST_NAME] if own.isidentifier() else "mine"))
        items = self.items(choices.split, choices.gold)
        inputs = self._opened.inputs(caption_mode(choices.gold))
        given = [inputs.get(item.id, Input()) for item in items]
        if given and not any(each.image or each.text is not None for each in given):
            raise Refusal(
                f"{self._opened.name} has no images or texts for a function to read. Score a "
                "dictionary of words by item id instead."
            )
        words, failed = {}, []
        for item in items:
            try:
                words[item.id] = returned.read(function(item.document), self._frozen.language)[1]
            except NotUnderstood as error:
                failed.append(f"{name} failed on {item.id}, which is not scored. {error}")
            except Exception as error:
                error.add_note(f"goldstd was calling {name} on the item {item.id!r}.")
                raise
        if failed and not words:
            raise Refusal(failed[0])
        lacking = {
            "image": sum(not each.image for each in given),
            "text": sum(each.text is None for each in given),
        }
        caption = "withheld" if how.caption_withheld else caption_mode(choices.gold)
        return [NewRun(name, words, caption)], failed + [
            f"The release leaves out the {part} of {counted(count, 'item')}, so {name} saw none."
            for part, count in lacking.items()
            if count
        ]


def _conditions(where: Mapping[str, object] | None) -> list[str]:
    return [f"{name}={each}" for name, values in (where or {}).items() for each in _several(values)]


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _rows(words_by_item: Mapping[Any, object]) -> Iterator[RankedWord]:
    """As a run's file would have them."""
    if not hasattr(words_by_item, "items"):
        raise TypeError("A system is a function, a dictionary of words by item id, or a path.")
    for key, given in words_by_item.items():
        if isinstance(given, str):
            yield RankedWord(f"item {key!r}", 1, RunName(), str(key), given, 1, form="list")
            continue
        for rank, word in enumerate(returned.entries_of(given) or [""], start=1):
            yield RankedWord(f"item {key!r}", rank, RunName(), str(key), word, rank)
