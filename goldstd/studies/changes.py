"""Changing a study's researchers and settings."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet

from goldstd.collect.assignments import settle
from goldstd.collect.imported import at_work, is_asking
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal
from goldstd.models import Answer, Job, SignUpLink, Study, Task
from goldstd.recruit.tasks import follow_annotated
from goldstd.studies.accounts import usable_links
from goldstd.web.access import find_researcher

SETTINGS = (
    "title",
    "people_per_item",
    "keywords_per_answer",
    "annotated",
    "show_text",
    "lease_minutes",
    "word_classes",
    "pool_depth",
    "cutoffs",
)


def check_owner(study: Study, user: User) -> None:
    if study.owner_id != user.pk:
        raise PermissionDenied("Only the study's owner can do this.")


def add_member(study: Study, user: User, username: str) -> None:
    """Add a researcher to the study."""
    check_owner(study, user)
    if (member := find_researcher(username)) != user:
        study.members.add(member)


def remove_member(study: Study, user: User, username: str) -> None:
    """Take a researcher off the study."""
    check_owner(study, user)
    if (member := find_researcher(username)) == user:
        raise Refusal("A study's owner cannot be removed from it.")
    study.members.remove(member)


def invite_researcher(study: Study, user: User) -> SignUpLink:
    """Make a link that lets one colleague in, within a week."""
    check_owner(study, user)
    return study.sign_up_links.create()


def open_invitations(study: Study, user: User) -> QuerySet[SignUpLink]:
    """The open invitations to become one of the study's researchers. Only for its owner."""
    check_owner(study, user)
    return usable_links().filter(study=study).order_by("pk")


def revoke_member_link(study: Study, user: User, pk: int) -> None:
    """Revoke an invitation."""
    revoked, _ = open_invitations(study, user).filter(pk=pk).delete()
    if not revoked:
        raise Refusal(
            "That invitation is no longer open. If it was accepted, remove the researcher instead."
        )


def fixed_settings(study: Study) -> dict[str, str]:
    """The settings whose change would mix two experiments in one gold, and why each is fixed."""
    fixed = {}
    working = at_work(study)
    counted = Answer.objects.filter(ballot__study=study, status=Answer.Status.COUNTED)
    if counted.exists() or is_asking(study):
        fixed["people_per_item"] = "a task has opened or answers were imported"
    if any(rows.filter(ballot__task=Task.INTUITION).exists() for rows in (counted, working)):
        fixed["keywords_per_answer"] = "people have been asked for keywords"
    if counted.filter(ballot__task=Task.CONTEXT).exists():
        fixed["show_text"] = "people have ticked candidates"
    if study.rounds.exists():
        fixed["word_classes"] = "the pools are frozen"
    return fixed


def change_settings(study: Study, settings: Mapping[str, Any]) -> Job | None:
    """Change these and no others. The job, if any, adds images to the open tasks."""
    with study_transaction(study.pk):
        study.refresh_from_db()
        changed = {name: value for name, value in settings.items() if getattr(study, name) != value}
        for name, reason in fixed_settings(study).items():
            if name in changed:
                label = getattr(Study, name).field.verbose_name
                raise Conflict(f"The setting “{label}” cannot change, because {reason}.")
        Study.objects.filter(pk=study.pk).update(**changed)
        study.refresh_from_db()
        if "people_per_item" in changed:
            _reseat(study)
        return follow_annotated(study) if "annotated" in changed else None


def set_people(study: Study, people: int) -> None:
    """Fit the people per image to imported answers, which nobody gave under that setting."""
    try:
        Study._meta.get_field("people_per_item").run_validators(people)
    except ValidationError as error:
        raise Refusal(f"People per image: {error.messages[0]}") from None
    with study_transaction(study.pk):
        if people != study.people_per_item and is_asking(study):
            raise Conflict("The people per image cannot change, because a task has opened.")
        study.people_per_item = people
        study.save(update_fields=["people_per_item"])
        _reseat(study)


def _reseat(study: Study) -> None:
    others = study.ballots.exclude(seats=study.people_per_item)
    answered = list(others.filter(answered__gt=0).values_list("pk", flat=True))
    others.update(seats=study.people_per_item, answered=0, taken=0)
    settle(answered)
