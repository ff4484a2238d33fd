"""The summary: how much of what people typed each system conveys, and how much they rejected."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from annotator.text import Language
from evaluation.answers import edited_ranks
from evaluation.shares import Share, differences, share_intervals
from goldstd.core.wording import counted
from goldstd.reports.evidence import Evidence, ItemEvidence, article_warning, chosen
from goldstd.reports.types import covers_enough
from goldstd.reports.verdict import (
    FIGURES,
    LEAST_SHOWN,
    Example,
    Gap,
    Summary,
    SystemSummary,
    Word,
    with_verdict,
)

Conveyed = Callable[[str], Set[str]]
"""Every keyword that a word conveys, itself included."""
EXAMPLES = 3


class Image(NamedTuple):
    key: str
    typed: Mapping[str, int]
    """Each keyword's votes. Empty where nobody has typed any."""
    ticks: ItemEvidence | None
    """None unless it is known which words people were shown and rejected."""
    words: Mapping[str, Sequence[str]]
    """Each system's top k, after the edits."""


@dataclass(frozen=True)
class Counts:
    """A system's counts, image by image."""

    words: int
    coverage: Share
    rejected: Share
    rejected_at_worst: Share
    """With the words that nobody was shown counted as rejected."""


def summarise(
    typed: Evidence,
    ticked: Evidence,
    conveying: Callable[[str, Language], Set[str]],
    most_rejected: float | None = None,
) -> Summary:
    """From the evidence of GSintuition and of GScontext, which must hold the same runs."""
    typed, ticked = chosen(typed), chosen(ticked)

    def conveyed(word: str) -> Set[str]:
        return conveying(word, typed.language)

    choices, images = typed.choices, _images(typed, ticked)
    own = {s: [image for image in images if s in image.words] for s in typed.runs if images}
    full = [system for system in own if covers_enough(len(own[system]), len(images))]
    shared = [image for image in images if full and all(s in image.words for s in full)]
    on = {system: shared if system in full else own[system] for system in own}
    counts = {system: _counts(system, on[system], conveyed) for system in own}
    rows = _rows(typed, counts)
    compared = [rows[system] for system in full if shared]
    summary = Summary(
        study=typed.study,
        language=typed.language.tag,
        split=choices.split,
        k=choices.cutoffs[0],
        items=len(shared),
        typed_items=sum(bool(image.typed) for image in shared),
        ticked_items=sum(image.ticks is not None for image in shared),
        systems=sorted(compared, key=lambda row: -(row.coverage or 0)),
        apart=[rows[system] for system in own if system not in full],
        gaps=_gaps(compared, counts),
        most_rejected=most_rejected,
        where=choices.subset,
        simulated=typed.simulated,
        provisional=choices.provisional,
        warnings=_warnings(typed, ticked),
    )
    summary = with_verdict(summary, typed, ticked)
    return replace(summary, examples=_examples(summary, shared, counts, conveyed))


def _images(typed: Evidence, ticked: Evidence) -> list[Image]:
    votes, k = {item.key: item.votes for item in typed.items}, typed.choices.cutoffs[0]
    ticks = {item.key: item for item in ticked.items if item.judged is not None}
    # Using only the images whose counts an early version settles would favour the plain cases.
    if any(item.rejected is None for item in ticks.values()):
        ticks = {}
    return [
        Image(
            key,
            votes.get(key, {}),
            ticks.get(key),
            {s: [w for _, w in edited_ranks(r[:k], gold.edits)] for s, r in item.ranked.items()},
        )
        for key, (gold, item) in {i.key: (g, i) for g in (typed, ticked) for i in g.items}.items()
    ]


def _counts(system: str, images: Sequence[Image], conveyed: Conveyed) -> Counts:
    rows = []
    for _, typed, ticks, by_system in images:
        words = by_system[system]
        found = {keyword for word in words for keyword in typed.keys() & conveyed(word)}
        checked = [0, 0, 0]
        if ticks:
            checked = [len({*words} & (s or set())) for s in (ticks.rejected, ticks.judged)]
            checked.append(len(words))
        rows.append([len(words), sum(typed[word] for word in found), sum(typed.values()), *checked])
    said, covered, votes, rejected, shown, due = np.array(rows, dtype=np.int64).reshape(-1, 6).T
    has_ticks = np.array([image.ticks is not None for image in images], dtype=bool)
    return Counts(
        words=int(said.sum()),
        coverage=Share(covered, votes, votes > 0),
        rejected=Share(rejected, shown, has_ticks),
        rejected_at_worst=Share(rejected + due - shown, due, has_ticks),
    )


def _rows(evidence: Evidence, counts: Mapping[str, Counts]) -> dict[str, SystemSummary]:
    shares = {
        (system, name): getattr(counts[system], name) for system in counts for name in FIGURES
    }
    bounds, rows = share_intervals(shares), {}
    for system, own in counts.items():
        run, items = evidence.runs[system], len(own.coverage.wholes)
        shown = replace(own.rejected_at_worst, parts=own.rejected.wholes).value
        is_checked = (shown or 0) >= LEAST_SHOWN
        rows[system] = SystemSummary(
            system=system,
            name=run.name,
            run=run.label,
            items=items,
            words=own.words / max(items, 1),
            shown=shown,
            coverage=own.coverage.value,
            rejected=own.rejected.value if is_checked else None,
            intervals={
                "coverage": bounds[system, "coverage"],
                "rejected": bounds[system, "rejected"] if is_checked else None,
            },
        )
    return rows


def _gaps(rows: Sequence[SystemSummary], counts: Mapping[str, Counts]) -> list[Gap]:
    """Each pair both ways round. Unshown words count against the first, never for it."""
    pairs = {}
    for figure in FIGURES:
        known = [row.system for row in rows if getattr(row, figure) is not None]
        for pair in combinations(known, 2):
            for first, second in (pair, pair[::-1]):
                ours, theirs = counts[first], counts[second]
                pairs[figure, first, second] = (
                    (ours.coverage, theirs.coverage)
                    if figure == "coverage"
                    else (theirs.rejected, ours.rejected_at_worst)
                )
    leads = {key: (a.value or 0) - (b.value or 0) for key, (a, b) in pairs.items()}
    # One two-sided test for each pair and figure, from the side of the one that is ahead.
    tested = {key: max(key, (key[0], key[2], key[1]), key=lambda k: (leads[k], k)) for key in pairs}
    tests = differences({key: pairs[key] for key in tested.values()})
    return [Gap(*key, leads[key], *tests[tested[key]]) for key in pairs]


def _examples(
    summary: Summary, images: Sequence[Image], counts: Mapping[str, Counts], conveyed: Conveyed
) -> list[Example]:
    """Where the verdict's two systems differ most, in the way that they do overall."""
    if not summary.pair:
        return []
    shows = np.zeros(len(images))
    for gap in summary.gaps:
        if [gap.first, gap.second] == summary.pair:
            ours, theirs = (getattr(counts[system], gap.figure) for system in summary.pair)
            apart = ours.each - theirs.each
            shows += apart * np.sign(apart.sum())

    def word(text: str, image: Image) -> Word:
        ticks, rejected = image.ticks, None
        if ticks and text in (ticks.judged or ()):
            rejected = text in (ticks.rejected or ())
        return Word(text, [each for each in image.typed if each in conveyed(text)], rejected)

    best = [images[n] for n in np.argsort(-shows, kind="stable")[:EXAMPLES] if shows[n] > 0]
    return [
        Example(
            image.key, {s: [word(text, image) for text in image.words[s]] for s in summary.pair}
        )
        for image in best
    ]


def _warnings(typed: Evidence, ticked: Evidence) -> list[str]:
    found = [text] if (text := article_warning(typed)) else []
    if typed.collecting or ticked.collecting:
        found.append("Answers are still being collected, so the figures may change.")
    if unknown := sum(item.judged is None for item in ticked.items):
        found.append(
            f"The ticks of {counted(unknown, 'image')} do not count here, because they were "
            "imported without the words that were shown."
        )
    if typed.hidden_runs:
        found.append(f"The comparison leaves out {counted(typed.hidden_runs, 'hidden run')}.")
    found += [f"{name} has no run that suits people's answers." for name in typed.unscored]
    return found
