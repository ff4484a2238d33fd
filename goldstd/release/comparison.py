"""One image of a release, as the app's templates for a comparison take it."""

from dataclasses import replace
from typing import Any

from annotator.text.tokens import paragraphs
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.voting import Rule
from goldstd.release.contents import TEXTS
from goldstd.release.source import Released, Source
from goldstd.results.comparison import gold_row, system_row, words_table
from goldstd.results.versions.contents import Record

KEYWORDS_ON_A_CARD = 5


def card(each: Released, gold: str) -> dict[str, Any]:
    """For the gallery."""
    entry = each.record.golds.get(_scored_against(each.record, gold))
    return {
        **_shown(each),
        "split": each.item.split,
        "keywords": list(entry.keywords)[:KEYWORDS_ON_A_CARD] if entry else [],
    }


def comparison(source: Source, each: Released, gold: str) -> dict[str, Any]:
    head, record, item = source.frozen.head, each.record, each.item
    gold, k = _scored_against(record, gold), source.frozen.cutoffs[0]
    golds = {name: _item_gold(record, name) for name in source.sizes}
    systems = [
        system_row(
            "",
            head.runs[label].name,
            label,
            record.entry.runs.get(label),
            golds,
            gold,
            k,
            source.edits,
        )
        for label in head.golds[gold].runs
    ]
    rows = [
        replace(
            gold_row(name, golds[name], Rule.parse(head.golds[name].rule or "union")),
            people=record.golds[name].people if name in record.golds else 0,
        )
        for name in golds
    ]
    table = words_table(systems, rows, gold, k)
    for system in table["systems"]:
        system["words"] = [w if w["counts_as"] else w | {"word": "word"} for w in system["words"]]
    shown = ["key", "split", "width", "height", "credit", "licence", "source_url"] + [
        *TEXTS
    ] * each.has_texts
    text = paragraphs(item.text) if each.has_texts else []
    return {
        **_shown(each),
        "item": {name: getattr(item, name) for name in shown},
        "source_is_link": item.source_url.lower().startswith(("http://", "https://")),
        **table,
        "before": text[: item.paragraphs_before_image],
        "after": text[item.paragraphs_before_image :],
    }


def _shown(each: Released) -> dict[str, Any]:
    return {
        "name": (each.has_texts and each.item.title) or each.item.key,
        "picture": each.picture,
    }


def _scored_against(record: Record, leading: str) -> str:
    """The gold that the pages lead with, unless the item has only others."""
    return leading if leading in record.golds else next(iter(record.golds), leading)


def _item_gold(record: Record, name: str) -> ItemGold:
    key, split = record.entry.item, record.entry.split
    if not (entry := record.golds.get(name)):
        return ItemGold(0, key, split, LeftOut(record.entry.left_out.get(name, "unanswered")))
    judged = None if entry.judged is None else frozenset(entry.judged)
    votes = entry.keywords | entry.dropped
    return ItemGold(0, key, split, full=True, keywords=entry.keywords, votes=votes, judged=judged)
