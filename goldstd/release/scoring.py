"""Scoring someone's run against an open release, by the rules of an import."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from goldstd.errors import Refusal
from goldstd.exchange.imports.findings import Findings
from goldstd.exchange.imports.item_names import ItemNames, KnownItem
from goldstd.exchange.imports.run_file import EVERY_SYSTEM, read_runs
from goldstd.exchange.imports.run_rows import RankedWord, read_run
from goldstd.release.layout import caption_mode
from goldstd.release.reading import Opened
from goldstd.results.choices import OPTIONS, Choices
from goldstd.results.report.types import Caution, Report
from goldstd.results.versions.contents import Frozen, digest
from goldstd.results.versions.scoring import NewRun, evidence_of, report_on
from goldstd.runs.names import LONGEST_NAME
from goldstd.wording import listed


class RunFindings(Findings):
    advice = "Nothing was scored. Mend the run and try again:"


def report_for(release: Opened, choices: Choices, new: Sequence[NewRun] = ()) -> Report:
    frozen = release.frozen
    evidence = evidence_of(frozen, choices, new)
    if not evidence.items:
        raise _nothing_to_score(frozen, choices)
    report = report_on(frozen, evidence)
    changed = [Caution("changed_files", text) for text in release.warnings]
    return replace(report, warnings=[*changed, *report.warnings])


def runs_of_file(
    frozen: Frozen,
    file: Path,
    gold: str,
    *,
    name: str = "",
    columns: Sequence[str] = (),
    skip_unknown: bool = False,
    caption_withheld: bool = False,
) -> tuple[list[NewRun], list[str]]:
    """With the warnings. One run is named after its file; several keep their own names."""
    findings = RunFindings(file.name)
    with file.open("rb") as stream:
        words = list(read_run(stream, findings, columns))
    several = len({word.run.system for word in words}) > 1
    name = name or (EVERY_SYSTEM if several else file.stem[:LONGEST_NAME])
    runs = new_runs(frozen, words, findings, name, gold, skip_unknown)
    if caption_withheld or all(word.run.caption == "withheld" for word in words):
        runs = [replace(run, caption="withheld") for run in runs]
    return runs, findings.warnings()


def new_runs(
    frozen: Frozen,
    words: Iterable[RankedWord],
    findings: Findings,
    name: str,
    gold: str,
    skip_unknown: bool,
) -> list[NewRun]:
    entries = [record.entry for record in frozen.records.values()]
    known = [KnownItem(e.item, e.blind_id or e.item, e.image_name, e.image_sha256) for e in entries]
    # An id that the release replaced finds its item still, as does the file that it was made from.
    uses = Counter(mark for entry in entries for mark in entry.known_as)
    ids = {mark: entry.item for entry in entries for mark in entry.known_as if uses[mark] == 1}
    study, time = frozen.study, frozen.frozen
    words = (w._replace(item=ids.get(digest(w.item, study, time), w.item)) for w in words)
    # Format 1 lists only the items that have a gold.
    items = ItemNames(enumerate(known, 1), skip_unknown=skip_unknown or frozen.format == 1)
    found = read_runs(words, items, findings, name, caption_mode(gold), frozen.word_classes)
    for outputs in found.runs.values():
        if all(output.error for output in outputs):
            findings.refuse_as_empty("reply that was understood")
    namesakes = Counter(run.system for run in found.runs)
    return [
        NewRun(
            f"{run.system} (taught on {run.learnt_from})"
            if namesakes[run.system] > 1
            else run.system,
            {known[each.item_id - 1].key: each.words for each in outputs if not each.error},
            "unknown" if gold == "caption" else "seen",
        )
        for run, outputs in found.runs.items()
    ]


def _nothing_to_score(frozen: Frozen, choices: Choices) -> Refusal:
    has = {(name, entry.split) for name, gold in frozen.golds.items() for entry in gold.items}
    offers = [
        f"{gold} ({', '.join(splits)})"
        for gold in OPTIONS["gold"]
        if (splits := [split for split in OPTIONS["split"] if (gold, split) in has])
    ]
    return Refusal(
        f"No {choices.split} item of this version has the {choices.gold} gold. "
        f"Its golds are {listed(offers) or 'empty'}."
    )
