"""The summary: how much of what people typed each system conveys, and how much they rejected."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from annotator.text import Language
from evaluation.answers import edited, edited_ranks
from evaluation.shares import LEAST_SAMPLE, Share, differences, lead
from goldstd.core.wording import counted
from goldstd.reports.evidence import Evidence, ItemEvidence, article_warning, chosen
from goldstd.reports.types import covers_enough
from goldstd.reports.verdict import (
    FIGURES,
    LEAST_SHOWN,
    Example,
    Gap,
    JudgeSummary,
    Summary,
    SystemSummary,
    Word,
    with_verdict,
)
from goldstd.reports.voting import LeftOut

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
    fits: Mapping[str, bool]
    """The judge's verdicts, after the edits."""


@dataclass(frozen=True)
class Counts:
    """A system's counts, image by image."""

    words: int
    coverage: Share
    rejected: Share
    rejected_at_worst: Share
    """With the words that nobody was shown counted as rejected."""
    judge: Share | None
    """Its rejected words, if it saw nearly all of them on the images that it judged."""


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
    # Running a judge on further images must not put a system out of the comparison.
    answered = [image for image in images if image.typed or image.ticks] or images
    full = [s for s in own if covers_enough(sum(s in i.words for i in answered), len(answered))]
    shared = [image for image in images if full and all(s in image.words for s in full)]
    on = {system: shared if system in full else own[system] for system in own}
    waiting = _waiting(images, ticked)
    # A run of only some images may have been made for those that people had answered.
    is_whole = all(covers_enough(len(own[system]), len(images)) for system in full)
    is_random = ticked.sample is not None and not waiting and is_whole
    counts = {s: _counts(s, on[s], conveyed, is_random and s in full) for s in own}
    rows = {system: _row(typed, system, counts[system]) for system in own}
    compared = [rows[system] for system in full if shared]
    summary = Summary(
        study=typed.study,
        language=typed.language.tag,
        split=choices.split,
        k=choices.cutoffs[0],
        items=len(shared),
        typed_items=sum(bool(image.typed) for image in shared),
        ticked_items=sum(image.ticks is not None for image in shared),
        sample=None if ticked.sample is None else len(ticked.sample),
        sample_seed=ticked.sample_seed,
        judge=_judge(ticked, shared, [counts[system] for system in full], waiting),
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
    judged = ticked.judge.images if ticked.judge else {}
    ranked = {item.key: item.ranked for item in (*typed.items, *ticked.items)}
    ranked |= {key: image.ranked for key, image in judged.items() if key not in ranked}
    edits, images = {**typed.edits, **ticked.edits}, []
    for key, lists in ranked.items():
        words = {s: [word for _, word in edited_ranks(r[:k], edits)] for s, r in lists.items()}
        known = judged[key].fits if key in judged else {}
        said = known.keys() & chain.from_iterable(lists.values())
        # As with a person's ticks, a merged word fits if any of its forms does.
        fitting = edited(filter(known.get, said), edits)
        fits = {word: word in fitting for word in edited(said, edits)}
        images.append(Image(key, votes.get(key, {}), ticks.get(key), words, fits))
    return images


def _waiting(images: Sequence[Image], ticked: Evidence) -> int:
    """The sample's images that lack ticks, unless they are so few that the rest count as random.

    The first to be answered need not be, and those drawn from a later import are surely not.
    """
    drawn = [i for i in images if i.key in (ticked.sample or ()) and any(i.words.values())]
    whys = [ticked.left_out.get(image.key) for image in drawn if not image.ticks]
    is_whole = covers_enough(len(drawn) - len(whys), len(drawn))
    return 0 if is_whole and LeftOut.NOT_ASKED.label not in whys else len(whys)


def _counts(system: str, images: Sequence[Image], conveyed: Conveyed, correctable: bool) -> Counts:
    rows = []
    for _, typed, ticks, by_system, fits in images:
        words = by_system[system]
        found = {keyword for word in words for keyword in typed.keys() & conveyed(word)}
        checked = [0, 0]
        if ticks:
            checked = [len({*words} & (s or set())) for s in (ticks.rejected, ticks.judged)]
        verdicts = [fits[word] for word in words if word in fits]
        votes = [sum(typed[word] for word in found), sum(typed.values())]
        rows.append([len(words), *votes, *checked, verdicts.count(False), len(verdicts)])
    columns = np.array(rows, dtype=np.int64).reshape(-1, 7).T
    said, covered, all_votes, rejected, shown, refused, judged = columns
    has_ticks = np.array([image.ticks is not None for image in images], dtype=bool)
    due, judge = said * has_ticks, None
    asked = said @ np.array([bool(image.fits) for image in images], dtype=bool)
    if asked and judged.sum() / asked >= LEAST_SHOWN:
        judge = Share(refused, judged, np.ones_like(has_ticks))
    correcting = judge if correctable and LEAST_SAMPLE <= has_ticks.sum() < len(images) else None
    return Counts(
        words=int(said.sum()),
        coverage=Share(covered, all_votes, all_votes > 0),
        rejected=Share(rejected, shown, has_ticks, correcting),
        rejected_at_worst=Share(rejected + due - shown, due, has_ticks, correcting),
        judge=judge,
    )


def _row(evidence: Evidence, system: str, own: Counts) -> SystemSummary:
    run, items = evidence.runs[system], len(own.coverage.wholes)
    shown = replace(own.rejected_at_worst, parts=own.rejected.wholes).value
    is_checked = (shown or 0) >= LEAST_SHOWN
    return SystemSummary(
        system=system,
        name=run.name,
        run=run.label,
        items=items,
        words=own.words / max(items, 1),
        shown=shown,
        coverage=own.coverage.value,
        rejected=own.rejected.estimate if is_checked else None,
        intervals={
            "coverage": own.coverage.interval,
            "rejected": own.rejected.interval if is_checked else None,
        },
        people_rejected=own.rejected.value if is_checked else None,
        judge_rejected=own.judge.value if own.judge else None,
        corrected=is_checked and own.rejected.judge is not None,
    )


def _judge(
    ticked: Evidence, images: Sequence[Image], counts: Sequence[Counts], waiting: int
) -> JudgeSummary | None:
    if not ticked.judge:
        return None
    checked = sum(image.ticks is not None for image in images)
    in_sample = 0 if ticked.sample is None else checked
    piloted = [
        replace(own.rejected, judge=own.judge)
        for own in counts
        if own.judge and own.rejected.value is not None and checked >= LEAST_SAMPLE
    ]
    # A system with next to no rejected words gains nothing from a judge, and needs nothing.
    widest = max(piloted, key=lambda share: share.corrected.variance, default=None)
    return JudgeSummary(
        ticked.judge.name,
        sum(bool(image.fits) for image in images),
        in_sample,
        *_agreement(images),
        waiting=waiting,
        sample_needed=LEAST_SAMPLE if in_sample < LEAST_SAMPLE and checked < len(images) else None,
        sample_enough=widest.sample_enough() if widest else None,
        share_enough=widest.share_enough() if widest else None,
    )


def _agreement(images: Sequence[Image]) -> tuple[float | None, float | None]:
    """Each person in turn is left out, and they and the judge meet the others' verdict."""
    words = [
        (fits[w], w not in (ticks.rejected or ()), ticks.votes.get(w, 0), ticks.seen.get(w, 0))
        for _, _, ticks, _, fits in images
        if ticks
        for w in fits.keys() & (ticks.judged or ())
    ]
    judge, verdict, votes, seen = np.array(words, dtype=np.int64).reshape(-1, 4).T
    if not (has_others := seen > 1).any():
        return float(np.mean(judge == verdict)) if words else None, None
    judge, votes, seen = judge[has_others], votes[has_others], seen[has_others]
    # Whether the others accept the word, without someone who ticked it and someone who did not.
    yes, no = 2 * (votes - 1) >= seen - 1, 2 * votes >= seen - 1
    its = (votes * (judge == yes) + (seen - votes) * (judge == no)).sum() / seen.sum()
    return float(its), float((votes * yes + (seen - votes) * ~no).sum() / seen.sum())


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
    leads = {key: lead(*pair) for key, pair in pairs.items()}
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
