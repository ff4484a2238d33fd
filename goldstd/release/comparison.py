"""One image of a release, as the app's templates for a comparison take it."""

from typing import Any

from annotator.text.tokens import paragraphs
from evaluation.averages import per_image
from evaluation.tally import mark
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.voting import Rule
from goldstd.models import Gold, Task
from goldstd.release.contents import TEXTS
from goldstd.release.source import Released, Source
from goldstd.results.compare.comparison import gold_row, marked
from goldstd.results.compare.views import said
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
    systems = [_system(source, record, label, golds, gold, k) for label in head.golds[gold].runs]
    words = [word for system in systems for word in system["words"]]
    shown = ["key", "split", "width", "height", "credit", "licence", "source_url"] + [
        *TEXTS
    ] * each.has_texts
    text = paragraphs(item.text) if each.has_texts else []
    return {
        **_shown(each),
        "item": {name: getattr(item, name) for name in shown},
        "source_is_link": item.source_url.lower().startswith(("http://", "https://")),
        "selection": {"gold": Gold(gold), "k": k},
        "systems": systems,
        "golds": [
            gold_row(Gold(name), golds[name], Rule.parse(head.golds[name].rule or "union"))
            | {"people": record.golds[name].people if name in record.golds else 0}
            for name in golds
        ],
        "answered": dict.fromkeys(record.golds, True),
        "boxed": None if gold in Task.values else Gold(gold),
        "any_unjudged": any(word["unjudged"] for word in words),
        "any_edited": any(word["counts_as"] != word["word"] for word in words),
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


def _system(
    source: Source, record: Record, label: str, golds: dict[str, ItemGold], gold: str, k: int
) -> dict[str, Any]:
    head, ranked = source.frozen.head, record.entry.runs.get(label)
    top = (ranked or [])[:k]
    words = marked(top, golds, source.edits)
    for word in words:
        word |= {"said": said(word, gold)} | ({"word": "word"} if word["counts_as"] is None else {})
    row = {"name": head.runs[label].name, "run": label, "covered": ranked is not None}
    if ranked is not None and gold in record.golds:
        tally = mark([top], [golds[gold].keywords.keys()], edits=source.edits)
        correct, proposed, _ = tally.counts[0].astype(int).tolist()
        row["score"] = {"correct": correct, "proposed": proposed}
        row["per_cent"] = 100 * float(per_image(tally)[0][2])
    return row | {"words": words}
