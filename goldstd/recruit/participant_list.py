"""The researcher's view of participants: listing and finding them."""

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from goldstd.collect.ids import folded_id, tidy_id
from goldstd.errors import Refusal
from goldstd.models import Derived, Enrolment, Participant, Quality, Study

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


def listed(study: Study, build: Derived | None, selection: str = "all") -> QuerySet[Participant]:
    """Each has `figures`: their rows in this build of `quality.review`."""
    figures = build.quality.all() if build else Quality.objects.none()
    people = study.participants.select_related("withdrawal_request").prefetch_related(
        Prefetch("quality", figures.order_by("-task"), to_attr="figures"),
        Prefetch("enrolments", Enrolment.objects.order_by("pk")),
    )
    if selection == "flagged":
        flagged = figures.filter(flagged=True)
        failed = Enrolment.objects.filter(link__study=study, checks_failed__gt=0)
        people = people.filter(
            Q(pk__in=flagged.values("participant")) | Q(pk__in=failed.values("participant"))
        )
    elif selection == "excluded":
        people = people.filter(excluded=True)
    elif selection in ("recruited", "imported"):
        enrolled = Exists(Enrolment.objects.filter(participant=OuterRef("pk")))
        people = people.filter(enrolled if selection == "recruited" else ~enrolled)
    elif selection != "all":
        task, measure = selection.split("-")
        column = "quality__agreement" if measure == "agreement" else "quality__median_seconds"
        measured = {"quality__build": build, "quality__task": task, f"{column}__isnull": False}
        return people.filter(**measured).order_by(column, "quality__pk")
    return people.order_by("pseudonym")


def failed_checks(person: Participant) -> int:
    return sum(enrolment.checks_failed for enrolment in person.enrolments.all())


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
