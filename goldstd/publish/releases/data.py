"""A release's `data` folder: the items, golds, runs and edits, and the inputs for systems."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from goldstd.core.errors import Conflict
from goldstd.files.tables import write_table
from goldstd.jobs.execution import Progress
from goldstd.publish.exports.files import (
    ATTRIBUTION,
    as_json,
    copy_stored,
    fields_in,
    open_text,
    write_json_lines,
)
from goldstd.publish.exports.images import input_record
from goldstd.publish.releases import reading
from goldstd.publish.releases.public_copy import TEXTS, PublicCopy, Released

IMAGES, THUMBNAILS = f"{reading.DATA}images", "thumbnails"
GOLD_COLUMNS = ("item", "split", "gold", "keyword", "votes", "correct", "gold_rule", "simulated")
RUN_COLUMNS = ("item", "system", "caption", "rank", "keyword", "run", "learnt_from")


def write_data(public: PublicCopy, folder: Path, progress: Progress) -> None:
    for done, each in enumerate(public.items):
        progress("Copying the images", done, len(public.items))
        if each.picture:
            _copy_picture(public, each, folder)
    write_json_lines(folder / reading.ITEMS, (_item(public, each) for each in public.items))
    if public.version.material:
        for mode in {"seen", *map(reading.caption_mode, public.sizes)}:
            write_json_lines(
                folder / reading.INPUTS[mode], (_input(each, mode) for each in public.items)
            )
    for name, columns, rows in (
        (reading.GOLDS, GOLD_COLUMNS, _gold_rows(public)),
        (reading.RUNS, RUN_COLUMNS, _run_rows(public)),
        (reading.EDITS, ("keyword", "counts_as"), public.frozen.merged.items()),
    ):
        with open_text(folder / name) as out:
            write_table(out, columns, rows)


def _item(public: PublicCopy, each: Released) -> dict[str, Any]:
    item, golds = each.item, each.record.golds
    return {
        "id": item.key,
        "input_id": item.key,
        "split": item.split,
        "image": each.picture and f"images/{each.picture}",
        "original_sha256": each.record.entry.image_sha256,
        **{name: getattr(item, name) if each.has_texts else None for name in TEXTS},
        **fields_in(item, ATTRIBUTION),
        "fields": {name: item.extra.get(name) for name in public.details.fields},
        **{f"gold_{g}": list(golds[g].keywords) if g in golds else None for g in public.sizes},
        "simulated": public.frozen.simulated,
    }


def _input(each: Released, mode: str) -> dict[str, Any]:
    record = input_record(each.item, withhold=mode == "withheld")
    if not each.picture:
        del record["image"]
    left_out = () if each.has_texts else (*TEXTS, "paragraphs_before_image")
    return {name: value for name, value in record.items() if name not in left_out}


def _copy_picture(public: PublicCopy, each: Released, folder: Path) -> None:
    """Not the original, whose metadata may hold the caption, or name the photographer's home."""
    study = public.version.study
    for table in (study.items.only("study", "shown_image", "thumbnail"), study.former_pictures):
        for kept in table.filter(image_sha256=each.item.image_sha256).order_by("pk")[:1]:
            with suppress(FileNotFoundError):  # Its item has just been removed.
                copy_stored(kept.shown_image, folder / f"{IMAGES}/{each.picture}")
                return copy_stored(kept.thumbnail, folder / f"{THUMBNAILS}/{each.picture}")
    raise Conflict(
        f"The stored picture of “{each.item.key}” is missing. Restore it from a backup, or leave "
        "out the images."
    )


def _gold_rows(public: PublicCopy) -> Iterator[list[Any]]:
    """Every word that anyone gave or was shown."""
    for record in public.frozen.records.values():
        for gold, entry in record.golds.items():
            votes, after = (
                entry.votes,
                [public.frozen.golds[gold].rule, as_json(public.frozen.simulated)],
            )
            for word in dict.fromkeys([*votes, *(entry.judged or ())]):
                correct = as_json(word in entry.keywords)
                yield [entry.item, entry.split, gold, word, votes.get(word, 0), correct, *after]


def _run_rows(public: PublicCopy) -> Iterator[list[Any]]:
    for entry in public.frozen.items:
        for label, words in entry.runs.items():
            run = public.frozen.runs[label]
            # An item that got no words has a row too, which tells it from one not covered.
            for rank, word in enumerate(words or [""], start=1):
                yield [entry.item, run.system, run.caption, rank, word, label, run.learnt_from]
