"""A participant's way through the images. The pages and the API both take it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from goldstd import sql
from goldstd.collect.answers import NoSuchAssignment, store_answer
from goldstd.collect.assignments import Handout, next_assignment, seats_may_come_free, skip
from goldstd.database import study_transaction
from goldstd.models import Assignment, Enrolment, Link, Report, Task
from goldstd.options import option
from goldstd.recruit.checks import AttentionCheck, due_attention_check
from goldstd.recruit.endings import finish, has_withdrawn, run_out
from goldstd.recruit.visits import Visit


class Halt(Enum):
    """Why there is no image for someone now."""

    FINISHED = auto()
    WITHDRAWN = auto()
    PAUSED = auto()
    REVOKED = auto()
    WAITING = auto()
    """Other people hold the seats that are left, and might let them go."""


def next_step(visit: Visit) -> Handout | AttentionCheck | Halt:
    if has_withdrawn(visit):
        return Halt.WITHDRAWN
    if visit.outcome in Enrolment.FINAL:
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


def answer(
    visit: Visit, assignment_id: int, keywords: Sequence[str], *, pasted: bool = False
) -> None:
    """Commit an answer, whatever has become of the link since its image was handed out."""
    with study_transaction(visit.study_id):
        if not store_answer(
            visit.participant_id, assignment_id, keywords, visit.task, pasted=pasted
        ):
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
        # A token is good for its link's task only.
        theirs = Assignment.objects.filter(participant=visit.participant_id, task=visit.task)
        if not (assignment := theirs.filter(pk=assignment_id).first()):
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


def page_text(visit: Visit, handout: Handout) -> str | None:
    """The text around the image, if the study shows it (rule 4)."""
    if not (visit.show_text and handout.task == Task.CONTEXT):
        return None
    return Assignment.objects.values_list("ballot__item__text", flat=True).get(pk=handout.id)
