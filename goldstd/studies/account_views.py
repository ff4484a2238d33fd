from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from goldstd.access import researcher
from goldstd.errors import Refusal
from goldstd.studies import accounts
from goldstd.tokens import issue_token


class LimitedLoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        username = self.cleaned_data.get("username", "")
        if not accounts.may_try_login(username):
            message = "Too many failed logins. Please wait ten minutes, then try again."
            raise forms.ValidationError(message, code="limited")
        try:
            return super().clean()
        except forms.ValidationError:
            accounts.note_failed_login(username)
            raise


class Login(LoginView):
    form_class = LimitedLoginForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, no_accounts=not User.objects.exists())

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error("__all__", "limited"):
            response.status_code = 429
        return response


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")


@never_cache
def sign_up(request: HttpRequest, code: str) -> HttpResponse:
    link = accounts.usable_links().filter(code=code).first()
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    form.fields["username"].help_text = form.fields["password2"].help_text = ""
    form.fields["password1"].help_text = "At least 8 characters, and not a common one."
    if link and form.is_valid():
        try:
            login(request, accounts.sign_up(link, form.save))
            return redirect("studies")
        except Refusal:
            link = None
    context = {"form": form, "link": link}
    return render(request, "registration/sign_up.html", context, status=200 if link else 404)


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user, action = researcher(request), request.POST.get("action")
    token_form = TokenForm(request.POST if action == "token" else None)
    password_form = PasswordChangeForm(user, request.POST if action == "password" else None)
    password_form.fields["old_password"].widget.attrs.pop("autofocus")
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    context = {
        "new_token": token_form.is_valid() and issue_token(user, token_form.cleaned_data["name"]),
        "tokens": user.api_tokens.order_by("pk"),
        "token_form": token_form if token_form.errors else TokenForm(),
        "password_form": password_form,
    }
    return render(request, "registration/account.html", context)


@require_POST
@login_required
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    researcher(request).api_tokens.filter(pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")
