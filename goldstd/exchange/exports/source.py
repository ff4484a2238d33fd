"""All that a format may read of a study (rule 18): no held-back item and no withdrawn answer."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from django.db.models import QuerySet

from goldstd.collect.ballots import items_not_held_back
from goldstd.collect.descriptions import descriptions_notice
from goldstd.database import in_pages
from goldstd.golds.derive import WITHDRAWN, edits_in_use, item_golds
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.rules import rule_of
from goldstd.jobs.execution import Progress
from goldstd.models import Answer, Ballot, Gold, Item, Output, Run, Study, Task
from goldstd.runs.current import current_among
from goldstd.snapshot import Aside
from goldstd.wording import counted

PAGE = 100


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
    aside: Aside
    report: Progress
    provisional: bool = False
    withhold_captions: bool = False
    warnings: list[str] = field(default_factory=list)
    is_empty: bool = False
    """Set by a format that found nothing of what it is for."""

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
    def items(self) -> QuerySet[Item]:
        return items_not_held_back(self.study)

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

    def progress(self, stage: str, done: int, total: int) -> None:
        self.aside(partial(self.report, stage, done, total))

    def pages(self) -> Iterator[list[Item]]:
        done, total = 0, self.items.count()
        for page in in_pages(self.items, PAGE):
            self.progress("Writing items", done, total)
            yield page
            done += len(page)

    def pages_with_golds(
        self, golds: Sequence[str] = Gold.values
    ) -> Iterator[dict[Item, dict[str, ItemGold]]]:
        columns = {
            gold: item_golds(self.study, gold, edits=self.edits, provisional=self.provisional)
            for gold in golds
        }
        by_people = [gold for gold in golds if gold in Task.values]
        unfinished: Counter[str] = Counter()
        for page in self.pages():
            found = {
                item: {name: next(g for g in columns[name] if g.item == item.pk) for name in golds}
                for item in page
            }
            for each in found.values():
                unfinished.update(gold for gold in by_people if _is_unfinished(each[gold]))
            yield found
        for gold, count in sorted(unfinished.items()):
            self.warnings.append(
                f"The {gold} gold of {counted(count, 'item')} is still short of answers, and is "
                + ("marked as not complete." if self.provisional else "left out.")
            )

    def answers(self, items: Collection[Item]) -> dict[int, list[GivenAnswer]]:
        """By item: the answers, counted or not, ballot by ballot and earliest first."""
        ballots = {ballot.pk: ballot for ballot in Ballot.objects.filter(item__in=items)}
        stored = Answer.objects.filter(ballot__in=list(ballots)).exclude(participant__in=WITHDRAWN)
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

    def words(
        self, items: Collection[Item], runs: Collection[Run]
    ) -> dict[Item, dict[Run, list[str]]]:
        """By item, the words of each run that covers it."""
        outputs = Output.objects.filter(item__in=items, run__in=runs, error="")
        rows = outputs.values_list("item", "run", "words")
        words = {(item, run): ranked for item, run, ranked in rows}
        return {
            item: {run: words[item.pk, run.pk] for run in runs if (item.pk, run.pk) in words}
            for item in items
        }


def kept_out(study: Study) -> str:
    """Changes with whatever is withdrawn, erased or held back."""
    tables = WITHDRAWN.filter(study=study), study.erasures, study.items.filter(held_back=True)
    ids = [sorted(table.values_list("pk", flat=True)) for table in tables]
    return hashlib.sha256(str(ids).encode()).hexdigest()


def _is_unfinished(gold: ItemGold) -> bool:
    return not gold.full and gold.left_out != LeftOut.NOT_ASKED
