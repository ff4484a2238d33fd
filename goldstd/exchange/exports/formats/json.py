"""Items, golds, answers and runs in one document, with an item on each line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotator.text import NORMALISER_VERSION
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import as_json, attribution, in_key_order, open_text
from goldstd.golds.item_gold import ItemGold
from goldstd.models import Run

_SETTINGS = (
    "people_per_item",
    "keywords_per_answer",
    "cutoffs",
    "pool_depth",
    "word_classes",
    "annotated",
    "show_text",
)
_OF_A_RUN = ("label", "system", "caption", "version", "seed", "knowledge", "learnt_from")
_OF_AN_ITEM = ("split", "title", "text", "caption", "alt", "paragraphs_before_image")


def write(source: Source, path: Path) -> None:
    study = source.study
    head = {
        "format": "goldstd-study",
        "version": 1,
        "title": study.title,
        "simulated": study.simulated,
        "note": source.descriptions_notice,
        "normaliser": NORMALISER_VERSION,
        "settings": _fields(study, _SETTINGS),
        "gold_rules": source.rules,
        "edits": source.edits,
        "runs": [_run(source, run) for run in source.runs],
    }
    with open_text(path) as out:
        out.write("{\n")
        out.writelines(f"{as_json(key)}: {as_json(value)},\n" for key, value in head.items())
        out.write('"items": [')
        out.writelines(f"{',' * bool(n)}\n{as_json(item)}" for n, item in enumerate(_items(source)))
        out.write("\n]\n}\n")


def _fields(row: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}


def _run(source: Source, run: Run) -> dict[str, Any]:
    return _fields(run, _OF_A_RUN) | {
        "parameters": in_key_order(run.parameters),
        "current_for": source.current_runs.get(run, []),
    }


def _items(source: Source) -> Iterator[dict[str, Any]]:
    for page in source.pages_with_golds():
        answers, words = source.answers(page), source.words(page, source.runs)
        for item, golds in page.items():
            yield {
                "id": item.key,
                "image": item.image_name,
                "image_sha256": item.image_sha256,
                **_fields(item, _OF_AN_ITEM),
                **attribution(item),
                "extra": in_key_order(item.extra),
                "golds": {name: _gold(gold) for name, gold in golds.items()},
                "answers": [answer._asdict() for answer in answers[item.pk]],
                "runs": {run.label: ranked for run, ranked in words[item].items()},
            }


def _gold(gold: ItemGold) -> dict[str, Any]:
    return {
        "keywords": None if gold.left_out else dict(gold.keywords),
        "complete": gold.full,
        "left_out": gold.left_out,
        "judged": None if gold.judged is None else sorted(gold.judged),
    }
