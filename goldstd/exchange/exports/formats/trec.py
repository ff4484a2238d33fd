"""Qrels and runs for trec_eval and its kin. The item is the query, the keyword the document."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import IO, Any

from goldstd.exchange.exports.card import table, write_card
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import open_text, write_item_table
from goldstd.exchange.names import trec_field
from goldstd.golds.edits import top_words
from goldstd.golds.item_gold import ItemGold
from goldstd.models import Item, Run

_ABOUT = """\
- `qrels/GOLD-SPLIT.qrels` has the finished golds. A word that was shown or given but is not in \
the gold has relevance 0. A word that nobody judged has no line.
- `runs/` has the current runs whole. `runs-at-K/` has them as goldstd scores them: cut at K, then \
merged and struck out like the golds.
- `items.csv` has each item's id, licence and credit.

White space and `%` within a field are percent-encoded. goldstd's precision divides by the words \
proposed, so its scores averaged over images are `set_P`, `set_recall` and `set_F` on \
`runs-at-K/`, not `P_10`. These files cannot name an item that has no line, such as one for which \
a system proposed nothing, so a tool may average over other items than goldstd does."""


def write(source: Source, folder: Path) -> None:
    names = _file_names(list(source.current_runs))
    with ExitStack() as stack:

        @cache
        def file(name: str) -> IO[str]:
            return stack.enter_context(open_text(folder / name))

        for page in source.pages_with_golds():
            for item, golds in page.items():
                for name, gold in golds.items():
                    if lines := _qrels(gold):
                        file(f"qrels/{name}-{item.split}.qrels").writelines(lines)
    # A run at a time, since there may be more files than a process may hold open.
    for run, name in names.items():
        _write_run(source, run, folder, name)
    write_item_table(source, folder / "items.csv", ["item", "query", "split"], _items(source))
    has_golds = (folder / "qrels").exists()
    source.is_empty = not has_golds and not names
    if has_golds != bool(names):
        lacking = "run" if has_golds else "finished gold standard"
        source.warnings.append(f"The study has no {lacking} yet, so there is nothing to score.")
    runs = [[names[run], run.label, ", ".join(golds)] for run, golds in source.current_runs.items()]
    write_card(source, folder, [_ABOUT, table(["file", "run", "score it against"], runs)])


def _file_names(runs: list[Run]) -> dict[Run, str]:
    """Distinct on any file system, whatever the systems are called."""
    names: dict[Run, str] = {}
    for run in runs:
        stem = re.sub(r"[^a-z0-9-]+", "_", run.label.lower())
        while f"{stem}.run" in names.values():
            stem += "_"
        names[run] = f"{stem}.run"
    return names


def _qrels(gold: ItemGold) -> list[str]:
    judged = sorted({*gold.votes, *(gold.judged or ())})
    query = trec_field(gold.key)
    return [f"{query} 0 {trec_field(word)} {word in gold.keywords:d}\n" for word in judged]


def _write_run(source: Source, run: Run, folder: Path, name: str) -> None:
    source.progress(f"Writing {run}", 0, 0)
    outputs = run.outputs.filter(item__in=source.items, error="").order_by("item_id")
    with ExitStack() as stack:
        whole = stack.enter_context(open_text(folder / "runs" / name))
        cut = {
            k: stack.enter_context(open_text(folder / f"runs-at-{k}" / name))
            for k in source.study.cutoffs
        }
        for key, words in outputs.values_list("item__key", "words").iterator(200):
            whole.writelines(_ranking(key, words, run))
            for k, out in cut.items():
                out.writelines(_ranking(key, top_words(words, k, source.edits), run))


def _ranking(key: str, words: Sequence[str], run: Run) -> Iterator[str]:
    query, tag = trec_field(key), trec_field(run.label)
    for rank, word in enumerate(words, start=1):
        # trec_eval sorts by the score and ignores the rank.
        yield f"{query} Q0 {trec_field(word)} {rank} {len(words) + 1 - rank} {tag}\n"


def _items(source: Source) -> Iterator[tuple[Item, list[Any]]]:
    for page in source.pages():
        for item in page:
            yield item, [item.key, trec_field(item.key), item.split]
