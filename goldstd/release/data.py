"""A release's `data` folder: the items, golds, runs and edits, and the inputs for systems."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from goldstd.corpus.tables import write_table
from goldstd.errors import Conflict
from goldstd.exchange.exports.formats.inputs import input_record
from goldstd.exchange.exports.writing import as_json, attribution, copy_stored, open_text
from goldstd.jobs.execution import Progress
from goldstd.release import layout
from goldstd.release.contents import TEXTS
from goldstd.release.source import Released, Source

IMAGES, THUMBNAILS = f"{layout.DATA}images", "thumbnails"
GOLD_COLUMNS = ("item", "split", "gold", "keyword", "votes", "correct", "gold_rule", "simulated")
RUN_COLUMNS = ("item", "system", "caption", "rank", "keyword", "run", "learnt_from")


def write_data(source: Source, folder: Path, progress: Progress) -> None:
    with open_text(folder / layout.ITEMS) as out:
        for done, each in enumerate(source.released()):
            progress("Copying the items", done, len(source.frozen.splits))
            out.write(as_json(_item(source, each)) + "\n")
            if each.picture:
                _copy_picture(source, each, folder)
    if source.version.material:
        for mode in dict.fromkeys(["seen", *map(layout.caption_mode, source.sizes)]):
            progress("Writing the inputs", 0, 0)
            with open_text(folder / layout.INPUTS[mode]) as out:
                out.writelines(as_json(_input(each, mode)) + "\n" for each in source.released())
    tables = {
        layout.GOLDS: (GOLD_COLUMNS, _gold_rows(source)),
        layout.RUNS: (RUN_COLUMNS, _run_rows(source)),
        layout.EDITS: (("keyword", "counts_as"), source.frozen.head.merged.items()),
    }
    for name, (columns, rows) in tables.items():
        progress("Writing the golds and runs", 0, 0)
        with open_text(folder / name) as out:
            write_table(out, columns, rows)


def _item(source: Source, each: Released) -> dict[str, Any]:
    item, golds = each.item, each.record.golds
    return {
        "id": item.key,
        "input_id": item.key,
        "split": item.split,
        "image": each.picture and f"images/{each.picture}",
        "original_sha256": each.record.entry.image_sha256,
        **{name: getattr(item, name) if each.has_texts else None for name in TEXTS},
        **attribution(item),
        "fields": {name: item.extra.get(name) for name in source.details.fields},
        **{f"gold_{g}": list(golds[g].keywords) if g in golds else None for g in source.sizes},
        "simulated": source.frozen.head.simulated,
    }


def _input(each: Released, mode: str) -> dict[str, Any]:
    left_out = ["image"] * (not each.picture)
    left_out += [*TEXTS, "paragraphs_before_image"] * (not each.has_texts)
    record = input_record(each.item, withhold=mode == "withheld")
    return {name: value for name, value in record.items() if name not in left_out}


def _copy_picture(source: Source, each: Released, folder: Path) -> None:
    """Not the original, whose metadata may hold the caption, or name the photographer's home."""
    study = source.version.study
    for table in (study.items.only("study", "shown_image", "thumbnail"), study.former_pictures):
        for kept in table.filter(image_sha256=each.item.image_sha256).order_by("pk")[:1]:
            with suppress(FileNotFoundError):  # Its item has just been removed.
                copy_stored(kept.shown_image, folder / f"{IMAGES}/{each.picture}")
                return copy_stored(kept.thumbnail, folder / f"{THUMBNAILS}/{each.picture}")
    raise Conflict(
        f"The stored picture of “{each.item.key}” is missing. Restore it from a backup, or leave "
        "out the images."
    )


def _gold_rows(source: Source) -> Iterator[list[Any]]:
    """Every word that anyone gave or was shown."""
    head = source.frozen.head
    for record in source.frozen.records():
        for gold, entry in record.golds.items():
            votes = entry.keywords | entry.dropped
            after = [head.golds[gold].rule, as_json(head.simulated)]
            for word in dict.fromkeys([*votes, *(entry.judged or ())]):
                correct = as_json(word in entry.keywords)
                yield [entry.item, entry.split, gold, word, votes.get(word, 0), correct, *after]


def _run_rows(source: Source) -> Iterator[list[Any]]:
    for record in source.frozen.records():
        for label, words in record.entry.runs.items():
            run = source.frozen.head.runs[label]
            # An item that got no words has a row too, which tells it from one not covered.
            for rank, word in enumerate(words or [""], start=1):
                yield [
                    record.entry.item,
                    run.system,
                    run.caption,
                    rank,
                    word,
                    label,
                    run.learnt_from,
                ]
