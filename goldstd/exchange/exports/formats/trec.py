"""Qrels and runs for trec_eval and its kin. The item is the query, the keyword the document."""

import re
from collections import defaultdict
from pathlib import Path

from goldstd.exchange.exports.card import table, write_card
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import write_item_table, write_text
from goldstd.exchange.names import trec_field
from goldstd.golds.edits import top_words
from goldstd.models import Run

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
        write_text(folder / name, "".join(lines))
    for run, name in names.items():
        source.progress(f"Writing {run}", 0, 0)
        whole = {item.key: words[item.pk].get(run, []) for item in source.items}
        write_text(folder / "runs" / name, _ranking(whole, run))
        for k in source.study.cutoffs:
            cut = {key: top_words(ranked, k, source.edits) for key, ranked in whole.items()}
            write_text(folder / f"runs-at-{k}" / name, _ranking(cut, run))
    rows = ((item, [item.key, trec_field(item.key), item.split]) for item in source.items)
    write_item_table(source, folder / "items.csv", ["item", "query", "split"], rows)
    source.is_empty = not qrels and not names
    if bool(qrels) != bool(names):
        lacking = "run" if qrels else "finished gold standard"
        source.warnings.append(f"The study has no {lacking} yet, so there is nothing to score.")
    runs = [[names[run], run.label, ", ".join(golds)] for run, golds in source.current_runs.items()]
    write_card(source, folder, [_ABOUT_TREC, table(["file", "run", "score it against"], runs)])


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
