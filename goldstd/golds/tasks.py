"""What jobs derive from the golds, and how pages and the API list it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from evaluation.answers import edited
from goldstd.collect.imported import descriptions_notice
from goldstd.core.errors import made_storable
from goldstd.golds.derive import item_golds, store_text_golds
from goldstd.golds.edits import edits_of, rule_of, spellings
from goldstd.jobs.derived import Latest, derived_kind, read
from goldstd.jobs.execution import Progress
from goldstd.models import Derived, Gold, Output, Run, Study, Task
from goldstd.reports.voting import ItemGold, LeftOut


class ListedGold(NamedTuple):
    """An item's gold as it stood: as it is scored, or provisional until it is full."""

    item: int
    split: str
    left_out: str | None
    provisional: bool
    keywords: dict[str, int]
    dropped: dict[str, int]


@derived_kind("golds.list", "Reading the gold")
def list_gold(build: Derived, progress: Progress, gold: str) -> dict[str, Any]:
    """The gallery, search and each image's page all read this."""
    study = build.study
    return {
        "rule": str(rule_of(study, gold)),
        "descriptions": descriptions_notice(study) if gold == Gold.INTUITION else "",
        "items": [
            ListedGold(g.item, g.split, g.left_out, g.provisional, dict(g.keywords), g.dropped)
            for g in _golds_so_far(study, gold, progress)
        ],
    }


def listed_golds(study: Study, gold: str) -> tuple[Latest, list[ListedGold]]:
    """In order of id. There are none until the first build is done."""
    latest = read(study, list_gold, gold=gold)
    return latest, [ListedGold(*row) for row in latest.build.data["items"]] if latest.build else []


@dataclass(frozen=True)
class LeftOutCount:
    reason: str
    items: int

    @property
    def label(self) -> str:
        return LeftOut(self.reason).label


@dataclass(frozen=True)
class GoldSize:
    """Over all splits. `distinct_keywords` are counted before the gold rule.

    `topping_up` counts the items whose top-up is not yet full, and `described` those with keywords
    from people's descriptions.
    """

    gold: str
    rule: str
    items: int
    keywords_per_item: float | None
    distinct_keywords: int
    topping_up: int
    described: int
    left_out: list[LeftOutCount]


@dataclass(frozen=True)
class Keyword:
    """`votes` are by gold, before its rule. `counts_as` is null if it is struck out."""

    keyword: str
    spelling: str
    images: int
    votes: dict[str, int]
    counts_as: str | None


@derived_kind("golds.survey", "Counting keywords")
def count_golds(build: Derived, progress: Progress) -> dict[str, Any]:
    """Each gold's size, and each keyword with its images and its votes by gold, commonest first."""
    study, sizes, votes = build.study, {}, defaultdict[str, Counter[str]](Counter)
    words: dict[int, set[str]] = defaultdict(set)
    for gold in Gold.values:
        golds = _golds_so_far(study, gold, progress)
        for each in golds:
            votes[gold].update(each.votes)
            words[each.item].update(each.votes)
        full = [each for each in golds if each.full]
        absent = Counter(each.left_out or LeftOut.UNFILLED for each in golds if not each.full)
        sizes[gold] = {
            "rule": str(rule_of(study, gold)),
            "items": len(full),
            "keywords_per_item": sum(len(g.keywords) for g in full) / len(full) if full else None,
            "distinct_keywords": len(votes[gold]),
            "described": sum(each.described for each in golds),
            "topping_up": sum(each.topping_up for each in full),
            "left_out": [(reason, absent[reason]) for reason in LeftOut if absent[reason]],
        }
    images = Counter(word for each in words.values() for word in each)
    keywords = [
        (word, images[word], [votes[gold][word] for gold in Gold.values])
        for word in sorted(images, key=lambda word: (-images[word], word))
    ]
    return sizes | {"keywords": keywords, "descriptions": descriptions_notice(study)}


def gold_sizes(study: Study, counted: Derived | None) -> list[GoldSize]:
    sizes = {gold: counted.data[gold] for gold in map(Gold, study.golds)} if counted else {}
    return [
        GoldSize(gold, **size | {"left_out": [LeftOutCount(*pair) for pair in size["left_out"]]})
        for gold, size in sizes.items()
    ]


def keyword_counts(
    study: Study, counted: Derived | None, containing: str = "", *, rarest_first: bool = False
) -> list[Any]:
    """Rows as `count_golds` stores them."""
    typed = " ".join(made_storable(containing).casefold().split())
    # "Glasses" should find "glass", and "glasses case" too.
    normal = study.language.normalise(typed) or typed
    rows = counted.data["keywords"] if counted else []
    found = [row for row in rows if typed in row[0] or normal in row[0]]
    return found[::-1] if rarest_first else found


def keyword_rows(study: Study, counts: Iterable[Any]) -> list[Keyword]:
    """With the edits made since they were counted, so that a page never offers one twice."""
    edits, spelt, rows = edits_of(study), spellings(study), []
    for word, images, votes in counts:
        by_gold = dict(zip(study.golds, votes, strict=False))
        rows.append(Keyword(word, spelt(word), images, by_gold, edits.get(word, word)))
    return rows


@dataclass(frozen=True)
class Suggestion:
    """The `reason` is `spacing`, `spelling` or `synonym`."""

    word: str
    into: str
    reason: str
    images: int


@derived_kind("golds.suggest", "Looking for keywords to merge")
def suggest_merges(build: Derived, progress: Progress) -> dict[str, Any]:
    # It loads wordfreq.
    from goldstd.golds.suggestions import Usage, suggest

    study, edits, usage = build.study, edits_of(build.study), Usage(build.study.language)
    words: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for gold in Gold.values:
        for each in _golds_so_far(study, gold, progress):
            words["any"][each.item].update(each.votes)
            words[gold][each.item].update(each.votes)
    outputs = Output.objects.filter(run__study=study, run__state=Run.State.DONE, error="")
    for item, ranked in outputs.values_list("item", "words").iterator():
        words["proposed"][item] |= edited(ranked[: max(study.cutoffs)], edits)
    for item, in_golds in words["any"].items():
        usage.add(in_golds, words[Gold.INTUITION][item], words["proposed"][item])
    return {"pairs": suggest(usage)}


def open_suggestions(study: Study, found: Derived | None) -> list[Suggestion]:
    """Those that no edit has overtaken since they were found."""
    edits = edits_of(study)
    return [
        Suggestion(**row | {"into": into})
        for row in (found.data["pairs"] if found else [])
        if row["word"] not in edits
        and (into := edits.get(row["into"], row["into"])) not in (None, row["word"])
    ]


@derived_kind("golds.tag", "Reading captions and alt texts")
def tag_texts(build: Derived, progress: Progress) -> dict[str, Any]:
    store_text_golds(build.study, progress)
    return {}


def _golds_so_far(study: Study, gold: str, progress: Progress) -> list[ItemGold]:
    if gold not in Task.values:
        store_text_golds(study, progress)
    return list(item_golds(study, gold, provisional=None))
