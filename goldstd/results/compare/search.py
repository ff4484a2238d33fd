"""Images by keyword, from a gold's words or a system's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from annotator.text import normalise, split_keywords
from goldstd.errors import Refusal
from goldstd.golds import stored
from goldstd.golds.edits import edits_of
from goldstd.models import Gold, Run, Study
from goldstd.results.compare.gallery import thumbnails
from goldstd.results.compare.selection import likeliest_gold
from goldstd.results.compare.tables import index_table, shard_key
from goldstd.results.compare.tasks import index_gold, index_run
from goldstd.runs.current import current_among, display_name, in_table_order

LONGEST_QUERY, MOST_WORDS = 300, 12

Postings = dict[int, int]
"""For each item that has a keyword, its votes or its rank."""


def searchable_runs(study: Study) -> list[Run]:
    """Each system's run that saw the captions, or its only one."""
    runs = list(study.runs.all())
    current = [*current_among(runs, study, Gold.CAPTION), *current_among(runs, study, Gold.CONTEXT)]
    return in_table_order({run.system: run for run in current}.values())


class Search:
    """Images that have more of the keywords come first; then more votes, or better ranks."""

    def __init__(self, study: Study, query: str, by: str = "") -> None:
        self.study, self.runs = study, searchable_runs(study)
        self.by = by or f"gold:{likeliest_gold(study)}"
        self.run = next((run for run in self.runs if self.by == f"system:{run.system}"), None)
        if self.by not in self.sources:
            raise Refusal(f"There is no “{by[:70]}” to search. Choose {', '.join(self.sources)}.")
        parts = _parts(query)
        self._edits = edits_of(study)
        self._merged = defaultdict(list)
        for word, into in self._edits.items():
            self._merged[into].append(word)

        phrases = {phrase for words in parts for phrase in _phrases(words)}
        self.stored = self._read({shard_key(w) for p in phrases for w in self._spellings(p)})
        self._shard = cache(lambda key: self.stored.json(key, {}))
        postings = {phrase: self._postings(phrase) for phrase in phrases}
        typed = [
            phrase
            for words in parts
            for phrase in _cut(
                words, lambda phrase: bool(postings[phrase]) or phrase in self._edits
            )
        ]
        self.struck_out = [phrase for phrase in typed if not self._spellings(phrase)]
        self._found = {
            self._spellings(phrase)[0]: postings[phrase]
            for phrase in typed
            if phrase not in self.struck_out
        }
        self.keywords = [{"keyword": k, "images": len(found)} for k, found in self._found.items()]
        self.hits = self._ranked()

    @property
    def sources(self) -> dict[str, str]:
        golds = {f"gold:{gold.value}": str(gold.label) for gold in Gold}
        return golds | {f"system:{run.system}": display_name(run.system) for run in self.runs}

    def rows(self, hits: Iterable[int]) -> list[dict[str, Any]]:
        pks = list(hits)
        items, unit = thumbnails(self.study, pks), "rank" if self.run else "votes"
        return [
            {
                "item": items[pk],
                "matches": [
                    {"keyword": keyword, "rank": None, "votes": None, unit: found[pk]}
                    for keyword, found in self._found.items()
                    if pk in found
                ],
            }
            for pk in pks
            if pk in items
        ]

    def _read(self, keys: set[str]) -> stored.Stored:
        if self.run:
            return stored.read(
                self.study, index_table(self.run.pk), keys, index_run, run=self.run.pk
            )
        gold = self.by.removeprefix("gold:")
        return stored.read(self.study, index_table(gold), keys, index_gold, gold=gold)

    def _spellings(self, phrase: str) -> list[str]:
        """The keyword that it counts as, then all that are merged into that. None if struck out."""
        keyword = self._edits.get(phrase, phrase)
        return [keyword, *self._merged.get(keyword, [])] if keyword else []

    def _postings(self, phrase: str) -> Postings:
        best, postings = min if self.run else max, Postings()
        for word in self._spellings(phrase):
            more = dict(zip(*self._shard(shard_key(word)).get(word, ([], [])), strict=True))
            postings |= more | {pk: best(more[pk], postings[pk]) for pk in postings.keys() & more}
        return postings

    def _ranked(self) -> list[int]:
        matched: Counter[int] = Counter()
        weights: dict[int, float] = defaultdict(float)
        for found in self._found.values():
            matched.update(found.keys())
            for item, number in found.items():
                weights[item] += 1 / number if self.run else number
        return sorted(matched, key=lambda item: (-matched[item], -weights[item], item))


def _parts(query: str) -> list[list[str]]:
    """The words of each stretch between commas."""
    if len(query) <= LONGEST_QUERY:
        parts = [list(filter(normalise, part.split())) for part in split_keywords(query)]
        if sum(map(len, parts)) <= MOST_WORDS:
            return parts
    raise Refusal(f"Search for {MOST_WORDS} words at most, in {LONGEST_QUERY} characters.")


def _phrases(words: Sequence[str]) -> Iterator[str]:
    for end in range(1, len(words) + 1):
        yield from (normalise(" ".join(words[start:end])) for start in range(end))


def _cut(words: Sequence[str], is_known: Callable[[str], bool]) -> Iterator[str]:
    """Longest keywords first, so that "sore throat doctor" needs no comma."""
    start = 0
    while start < len(words):
        for end in range(len(words), start, -1):
            phrase = normalise(" ".join(words[start:end]))
            if end == start + 1 or is_known(phrase):
                yield phrase
                start = end
                break
