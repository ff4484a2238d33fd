"""Making a study, and changing its researchers and settings."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q, QuerySet

from annotator.text import NORMALISER_VERSION, UnknownLanguage, get_language
from goldstd.collect.assignments import settle
from goldstd.collect.imported import at_work, is_asking, not_undone
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal
from goldstd.items.language import update_doubts
from goldstd.models import Answer, Job, SignUpLink, Study, Task, TextGold
from goldstd.recruit import texts
from goldstd.recruit.tasks import follow_annotated
from goldstd.studies.accounts import usable_links
from goldstd.web.access import create_study, find_researcher

SETTINGS = (
    "title",
    "language_tag",
    "people_per_item",
    "keywords_per_answer",
    "annotated",
    "show_text",
    "lease_minutes",
    "word_classes",
    "pool_depth",
    "cutoffs",
)


def new_study(title: str, owner: User | None = None, **settings: Any) -> Study:
    settings = _with_standard_tag(settings)
    if "word_classes" in settings and not Study(**settings).language.is_english:
        raise Refusal("A study has no setting “candidate words” unless it is in English.")
    return create_study(title, owner, **settings)


def _with_standard_tag(settings: Mapping[str, Any]) -> dict[str, Any]:
    """It also builds the language's tables, which takes too long for a transaction."""
    if "language_tag" not in settings:
        return dict(settings)
    try:
        language = get_language(settings["language_tag"])
    except UnknownLanguage as error:
        raise Refusal(str(error)) from None
    language.prepare()
    return {**settings, "language_tag": language.tag}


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
    if not study.language.is_english:
        fixed["word_classes"] = "they are extracted from English texts only"
    elif study.rounds.exists():
        fixed["word_classes"] = "the pools are frozen"
    if reason := _holds_language(study):
        fixed["language_tag"] = reason
    return fixed


def _holds_language(study: Study) -> str:
    """Whatever has keywords in the study's normal forms, or is making some."""
    answers = Answer.objects.filter(ballot__study=study)
    worded = answers.filter(Q(shown_words__isnull=False) | ~Q(description=""))
    holders: dict[str, QuerySet[Any]] = {
        "the study has answers": not_undone(study),
        "someone is at work on an image": at_work(study),
        "an undone import, which can be restored, has pools or descriptions": worded,
        "the pools are frozen": study.rounds.all(),
        "the study has runs": study.runs.all(),
        "keywords are edited (the log can undo that)": study.gold_edits.filter(undone=None),
        "a version is frozen": study.versions.all(),
        "a job is under way": study.jobs.filter(finished=None, routine=False),
    }
    return next((reason for reason, rows in holders.items() if rows.exists()), "")


def change_settings(study: Study, settings: Mapping[str, Any]) -> Job | None:
    """Change these and no others. The job, if any, adds images to the open tasks."""
    settings = _with_standard_tag(settings)
    with study_transaction(study.pk):
        study.refresh_from_db()
        changed = {name: value for name, value in settings.items() if getattr(study, name) != value}
        for name, reason in fixed_settings(study).items():
            if name in changed:
                label = getattr(Study, name).field.verbose_name
                raise Conflict(f"The setting “{label}” cannot change, because {reason}.")
        language = study.language
        Study.objects.filter(pk=study.pk).update(**changed)
        study.refresh_from_db()
        if "language_tag" in changed:
            study.normaliser = NORMALISER_VERSION
            study.save(update_fields=["normaliser"])
            TextGold.objects.filter(item__study=study).delete()
            study.derived.all().delete()
            study.judges.all().delete()
            texts.follow_language(study, language)
        if "people_per_item" in changed:
            _reseat(study)
        job = follow_annotated(study) if "annotated" in changed else None
    if study.language.is_english != language.is_english:
        update_doubts(study)
    return job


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
