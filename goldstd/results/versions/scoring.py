"""From a version's file to evidence, and on to the report that its study's dashboard gave."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from annotator.text import NORMALISER_VERSION
from evaluation.matching import Edits
from goldstd.errors import Refusal
from goldstd.golds.voting import UNION, Rule
from goldstd.results.choices import DEEPEST, Choices
from goldstd.results.evidence import Evidence, ItemEvidence, RunEvidence
from goldstd.results.report import build_report
from goldstd.results.report.types import Caution, Report
from goldstd.results.versions.contents import (
    STRUCK_OUT,
    Frozen,
    FrozenGold,
    GoldEntry,
    digest,
)
from goldstd.wording import counted, listed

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


def evidence_of(frozen: Frozen, choices: Choices, new: Sequence[NewRun] = ()) -> Evidence:
    gold = frozen.golds[choices.gold]
    rule = _rule(frozen, gold, choices)
    cutoffs = tuple(sorted(set(choices.cutoffs or frozen.cutoffs)))
    runs, added = _runs(frozen, gold, choices, new)
    reasons = {absence.reason: absence.label for absence in gold.left_out}
    items, left_out, fields = [], {}, {}
    records = [each for each in frozen.records.values() if each.entry.split == choices.split]
    for record in sorted(records, key=lambda record: (record.entry.order, record.entry.item)):
        key = record.entry.item
        if record.entry.fields:
            fields[key] = record.entry.fields
        if entry := record.golds.get(choices.gold):
            words = record.entry.runs | {
                label: list(run.words[key]) for label, run in added.items() if key in run.words
            }
            ranked = {s: words[run.label] for s, run in runs.items() if run.label in words}
            item = _item(entry, ranked, None if str(rule) == (gold.rule or "union") else rule)
            items.append(replace(item, has_caption=record.entry.has_caption))
        elif why := reasons.get(record.entry.left_out.get(choices.gold, "")):
            left_out[key] = why
    answered = gold.answered.get(choices.split)
    return Evidence(
        study=frozen.study,
        choices=replace(choices, rule=str(rule), cutoffs=cutoffs),
        items=items,
        runs=runs,
        left_out=left_out,
        unscored=gold.unscored,
        hidden_runs=gold.hidden_runs,
        edits=_edits(frozen, (words for item in items for words in item.ranked.values())),
        simulated=frozen.simulated,
        collecting=bool(answered and answered.collecting),
        word_classes=frozen.word_classes,
        fields=fields,
    )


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
    return replace(
        report,
        agreement=agreement,
        facts=facts,
        reference=None,
        growth=None,
        warnings=[*report.warnings, *cautions],
    )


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
    frozen: Frozen, gold: FrozenGold, choices: Choices, new: Sequence[NewRun]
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


def _item(
    entry: GoldEntry, ranked: Mapping[str, Sequence[str]], other_rule: Rule | None
) -> ItemEvidence:
    votes = entry.votes
    kept = [w for w, n in votes.items() if n >= other_rule.votes] if other_rule else entry.keywords
    return ItemEvidence(
        key=entry.item,
        gold=frozenset(kept),
        votes=votes,
        ranked=ranked,
        judged=None if entry.judged is None else frozenset(entry.judged),
        pooled={label: frozenset(words) for label, words in entry.pooled.items()},
        topping_up=entry.topping_up,
    )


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
    cautions = []
    if frozen.struck_out and not frozen.struck_out_sha256:
        text = (
            f"This version does not say which {counted(frozen.struck_out, 'keyword')} its study "
            "struck out. If a run proposes one, it scores as wrong here, and the study ignored it."
        )
        cautions.append(Caution("unknown_struck_out", text))
    if frozen.normaliser != NORMALISER_VERSION:
        text = "This version's keywords were normalised in another way, so a few may not match."
        cautions.append(Caution("normaliser", text))
    return cautions
