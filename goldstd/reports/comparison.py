"""One image, with each system's words beside its golds (Table 1 of Leong and Mihalcea 2009).

A study's pages, its API and a release's site all show these rows.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotator.text import Language, conveyed
from annotator.text.tokens import paragraphs
from evaluation.answers import Edits, edited
from goldstd.reports.choices import GOLD_NAMES, PEOPLES_GOLDS
from goldstd.reports.voting import ItemGold, Rule


@dataclass(frozen=True)
class ImageScore:
    correct: int
    proposed: int
    relevant: int
    precision: float
    recall: float
    f: float

    @property
    def per_cent(self) -> float:
        return 100 * self.f


@dataclass(frozen=True)
class MarkedWord:
    """`counts_as` is null for a word that is struck out. `golds` are those that have it.

    It is `unjudged` if nobody was shown it, and `rejected` if fewer than half of those who were
    ticked it. `conveys` are the other typed keywords of which it is a synonym, or narrower.
    `judge_fits` is a model's opinion, which is in no gold, and null if it gave none.
    """

    word: str
    counts_as: str | None
    golds: list[str]
    unjudged: bool
    rejected: bool
    conveys: list[str]
    judge_fits: bool | None


@dataclass(frozen=True)
class Neighbour:
    """A training image. `study` and `item` are null unless you may open its study."""

    study: str | None
    item: int | None
    weight: float
    words: list[str]


@dataclass(frozen=True)
class SystemRow:
    """`score` is null if the image has no gold, or the run does not cover it."""

    system: str
    name: str
    run: str
    covered: bool
    error: str
    words: list[MarkedWord]
    score: ImageScore | None
    neighbours: list[Neighbour] = field(default_factory=list)


@dataclass(frozen=True)
class KeywordVotes:
    keyword: str
    votes: int


@dataclass(frozen=True)
class GoldRow:
    """`descriptions` are those that its keywords were extracted from."""

    gold: str
    rule: str | None
    left_out: str | None
    provisional: bool
    topping_up: bool
    people: int
    keywords: list[KeywordVotes]
    below_the_rule: list[KeywordVotes]
    descriptions: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return GOLD_NAMES[self.gold]

    @property
    def rule_label(self) -> str:
        return Rule.parse(self.rule).label if self.rule else ""


def image_score(top: Sequence[str], gold: Collection[str], edits: Edits) -> ImageScore:
    """By exact matching. As in every other score, 0/0 is 0."""
    words = edited(top, edits)
    correct, proposed, relevant = len(words.intersection(gold)), len(words), len(gold)
    precision, recall = correct / (proposed or 1), correct / (relevant or 1)
    f = 2 * correct / (proposed + relevant or 1)
    return ImageScore(correct, proposed, relevant, precision, recall, f)


def system_row(
    system: str,
    name: str,
    run: str,
    ranked: Sequence[str] | None,
    golds: Mapping[str, ItemGold],
    gold: str,
    k: int,
    edits: Edits,
    error: str = "",
    *,
    language: Language,
    fits: Mapping[str, bool] | None = None,
) -> SystemRow:
    """`ranked` is None if the run does not cover the image. `fits` has the judge's ticks."""
    if ranked is None:
        return SystemRow(system, name, run, False, error, [], None)
    ticks, typed = golds.get("context"), golds["intuition"].votes if "intuition" in golds else {}
    judged, rejected = (ticks.judged, ticks.rejected or ()) if ticks else (None, ())
    words = []
    for word in ranked[:k]:
        keyword = edits.get(word, word)
        found_in = [each for each in golds if keyword in golds[each].keywords]
        unjudged = judged is not None and keyword is not None and keyword not in judged
        wider = conveyed(keyword, language) - {keyword} if keyword else set()
        conveys = [each for each in typed if each in wider]
        marks = found_in, unjudged, keyword in rejected, conveys
        words.append(MarkedWord(word, keyword, *marks, fits.get(word) if fits else None))
    has_gold = gold in golds and not golds[gold].left_out
    score = image_score(ranked[:k], golds[gold].keywords, edits) if has_gold else None
    return SystemRow(system, name, run, True, "", words, score)


def gold_row(name: str, gold: ItemGold, rule: Rule) -> GoldRow:
    return GoldRow(
        gold=name,
        rule=str(rule) if name in PEOPLES_GOLDS else None,
        left_out=gold.left_out,
        provisional=gold.provisional,
        topping_up=gold.topping_up,
        people=len({vote.person for vote in gold.answers}),
        keywords=[KeywordVotes(*pair) for pair in gold.keywords.items()],
        below_the_rule=[KeywordVotes(*pair) for pair in gold.dropped.items()],
    )


def as_spelt(
    systems: Sequence[SystemRow], golds: Sequence[GoldRow], spelt: Callable[[str], str]
) -> tuple[list[SystemRow], list[GoldRow]]:
    """The rows for a reader, with each normal form as it is written."""

    def marked(word: MarkedWord) -> MarkedWord:
        counts_as, conveys = word.counts_as and spelt(word.counts_as), map(spelt, word.conveys)
        return replace(word, word=spelt(word.word), counts_as=counts_as, conveys=list(conveys))

    def voted(entries: list[KeywordVotes]) -> list[KeywordVotes]:
        return [KeywordVotes(spelt(entry.keyword), entry.votes) for entry in entries]

    return [replace(row, words=list(map(marked, row.words))) for row in systems], [
        replace(row, keywords=voted(row.keywords), below_the_rule=voted(row.below_the_rule))
        for row in golds
    ]


def words_table(
    systems: Sequence[SystemRow],
    golds: Sequence[GoldRow],
    gold: str,
    k: int,
    spelt: Callable[[str], str],
) -> dict[str, Any]:
    """The context of compare/_words.html."""
    systems, golds = as_spelt(systems, golds, spelt)
    words = [word for system in systems for word in system.words]
    return {
        "systems": [
            vars(system)
            | {"words": [vars(w) | {"said": _said(w, gold)} for w in system.words]}
            | {"by_judge": _by_judge(system.words)}
            for system in systems
        ],
        "golds": golds,
        "against": {"gold": gold, "name": GOLD_NAMES[gold], "k": k},
        "answered": {row.gold: True for row in golds if not row.left_out},
        "boxed": None if gold in PEOPLES_GOLDS else gold,
        "any_unjudged": any(word.unjudged for word in words),
        "any_rejected": any(word.rejected for word in words),
        "any_conveys": any(word.conveys for word in words),
        "any_judge": any(word.judge_fits is not None for word in words),
        "any_edited": any(word.counts_as != word.word for word in words),
    }


def _by_judge(words: Sequence[MarkedWord]) -> list[tuple[str, list[str]]]:
    verdicts = {True: "accepts", False: "rejects", None: "has not judged"}
    return [
        (verb, found)
        for fits, verb in verdicts.items()
        if (found := [word.word for word in words if word.counts_as and word.judge_fits is fits])
    ]


def _said(word: MarkedWord, against: str) -> str:
    """What a screen reader is told in place of bold, underline, box, cross and dagger."""
    marked = [GOLD_NAMES[gold] for gold in word.golds if gold in (*PEOPLES_GOLDS, against)]
    notes = [f"in {' and '.join(marked)}"] if marked else []
    if word.rejected or word.unjudged:
        notes.append("rejected" if word.rejected else "unchecked")
    return "; ".join(notes)


def page_text(item: Any) -> dict[str, Any]:
    """The context of compare/_page_text.html, for an item of a study or of a release."""
    text = paragraphs(item.text)
    return {
        "before": text[: item.paragraphs_before_image],
        "after": text[item.paragraphs_before_image :],
        "source_is_link": item.source_url.lower().startswith(("http://", "https://")),
    }
