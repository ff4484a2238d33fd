"""Each item's gold, from its texts or its answers, under the study's rule and edits (rule 7)."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from itertools import chain
from typing import cast

from django.db.models import Q, QuerySet

from annotator.document import WordClasses
from annotator.text import Language, alt_keywords, repeats, text_keywords
from evaluation.answers import Edits, edited_ranks
from goldstd.collect.ballots import annotated_items, in_use, items_not_held_back
from goldstd.core.database import study_transaction
from goldstd.core.errors import made_storable
from goldstd.golds.edits import check_suits, edits_of, rule_of
from goldstd.jobs.execution import Progress
from goldstd.models import Answer, Ballot, Gold, Item, Output, Participant, Study, Task, TextGold
from goldstd.reports import voting
from goldstd.reports.voting import BallotVotes, ItemGold, LeftOut, Rule, Vote, counted_as

AT_ONCE = 200


def text_golds(study: Study, rows: QuerySet[Item], gold: str, edits: Edits) -> Iterator[ItemGold]:
    """A text that `store_text_golds` has not seen is tagged on the way, which is slow."""
    absent = LeftOut.NO_ALT if gold == Gold.ALT else LeftOut.NO_CAPTION
    for item, stored in _with_stored(study, rows):
        named = (item.pk, item.key, item.split)
        if gold not in study.golds:
            yield ItemGold(*named, LeftOut.ENGLISH_ONLY)
        elif not getattr(item, gold).strip():
            yield ItemGold(*named, absent)
        elif (tagged := stored or _tag(study, item)).caption_repeats_alt and gold == Gold.ALT:
            yield ItemGold(*named, LeftOut.CAPTION_REPEATS_ALT)
        else:
            votes = {word: 1 for _, word in edited_ranks(getattr(tagged, gold), edits)}
            yield ItemGold(*named, full=True, keywords=votes, votes=votes)


def store_text_golds(study: Study, progress: Progress | None = None) -> None:
    """Tag the captions and alt texts that are new or changed. It writes, so not in a snapshot."""
    untagged = _untagged(study, study.items.all())
    for start in range(0, len(untagged), AT_ONCE):
        if progress:
            progress("Finding the keywords of captions and alt texts", start, len(untagged))
        tagged = {item.pk: _tag(study, item) for item in untagged[start : start + AT_ONCE]}
        with study_transaction(study.pk, changes_results=False):
            TextGold.objects.filter(pk__in=tagged).delete()
            # An item may have been deleted while its texts were being tagged.
            remaining = study.items.filter(pk__in=tagged).values_list("pk", flat=True)
            TextGold.objects.bulk_create(tagged[pk] for pk in remaining)


def is_tagged(study: Study, item: Item) -> bool:
    """Whether its text golds can be had without the tagger, as a page must."""
    return not _untagged(study, study.items.filter(pk=item.pk))


def _untagged(study: Study, rows: QuerySet[Item]) -> list[Item]:
    if not study.language.is_english:
        return []
    found = _with_stored(study, rows.exclude(caption="", alt=""))
    return [item for item, stored in found if not stored]


def _with_stored(study: Study, rows: QuerySet[Item]) -> Iterator[tuple[Item, TextGold | None]]:
    stored = {row.pk: row for row in TextGold.objects.filter(item__in=rows)}
    for item in rows.order_by("pk").only("study", "key", "split", "caption", "alt"):
        row = stored.get(item.pk)
        yield item, row if row and row.digest == _digest(study, item) else None


def _digest(study: Study, item: Item) -> str:
    read = [item.caption, item.alt, study.word_classes, study.normaliser]
    return hashlib.sha256(json.dumps(read).encode()).hexdigest()


def _tag(study: Study, item: Item) -> TextGold:
    word_classes = cast(WordClasses, study.word_classes)
    return TextGold(
        item_id=item.pk,
        digest=_digest(study, item),
        caption=text_keywords(item.caption, word_classes, study.language),
        alt=alt_keywords(item.alt, word_classes, study.language),
        caption_repeats_alt=repeats(item.caption, item.alt),
    )


_ASKED = Participant.objects.filter(Q(withdrawn=True) | Q(withdrawal_request__isnull=False))
WITHDRAWN = Participant.objects.filter(Q(pk__in=_ASKED) | Q(undone_for__in=_ASKED))
"""Confirmed by the researcher or not, and with the holders of their undone answers. A subquery."""


def item_golds(
    study: Study,
    gold: str,
    split: str | None = None,
    *,
    rule: Rule | None = None,
    edits: Edits | None = None,
    provisional: bool | None = False,
) -> Iterator[ItemGold]:
    """One for every item of the split, or of the study, in order of id. Check `left_out`.

    `rule` and `edits` default to the study's. `gold_from_answers` explains `provisional`.
    """
    rule = rule or rule_of(study, gold)
    check_suits(rule, gold)
    items = study.items.filter(split=split) if split else study.items.all()
    in_force = edits_of(study) if edits is None else edits
    return voting.under_rule(unions(study, items, gold, in_force, provisional=provisional), rule)


def unions(
    study: Study, items: QuerySet[Item], gold: str, edits: Edits, *, provisional: bool | None
) -> Iterator[ItemGold]:
    """The golds of these items before any rule."""
    if gold in Task.values:
        ballots = _ballots_by_item(items, gold, edits, study.language)
        golds: Iterable[ItemGold] = (
            voting.gold_from_answers(pk, key, split, ballots[pk], provisional=provisional)
            for pk, key, split in items.order_by("pk").values_list("pk", "key", "split")
        )
    else:
        golds = text_golds(study, items, gold, edits)
    shown = set(items_not_held_back(study).filter(pk__in=items).values_list("pk", flat=True))
    others = annotated_items(study).exclude(pk__in=annotated_items(study, gold))
    undrawn = set(others.filter(pk__in=items).values_list("pk", flat=True))
    for g in golds:
        if g.item not in shown:
            yield ItemGold(g.item, g.key, g.split, LeftOut.HELD_BACK)
        else:
            yield ItemGold(g.item, g.key, g.split, LeftOut.NOT_SAMPLED) if g.item in undrawn else g


def _ballots_by_item(
    items: QuerySet[Item], task: str, edits: Edits, language: Language
) -> dict[int, list[BallotVotes]]:
    def as_shown(words: list[str] | None) -> frozenset[str] | None:
        is_known = words is not None and task == Task.CONTEXT
        return counted_as(words or [], edits, language) if is_known else None

    ballots = Ballot.objects.filter(item__in=items, task=task)
    counted = Answer.objects.filter(ballot__in=ballots, status=Answer.Status.COUNTED).order_by("pk")
    columns = ("ballot", "participant", "keywords", "shown_words", "description", "imported")
    answers, by_item = defaultdict(list), defaultdict(list)
    for ballot, *answer in counted.values_list(*columns):
        answers[ballot].append(answer)
    rows = in_use(ballots).order_by("round").values_list("pk", "item", "round", "seats", "words")
    for pk, item, number, seats, words in rows:
        pool, votes = as_shown(words), []
        for person, typed, own_pool, description, imported in answers[pk]:
            ticked = counted_as(typed, edits, language)
            shown = pool if own_pool is None else as_shown(own_pool)
            if shown is not None and not ticked <= shown:
                shown |= ticked
            votes.append(Vote(person, number, ticked, shown, bool(description), imported))
        by_item[item].append(BallotVotes(seats, votes))
    return by_item


def anyone_left(study: Study) -> bool:
    return study.erasures.exists() or WITHDRAWN.filter(study=study).exists()


def edits_in_use(study: Study, edits: Edits) -> dict[str, str | None]:
    """Those that may go out (rule 18): an edit outlives the answer that had its word."""
    unused = unused_words(study, edits, items_not_held_back(study))
    return {word: into for word, into in edits.items() if word not in unused}


def unused_edits(study: Study, among: Set[str] | None = None) -> list[int]:
    """The log's rows that name an unused word, unless a word in use is merged by way of them."""
    log = list(study.gold_edits.all())
    named = {word for edit in log for word in (edit.word, edit.into)}
    unused = unused_words(study, named if among is None else named & among, study.items.all())
    while reached := unused & {e.into for e in log if not e.undone and e.word not in unused}:
        unused -= reached
    return [edit.pk for edit in log if unused & {edit.word, edit.into}]


def unused_words(study: Study, words: Iterable[str], items: QuerySet[Item]) -> set[str]:
    """Those that no answer, pool, run or text of the items has. Empty if nothing is kept out."""
    keeps_out = anyone_left(study) or items.count() < study.items.count()
    unused = _not_given(study, set(words) - {""}, items) if keeps_out else set()
    for text in (Gold.CAPTION, Gold.ALT) if unused else ():
        unused.difference_update(*(gold.votes for gold in text_golds(study, items, text, {})))
    return unused


def found_nowhere(study: Study, typed: Iterable[str]) -> set[str]:
    """The normal forms of those that no edit, answer, run or text has. It needs no tagger."""
    edits, items = edits_of(study), study.items.all()
    words = set(counted_as(map(made_storable, typed), {}, study.language))
    missing = _not_given(study, words.difference(edits, edits.values()), items)
    if not missing or not study.language.is_english:
        return missing
    for item, stored in _with_stored(study, items.exclude(caption="", alt="")):
        text = stored.caption + stored.alt if stored else f"{item.caption} {item.alt}".lower()
        missing = {word for word in missing if word not in text}
    return missing


def _not_given(study: Study, words: set[str], items: QuerySet[Item]) -> set[str]:
    """Those that are in no answer, pool or run of the items."""
    answers = Answer.objects.filter(ballot__item__in=items).exclude(participant__in=WITHDRAWN)
    rows = answers.values_list("keywords", "shown_words").iterator()
    lists = chain(
        (counted_as([*typed, *(shown or [])], {}, study.language) for typed, shown in rows),
        Ballot.objects.filter(item__in=items).values_list("words", flat=True).iterator(),
        Output.objects.filter(item__in=items).values_list("words", flat=True).iterator(),
    )
    for given in lists:
        if not (words := words.difference(given or [])):
            break
    return words
