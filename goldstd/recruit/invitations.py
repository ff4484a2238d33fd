"""Personal invitations for volunteers."""

from collections.abc import Iterable

from goldstd.collect.ids import tidy_id
from goldstd.collect.seats import free
from goldstd.database import study_transaction
from goldstd.errors import Refusal
from goldstd.models import Enrolment, Invitation, Promise, Study
from goldstd.models.enrolments import new_token
from goldstd.models.links import new_invitation_code

MOST_AT_ONCE = 1000


def invite(study: Study, names: Iterable[str]) -> None:
    """An invitation for each name. One that stands is kept; a revoked one gets a new address."""
    tidied = [name for name in map(tidy_id, names) if name]
    if not 0 < len(tidied) <= MOST_AT_ONCE:
        raise Refusal(f"Give from 1 to {MOST_AT_ONCE:,} names at a time.")
    for place, name in enumerate(tidied):
        if len(name) > 200 or not name.isprintable():
            raise Refusal(f"Name {place + 1} is not plain text of at most 200 characters.")
        if name in tidied[:place]:
            raise Refusal(f"“{name}” is there twice. Give two people two different names.")
    with study_transaction(study.pk, changes_results=False):
        new = [Invitation(study=study, name=name) for name in tidied]
        Invitation.objects.bulk_create(new, ignore_conflicts=True)
        for revoked in study.invitations.filter(name__in=tidied, revoked=True):
            _issue_again(revoked)


def revoke(invitation: Invitation) -> None:
    """They get no image after the one that is open. One never used is deleted, name and all."""
    with study_transaction(invitation.study_id, changes_results=False):
        stored = Invitation.objects.filter(pk=invitation.pk)
        person = invitation.study.participants.filter(platform_id__in=stored.values("code"))
        if person.exists():
            stored.update(revoked=True)
            free(promises=Promise.objects.filter(participant__in=person))
        else:
            stored.delete()


def _issue_again(invitation: Invitation) -> None:
    """They stay one person, but the old address and the pages that it led to work no more."""
    code = new_invitation_code()
    person = invitation.study.participants.filter(platform_id=invitation.code)
    for enrolment in Enrolment.objects.filter(participant__in=person):
        enrolment.first_token, enrolment.later_token = new_token(), new_token()
        enrolment.save(update_fields=["first_token", "later_token"])
    person.update(platform_id=code)
    Invitation.objects.filter(pk=invitation.pk).update(code=code, revoked=False)
