"""Researchers' accounts: how they come to be, and the limit on logins."""

from collections.abc import Callable
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from goldstd.errors import Refusal
from goldstd.models import FailedLogin, SignUpLink, Study

INVITATION_LIFE = timedelta(days=7)
LOGIN_WINDOW = timedelta(minutes=10)
MOST_FAILURES_PER_ACCOUNT = 10
# Checking a password is slow on purpose, so guesses at many accounts could stall participants.
MOST_FAILURES_PER_MINUTE = 30


def first_sign_up_path() -> str | None:
    """The one-time address that creates the first researcher, until there is one."""
    if User.objects.exists():
        return None
    link = SignUpLink.objects.filter(study=None).first() or SignUpLink.objects.create()
    return reverse("sign-up", args=[link.code])


def invitation_path(study: Study) -> str:
    """A one-time address that creates a researcher and adds them to the study."""
    return reverse("sign-up", args=[study.sign_up_links.create().code])


def usable_links() -> QuerySet[SignUpLink]:
    usable = Q(study__isnull=False, created__gt=timezone.now() - INVITATION_LIFE)
    if not User.objects.exists():
        usable |= Q(study=None)
    return SignUpLink.objects.filter(usable)


@transaction.atomic
def sign_up(link: SignUpLink, create_user: Callable[[], User]) -> User:
    # Someone else may have used the link since the form was shown.
    deleted, _ = SignUpLink.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise Refusal("This link has already been used.")
    user = create_user()
    if link.study:
        link.study.members.add(user)
    else:
        Study.objects.filter(owner=None).update(owner=user)
    return user


def may_try_login(username: str) -> bool:
    now = timezone.now()
    theirs = FailedLogin.objects.filter(account=_account(username), at__gt=now - LOGIN_WINDOW)
    everyones = FailedLogin.objects.filter(at__gt=now - timedelta(minutes=1))
    return (
        theirs.count() < MOST_FAILURES_PER_ACCOUNT and everyones.count() < MOST_FAILURES_PER_MINUTE
    )


def note_failed_login(username: str) -> None:
    FailedLogin.objects.filter(at__lt=timezone.now() - LOGIN_WINDOW).delete()
    FailedLogin.objects.create(account=_account(username))


def _account(username: str) -> str:
    return salted_hmac("login", username.strip().casefold(), algorithm="sha256").hexdigest()
