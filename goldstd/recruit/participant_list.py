"""The researcher's view of participants: listing and finding them."""

from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from goldstd.collect.ids import folded_id, tidy_id
from goldstd.errors import Refusal
from goldstd.models import Derived, Enrolment, Participant, Study

SELECTIONS = {
    "all": "Everyone",
    "recruited": "Came by a link",
    "imported": "Imported from a file",
    "flagged": "Flagged, or failed a check",
    "excluded": "Excluded or withdrawn",
    "intuition-agreement": "Intuition: least agreement first",
    "intuition-time": "Intuition: fastest first",
    "context-agreement": "Context: least agreement first",
    "context-time": "Context: fastest first",
}


def people_of(study: Study) -> QuerySet[Any]:
    """Participants, each with how many `links` they came by, and their `failed_checks`."""
    return study.participants.select_related("withdrawal_request").annotate(
        links=Count("enrolments"), failed_checks=Sum("enrolments__checks_failed", default=0)
    )


def select_people(study: Study, build: Derived | None, selection: str) -> Any:
    """The people of one of the `SELECTIONS`, by the figures in this build of `review`."""
    people = people_of(study).order_by("pseudonym")
    by_person = build.data["people"] if build else {}
    figures = [(int(pk), each) for pk, theirs in by_person.items() for each in theirs]
    filters = {
        "all": Q(),
        "recruited": Q(links__gt=0),
        "imported": Q(links=0),
        "flagged": Q(pk__in=[pk for pk, each in figures if each["flags"]]) | Q(failed_checks__gt=0),
        "excluded": Q(excluded=True),
    }
    if selection in filters:
        return people.filter(filters[selection])
    task, measure = selection.replace("time", "median_seconds").split("-")
    values = {pk: each[measure] for pk, each in figures if each["task"] == task}
    measured = [person for person in people if values.get(person.pk) is not None]
    return sorted(measured, key=lambda person: values[person.pk])


def standing(person: Participant) -> str:
    if person.withdrawn:
        return "withdrawn"
    if hasattr(person, "withdrawal_request"):
        return "asked to withdraw"
    return "excluded" if person.excluded else "counted"


def find_person(study: Study, given: str) -> Participant:
    """By the id that they came with, their pseudonym, their own code or their invitation's name."""
    given, people = tidy_id(given), study.participants.all()
    if not given.isprintable():
        raise Refusal("An id is plain text.")
    if exact := people.filter(platform_id=given).first():
        return exact
    # Compared here, since the databases know the capitals of no letters but A to Z.
    names = [
        *people.values_list("pk", "platform_id"),
        *people.values_list("pk", "pseudonym"),
        *Enrolment.objects.filter(link__study=study).values_list("participant", "code"),
    ]
    by_id = dict(people.values_list("platform_id", "pk"))
    invited = study.invitations.values_list("code", "name")
    names += [(by_id[code], name) for code, name in invited if code in by_id]
    found = people.filter(pk__in={pk for pk, name in names if folded_id(name) == folded_id(given)})
    if len(found) > 1:
        raise Refusal("That fits more than one person. Give the id with its exact capitals.")
    if not found:
        raise Refusal("Nobody in this study has that id, pseudonym, code or invitation.")
    return found[0]
