"""From a version's file, and anyone's run, to the report that its study's dashboard would give."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.text import conveyed
from evaluation.answers import Edits
from goldstd.core.errors import Refusal
from goldstd.core.options import columns_option, option
from goldstd.core.wording import counted, listed
from goldstd.files.findings import Findings
from goldstd.files.names import LONGEST_NAME, ItemNames, KnownItem
from goldstd.files.runs import EVERY_SYSTEM, RankedWord, read_run, read_runs
from goldstd.publish.releases.reading import Opened, caption_mode
from goldstd.publish.version_file import STRUCK_OUT, Frozen, FrozenGold, digest
from goldstd.reports.build import build_report
from goldstd.reports.choices import DEEPEST, OPTIONS, Choices, Summarising
from goldstd.reports.evidence import Evidence, ItemEvidence, JudgedImage, JudgeEvidence, RunEvidence
from goldstd.reports.summary import summarise
from goldstd.reports.types import Caution, Report
from goldstd.reports.verdict import Summary
from goldstd.reports.voting import UNION, Rule

NEEDS_ANSWERS = "it needs single people's answers, which a version does not hold"
_OF_ANSWERS = (
    "participants answers imported answers_per_ballot words_per_answer rounds described "
    "pooled_runs pool_depth show_text"
)


@dataclass(frozen=True)
class NewRun:
    """A run that is not in the version."""

    system: str
    words: Mapping[str, Sequence[str]]
    """By an item's id, in normal form."""
    caption: str
    """`seen`, `withheld`, or `unknown` if nobody has said."""


def evidence_of(
    frozen: Frozen, choices: Choices, new: Sequence[NewRun] = (), runs_for: str = ""
) -> Evidence:
    gold = frozen.golds[choices.gold]
    rule = _rule(frozen, gold, choices)
    cutoffs = tuple(sorted(set(choices.cutoffs or frozen.cutoffs)))
    runs, added = _runs(frozen, frozen.golds[runs_for or choices.gold], new)
    reasons = {absence.reason: absence.label for absence in gold.left_out}
    items, left_out, fields, judged, lists = [], {}, {}, {}, list[Sequence[str]]()
    records = [each for each in frozen.records.values() if each.entry.split == choices.split]
    for record in sorted(records, key=lambda record: (record.entry.order, record.entry.item)):
        key = record.entry.item
        if record.entry.fields:
            fields[key] = record.entry.fields
        words = record.entry.runs | {
            label: list(run.words[key]) for label, run in added.items() if key in run.words
        }
        ranked = {s: words[run.label] for s, run in runs.items() if run.label in words}
        lists += ranked.values()
        if record.entry.judge_fits and choices.gold == runs_for:
            judged[key] = JudgedImage(ranked, record.entry.judge_fits)
        if entry := record.golds.get(choices.gold):
            by_votes = (word for word, votes in entry.votes.items() if votes >= rule.votes)
            item = ItemEvidence(
                key=key,
                gold=frozenset(entry.keywords if str(rule) == (gold.rule or "union") else by_votes),
                votes=entry.votes,
                ranked=ranked,
                judged=None if entry.judged is None else frozenset(entry.judged),
                rejected=frozen.rejected(entry),
                seen=entry.seen,
                pooled={label: frozenset(pool) for label, pool in entry.pooled.items()},
                topping_up=entry.topping_up,
                has_caption=record.entry.has_caption,
            )
            items.append(item)
        elif why := reasons.get(record.entry.left_out.get(choices.gold, "")):
            left_out[key] = why
    answered, other = gold.answered.get(choices.split), None
    if "errors" in choices.analyses and choices.gold != "context":
        other = evidence_of(frozen, replace(choices, gold="context", rule="", analyses=()), new)
    return Evidence(
        study=frozen.study,
        choices=replace(choices, rule=str(rule), cutoffs=cutoffs),
        items=items,
        runs=runs,
        language=frozen.language,
        left_out=left_out,
        unscored=gold.unscored,
        hidden_runs=gold.hidden_runs,
        edits=_edits(frozen, lists),
        simulated=frozen.simulated,
        collecting=bool(answered and answered.collecting),
        word_classes=frozen.word_classes,
        fields=fields,
        other=other,
        judge=JudgeEvidence(frozen.judge, judged) if frozen.judge and judged else None,
    ).sampled(frozen.sample_seeds.get(choices.split) if choices.gold == "context" else None)


def summary_of(frozen: Frozen, given: Summarising, new: Sequence[NewRun] = ()) -> Summary:
    """It is worked out when it is asked for, so a version of any age has one."""
    choices = given.choices()
    # Only the typed keywords need every vote, which format 1 may lack.
    both = (choices, replace(choices, gold="context", rule=""))
    typed, ticked = (evidence_of(frozen, each, new, "context") for each in both)
    summary = summarise(typed, ticked, conveyed, given.most_rejected)
    return replace(summary, warnings=[*summary.warnings, *(c.text for c in _cautions(frozen))])


def report_on(frozen: Frozen, evidence: Evidence) -> Report:
    """With the agreement and the counts of answers as they were when it was frozen."""
    choices = evidence.choices
    gold, report = frozen.golds[choices.gold], build_report(evidence)
    facts = replace(report.facts, merged=len(frozen.merged), struck=frozen.struck_out)
    agreement, cautions = report.agreement, _cautions(frozen)
    if answered := gold.answered.get(choices.split):
        facts = replace(facts, **{n: getattr(answered.facts, n) for n in _OF_ANSWERS.split()})
    if answered and not choices.where:
        agreement = answered.agreement
    elif choices.from_people and report.items:
        reasons = agreement.reasons | dict.fromkeys(("alpha", "overlap"), NEEDS_ANSWERS)
        agreement = replace(agreement, alpha=None, overlap=None, reasons=reasons)
        known = "are those of the whole split" if answered else "are unknown"
        cautions.append(Caution("uncounted", f"The counts of people and answers {known}."))
    if gold.report and gold.report.split == choices.split and not choices.where:
        report = replace(report, left_out=gold.report.left_out)
        facts = replace(facts, has_captions=gold.report.facts.has_captions)
    if unknown := [run.name for run in evidence.runs.values() if run.caption == "unknown"]:
        text = (
            f"Nothing says that {listed(unknown)} ran without the captions. A system that saw them "
            "has seen this gold. If it did not, say so with --caption-withheld."
        )
        cautions.append(Caution("caption_unknown", text))
    warnings = [*report.warnings, *cautions]
    report = replace(report, reference=None, growth=None)
    return replace(report, agreement=agreement, facts=facts, warnings=warnings)


def _rule(frozen: Frozen, gold: FrozenGold, choices: Choices) -> Rule:
    own = Rule.parse(gold.rule or "union")
    rule = Rule.parse(choices.rule) if choices.rule else own
    if rule == own:
        return rule
    if not choices.from_people:
        raise Refusal(f"The {choices.gold} gold comes from a text, so it has no votes to count.")
    if rule.dawid_skene:
        raise Refusal(f"This version was not frozen under Dawid-Skene, and {NEEDS_ANSWERS}.")
    if frozen.format == 1 and own != UNION:
        raise Refusal(f"This version holds only the keywords that its own rule ({own}) keeps.")
    return rule


def _runs(
    frozen: Frozen, gold: FrozenGold, new: Sequence[NewRun]
) -> tuple[dict[str, RunEvidence], dict[str, NewRun]]:
    """By system, with the new ones where an import would put them; and those by label."""
    released = [(label, frozen.runs[label]) for label in gold.runs]
    runs = {r.system: RunEvidence(label, r.name, r.caption, r.learnt_from) for label, r in released}
    taken = {name for run in frozen.runs.values() for name in (run.system, run.name)}
    # A new run that took the label of a pooled one would pass for pooled.
    labels = {label for split in gold.answered.values() for label in split.facts.pooled_runs}
    labels |= set(frozen.runs)
    added = {}
    for run in new:
        system = run.system
        while system in taken or f"{system}-1" in labels:
            system += " (new)"
        taken.add(system)
        runs[system] = RunEvidence(f"{system}-1", system, run.caption)
        added[f"{system}-1"] = run
    built_in = [run.system for _, run in released if run.built_in]
    return {system: runs[system] for system in [*built_in, *sorted({*runs} - {*built_in})]}, added


def _edits(frozen: Frozen, lists: Iterable[Sequence[str]]) -> Edits:
    """As far as they touch these words."""
    if not (digests := set(frozen.struck_out_sha256)):
        return frozen.merged
    struck = [
        word
        for word in {word for words in lists for word in words[:DEEPEST]}
        if word.startswith(STRUCK_OUT) or digest(word, frozen.study, frozen.frozen) in digests
    ]
    return {**frozen.merged, **dict.fromkeys(struck)}


def _cautions(frozen: Frozen) -> list[Caution]:
    if not frozen.struck_out or frozen.struck_out_sha256:
        return []
    text = (
        f"This version does not say which {counted(frozen.struck_out, 'keyword')} its study "
        "struck out. If a run proposes one, it scores as wrong here, and the study ignored it."
    )
    return [Caution("unknown_struck_out", text)]


class RunFindings(Findings):
    advice = "Nothing was scored. Mend the run and try again:"


def report_for(release: Opened, choices: Choices, new: Sequence[NewRun] = ()) -> Report:
    frozen = release.frozen
    evidence = evidence_of(frozen, choices, new)
    if not evidence.items:
        has = {name: {entry.split for entry in gold.items} for name, gold in frozen.golds.items()}
        offers = [
            f"{gold} ({', '.join(split for split in OPTIONS['split'] if split in has[gold])})"
            for gold in OPTIONS["gold"]
            if has[gold]
        ]
        raise Refusal(
            f"No {choices.split} item of this version has the {choices.gold} gold. "
            f"Its golds are {listed(offers) or 'empty'}."
        )
    report = report_on(frozen, evidence)
    changed = [Caution("changed_files", text) for text in release.warnings]
    return replace(report, warnings=[*changed, *report.warnings])


@dataclass(frozen=True)
class RunOptions:
    name: str = option("", "The run's, if not its file's. In a file of several, the one to score.")
    skip_unknown: bool = option(False, "Skip items that are not in the release.")
    caption_withheld: bool = option(False, "Its system did not see the captions.")
    other_script: bool = option(False, "Accept keywords in another script than the release's.")
    columns: Sequence[str] = columns_option("item=Photo")


def runs_of_file(
    frozen: Frozen, file: Path, gold: str, how: RunOptions
) -> tuple[list[NewRun], list[str]]:
    """With the warnings. One run is named after its file; several keep their own names."""
    findings = RunFindings(file.name)
    with file.open("rb") as stream:
        words = list(read_run(stream, findings, how.columns))
    several = len({word.run.system for word in words}) > 1
    name = how.name or (EVERY_SYSTEM if several else file.stem[:LONGEST_NAME])
    withheld = how.caption_withheld or all(word.run.caption == "withheld" for word in words)
    how = replace(how, name=name, caption_withheld=withheld)
    return new_runs(frozen, words, findings, gold, how)


def new_runs(
    frozen: Frozen, words: Iterable[RankedWord], findings: Findings, gold: str, how: RunOptions
) -> tuple[list[NewRun], list[str]]:
    entries = [record.entry for record in frozen.records.values()]
    known = [KnownItem(e.item, e.blind_id or e.item, e.image_name, e.image_sha256) for e in entries]
    # An id that the release replaced finds its item still, as does the file that it was made from.
    uses = Counter(mark for entry in entries for mark in entry.known_as)
    ids = {mark: entry.item for entry in entries for mark in entry.known_as if uses[mark] == 1}
    study, time = frozen.study, frozen.frozen
    words = (w._replace(item=ids.get(digest(w.item, study, time), w.item)) for w in words)
    # Format 1 lists only the items that have a gold.
    items = ItemNames(enumerate(known, 1), skip_unknown=how.skip_unknown or frozen.format == 1)
    reading = caption_mode(gold), frozen.word_classes, frozen.language, how.other_script
    found = read_runs(words, items, findings, how.name, *reading)
    runs, namesakes = [], Counter(run.system for run in found.runs)
    said = "unknown" if gold == "caption" else "seen"
    for run, outputs in found.runs.items():
        if all(output.error for output in outputs):
            findings.refuse_as_empty("reply that was understood")
        taught = f" (taught on {run.learnt_from})" if namesakes[run.system] > 1 else ""
        read = {known[each.item_id - 1].key: each.words for each in outputs if not each.error}
        runs.append(NewRun(run.system + taught, read, "withheld" if how.caption_withheld else said))
    return runs, findings.warnings()
