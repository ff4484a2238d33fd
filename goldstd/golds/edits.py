"""Each task's gold rule, and merging, striking out and spelling keywords.

A keyword has at most one merge or strike in force. Merges chain: after "pup" into "puppy" and
"puppy" into "dog", all three count as "dog", and striking out "dog" strikes out all three. A merge
that would close a circle is refused, and undoing an edit only ever breaks a chain.
"""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from annotator.text import split_keywords
from evaluation.answers import Edits, edited_ranks
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal, check_storable
from goldstd.models import GoldEdit, Study, Task
from goldstd.reports.voting import DAWID_SKENE, UNION, Rule


def rule_of(study: Study, gold: str) -> Rule:
    """The study's rule for a gold. A text has no votes, so its rule is always the union."""
    chosen = study.gold_rules.filter(task=gold).first()
    return Rule.parse(chosen.rule) if chosen else UNION


def rules_for(study: Study, task: str) -> list[Rule]:
    """Those that the study can choose from."""
    by_votes = [Rule(votes) for votes in range(1, study.people_per_item + 1)]
    return [*by_votes, DAWID_SKENE] if task == Task.CONTEXT else by_votes


def check_offered(study: Study, gold: str) -> None:
    if gold not in study.golds:
        raise Refusal(
            f"There is no {gold} gold in a study in {study.language.name}: "
            "keywords can be extracted from English texts only."
        )


def check_suits(rule: Rule, gold: str) -> None:
    if rule.dawid_skene and gold != Task.CONTEXT:
        raise Refusal("Dawid-Skene weighs ticks, so it suits only the context gold.")
    if rule != UNION and gold not in Task.values:
        raise Refusal(f"The {gold} gold comes from a text, so it has no votes to count.")


def set_rules(study: Study, rules: dict[str, Rule], was: dict[str, Rule] | None = None) -> None:
    """Choose the rule of each task named, unless someone has changed it from what it `was`."""
    for task, rule in rules.items():
        check_suits(rule, task)
        if rule.votes > study.people_per_item:
            raise Refusal(
                f"No keyword can get {rule.votes} votes: "
                f"this study asks {study.people_per_item} people about each image."
            )
    with study_transaction(study.pk):
        for task, rule in rules.items():
            stored = rule_of(study, task)
            if stored not in (rule, (was or {}).get(task, stored)):
                raise Conflict(
                    f"Nothing was saved: someone has changed the {task} rule to {stored.label}."
                )
            study.gold_rules.update_or_create(task=task, defaults={"rule": str(rule)})


LONGEST_WORD = 200
MOST_AT_ONCE = 200


def edits_of(study: Study) -> dict[str, str | None]:
    """What each edited keyword counts as in the end; None if it is struck out."""
    return resolve(_in_force(study))


def edit_log(study: Study) -> QuerySet[GoldEdit]:
    return study.gold_edits.select_related("made_by", "undone_by").order_by("-pk")


def spellings(study: Study) -> Callable[[str], str]:
    """How to show a normal form: as the researcher chose, or else as speakers write it."""
    chosen = study.gold_edits.filter(undone=None).exclude(spelling="").order_by("pk")
    spelt, language = dict(chosen.values_list("word", "spelling")), study.language
    return lambda keyword: spelt.get(keyword) or language.spelt(keyword)


def resolve(steps: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """Follow each (word, into) to the end of its chain. An empty `into` strikes the word out."""
    following: dict[str, str] = {}
    for word, into in steps:
        # Rows that came from a bundle have not been through `merge`.
        if word and word not in following and _end_of(into, following) != word:
            following[word] = into
    return {word: _end_of(word, following) or None for word in following}


def top_words(ranked: Sequence[str], k: int, edits: Edits) -> list[str]:
    """A system's top k as they are scored: cut first, so that no edit lets word k + 1 in."""
    return [word for _, word in edited_ranks(ranked[:k], edits)]


def merge(study: Study, words: Sequence[str], into: str, by: User | None = None) -> list[GoldEdit]:
    """Count each of the words as `into` from now on. All are merged, or none."""
    return merge_pairs(study, [(word, into) for word in words], by)


def merge_pairs(
    study: Study, pairs: Sequence[tuple[str, str]], by: User | None = None
) -> list[GoldEdit]:
    """The same for several (word, into). Where they are one keyword, `into` is its spelling."""
    _check_count(pairs)
    spelt, made = spellings(study), []
    for typed, target in pairs:
        word, into = _keyword(study, typed), _keyword(study, target)
        if word != into:
            made.append((word, into, ""))
        elif (spelling := _spelling(target)) != spelt(word):
            made.append((word, word, spelling))
    if not made:
        raise Refusal("“{}” and “{}” already count as the same keyword.".format(*pairs[0]))
    return _record(study, made, by)


def strike(study: Study, words: Sequence[str], by: User | None = None) -> list[GoldEdit]:
    """Leave the words out of every gold and every system's list from now on."""
    _check_count(words)
    return _record(study, [(_keyword(study, word), "", "") for word in words], by)


def spell(study: Study, typed: str, by: User | None = None) -> list[GoldEdit]:
    """Show in this way the keyword that it counts as. No score moves."""
    word, spelling = _keyword(study, typed), _spelling(typed)
    if spelling == spellings(study)(word):
        raise Conflict(f"“{spelling}” is shown that way already. Nothing was changed.")
    return _record(study, [(word, word, spelling)], by)


def undo(edit: GoldEdit, by: User | None = None) -> bool:
    """False if it was undone already."""
    in_force = GoldEdit.objects.filter(pk=edit.pk, undone=None)
    with study_transaction(edit.study_id, changes_results=in_force.exists()):
        undone = in_force.update(undone=timezone.now(), undone_by=by)
    edit.refresh_from_db()
    return bool(undone)


def _record(study: Study, steps: list[tuple[str, str, str]], by: User | None) -> list[GoldEdit]:
    made = [
        GoldEdit(study=study, word=word, into=into, spelling=spelling, made_by=by)
        for word, into, spelling in dict.fromkeys(steps)
    ]
    with study_transaction(study.pk):
        following = dict(_in_force(study))
        for edit in made:
            _check_fits(edit, following)
            if not edit.spelling:
                following[edit.word] = edit.into
        return GoldEdit.objects.bulk_create(made)


def _check_fits(edit: GoldEdit, following: Mapping[str, str]) -> None:
    word, into = edit.word, edit.into
    if word in following:
        end = _end_of(word, following)
        state = f"already counts as “{end}”" if end else "is already struck out"
        is_repeat = word != into and end == _end_of(into, following)
        advice = "Nothing was changed." if is_repeat else "Undo that edit first."
        raise Conflict(f"“{word}” {state}. {advice}")
    if into and not _end_of(into, following):
        raise Conflict(f"“{into}” is struck out. Undo that before you merge into it.")
    if word != into and _end_of(into, following) == word:
        raise Conflict(
            f"“{into}” already counts as “{word}”. "
            "To merge them the other way round, undo that edit first."
        )


def _in_force(study: Study) -> list[tuple[str, str]]:
    edits = study.gold_edits.filter(undone=None, spelling="")
    return list(edits.order_by("pk").values_list("word", "into"))


def _end_of(word: str, following: Mapping[str, str]) -> str:
    while word in following:
        word = following[word]
    return word


def _check_count(chosen: Sized) -> None:
    if not chosen:
        raise Refusal("Choose at least one keyword.")
    if len(chosen) > MOST_AT_ONCE:
        raise Refusal(f"That is too many: edit at most {MOST_AT_ONCE} keywords at a time.")


def _spelling(typed: str) -> str:
    if [typed.strip()] != split_keywords(typed):
        raise Refusal(f"“{typed}” cannot be a spelling: a comma or a semicolon parts keywords.")
    return unicodedata.normalize("NFC", " ".join(typed.split()))


def _keyword(study: Study, typed: str) -> str:
    check_storable(typed, "A keyword")
    if len(typed) > LONGEST_WORD or len(keyword := study.language.normalise(typed)) > LONGEST_WORD:
        raise Refusal(f"“{typed[:30]}…” is longer than {LONGEST_WORD} characters.")
    if not keyword:
        raise Refusal(f"“{typed}” is not a keyword: it has no letter or digit.")
    return keyword
