"""Researchers' accounts: how they come to be, and the limit on logins."""

from collections.abc import Callable
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from goldstd.errors import Conflict, Refusal
from goldstd.models import FailedLogin, SignUpLink, Study
from goldstd.storable import is_storable
from goldstd.tokens import issue_token

LOGIN_WINDOW = timedelta(minutes=10)
MOST_FAILURES_PER_ACCOUNT = 10
# Checking a password is slow on purpose, so guesses at many accounts could stall participants.
MOST_FAILURES_PER_MINUTE = 30


def first_sign_up_path() -> str | None:
    """The one-time address that creates the first researcher, until there is one."""
    if User.objects.exists():
        return None
    link = SignUpLink.objects.filter(study=None).first() or SignUpLink.objects.create()
    return link.get_absolute_url()


def usable_links() -> QuerySet[SignUpLink]:
    usable = Q(study__isnull=False, created__gt=timezone.now() - SignUpLink.LIFE)
    if not User.objects.exists():
        usable |= Q(study=None)
    return SignUpLink.objects.filter(usable)


@transaction.atomic
def use_link(link: SignUpLink, get_user: Callable[[], User]) -> User:
    """For a researcher who has an account, or one whose account `get_user` creates."""
    # Someone else may have used the link since the form was shown.
    deleted, _ = SignUpLink.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise Refusal("This link has already been used.")
    user = get_user()
    if link.study:
        link.study.members.add(user)
    else:
        Study.objects.in_use().filter(owner=None).update(owner=user)
    return user


def has_just_signed_up(username: str) -> bool:
    recent = User.objects.filter(date_joined__gt=timezone.now() - LOGIN_WINDOW)
    return is_storable(username) and recent.filter(username=username).exists()


@transaction.atomic
def make_token(user: User, name: str) -> str:
    """One of each name, so that a form which is sent again makes no other."""
    User.objects.select_for_update().get(pk=user.pk)
    if user.api_tokens.filter(name=name).exists():
        raise Conflict(
            f"You have a token called “{name}”, so no other was made. A token is shown only once: "
            "if you did not copy it, revoke it and make it again."
        )
    return issue_token(user, name)


def may_try_login(account: str) -> bool:
    now = timezone.now()
    theirs = FailedLogin.objects.filter(account=account, at__gt=now - LOGIN_WINDOW)
    everyones = FailedLogin.objects.filter(at__gt=now - timedelta(minutes=1))
    return (
        theirs.count() < MOST_FAILURES_PER_ACCOUNT and everyones.count() < MOST_FAILURES_PER_MINUTE
    )
