"""All that an export or a version may read of a study: nothing held back or withdrawn (rule 18)."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from goldstd.collect.ballots import items_not_held_back
from goldstd.collect.imported import descriptions_notice
from goldstd.core.database import snapshot
from goldstd.core.wording import counted
from goldstd.golds.derive import WITHDRAWN, edits_in_use, item_golds
from goldstd.golds.edits import edits_of, rule_of, spellings
from goldstd.jobs.execution import Progress
from goldstd.models import Answer, Gold, Item, Run, Study, Task
from goldstd.reports.voting import ItemGold, LeftOut
from goldstd.runs.current import current_among


class GivenAnswer(NamedTuple):
    participant: str
    """Their pseudonym."""
    task: str
    round: int
    order: int
    """Its place among its ballot's answers, from 1."""
    status: str
    keywords: list[str]
    shown: list[str] | None
    description: str
    """What the keywords were extracted from, if they were not typed."""


@dataclass
class Source:
    study: Study
    progress: Progress
    provisional: bool = False
    withhold_captions: bool = False
    warnings: list[str] = field(default_factory=list)
    is_empty: bool = False
    """Set by a format that found nothing of what it is for."""
    _golds: dict[str, dict[int, ItemGold]] = field(default_factory=dict)

    @property
    def language(self) -> dict[str, str | int]:
        """As every file names it."""
        return {"language": self.study.language_tag, "normaliser": self.study.normaliser}

    @cached_property
    def rules(self) -> dict[str, str]:
        return {gold: str(rule_of(self.study, gold)) for gold in Gold.values}

    @cached_property
    def descriptions_notice(self) -> str:
        return descriptions_notice(self.study)

    @cached_property
    def edits(self) -> dict[str, str | None]:
        return edits_in_use(self.study, edits_of(self.study))

    @cached_property
    def spelt(self) -> Callable[[str], str]:
        return spellings(self.study)

    @cached_property
    def spellings(self) -> dict[str, str | None]:
        """Those that the researcher chose, but for keywords that are struck out."""
        chosen, edits = self.study.gold_edits.exclude(spelling=""), edits_of(self.study)
        words = sorted(chosen.filter(undone=None).values_list("word", flat=True))
        return edits_in_use(self.study, {w: self.spelt(w) for w in words if edits.get(w, w)})

    @cached_property
    def items(self) -> list[Item]:
        return list(items_not_held_back(self.study).order_by("pk"))

    @cached_property
    def pseudonyms(self) -> dict[int, str]:
        return dict(self.study.participants.values_list("pk", "pseudonym"))

    @cached_property
    def runs(self) -> list[Run]:
        return list(self.study.runs.filter(state=Run.State.DONE).order_by("pk"))

    @cached_property
    def current_runs(self) -> dict[Run, list[str]]:
        """Each run that stands for its system (rule 12), with the golds for which it does."""
        golds = defaultdict(list)
        for gold in Gold.values:
            for run in current_among(self.runs, self.study, gold):
                golds[run].append(gold)
        return dict(golds)

    def golds(self, gold: str) -> dict[int, ItemGold]:
        """By item. One that is held back has only that reason."""
        if gold not in self._golds:
            found = item_golds(self.study, gold, edits=self.edits, provisional=self.provisional)
            self._golds[gold] = {each.item: each for each in found}
        return self._golds[gold]

    def each_item(self) -> Iterator[Item]:
        for done, item in enumerate(self.items):
            if done % 20 == 0:
                self.progress("Writing items", done, len(self.items))
            yield item

    def with_golds(
        self, names: Sequence[str] = Gold.values
    ) -> Iterator[tuple[Item, dict[str, ItemGold]]]:
        for item in self.each_item():
            yield item, {name: self.golds(name)[item.pk] for name in names}
        for name in sorted(set(names) & set(Task.values)):
            short = [each for each in self.golds(name).values() if not each.full]
            unasked = (LeftOut.NOT_ASKED, LeftOut.NOT_SAMPLED, LeftOut.HELD_BACK)
            if count := sum(each.left_out not in unasked for each in short):
                self.warnings.append(
                    f"The {name} gold of {counted(count, 'item')} is still short of answers, and "
                    + ("is marked as not complete." if self.provisional else "is left out.")
                )

    def answers(self) -> dict[int, list[GivenAnswer]]:
        """By item: the answers, counted or not, ballot by ballot and earliest first."""
        ballots = {ballot.pk: ballot for ballot in self.study.ballots.all()}
        stored = Answer.objects.filter(ballot__study=self.study).exclude(participant__in=WITHDRAWN)
        places: Counter[int] = Counter()
        by_item: dict[int, list[GivenAnswer]] = defaultdict(list)
        columns = ("ballot", "participant", "status", "keywords", "shown_words", "description")
        rows = stored.filter(participant__undone_for=None).order_by("pk").values_list(*columns)
        for ballot_id, person, status, keywords, shown, text in rows:
            ballot = ballots[ballot_id]
            places[ballot_id] += 1
            if ballot.task == Task.CONTEXT and shown is None:
                shown = ballot.words
            place = (ballot.task, ballot.round, places[ballot_id])
            answer = GivenAnswer(self.pseudonyms[person], *place, status, keywords, shown, text)
            by_item[ballot.item_id].append(answer)
        for answers in by_item.values():
            answers.sort(key=lambda answer: (answer.task == Task.CONTEXT, answer.round))
        return by_item

    def words(self, runs: Collection[Run]) -> dict[int, dict[Run, list[str]]]:
        """By item, the words of each run that covers it."""
        words: dict[int, dict[Run, list[str]]] = defaultdict(dict)
        for run in runs:
            for item, ranked in run.outputs.filter(error="").values_list("item", "words"):
                words[item][run] = ranked
        return words


@contextmanager
def reading(study: Study, progress: Progress) -> Iterator[Source]:
    """The study at one moment, even while answers arrive."""
    with snapshot() as aside:
        yield Source(Study.objects.get(pk=study.pk), lambda *at: aside(lambda: progress(*at)))


def kept_out(study: Study) -> str:
    """Changes with whatever is withdrawn, erased or held back."""
    tables = WITHDRAWN.filter(study=study), study.erasures, study.items.filter(held_back=True)
    ids = [sorted(table.values_list("pk", flat=True)) for table in tables]
    return hashlib.sha256(str(ids).encode()).hexdigest()
