"""Answers that were not given here: from another tool's file, or from a simulation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from django.db.models import Q, QuerySet

from annotator.text import Language
from goldstd.collect.assignments import settle
from goldstd.collect.ballots import check_real, is_open, new_ballot
from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal
from goldstd.models import Answer, AnswerImport, Assignment, Ballot, Item, Participant, Study, Task


@dataclass(frozen=True)
class OutsideAnswer:
    item: Item
    participant: Participant
    task: str
    keywords: list[str]
    shown_words: list[str] | None = None
    round: int = 1
    typed: list[str] | None = None
    description: str = ""


class Outcome(Enum):
    ADDED = auto()
    ALREADY_THERE = auto()
    CLASHES = auto()
    """The person has another answer to that ballot, which stands."""


def add_answers(
    study: Study,
    answers: Sequence[OutsideAnswer],
    *,
    simulated: bool = False,
    source: AnswerImport | None = None,
) -> list[Outcome]:
    """Store a batch, earliest first, in one transaction. Ballots are made where there is none."""
    with study_transaction(study.pk):
        keep_apart(study, simulated)
        ballots = _ballots_for(study, answers)
        people = {answer.participant.pk for answer in answers}
        theirs = Answer.objects.filter(ballot__in=set(ballots), participant__in=people)
        stored = {(each.ballot_id, each.participant_id): each.keywords for each in theirs}
        outcomes, new = [], []
        for answer, ballot in zip(answers, ballots, strict=True):
            earlier = stored.get((ballot.pk, answer.participant.pk))
            if earlier is None:
                stored[ballot.pk, answer.participant.pk] = answer.keywords
                new.append((answer, ballot))
                outcomes.append(Outcome.ADDED)
            else:
                same = sorted(earlier) == sorted(answer.keywords)
                outcomes.append(Outcome.ALREADY_THERE if same else Outcome.CLASHES)
        assignments = answered((ballot, answer.participant) for answer, ballot in new)
        Answer.objects.bulk_create(
            Answer(
                assignment=assignment,
                ballot=ballot,
                participant=answer.participant,
                status=Answer.Status.COUNTED,
                keywords=answer.keywords,
                shown_words=answer.shown_words,
                typed=answer.typed,
                description=answer.description,
                imported=True,
                source=source,
                simulated=simulated,
            )
            for (answer, ballot), assignment in zip(new, assignments, strict=True)
        )
        settle(ballot.pk for _, ballot in new)
    return outcomes


def not_undone(study: Study) -> QuerySet[Answer]:
    return Answer.objects.filter(ballot__study=study, participant__undone_for=None)


def at_work(study: Study) -> QuerySet[Assignment]:
    """What people were shown here and have answered, or may yet."""
    live = Q(state=Assignment.State.OPEN) | Q(answer__imported=False)
    return Assignment.objects.filter(live, ballot__study=study, participant__excluded=False)


def is_asking(study: Study) -> bool:
    """Whether people are asked here, or were, so that the answers are not all imported."""
    return any(is_open(study, task) for task in Task.values) or at_work(study).exists()


def words_asked(ballots: Iterable[Ballot]) -> dict[int, set[str]]:
    """For each item, the words of these ballots. Without a pool, its answers tell what was seen."""
    words: dict[int, set[str]] = defaultdict(set)
    unpooled = []
    for ballot in ballots:
        words[ballot.item_id].update(ballot.words or [])
        if ballot.words is None:
            unpooled.append(ballot)
    answers = Answer.objects.filter(ballot__in=unpooled, status=Answer.Status.COUNTED)
    for answer in answers.select_related("ballot__study"):
        words[answer.ballot.item_id] |= words_seen([answer], answer.ballot.study.language)
    return words


def words_seen(answers: Iterable[Answer], language: Language) -> set[str]:
    words = (word for answer in answers for word in answer.keywords + (answer.shown_words or []))
    return set(map(language.normalise, words)) - {""}


def give_pool(ballot: Ballot, new_words: set[str]) -> bool:
    """Let a ballot of imported ticks be handed out, with their words and these. False if none.

    Call it inside `study_transaction`.
    """
    pool = new_words | words_asked([ballot])[ballot.item_id]
    if pool:
        # Or they would pass for having seen the whole pool, and having turned its new words down.
        counted = ballot.answers.filter(status=Answer.Status.COUNTED)
        ticks = (tick for answer in counted for tick in answer.keywords)
        seen = sorted(set(map(ballot.study.language.normalise, ticks)) - {""})
        ballot.answers.filter(shown_words__isnull=True).update(shown_words=seen)
        Ballot.objects.filter(pk=ballot.pk).update(words=sorted(pool))
    return bool(pool)


def keep_apart(study: Study, simulated: bool) -> None:
    """Rule 11."""
    study.refresh_from_db(fields=["simulated", "people_per_item"])
    if not simulated:
        check_real(study)
    elif not study.simulated:
        if not_undone(study).exists() or at_work(study).exists():
            raise Refusal("People have worked on this study, so it takes no simulated answers.")
        study.simulated = True
        study.save(update_fields=["simulated"])
        study.ballots.update(offered=False, set_aside=False)


def _ballots_for(study: Study, answers: Sequence[OutsideAnswer]) -> list[Ballot]:
    existing = Ballot.objects.filter(item__in={answer.item.pk for answer in answers})
    known = {(b.item_id, b.task, b.round): b for b in existing.defer("words")}
    for answer in answers:
        if (key := (answer.item.pk, answer.task, answer.round)) not in known:
            words: list[str] | None = [] if answer.task == Task.INTUITION else None
            known[key] = new_ballot(study, answer.item, answer.task, words, answer.round)
    Ballot.objects.bulk_create(ballot for ballot in known.values() if not ballot.pk)
    return [known[answer.item.pk, answer.task, answer.round] for answer in answers]


def answered(pairs: Iterable[tuple[Ballot, Participant]]) -> list[Assignment]:
    """An assignment for each to hold an answer. The person may have that ballot open here."""
    state = Assignment.State.ANSWERED
    return Assignment.objects.bulk_create(
        [Assignment(ballot=b, participant=person, task=b.task, state=state) for b, person in pairs],
        update_conflicts=True,
        unique_fields=["ballot", "participant"],
        update_fields=["state", "lease_ends"],
    )


def descriptions_notice(study: Study) -> str:
    """The sentence that pages, exports and the methods paragraph carry. Empty if there are none."""
    answers = not_undone(study).filter(ballot__task="intuition")
    if not answers.exclude(description="").exists():
        return ""
    which = "some" if answers.filter(description="").exists() else "the"
    return (
        f"The keywords of {which} intuition answers were extracted automatically from "
        "descriptions that people wrote of the image, each description counting as one person."
    )
