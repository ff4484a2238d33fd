"""The endpoints that a site offers, their keys, and the administrator's page (rule 17).

A key is a file in the home, named for its address. So no copy of the database holds it, no backup
takes it, and it cannot be found for another address.
"""

from collections.abc import Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypedDict

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotator.vision.embeddings import ModelUnavailable
from annotator.vlm import NoReply, address, local
from goldstd.core.errors import Refusal, made_storable
from goldstd.core.wording import listed
from goldstd.models import Endpoint, Study
from goldstd.runs.labels import fingerprint
from goldstd.web.access import administrator, researchers_only

_TEST_SECONDS = 30


class Offered(TypedDict):
    """`model` is the one that is asked when none is named."""

    name: str
    address: str
    model: str


def offered() -> list[Offered]:
    try:
        fixed = dict.fromkeys(map(address, settings.GOLDSTD_ENDPOINTS))
    except ValueError as error:
        raise Refusal(f"This site's GOLDSTD_ENDPOINTS needs mending. {error}") from None
    stored = {each.address: each for each in Endpoint.objects.order_by("pk")}
    others = [Endpoint(name=where, address=where) for where in fixed if where not in stored]
    every = [*stored.values(), *others]
    return [Offered(name=each.name, address=each.address, model=each.model) for each in every]


def check_allowed(parameters: Mapping[str, Any]) -> None:
    """For the browser and the API. A command may name any address."""
    if where := parameters.get("endpoint"):
        if where not in [each["address"] for each in offered()]:
            raise Refusal(
                f"This site may not call {where}. Its administrator can add that address on the "
                "Endpoints page."
            )
    elif parameters.get("model") not in local.MODELS:
        raise Refusal(
            f"Without an endpoint, this site runs {listed(local.MODELS, 'or')}. "
            "Another model can be run from the command line."
        )


def _key_file(where: str) -> Path:
    return Path(settings.GOLDSTD_HOME, "keys", fingerprint(where))


def stored_key(where: str) -> str:
    if not Endpoint.objects.filter(address=where, has_key=True).exists():
        return ""
    try:
        return _key_file(where).read_text()
    except FileNotFoundError:
        raise ModelUnavailable(
            f"The key for {where} must be given again on the Endpoints page: no backup holds it."
        ) from None


class EndpointForm(forms.ModelForm[Endpoint]):
    key = forms.RegexField(
        r"\A[!-~]*\Z",
        max_length=4000,
        strip=True,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        error_messages={"invalid": "A key has no spaces or accents. Paste the key alone."},
        help_text="It goes only to this address, and is never shown again.",
    )

    class Meta:
        model = Endpoint
        fields = ["name", "address", "model"]
        help_texts = {
            "address": "The part before /chat/completions, such as https://api.openai.com/v1.",
            "model": "The test asks this one, and so does a run that names no other.",
        }

    def __init__(self, data: Any, endpoint: Endpoint) -> None:
        super().__init__(data, instance=endpoint, auto_id=f"endpoint-{endpoint.pk or 'new'}-%s")
        self.is_key_lost = endpoint.has_key and not _key_file(endpoint.address).exists()
        if endpoint.has_key and not self.is_key_lost:
            kept = "A key is stored. Leave this empty to keep it. Changing the address clears it."
            self.fields["key"].help_text = kept

    def clean_address(self) -> str:
        try:
            return address(self.cleaned_data["address"])
        except ValueError as error:
            self.data = {**dict(self.data.items()), "address": ""}  # It may hold a key.
            raise forms.ValidationError(str(error)) from None

    def store(self) -> str:
        """It says what happened."""
        endpoint, before = self.instance, self.initial["address"]
        said = f"“{endpoint.name}” is saved."
        if endpoint.has_key and endpoint.address != before:
            _key_file(before).unlink(missing_ok=True)
            endpoint.has_key = False
            said += " The key for its old address is cleared."
        if key := self.cleaned_data["key"]:
            file = _key_file(endpoint.address)
            file.parent.mkdir(mode=0o700, exist_ok=True)
            with NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
                draft.write(key)
            Path(draft.name).replace(file)
            endpoint.has_key = True
        endpoint.save()
        return said


def _test(request: HttpRequest, endpoint: Endpoint) -> None:
    from annotator.vlm.endpoint import Client  # urllib3 is slow to import

    where = endpoint.address
    try:
        Client(where, stored_key(where), concurrency=1, timeout=_TEST_SECONDS).greet(endpoint.model)
    except (NoReply, ModelUnavailable) as error:
        messages.error(request, made_storable(f"The test failed. {error}"))
    else:
        messages.success(request, f"The test passed: {endpoint.model or 'the model'} replied.")


@never_cache
@researchers_only
def page(request: HttpRequest) -> HttpResponse:
    first, sent = administrator(), request.POST.get("endpoint")
    if request.method == "POST" and request.user != first:
        raise PermissionDenied(f"Only the site's administrator, {first}, can change endpoints.")
    rows = {str(each.pk): each for each in Endpoint.objects.order_by("pk")} | {"new": Endpoint()}
    shown = {n: EndpointForm(request.POST if n == sent else None, e) for n, e in rows.items()}
    form = shown.get(sent or "")
    if sent and not form:
        messages.error(request, "Nothing was changed, since that endpoint has been removed.")
    elif form and form.instance.pk and "remove" in request.POST:
        _key_file(form.instance.address).unlink(missing_ok=True)
        form.instance.delete()
        messages.success(request, f"“{form.instance.name}” is removed, with its key.")
    elif form and form.is_valid():
        messages.success(request, form.store())
        if "test" in request.POST:
            _test(request, form.instance)
    else:
        studies = Study.objects.visible_to(request.user)
        context = {
            "study": studies.filter(name=made_storable(request.GET.get("study", ""))).first(),
            "administrator": first,
            "forms": shown,
            "offered": offered(),
        }
        return render(request, "runs/endpoints.html", context)
    return redirect(request.get_full_path())
