"""Golds from captions and alt texts."""

import hashlib
import json
from collections.abc import Container, Iterator, Sequence
from typing import cast

from django.db.models import QuerySet

from annotator.document import WordClasses
from annotator.text import NORMALISER_VERSION, alt_keywords, repeats, text_keywords
from evaluation.matching import Edits, edited_ranks
from goldstd.database import study_transaction
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.jobs.execution import Progress
from goldstd.models import Gold, Item, Study, TextGold

AT_ONCE = 200


def text_golds(study: Study, rows: QuerySet[Item], gold: str, edits: Edits) -> Iterator[ItemGold]:
    """A text that `store_text_golds` has not seen is tagged on the way, which is slow."""
    items = _with_texts(rows)
    tagged = _stored(study, items)
    tagged |= {item.pk: _tag(study, item) for item in _untagged(items, tagged)}
    for item in items:
        text, absent = (
            (item.alt, LeftOut.NO_ALT) if gold == Gold.ALT else (item.caption, LeftOut.NO_CAPTION)
        )
        if not text.strip():
            yield ItemGold(item.pk, item.key, item.split, absent)
        elif gold == Gold.ALT and tagged[item.pk].caption_repeats_alt:
            yield ItemGold(item.pk, item.key, item.split, LeftOut.CAPTION_REPEATS_ALT)
        else:
            words = tagged[item.pk].alt if gold == Gold.ALT else tagged[item.pk].caption
            votes = {word: 1 for _, word in edited_ranks(words, edits)}
            yield ItemGold(item.pk, item.key, item.split, full=True, keywords=votes, votes=votes)


def store_text_golds(study: Study, progress: Progress | None = None) -> None:
    """Tag the captions and alt texts that are new or changed. It writes, so not in a snapshot."""
    items = _with_texts(study.items.exclude(caption="", alt=""))
    untagged = _untagged(items, _stored(study, items))
    for start in range(0, len(untagged), AT_ONCE):
        if progress:
            progress("Finding the keywords of captions and alt texts", start, len(untagged))
        _store(study, [_tag(study, item) for item in untagged[start : start + AT_ONCE]])


def is_tagged(study: Study, item: Item) -> bool:
    """Whether its text golds can be had without the tagger, as a page must."""
    return not _untagged([item], _stored(study, [item]))


def _with_texts(rows: QuerySet[Item]) -> list[Item]:
    return list(rows.order_by("pk").only("study", "key", "split", "caption", "alt"))


def _digest(study: Study, item: Item) -> str:
    read = [item.caption, item.alt, study.word_classes, NORMALISER_VERSION]
    return hashlib.sha256(json.dumps(read).encode()).hexdigest()


def _stored(study: Study, items: Sequence[Item]) -> dict[int, TextGold]:
    digests = {item.pk: _digest(study, item) for item in items}
    rows = TextGold.objects.in_bulk(list(digests))
    return {pk: row for pk, row in rows.items() if row.digest == digests[pk]}


def _untagged(items: Sequence[Item], tagged: Container[int]) -> list[Item]:
    return [i for i in items if (i.caption.strip() or i.alt.strip()) and i.pk not in tagged]


def _tag(study: Study, item: Item) -> TextGold:
    word_classes = cast(WordClasses, study.word_classes)
    return TextGold(
        item_id=item.pk,
        digest=_digest(study, item),
        caption=text_keywords(item.caption, word_classes),
        alt=alt_keywords(item.alt, word_classes),
        caption_repeats_alt=repeats(item.caption, item.alt),
    )


def _store(study: Study, rows: list[TextGold]) -> None:
    with study_transaction(study.pk, changes_results=False):
        # An item may have been deleted while its texts were being tagged.
        items = Item.objects.filter(pk__in=[row.item_id for row in rows])
        remaining = set(items.values_list("pk", flat=True))
        TextGold.objects.bulk_create(
            [row for row in rows if row.item_id in remaining],
            update_conflicts=True,
            unique_fields=["item"],
            update_fields=["digest", "caption", "alt", "caption_repeats_alt"],
        )
