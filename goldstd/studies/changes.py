"""Changing a study's settings."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F

from goldstd.collect.ballots import is_open
from goldstd.collect.imported import at_work
from goldstd.collect.seats import settle
from goldstd.database import study_transaction
from goldstd.errors import Conflict, Refusal
from goldstd.models import Answer, Job, Study, Task
from goldstd.recruit.opening import follow_annotated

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
    working = at_work(study)
    counted = Answer.objects.filter(ballot__study=study, status=Answer.Status.COUNTED)
    if working.exists() or any(is_open(study, task) for task in Task.values):
        fixed["people_per_item"] = "a task has opened"
    elif study.ballots.filter(answered=F("seats")).exists():
        fixed["people_per_item"] = "an image has all its answers"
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
            study.ballots.update(seats=study.people_per_item, answered=0, taken=0)
            settle(study.ballots.filter(claimed__gt=0).values_list("pk", flat=True))
        return follow_annotated(study) if "annotated" in changed else None


def set_people(study: Study, people: int) -> None:
    try:
        Study._meta.get_field("people_per_item").run_validators(people)
    except ValidationError as error:
        raise Refusal(f"People per image: {error.messages[0]}") from None
    change_settings(study, {"people_per_item": people})
