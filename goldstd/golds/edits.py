"""Merging keywords and striking them out, for people and systems alike.

A keyword has at most one edit in force. Merges chain: after "pup" into "puppy" and "puppy" into
"dog", all three count as "dog", and striking out "dog" strikes out all three. A merge that would
close a circle is refused, and undoing an edit only ever breaks a chain, so there is never one.
"""

from collections.abc import Iterable, Sequence

from django.contrib.auth.models import User
from django.utils import timezone

from annotator.text import normalise
from evaluation.matching import Edits, edited_ranks
from goldstd.database import study_transaction
from goldstd.errors import Conflict, Refusal
from goldstd.models import GoldEdit, Study

LONGEST_WORD = 200
MOST_AT_ONCE = 200


def edits_of(study: Study) -> dict[str, str | None]:
    """What each edited keyword counts as in the end; None if it is struck out."""
    in_force = study.gold_edits.filter(undone=None).order_by("pk")
    return resolve(in_force.values_list("word", "into"))


def resolve(steps: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """Follow each (word, into) to the end of its chain. An empty `into` strikes the word out."""
    following: dict[str, str] = {}

    def end_of(word: str) -> str:
        while word in following:
            word = following[word]
        return word

    for word, into in steps:
        # Rows that came from a bundle have not been through `merge`.
        if word and word not in following and end_of(into) != word:
            following[word] = into
    return {word: end_of(word) or None for word in following}


def top_words(ranked: Sequence[str], k: int, edits: Edits) -> list[str]:
    """A system's top k as they are scored: cut first, so that no edit lets word k + 1 in."""
    return [word for _, word in edited_ranks(ranked[:k], edits)]


def merge(study: Study, words: Sequence[str], into: str, by: User | None = None) -> list[GoldEdit]:
    """Count each of the words as `into` from now on. All are merged, or none."""
    target = _keyword(into)
    others = [word for word in _keywords(words) if word != target]
    if not others:
        raise Refusal(f"“{words[0]}” and “{into}” already count as the same keyword.")
    return _record(study, others, target, by)


def strike(study: Study, words: Sequence[str], by: User | None = None) -> list[GoldEdit]:
    """Leave the words out of every gold and every system's list from now on."""
    return _record(study, _keywords(words), "", by)


def undo(edit: GoldEdit, by: User | None = None) -> None:
    with study_transaction(edit.study_id):
        in_force = GoldEdit.objects.filter(pk=edit.pk, undone=None)
        in_force.update(undone=timezone.now(), undone_by=by)
    edit.refresh_from_db()


def _record(study: Study, words: list[str], into: str, by: User | None) -> list[GoldEdit]:
    with study_transaction(study.pk):
        edits = edits_of(study)
        end = edits.get(into, into)
        if end is None:
            raise Conflict(f"“{into}” is struck out. Undo that before you merge into it.")
        for word in words:
            if word in edits:
                state = f"counts as “{edits[word]}”" if edits[word] else "is struck out"
                raise Conflict(f"“{word}” already {state}. Undo that edit first.")
            if word == end:
                raise Conflict(
                    f"“{into}” already counts as “{word}”. "
                    "To merge them the other way round, undo that edit first."
                )
        return GoldEdit.objects.bulk_create(
            GoldEdit(study=study, word=word, into=into, made_by=by) for word in words
        )


def _keywords(typed: Sequence[str]) -> list[str]:
    if not 0 < len(typed) <= MOST_AT_ONCE:
        raise Refusal(f"Give between 1 and {MOST_AT_ONCE} keywords at a time.")
    return list(dict.fromkeys(map(_keyword, typed)))


def _keyword(typed: str) -> str:
    if len(typed) > LONGEST_WORD or len(keyword := normalise(typed)) > LONGEST_WORD:
        raise Refusal(f"“{typed[:30]}…” is longer than {LONGEST_WORD} characters.")
    if not keyword:
        raise Refusal(f"“{typed}” is not a keyword: it has no letter or digit.")
    return keyword
