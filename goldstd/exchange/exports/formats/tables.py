"""The formats that are one CSV file."""

from collections import defaultdict
from pathlib import Path

from evaluation.answers import Ticks, judgements
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import as_json, write_item_table
from goldstd.exchange.names import trec_field
from goldstd.models import Gold, Task
from goldstd.wording import counted

_GOLD_COLUMNS = ("item", "gold", "keyword", "votes", "split", "complete", "gold_rule")
_ANSWER_COLUMNS = ("item", "participant", "task", "keyword", "status")
_ANSWER_PLACES = ("round", "order", "rounds", "shown", "gold_rule")
_RUN_COLUMNS = ("item", "system", "caption", "rank", "keyword", "run", "learnt_from", "gold_rule")
_TICK_COLUMNS = ("task", "worker", "label", "item", "keyword", "complete", "gold_rule")


def write_golds(source: Source, path: Path) -> None:
    """A row per keyword. A gold with no keyword has a row too, which tells it from no gold."""
    rows = (
        (item, [item.key, name, keyword, votes, item.split, as_json(gold.full), source.rules[name]])
        for item, golds in source.with_golds()
        for name, gold in golds.items()
        if not gold.left_out
        for keyword, votes in (gold.keywords or {"": 0}).items()
    )
    write_item_table(source, path, _GOLD_COLUMNS, rows)


def write_answers(source: Source, path: Path) -> None:
    """The answers as they were typed or ticked, in the form that `import_answers` reads."""
    answers, rounds, rows = source.answers(), defaultdict(list), []
    for ballot in source.study.ballots.filter(task=Task.CONTEXT).order_by("round"):
        rounds[ballot.item_id].append(str(ballot.round))
    for item in source.each_item():
        for answer in answers[item.pk]:
            who = [item.key, answer.participant, answer.task]
            its_rounds = "+".join(rounds[item.pk]) if answer.task == Task.CONTEXT else ""
            place = [answer.status, answer.round, answer.order, its_rounds]
            shown = "" if answer.shown is None else as_json(answer.shown)
            described = [answer.description] if source.descriptions_notice else []
            for word in answer.keywords or [""]:
                rows.append(
                    (item, [*who, word, *place, shown, source.rules[answer.task], *described])
                )
                shown = ""  # Once for each answer is enough, and a pool is long.
    last = ("description",) if source.descriptions_notice else ()
    write_item_table(source, path, _ANSWER_COLUMNS + _ANSWER_PLACES + last, rows)


def write_runs(source: Source, path: Path) -> None:
    """The current runs, in the form that `import_run` reads."""
    words, rows = source.words(source.current_runs), []
    for item in source.each_item():
        rule = "; ".join(f"{task}: {source.rules[task]}" for task in Task.values)
        for run, ranked in words[item.pk].items():
            before, after = [item.key, run.system, run.caption], [run.label, run.learnt_from]
            # An item that got no words has a row too, which tells it from one not covered.
            for rank, word in enumerate(ranked or [""], start=1):
                rows.append((item, [*before, rank, word, *after, rule]))
                rule = ""  # Like the credits, it is on each item's first row.
    write_item_table(source, path, _RUN_COLUMNS, rows)


def write_ticks(source: Source, path: Path) -> None:
    """The ticks behind the context gold, as the table that crowd-kit aggregates."""
    unknown, rows = 0, []
    for item, golds in source.with_golds([Gold.CONTEXT.value]):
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
                rows.append((item, [task, person, int(ticked), item.key, word, *about]))
    write_item_table(source, path, _TICK_COLUMNS, rows)
    if unknown:
        source.warnings.append(
            f"Left out {counted(unknown, 'imported answer')} with no record of the words shown, "
            "since the words that were not ticked are unknown."
        )
