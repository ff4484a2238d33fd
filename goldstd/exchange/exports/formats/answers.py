"""The answers as they were typed or ticked, in the form that `import_answers` reads."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from goldstd.exchange.exports.format import Format
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import as_json, write_item_table
from goldstd.models import Ballot, Item, Task

COLUMNS = ("item", "participant", "task", "keyword", "status")
COLUMNS_AFTER = ("round", "order", "rounds", "shown", "gold_rule")


def write(source: Source, path: Path) -> None:
    described = ("description",) if source.descriptions_notice else ()
    write_item_table(source, path, COLUMNS + COLUMNS_AFTER + described, _rows(source))


def _rows(source: Source) -> Iterator[tuple[Item, list[Any]]]:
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


FORMAT = Format(
    "Answers",
    "What people typed or ticked, whether it counts or not, unless they withdrew.",
    write,
    ".csv",
    if_empty="Nobody has answered yet.",
)
