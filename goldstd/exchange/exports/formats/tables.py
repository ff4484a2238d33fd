"""The formats that are one CSV file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evaluation.answers import Ticks, judgements
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import as_json, write_item_table
from goldstd.exchange.names import trec_field
from goldstd.models import Ballot, Gold, Item, Task
from goldstd.wording import counted

_GOLD_COLUMNS = ("item", "gold", "keyword", "votes", "split", "complete", "gold_rule")
_ANSWER_COLUMNS = ("item", "participant", "task", "keyword", "status")
_ANSWER_PLACES = ("round", "order", "rounds", "shown", "gold_rule")
_RUN_COLUMNS = ("item", "system", "caption", "rank", "keyword", "run", "learnt_from", "gold_rule")
_TICK_COLUMNS = ("task", "worker", "label", "item", "keyword", "complete", "gold_rule")


def write_golds(source: Source, path: Path) -> None:
    """The golds, a row per keyword."""
    write_item_table(source, path, _GOLD_COLUMNS, _golds(source))


def _golds(source: Source) -> Iterator[tuple[Item, list[Any]]]:
    for page in source.pages_with_golds():
        for item, golds in page.items():
            for name, gold in golds.items():
                if not gold.left_out:
                    about = [item.split, as_json(gold.full), source.rules[name]]
                    # A gold with no keyword has a row too, which tells it from no gold.
                    for keyword, votes in (gold.keywords or {"": 0}).items():
                        yield item, [item.key, name, keyword, votes, *about]


def write_answers(source: Source, path: Path) -> None:
    """The answers as they were typed or ticked, in the form that `import_answers` reads."""
    described = ("description",) if source.descriptions_notice else ()
    write_item_table(source, path, _ANSWER_COLUMNS + _ANSWER_PLACES + described, _answers(source))


def _answers(source: Source) -> Iterator[tuple[Item, list[Any]]]:
    for page in source.pages():
        answers, rounds = source.answers(page), _rounds(page)
        for item in page:
            for answer in answers[item.pk]:
                who = [item.key, answer.participant, answer.task]
                its_rounds = "+".join(rounds[item.pk]) if answer.task == Task.CONTEXT else ""
                place = [answer.status, answer.round, answer.order, its_rounds]
                shown = "" if answer.shown is None else as_json(answer.shown)
                described = [answer.description] if source.descriptions_notice else []
                for keyword in answer.keywords or [""]:
                    rule = source.rules[answer.task]
                    yield item, [*who, keyword, *place, shown, rule, *described]
                    shown = ""  # Once for each answer is enough, and a pool is long.


def _rounds(items: list[Item]) -> dict[int, list[str]]:
    ballots = Ballot.objects.filter(item__in=items, task=Task.CONTEXT).order_by("round")
    rounds = defaultdict(list)
    for item, number in ballots.values_list("item", "round"):
        rounds[item].append(str(number))
    return rounds


def write_runs(source: Source, path: Path) -> None:
    """The current runs, in the form that `import_run` reads."""
    write_item_table(source, path, _RUN_COLUMNS, _runs(source))


def _runs(source: Source) -> Iterator[tuple[Item, list[Any]]]:
    rules = "; ".join(f"{task}: {source.rules[task]}" for task in Task.values)
    for page in source.pages():
        for item, outputs in source.words(page, source.current_runs).items():
            rule = rules
            for run, words in outputs.items():
                before, after = [item.key, run.system, run.caption], [run.label, run.learnt_from]
                # An item that got no words has a row too, which tells it from one not covered.
                for rank, word in enumerate(words or [""], start=1):
                    yield item, [*before, rank, word, *after, rule]
                    rule = ""  # Like the credits, it is on each item's first row.


def write_ticks(source: Source, path: Path) -> None:
    """The ticks behind the context gold, as the table that crowd-kit aggregates."""
    write_item_table(source, path, _TICK_COLUMNS, _ticks(source))


def _ticks(source: Source) -> Iterator[tuple[Item, list[Any]]]:
    unknown = 0
    for page in source.pages_with_golds([Gold.CONTEXT.value]):
        for item, golds in page.items():
            gold = golds[Gold.CONTEXT]
            ticks = [
                Ticks(source.pseudonyms[vote.person], vote.shown, vote.ticked)
                for vote in gold.answers
                if vote.shown is not None
            ]
            unknown += len(gold.answers) - len(ticks)
            about = [as_json(gold.full), source.rules[Gold.CONTEXT]]
            for word, verdicts in sorted(judgements(ticks).items()):
                task = f"{trec_field(item.key)} {word}"
                for person, ticked in verdicts.items():
                    yield item, [task, person, int(ticked), item.key, word, *about]
    if unknown:
        source.warnings.append(
            f"Left out {counted(unknown, 'imported answer')} with no record of the words shown, "
            "since the words that were not ticked are unknown."
        )
