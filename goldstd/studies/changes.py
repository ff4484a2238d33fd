"""Changing a study's settings and researchers."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied

from goldstd.access import find_researcher
from goldstd.database import study_transaction
from goldstd.errors import Conflict
from goldstd.models import Answer, Study, Task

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


def fixed_settings(study: Study) -> dict[str, str]:
    """The settings whose change would mix two experiments in one gold, and why each is fixed."""
    fixed = {}
    if study.ballots.exists():
        fixed["people_per_item"] = "the study has ballots"
    if Answer.objects.filter(ballot__study=study, ballot__task=Task.INTUITION).exists():
        fixed["keywords_per_answer"] = "people have typed keywords"
    if Answer.objects.filter(ballot__study=study, ballot__task=Task.CONTEXT).exists():
        fixed["show_text"] = "people have ticked candidates"
    if study.rounds.exists():
        fixed["word_classes"] = "the pools are frozen"
    return fixed


def change_settings(study: Study, settings: Mapping[str, Any]) -> None:
    with study_transaction(study.pk):
        study.refresh_from_db()
        changed = {name: value for name, value in settings.items() if getattr(study, name) != value}
        for name, reason in fixed_settings(study).items():
            if name in changed:
                raise Conflict(f"The setting “{name}” can no longer change, because {reason}.")
        Study.objects.filter(pk=study.pk).update(**changed)
    study.refresh_from_db()


def check_owner(study: Study, user: User) -> None:
    if study.owner_id != user.pk:
        raise PermissionDenied("Only the study's owner can do this.")


def add_member(study: Study, by: User, username: str) -> None:
    check_owner(study, by)
    if (member := find_researcher(username)) != by:
        study.members.add(member)


def remove_member(study: Study, by: User, username: str) -> None:
    check_owner(study, by)
    study.members.remove(find_researcher(username))
