"""A participant's way through the checks and the images. The pages and the API both take it."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from django.db.models import F
from django.utils import translation
from django.utils.translation import gettext as _

from annotator.text import Language, get_language, split_keywords
from goldstd.collect import sql
from goldstd.collect.answers import NoSuchAssignment, store_answer, typed_keywords
from goldstd.collect.assignments import Handout, next_assignment, seats_may_come_free, skip
from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.golds.edits import spellings
from goldstd.models import Assignment, Briefing, Enrolment, Link, Report, Study, Task
from goldstd.recruit.texts import briefing_for, wrong_answers
from goldstd.recruit.visits import Visit, finish, has_withdrawn, run_out

COMPREHENSION_TRIES = 2


@dataclass(frozen=True)
class AttentionCheck:
    """An explicit instruction to type or tick one word."""

    number: int
    word: str
    candidates: list[str]

    def is_passed_by(self, entries: Sequence[str]) -> bool:
        language = get_language(translation.get_language())  # The page's: it may be English.
        given = {language.normalise(word) for entry in entries for word in split_keywords(entry)}
        if not given:  # More likely a key pressed twice than an answer.
            raise Refusal(_("Please read the instruction, and answer before you go on."))
        wanted = language.normalise(self.word)
        if language.is_english:
            return given == {wanted}
        # Not every language's normaliser takes off articles and endings.
        return all(wanted in word for word in given)


def attention_check(seed: int, number: int) -> AttentionCheck:
    # Translators: Any 16 nouns that are easy to type and keep their stem, none inside another.
    words = _(
        "apple bridge candle garden hammer lemon mirror pencil "
        "rabbit river spoon table tiger train wheel window"
    )
    draw = random.Random(f"{seed}/{number}")
    candidates = draw.sample(words.split(), 12)
    return AttentionCheck(number, draw.choice(candidates), candidates)


def due_attention_check(visit: Visit) -> AttentionCheck | None:
    """The checks cut a person's images into equal parts."""
    if not visit.images or visit.checks_done >= visit.attention_checks:
        return None
    number = visit.checks_done + 1
    if visit.answered < number * visit.images // (visit.attention_checks + 1):
        return None
    return attention_check(visit.enrolment_id, number)


def answer_attention_check(visit: Visit, number: int, entries: Sequence[str]) -> None:
    """Only the first reply to the check that is due counts."""
    check = due_attention_check(visit)
    if not check or check.number != number or visit.outcome in Enrolment.FINAL:
        return
    tally = "checks_passed" if check.is_passed_by(entries) else "checks_failed"
    with study_transaction(visit.study_id, changes_results=False):
        theirs = Enrolment.objects.filter(pk=visit.enrolment_id)
        # The other half of a double click may have been counted first.
        uncounted = theirs.filter(checks_passed=visit.checks_done - F("checks_failed"))
        uncounted.update(**{tally: F(tally) + 1})
        if theirs.filter(checks_failed__gte=F("failures_to_stop")).exists():
            finish(visit, Enrolment.Outcome.FAILED_ATTENTION)


def comprehension_options(briefing: Briefing, seed: int) -> list[str]:
    options = [briefing.right_answer, *wrong_answers(briefing)]
    return random.Random(seed).sample(options, len(options))


def finish_briefing(visit: Visit, choice: str) -> None:
    """Let them start, if the link asks no question or this is its answer."""
    briefing = briefing_for(visit.enrolment().link.study, visit.task)
    if visit.comprehension_check and choice not in comprehension_options(briefing, 0):
        raise Refusal(_("Please choose one of the answers."))
    waiting = Enrolment.objects.filter(pk=visit.enrolment_id, briefed=False, outcome="")
    with study_transaction(visit.study_id, changes_results=False):
        if not visit.comprehension_check or choice == briefing.right_answer:
            waiting.update(briefed=True)
        elif enrolment := waiting.first():
            # Tries are told apart by what was chosen, so a double click uses only one.
            tried = sorted({*enrolment.wrong_choices, choice})
            waiting.update(wrong_choices=tried)
            if len(tried) >= COMPREHENSION_TRIES:
                finish(visit, Enrolment.Outcome.FAILED_COMPREHENSION)


class Halt(Enum):
    """Why there is no image for someone now."""

    FINISHED = auto()
    PAUSED = auto()
    REVOKED = auto()
    WAITING = auto()
    """Other people hold the seats that are left, and might let them go."""


def next_step(visit: Visit) -> Handout | AttentionCheck | Halt:
    if has_withdrawn(visit) or visit.outcome in Enrolment.FINAL:
        return Halt.FINISHED
    if check := due_attention_check(visit):
        return check
    if visit.images_left == 0:
        finish(visit, Enrolment.Outcome.COMPLETED)
        return Halt.FINISHED

    person = (visit.study_id, visit.participant_id, visit.task)
    active = visit.link_state == Link.State.ACTIVE
    # With none left to do, they still get the image that they have open.
    if handout := next_assignment(*person, visit.images_left if active else 0):
        return handout
    if visit.link_state == Link.State.PAUSED:
        if visit.outcome not in Enrolment.PAYABLE:
            return Halt.PAUSED
        # They came back for more, and must not wait for a code that they have earned.
        if not visit.finished:
            finish(visit, visit.outcome)
        return Halt.FINISHED
    if visit.link_state == Link.State.REVOKED and not (visit.answered or visit.outcome):
        return Halt.REVOKED
    # A place that was bought should not be used up just because others are slow, or have left.
    if active and visit.images and not visit.excluded and seats_may_come_free(*person):
        return Halt.WAITING
    run_out(visit)
    return Halt.FINISHED


def script_question(boxes: Sequence[str], language: Language) -> str:
    """What to ask before an answer is stored, if most of it is in another script."""
    filled = [box[:100] for box in boxes if box.strip()]
    if 2 * sum(map(language.is_other_script, filled)) <= len(filled):
        return ""
    return _(
        "These keywords are not in the script of this study's language. Did you mean that? "
        "Please change them, or send them again to keep them as they are."
    )


def answer(
    visit: Visit, assignment_id: int, keywords: Sequence[str], *, pasted: bool = False
) -> None:
    """Commit an answer, whatever has become of the link since its image was handed out."""
    if visit.task == Task.INTUITION:
        # Faults come first. And new words are looked up now, while no other answer waits.
        typed_keywords(keywords, visit.keywords_per_answer, visit.language)
        if question := script_question(keywords, visit.language):
            theirs = visit.assignments().filter(pk=assignment_id, state=Assignment.State.OPEN)
            if theirs.filter(asked_about_script=False).update(asked_about_script=True):
                raise Refusal(question)
    with study_transaction(visit.study_id):
        if not store_answer(visit.participant_id, visit.task, assignment_id, keywords, pasted):
            return
        new_browser = "" if visit.has_answered_here else f" {visit.browser}"
        answered = sql.count_answer(visit.enrolment_id, new_browser)
        checked = visit.checks_done >= visit.attention_checks
        if visit.images and answered >= visit.images and checked:
            finish(visit, Enrolment.Outcome.COMPLETED)


@dataclass(frozen=True)
class ImageReport:
    reason: str = option(choices=Report.Reason.values)
    note: str = option("", longest=500)


def pass_over(visit: Visit, assignment_id: int, why: ImageReport) -> None:
    """Report an open image. It does not count toward their number."""
    with study_transaction(visit.study_id, changes_results=False):
        if not (assignment := visit.assignments().filter(pk=assignment_id).first()):
            raise NoSuchAssignment
        if assignment.state == Assignment.State.OPEN:
            skip(assignment.participant, assignment_id)
            Report.objects.create(study_id=visit.study_id, assignment=assignment, **vars(why))


def stop(visit: Visit) -> None:
    """Finish by choice: where the link sets no number, or rather than wait for a seat."""
    if may_stop(visit) and not has_withdrawn(visit):
        finish(visit, Enrolment.Outcome.STOPPED)
    elif visit.briefed and next_step(visit) is Halt.WAITING:
        run_out(visit)


def may_stop(visit: Visit) -> bool:
    return visit.images is None and visit.answered > 0


def spelling(visit: Visit) -> Callable[[str], str]:
    """How their candidates are shown."""
    if visit.task == Task.INTUITION:
        return str
    study = Study(pk=visit.study_id, language_tag=visit.language_tag, normaliser=visit.normaliser)
    return spellings(study)


def page_text(visit: Visit, handout: Handout) -> str | None:
    """The text around the image, if the study shows it (rule 4)."""
    if not (visit.show_text and handout.task == Task.CONTEXT):
        return None
    return Assignment.objects.values_list("ballot__item__text", flat=True).get(pk=handout.id)
