"""Items, golds, answers and runs in one document, with an item on each line."""

from pathlib import Path
from typing import Any

from annotator.text import NORMALISER_VERSION
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import (
    ATTRIBUTION,
    as_json,
    fields_in,
    in_key_order,
    write_text,
)
from goldstd.golds.item_gold import ItemGold
from goldstd.models import Run

_SETTINGS = (
    "people_per_item keywords_per_answer cutoffs pool_depth word_classes annotated show_text"
)
_OF_A_RUN = "label system caption version seed knowledge learnt_from"
_OF_AN_ITEM = f"image_sha256 split title text caption alt paragraphs_before_image {ATTRIBUTION}"


def write_json(source: Source, path: Path) -> None:
    study = source.study
    head = {
        "format": "goldstd-study",
        "version": 1,
        "title": study.title,
        "simulated": study.simulated,
        "note": source.descriptions_notice,
        "normaliser": NORMALISER_VERSION,
        "settings": fields_in(study, _SETTINGS),
        "gold_rules": source.rules,
        "edits": source.edits,
        "runs": [_run(source, run) for run in source.runs],
    }
    answers, words = source.answers(), source.words(source.runs)
    items = (
        {
            "id": item.key,
            "image": item.image_name,
            **fields_in(item, _OF_AN_ITEM),
            "extra": in_key_order(item.extra),
            "golds": {name: _gold(gold) for name, gold in golds.items()},
            "answers": [answer._asdict() for answer in answers[item.pk]],
            "runs": {run.label: ranked for run, ranked in words[item.pk].items()},
        }
        for item, golds in source.with_golds()
    )
    top = "".join(f"{as_json(key)}: {as_json(value)},\n" for key, value in head.items())
    lines = ",".join(f"\n{as_json(item)}" for item in items)
    write_text(path, f'{{\n{top}"items": [{lines}\n]\n}}\n')


def _run(source: Source, run: Run) -> dict[str, Any]:
    return fields_in(run, _OF_A_RUN) | {
        "parameters": in_key_order(run.parameters),
        "current_for": source.current_runs.get(run, []),
    }


def _gold(gold: ItemGold) -> dict[str, Any]:
    return {
        "keywords": None if gold.left_out else dict(gold.keywords),
        "complete": gold.full,
        "left_out": gold.left_out,
        "judged": None if gold.judged is None else sorted(gold.judged),
    }
