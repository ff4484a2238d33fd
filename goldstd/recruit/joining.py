"""Coming in by a link, for the first time or again."""

import secrets
from typing import NamedTuple, Self

from goldstd.collect.participants import participant_for
from goldstd.database import study_transaction
from goldstd.errors import Refusal
from goldstd.models import Enrolment, Link
from goldstd.recruit.ids import as_first_given, prolific_id
from goldstd.recruit.texts import current_consent
from goldstd.recruit.visits import platform_mark


class Closed(Refusal):
    """The link lets this person in no further."""


class Submitted(NamedTuple):
    """The Prolific study and submission that someone comes by, as far as their address says."""

    study: str = ""
    submission: str = ""
    by_platform: bool = False
    """Another platform passed their id on, where it stands for the submission."""

    @classmethod
    def named(cls, study: str | None, submission: str | None) -> Self:
        return cls(prolific_id(study), prolific_id(submission))


_UNSAID = Submitted()


def find_link(code: str) -> Link | None:
    return Link.objects.select_related("study").filter(code=code).first()


def why_closed(link: Link) -> str:
    """Why the link takes no newcomers now; empty if it does."""
    if link.state == Link.State.REVOKED:
        return "This link is no longer in use."
    if link.study.simulated:
        return "This study is a demonstration, and takes no participants."
    if link.state == Link.State.PAUSED:
        return "The researcher has paused this study. Please try again later."
    if not link.study.ballots.filter(task=link.task, offered=True).exists():
        return "This study is not open at the moment."
    return ""


def check_admits(link: Link) -> None:
    if reason := why_closed(link):
        if link.kind == Link.Kind.PROLIFIC:
            reason += " Please return your submission on Prolific. That is not a rejection."
        raise Closed(reason)


def come_back(link: Link, platform_id: str, came_by: Submitted = _UNSAID) -> str | None:
    """A token for someone who has consented on this link before, to go on where they stopped.

    Whatever has become of the link, it leads them to the code that they have earned.
    """
    theirs = as_first_given(link.study, platform_id)
    enrolment = link.enrolments.filter(
        participant__study=link.study_id, participant__platform_id=theirs
    ).first()
    if not enrolment:
        return None
    _note_submission(link, enrolment, came_by)
    if enrolment.finished and not enrolment.images_per_person and not why_closed(link):
        resume(enrolment.pk)
    return _token_for(enrolment, came_by)


def join(
    link: Link, platform_id: str, consent_version: int | None = None, came_by: Submitted = _UNSAID
) -> str:
    """Record someone's consent, to the version that they read, and return their token."""
    if token := come_back(link, platform_id, came_by):
        return token
    check_admits(link)
    study = link.study
    consent = current_consent(study)
    if consent_version and consent_version < consent.version:
        consent = study.consents.get(version=consent_version)
    with study_transaction(study.pk, changes_results=False):
        person = participant_for(study, as_first_given(study, platform_id))
        if person.excluded:
            raise Closed("You cannot take part in this study again.")
        # The other half of a double click may have enrolled them.
        enrolment = link.enrolments.filter(participant=person).first() or link.enrolments.create(
            participant=person,
            consent=consent,
            images_per_person=link.images_per_person,
            attention_checks=link.attention_checks,
            failures_to_stop=link.failures_to_stop,
        )
        _note_submission(link, enrolment, came_by)
    return _token_for(enrolment, came_by)


def resume(enrolment_id: int) -> None:
    """Let someone who stopped or ran out look for more images."""
    Enrolment.objects.filter(pk=enrolment_id).exclude(outcome__in=Enrolment.FINAL).update(
        finished=None
    )


def _note_submission(link: Link, enrolment: Enrolment, came_by: Submitted) -> None:
    """Work belongs to one submission, so that a second study on the link does not pay it again."""
    stored = Submitted(enrolment.prolific_study, enrolment.prolific_submission)
    if link.kind != Link.Kind.PROLIFIC or came_by in (stored, _UNSAID):
        return
    if stored.submission and came_by.submission:
        is_another = stored.submission != came_by.submission
    else:
        is_another = bool(stored.study and came_by.study and stored.study != came_by.study)
    if is_another and (enrolment.answered or enrolment.outcome):
        raise Closed(
            "You have already taken part in this study, under an earlier submission on Prolific. "
            "Please return this new submission. That is not a rejection, and your earlier "
            "submission stays as it is."
        )
    # Once they have finished, only Prolific can say which submission it was for.
    if not enrolment.outcome:
        kept = _UNSAID if is_another else stored
        Enrolment.objects.filter(pk=enrolment.pk).update(
            prolific_study=kept.study or came_by.study,
            prolific_submission=kept.submission or came_by.submission,
        )


def _token_for(enrolment: Enrolment, came_by: Submitted) -> str:
    has_answered = enrolment.participant.answers.exists()
    token = enrolment.later_token if has_answered else enrolment.first_token
    is_theirs = came_by.submission and came_by.submission == enrolment.prolific_submission
    vouched = is_theirs or came_by.by_platform
    return token + (platform_mark(enrolment.pk) if vouched else secrets.token_hex(8))
