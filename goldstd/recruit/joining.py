"""Coming in by a link, for the first time or again, with an id that nobody has signed."""

import re
import secrets
from typing import NamedTuple, Self

from django.db.models import Q
from django.utils.translation import gettext as _

from goldstd.collect.participants import folded_id, participant_for, tidy_id
from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal
from goldstd.models import Enrolment, Link, Study
from goldstd.recruit.texts import current_consent, page_language
from goldstd.recruit.visits import platform_mark

LONGEST_ID = 200

# The marks of the platforms' templates: {{%PROLIFIC_PID%}}, ${e://Field/id}, %SURVEY_CODE%, [ID].
_TEMPLATE_MARKS = re.compile(r"[{}\[\]<>%$\ufffd]")
# What stands in for an id in instructions, and what a script writes when it has none.
_STAND_INS = re.compile(
    r"(your|my|the)?"
    r"(participant|prolific|worker|user|student|session|study|survey|sona(?=.)|assignment|response)?"
    r"(p?id|code)?(here|notavailable)?"
    r"|null|none|nil|nan|na|notapplicable|undefined|unknown|anonymous"
)
_NAMES = ("Nan", "Na", "Nil")
"""Written just so, these are people."""
_PROLIFIC_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


class BadId(Refusal):
    pass


def checked_id(link: Link, given: str) -> str:
    """The id as it is stored. One that strangers might share is refused."""
    platform_id = tidy_id(given)
    if link.kind == Link.Kind.PERSONAL:
        invited = link.study.invitations.filter(revoked=False)
        if not (platform_id.isprintable() and invited.filter(code=platform_id).exists()):
            raise BadId(
                _("This invitation is not valid. Please open the whole address that you were sent.")
            )
        return platform_id
    if not platform_id:
        raise BadId(_("Your participant id is missing."))
    if len(platform_id) > LONGEST_ID or not platform_id.isprintable():
        message = _("A participant id is plain text of at most %(most)s characters.")
        raise BadId(message % {"most": LONGEST_ID})
    letters = "".join(filter(str.isalnum, platform_id.casefold()))
    stands_in = _STAND_INS.fullmatch(letters) and platform_id not in _NAMES
    if stands_in or _TEMPLATE_MARKS.search(platform_id):
        message = _("Your participant id was not filled in: “%(id)s” is a placeholder.")
        raise BadId(message % {"id": platform_id})
    if link.kind == Link.Kind.PROLIFIC and not _PROLIFIC_ID.fullmatch(platform_id):
        message = _("“%(id)s” is not a Prolific id, which has only letters and digits.")
        raise BadId(message % {"id": platform_id})
    return platform_id


def prolific_id(given: str | None) -> str:
    """The id of a study or a submission. Empty if it was left unfilled, or is none."""
    given = tidy_id(given or "")
    return given if len(given) <= 64 and _PROLIFIC_ID.fullmatch(given) else ""


def as_first_given(study: Study, platform_id: str) -> str:
    """The id with the capitals that it is stored in, or as it is if nobody has it yet.

    People who are already stored with ids that differ only so stay apart.
    """
    folded = folded_id(platform_id)
    # The databases can compare only plain letters.
    may_be = Q(platform_id__iexact=folded) | Q(platform_id__regex="[^!-~]")
    ids = study.participants.filter(may_be).order_by("pk").values_list("platform_id", flat=True)
    alike = [stored for stored in ids if folded_id(stored) == folded]
    return alike[0] if alike and platform_id not in alike else platform_id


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


def why_closed(link: Link) -> str:
    """Why the link takes no newcomers now; empty if it does."""
    if link.state == Link.State.REVOKED:
        return _("This link is no longer in use.")
    if link.study.simulated:
        return _("This study is a demonstration, and takes no participants.")
    if link.state == Link.State.PAUSED:
        return _("The researcher has paused this study. Please try again later.")
    if not link.study.ballots.filter(task=link.task, offered=True).exists():
        return _("This study is not open at the moment.")
    return ""


def check_admits(link: Link) -> None:
    if reason := why_closed(link):
        if link.kind == Link.Kind.PROLIFIC:
            reason += " " + _("Please return your submission on Prolific. That is not a rejection.")
        raise Closed(reason)


def come_back(link: Link, platform_id: str, came_by: Submitted = _UNSAID) -> str | None:
    """A token for someone who has consented on this link before, to go on where they stopped.

    Whatever has become of the link, it leads them to the code that they have earned.
    """
    theirs = as_first_given(link.study, platform_id)
    enrolled = link.enrolments.filter(participant__study=link.study_id)
    if not (enrolment := enrolled.filter(participant__platform_id=theirs).first()):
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
            raise Closed(_("You cannot take part in this study again."))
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
    unsettled = Enrolment.objects.filter(pk=enrolment_id).exclude(outcome__in=Enrolment.FINAL)
    unsettled.update(finished=None)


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
            _(
                "You have already taken part in this study. Please return this new submission on "
                "Prolific. That is not a rejection, and your earlier one stays as it is."
            )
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
    token += platform_mark(enrolment.pk) if vouched else secrets.token_hex(8)
    # It says the language for when the database cannot: it is down, or they have been erased.
    return f"{token}-{page_language(enrolment.link.study.language_tag)}".removesuffix("-en")
