"""The formats without images: CSV tables, JSON, and TREC's qrels and runs."""

import codecs
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from evaluation.answers import Ticks, judgements
from goldstd.core.wording import counted, plural
from goldstd.files.names import trec_field
from goldstd.golds.edits import top_words
from goldstd.models import Gold, Run, Task
from goldstd.publish.exports import files
from goldstd.publish.exports.source import Source
from goldstd.reports.voting import ItemGold

_GOLD_COLUMNS = "item gold keyword votes split complete spelling gold_rule"
_ANSWER_COLUMNS = "item participant task keyword status round order rounds shown gold_rule"
_RUN_COLUMNS = "item system caption rank keyword run learnt_from gold_rule"
_TICK_COLUMNS = "task worker label item keyword complete gold_rule"
_CATALOGUE_COLUMNS = "item file_name keywords votes people complete title caption gold_rule"


def write_catalogue(source: Source, path: Path) -> None:
    """A row per image, with both tasks' golds as one list, in which a person votes once."""
    source.provisional, rows, complete = True, [], []
    rule = "; ".join(f"{task}: {source.rules[task]}" for task in Task.values)
    for item in source.each_item():
        golds = [source.golds(task)[item.pk] for task in Task.values]
        answers = [vote for gold in golds for vote in gold.answers]
        kept = {word for gold in golds for word in gold.keywords}
        given = {(word, vote.person) for vote in answers for word in vote.ticked & kept}
        votes = Counter(word for word, _ in sorted(given)).most_common()
        begun = [gold for gold in golds if gold.answers]
        complete.append(bool(begun) and all(g.full and not g.topping_up for g in begun))
        words = "; ".join(source.spelt(word) for word, _ in votes)
        counts = "; ".join(str(count) for _, count in votes)
        people, is_complete = len({vote.person for vote in answers}), files.as_json(complete[-1])
        cells = [item.key, item.image_name, words, counts, people, is_complete]
        rows.append((item, [*cells, item.title, item.caption, rule]))
    files.write_item_table(source, path, _CATALOGUE_COLUMNS, rows)
    # Without the mark, Excel reads the file in the computer's own code page.
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())
    if short := complete.count(False):
        source.warnings.append(
            f"{counted(short, 'image')} {plural(short, 'is', 'are')} still short of answers, and "
            "marked as not complete, with the keywords given so far."
        )


def write_golds(source: Source, path: Path) -> None:
    """A row per keyword. A gold with no keyword has a row too, which tells it from no gold."""
    rows = []
    for item, golds in source.with_golds():
        for name, gold in golds.items():
            for word, votes in ({} if gold.left_out else gold.keywords or {"": 0}).items():
                about = [item.split, files.as_json(gold.full), source.spelt(word)]
                rows.append((item, [item.key, name, word, votes, *about, source.rules[name]]))
    files.write_item_table(source, path, _GOLD_COLUMNS, rows)


def write_answers(source: Source, path: Path) -> None:
    """The answers as they were typed or ticked, in the form that `import_answers` reads."""
    answers, rounds, rows = source.answers(), defaultdict(list), []
    described = " description" if source.descriptions_notice else ""
    for ballot in source.study.ballots.filter(task=Task.CONTEXT).order_by("round"):
        rounds[ballot.item_id].append(str(ballot.round))
    for item in source.each_item():
        for answer in answers[item.pk]:
            who = [item.key, answer.participant, answer.task]
            its_rounds = "+".join(rounds[item.pk]) if answer.task == Task.CONTEXT else ""
            place = [answer.status, answer.round, answer.order, its_rounds]
            shown = "" if answer.shown is None else files.as_json(answer.shown)
            last = [source.rules[answer.task], *([answer.description] if described else [])]
            for word in answer.keywords or [""]:
                rows.append((item, [*who, word, *place, shown, *last]))
                shown = ""  # Once for each answer is enough, and a pool is long.
    files.write_item_table(source, path, _ANSWER_COLUMNS + described, rows)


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
    files.write_item_table(source, path, _RUN_COLUMNS, rows)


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
        about = [files.as_json(gold.full), source.rules[Gold.CONTEXT]]
        for word, verdicts in sorted(judgements(ticks).items()):
            task = f"{trec_field(item.key)} {word}"
            for person, ticked in verdicts.items():
                rows.append((item, [task, person, int(ticked), item.key, word, *about]))
    files.write_item_table(source, path, _TICK_COLUMNS, rows)
    if unknown:
        source.warnings.append(
            f"Left out {counted(unknown, 'imported answer')} with no record of the words shown, "
            "since the words that were not ticked are unknown."
        )


_SETTINGS = (
    "people_per_item keywords_per_answer cutoffs pool_depth word_classes annotated show_text"
)
_OF_A_RUN = "label system caption version seed knowledge learnt_from"
_OF_AN_ITEM = f"image_sha256 split {files.PAGE} {files.ATTRIBUTION}"


def write_json(source: Source, path: Path) -> None:
    study, answers, words = source.study, source.answers(), source.words(source.runs)
    head = {
        "format": "goldstd-study",
        "version": 1,
        "title": study.title,
        "simulated": study.simulated,
        "note": source.descriptions_notice,
        **source.language,
        "settings": files.fields_in(study, _SETTINGS),
        "gold_rules": source.rules,
        "edits": source.edits,
        "spellings": source.spellings,
        "runs": [_run(source, run) for run in source.runs],
    }
    items = (
        {
            "id": item.key,
            "image": item.image_name,
            **files.fields_in(item, _OF_AN_ITEM),
            "extra": files.in_key_order(item.extra),
            "golds": {name: _gold(gold) for name, gold in golds.items()},
            "answers": [answer._asdict() for answer in answers[item.pk]],
            "runs": {run.label: ranked for run, ranked in words[item.pk].items()},
        }
        for item, golds in source.with_golds()
    )
    files.write_text(path, files.in_lines(head | {"items": items}) + "\n")


def _run(source: Source, run: Run) -> dict[str, Any]:
    return files.fields_in(run, _OF_A_RUN) | {
        "parameters": files.in_key_order(run.parameters),
        "current_for": source.current_runs.get(run, []),
    }


def _gold(gold: ItemGold) -> dict[str, Any]:
    return {
        "keywords": None if gold.left_out else dict(gold.keywords),
        "complete": gold.full,
        "left_out": gold.left_out,
        "judged": None if gold.judged is None else sorted(gold.judged),
    }


_ABOUT_TREC = """\
- `qrels/GOLD-SPLIT.qrels` has the finished golds. A word that was shown or given but is not in \
the gold has relevance 0. A word that nobody judged has no line.
- `runs/` has the current runs whole. `runs-at-K/` has them as goldstd scores them: cut at K, then \
merged and struck out like the golds.
- `items.csv` has each item's id, licence and credit.

White space and `%` within a field are percent-encoded. goldstd's precision divides by the words \
proposed, so its scores averaged over images are `set_P`, `set_recall` and `set_F` on \
`runs-at-K/`, not `P_10`. These files cannot name an item that has no line, such as one for which \
a system proposed nothing, so a tool may average over other items than goldstd does."""


def write_trec(source: Source, folder: Path) -> None:
    names, words = _file_names(list(source.current_runs)), source.words(source.current_runs)
    qrels = defaultdict(list)
    for item, golds in source.with_golds():
        for name, gold in golds.items():
            for word in sorted({*gold.votes, *(gold.judged or ())}):
                line = f"{trec_field(item.key)} 0 {trec_field(word)} {word in gold.keywords:d}\n"
                qrels[f"qrels/{name}-{item.split}.qrels"].append(line)
    for name, lines in qrels.items():
        files.write_text(folder / name, "".join(lines))
    for run, name in names.items():
        source.progress(f"Writing {run}", 0, 0)
        whole = {item.key: words[item.pk].get(run, []) for item in source.items}
        files.write_text(folder / "runs" / name, _ranking(whole, run))
        for k in source.study.cutoffs:
            cut = {key: top_words(ranked, k, source.edits) for key, ranked in whole.items()}
            files.write_text(folder / f"runs-at-{k}" / name, _ranking(cut, run))
    rows = ((item, [item.key, trec_field(item.key), item.split]) for item in source.items)
    files.write_item_table(source, folder / "items.csv", "item query split", rows)
    source.is_empty = not qrels and not names
    if bool(qrels) != bool(names):
        lacking = "run" if qrels else "finished gold standard"
        source.warnings.append(f"The study has no {lacking} yet, so there is nothing to score.")
    runs = [[names[run], run.label, ", ".join(golds)] for run, golds in source.current_runs.items()]
    listing = files.table(["file", "run", "score it against"], runs)
    files.write_card(source, folder, [_ABOUT_TREC, listing])


def _file_names(runs: list[Run]) -> dict[Run, str]:
    """Distinct on any file system, whatever the systems are called."""
    names: dict[Run, str] = {}
    for run in runs:
        stem = re.sub(r"[^a-z0-9-]+", "_", run.label.lower())
        while f"{stem}.run" in names.values():
            stem += "_"
        names[run] = f"{stem}.run"
    return names


def _ranking(words: dict[str, list[str]], run: Run) -> str:
    """trec_eval sorts by the score and ignores the rank."""
    tag = trec_field(run.label)
    return "".join(
        f"{trec_field(key)} Q0 {trec_field(word)} {rank} {len(ranked) + 1 - rank} {tag}\n"
        for key, ranked in words.items()
        for rank, word in enumerate(ranked, start=1)
    )
