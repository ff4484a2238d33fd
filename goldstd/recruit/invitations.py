"""Personal invitations for volunteers."""

from collections.abc import Iterable

from goldstd.database import study_transaction
from goldstd.errors import Refusal
from goldstd.models import Invitation, Study
from goldstd.recruit.ids import tidy_id

MOST_AT_ONCE = 1000


def invite(study: Study, names: Iterable[str]) -> None:
    """An invitation for each name. Someone who was invited before keeps theirs, valid again."""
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
        study.invitations.filter(name__in=tidied).update(revoked=False)


def revoke(invitation: Invitation) -> None:
    """One that was never used is deleted, name and all."""
    if invitation.study.participants.filter(platform_id=invitation.code).exists():
        invitation.revoked = True
        invitation.save(update_fields=["revoked"])
    else:
        invitation.delete()
