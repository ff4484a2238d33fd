"""Researchers' accounts and their pages: signing up, logging in, and tokens."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST

from goldstd.core.errors import Conflict, Refusal, is_storable
from goldstd.models import FailedLogin, SignUpLink, Study
from goldstd.web.access import researcher, researchers_only
from goldstd.web.forms import refusals_on
from goldstd.web.tokens import issue_token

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


class LimitedLoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        username = self.cleaned_data.get("username", "")
        account = salted_hmac("login", username.strip().casefold(), algorithm="sha256").hexdigest()
        now, failures = timezone.now(), FailedLogin.objects
        theirs = failures.filter(account=account, at__gt=now - LOGIN_WINDOW).count()
        everyones = failures.filter(at__gt=now - timedelta(minutes=1)).count()
        if theirs >= MOST_FAILURES_PER_ACCOUNT or everyones >= MOST_FAILURES_PER_MINUTE:
            message = "Too many failed logins. Please wait ten minutes, then try again."
            raise forms.ValidationError(message, code="limited")
        try:
            return super().clean()
        except forms.ValidationError:
            failures.filter(at__lt=now - LOGIN_WINDOW).delete()
            failures.create(account=account)
            raise


class Login(LoginView):
    form_class = LimitedLoginForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, no_accounts=not User.objects.exists())

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        if "unsent" in self.request.GET:
            unsent = "You had been logged out, so the form that you sent changed nothing."
            messages.warning(self.request, f"{unsent} Please send it again.")
        return response

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error("__all__", "limited"):
            response.status_code = 429
        return response


@never_cache
@csrf_exempt
def sign_up(request: HttpRequest, code: str) -> HttpResponse:
    # The second click of a double one may come with the first's login, and so a stale CSRF token.
    if request.user.is_authenticated and request.user.username == request.POST.get("username"):
        return redirect("studies")
    return _sign_up(request, code)


@csrf_protect
def _sign_up(request: HttpRequest, code: str) -> HttpResponse:
    links = usable_links().filter(code=code)
    link = links.first()
    if request.user.is_authenticated:
        return _accept(request, link)
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    form.fields["username"].help_text = form.fields["password2"].help_text = ""
    form.fields["password1"].help_text = "At least 8 characters, and not a common one."
    if link and form.is_valid():
        with suppress(Refusal):
            login(request, use_link(link, form.save))
            return redirect("studies")
    # A double click: the first request has used the link, perhaps only a moment ago.
    link, username = links.first(), request.POST.get("username", "").strip()
    recent = User.objects.filter(date_joined__gt=timezone.now() - LOGIN_WINDOW)
    if not link and is_storable(username) and recent.filter(username=username).exists():
        typed = {"username": username, "password": request.POST.get("password1")}
        if (again := LimitedLoginForm(request, typed)).is_valid():
            login(request, again.get_user())
            return redirect("studies")
    context = {"form": form, "link": link}
    return render(request, "registration/sign_up.html", context, status=200 if link else 404)


def _accept(request: HttpRequest, link: SignUpLink | None) -> HttpResponse:
    user = researcher(request)
    theirs = Study.objects.visible_to(user)
    is_member = bool(link and theirs.filter(pk=link.study_id or 0).exists())
    if "accept" in request.POST:
        if link and not is_member:
            with suppress(Refusal):
                use_link(link, lambda: user)
        if study := next((each for each in theirs if each.name == request.POST["accept"]), None):
            messages.success(request, f"You are one of the researchers of “{study}”.")
            return redirect(study)
        link = None
    context = {"link": link, "is_member": is_member}
    return render(request, "registration/sign_up.html", context, status=200 if link else 404)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")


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


@never_cache
@researchers_only
def account(request: HttpRequest) -> HttpResponse:
    user, action = researcher(request), request.POST.get("action")
    token_form = TokenForm(request.POST if action == "token" else None)
    password_form = PasswordChangeForm(user, request.POST if action == "password" else None)
    password_form.fields["old_password"].widget.attrs.pop("autofocus")
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    new_token = ""
    if token_form.is_valid():
        with refusals_on(token_form, "name"):
            new_token = make_token(user, token_form.cleaned_data["name"])
    context = {
        "new_token": new_token,
        "tokens": user.api_tokens.order_by("pk"),
        "token_form": token_form if token_form.errors else TokenForm(),
        "password_form": password_form,
    }
    return render(request, "registration/account.html", context)


@require_POST
@researchers_only
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    researcher(request).api_tokens.filter(pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")
