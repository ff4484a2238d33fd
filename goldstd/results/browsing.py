"""A study's images in the order of a system's scores, and searching them by keyword."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from annotator.text import Language, split_keywords
from goldstd.core.errors import Refusal, check_storable
from goldstd.core.options import option
from goldstd.golds.edits import check_offered, edits_of, spellings
from goldstd.golds.tasks import ListedGold, listed_golds
from goldstd.jobs.derived import Latest
from goldstd.models import Gold, Run, Split, Study, Task
from goldstd.reports.comparison import ImageScore, image_score
from goldstd.runs.current import current_runs, display_name, in_table_order

MEASURES = {"f": "F", "precision": "Precision", "recall": "Recall"}
ORDERS = {"highest": "Highest first", "lowest": "Lowest first"}
MOST_WORDS, LONGEST_QUERY = 12, 300


@dataclass(frozen=True)
class ImageQuery:
    gold: str = option("", "`intuition`, `context`, `caption` or `alt`.")
    k: str = option("", "One of the study's.")


@dataclass(frozen=True)
class GalleryQuery(ImageQuery):
    split: str = option("", "`train`, `dev` or `test`.")
    system: str = option("", "Sort by this system's score.")
    minus: str = option("", "Less this one's.")
    measure: str = option("", "`f`, `precision` or `recall`.")
    order: str = option("", "`highest` or `lowest` first.")


@dataclass(frozen=True)
class Selection:
    """What a researcher chose to look at: a gold, a k, and an order for the images."""

    gold: str
    runs: list[Run]
    """Each system's current run for the gold."""
    k: int
    split: str
    """Empty for all."""
    system: Run | None
    minus: Run | None
    measure: str
    order: str


def select(study: Study, query: ImageQuery, rows: Sequence[str] = ()) -> Selection:
    """`rows` are the systems to show, if not all."""

    def one_of(name: str, options: Collection[str], default: str = "", given: str = "") -> str:
        value = given or getattr(query, name, "")
        if value and value not in options:
            choose = f"Choose {', '.join(options)}." if options else "Run the systems first."
            raise Refusal(f"“{value[:60]}” will not do for {name}. {choose}")
        return value or default

    gold = one_of("gold", Gold.values) or likeliest_gold(study)
    check_offered(study, gold)
    runs = {run.system: run for run in current_runs(study, gold)}
    system, minus = (runs.get(one_of(name, runs)) for name in ("system", "minus"))
    shown = [runs[one_of("system", runs, given=name)] for name in rows if name]
    return Selection(
        gold=gold,
        runs=shown or list(runs.values()),
        k=int(one_of("k", [str(k) for k in study.cutoffs], str(min(study.cutoffs)))),
        split=one_of("split", Split.values),
        system=system,
        minus=minus if system else None,
        measure=one_of("measure", MEASURES, "f"),
        order=one_of("order", ORDERS, "highest"),
    )


def text_golds(study: Study) -> list[str]:
    """Those of the caption and alt golds that this study can have."""
    texts = [gold for gold in study.golds if gold not in Task.values]
    return [gold for gold in texts if study.items.exclude(**{gold: ""}).exists()]


def likeliest_gold(study: Study) -> str:
    """People's, once they have answered; until then, the alt text, or else the caption."""
    for task in Task.values:
        if study.ballots.filter(task=task, answered__gt=0).exists():
            return task
    return min(text_golds(study), default="intuition")


@dataclass(frozen=True)
class Thumbnail:
    id: int
    key: str
    title: str
    split: str


def thumbnails(study: Study, pks: Iterable[int]) -> dict[int, Thumbnail]:
    """Enough of each item to show it small. One that has been removed is missing."""
    rows = study.items.filter(pk__in=list(pks)).values_list("pk", "key", "title", "split")
    return {row[0]: Thumbnail(*row) for row in rows}


def _words_of(run: Run) -> Iterable[tuple[int, list[str]]]:
    return run.outputs.filter(error="").values_list("item", "words")


@dataclass(frozen=True)
class RunOnImage:
    """`score` is null if the image has no gold, or the run does not cover it."""

    system: str
    run: str
    score: ImageScore | None


@dataclass(frozen=True)
class GalleryImage(Thumbnail):
    """`left_out` says why it has no gold. `scores` are of `system`, then of `minus`."""

    left_out: str | None
    provisional: bool
    gold_keywords: int
    scores: list[RunOnImage]
    difference: float | None


class Gallery:
    """`order` has the ids of the selected images. Those without a score come last."""

    def __init__(self, study: Study, selection: Selection) -> None:
        self.study, self.selection = study, selection
        self.latest, golds = listed_golds(study, selection.gold)
        self._golds = {gold.item: gold for gold in golds if selection.split in ("", gold.split)}
        sorted_by = filter(None, (selection.system, selection.minus))
        self._scores = [(run, self._scores_of(run)) for run in sorted_by]
        self.order = sorted(self._golds, key=lambda item: self._place(self._golds[item]))

    def rows(self, pks: Sequence[int]) -> list[GalleryImage]:
        items = thumbnails(self.study, pks)
        return [
            GalleryImage(
                **vars(items[gold.item]),
                left_out=gold.left_out,
                provisional=gold.provisional,
                gold_keywords=len(gold.keywords),
                scores=[RunOnImage(r.system, r.label, of.get(gold.item)) for r, of in self._scores],
                difference=self._value(gold.item) if self.selection.minus else None,
            )
            for gold in (self._golds[pk] for pk in pks if pk in items)
        ]

    def _scores_of(self, run: Run) -> dict[int, ImageScore]:
        edits, k = edits_of(self.study), self.selection.k
        return {
            item: image_score(words[:k], gold.keywords, edits)
            for item, words in _words_of(run)
            if (gold := self._golds.get(item)) and not gold.left_out
        }

    def _value(self, item: int) -> float | None:
        if any(item not in scores for _, scores in self._scores):
            return None
        first, *less = (getattr(scores[item], self.selection.measure) for _, scores in self._scores)
        # Rounded, so that 0.3 - 0.2 ties with 0.2 - 0.1.
        return round(float(first - sum(less)), 9)

    def _place(self, gold: ListedGold) -> tuple[bool, float]:
        if not self.selection.system:
            return bool(gold.left_out), gold.provisional
        if (value := self._value(gold.item)) is None:
            return True, 0
        return False, -value if self.selection.order == "highest" else value


@dataclass(frozen=True)
class Match:
    """It has its `rank` in a system's list, or its `votes` in a gold."""

    keyword: str
    rank: int | None = None
    votes: int | None = None


@dataclass(frozen=True)
class SearchHit(Thumbnail):
    matches: list[Match]


class Search:
    """Images that have more of the keywords come first; then more votes, or better ranks.

    A gold is searched under its rule, unless `before_rule`.
    """

    def __init__(
        self, study: Study, query: str, by: str = "", *, before_rule: bool = False
    ) -> None:
        # Each system's run that saw the captions, or its only one.
        current = [*current_runs(study, Gold.CAPTION), *current_runs(study, Gold.CONTEXT)]
        runs = {f"system:{run.system}": run for run in in_table_order(current)}
        self.sources = {f"gold:{gold}": Gold(gold).label for gold in study.golds}
        self.sources |= {source: display_name(run.system) for source, run in runs.items()}
        self.by = by or f"gold:{likeliest_gold(study)}"
        if (gold := self.by.removeprefix("gold:")) in Gold.values:
            check_offered(study, gold)
        if self.by not in self.sources:
            raise Refusal(f"There is no “{by[:70]}” to search. Choose {', '.join(self.sources)}.")
        self.study, self.run, self.before_rule = study, runs.get(self.by), before_rule
        self.latest, edits, spelt = Latest(None, up_to_date=True), edits_of(study), spellings(study)

        # For each keyword, by item, its votes or its rank.
        found: dict[str, dict[int, int]] = defaultdict(dict)
        dropped: Counter[str] = Counter()
        best = min if self.run else max
        for item, word, number, is_dropped in self._occurrences():
            if keyword := edits.get(word, word):
                dropped[keyword] += is_dropped
                if before_rule or not is_dropped:
                    found[keyword][item] = best(number, found[keyword].get(item, number))
        self.has_words = bool(dropped)

        typed = list(_phrases(query, {*dropped, *edits}, study.language))
        self.struck_out = [phrase for phrase in typed if not edits.get(phrase, phrase)]
        keys = dict.fromkeys(key for phrase in typed if (key := edits.get(phrase, phrase)))
        self._found = {spelt(key): found[key] for key in keys}
        self.keywords = [
            {"keyword": spelt(key), "images": len(found[key]), "dropped": dropped[key]}
            for key in keys
        ]
        weights = defaultdict(list)
        for images in self._found.values():
            for item, number in images.items():
                weights[item].append(1 / number if self.run else number)
        self.hits = sorted(weights, key=lambda pk: (-len(weights[pk]), -sum(weights[pk]), pk))

    def rows(self, pks: Sequence[int]) -> list[SearchHit]:
        items, unit = thumbnails(self.study, pks), "rank" if self.run else "votes"
        hits = []
        for pk in filter(items.get, pks):
            matches = [Match(w, **{unit: of[pk]}) for w, of in self._found.items() if pk in of]
            hits.append(SearchHit(**vars(items[pk]), matches=matches))
        return hits

    def _occurrences(self) -> Iterator[tuple[int, str, int, bool]]:
        """Each item's words, with their rank or votes, and whether the gold rule drops them."""
        if self.run:
            for item, words in _words_of(self.run):
                top = enumerate(words[: max(self.study.cutoffs)], start=1)
                yield from ((item, word, rank, False) for rank, word in top)
            return
        self.latest, golds = listed_golds(self.study, self.by.removeprefix("gold:"))
        for gold in golds:
            yield from ((gold.item, word, votes, False) for word, votes in gold.keywords.items())
            yield from ((gold.item, word, votes, True) for word, votes in gold.dropped.items())


def _phrases(query: str, known: Collection[str], language: Language) -> Iterator[str]:
    """Longest keywords first, so that "sore throat doctor" needs no comma."""
    check_storable(query, "The search")
    stretches = split_keywords(query[:LONGEST_QUERY])
    parts = [list(filter(language.normalise, part.split())) for part in stretches]
    if len(query) > LONGEST_QUERY or sum(map(len, parts)) > MOST_WORDS:
        raise Refusal(f"Search for {MOST_WORDS} words at most, in {LONGEST_QUERY} characters.")
    for words in parts:
        while words:
            starts = {n: language.normalise(" ".join(words[:n])) for n in range(1, len(words) + 1)}
            length = max((n for n in starts if starts[n] in known), default=1)
            yield starts[length]
            del words[:length]
