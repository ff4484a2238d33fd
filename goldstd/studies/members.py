"""A study's researchers, and invitations to become one."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from goldstd.access import find_researcher
from goldstd.errors import Refusal
from goldstd.models import SignUpLink, Study
from goldstd.studies.accounts import usable_links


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
