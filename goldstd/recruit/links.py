"""Links: their terms, their platforms, personal invitations, and the address that leads to them."""

import re
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypedDict
from urllib.parse import quote, urlencode, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.urls import reverse
from django.utils.crypto import salted_hmac

from goldstd.collect.assignments import free
from goldstd.collect.participants import tidy_id
from goldstd.core.addresses import address_warning, public_url
from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal
from goldstd.models import Enrolment, Invitation, Link, Promise, Study
from goldstd.models.enrolments import new_completion_code, new_token
from goldstd.models.links import new_invitation_code
from goldstd.recruit.texts import current_consent, is_translated
from goldstd.recruit.visits import keep_codes_given

PROLIFIC_CODES = ("completion_code", "no_consent_code", "failed_attention_code")
TERMS = [
    *("name", "images_per_person", "comprehension_check", "attention_checks", "failures_to_stop"),
    *PROLIFIC_CODES,
    *("id_parameter", "return_url"),
]
"""What a researcher may set, and change later."""
MOST_NAMES = 1000
SECONDS = 5
"""That the check of the address waits."""
_PROLIFIC_QUERY = (
    "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
)


class Preset(NamedTuple):
    id_parameter: str
    placeholder: str
    """What it replaces with the id. Empty if it adds the parameter by itself."""
    return_help: str


PRESETS: dict[str, Preset] = {
    Link.Platform.SONA: Preset(
        "id",
        "%SURVEY_CODE%",
        "Paste SONA's client-side completion URL, which ends in survey_code=XXXX. "
        "SONA shows it once the study has this link's address.",
    ),
    Link.Platform.CONNECT: Preset(
        "participantId",
        "",
        "Paste the project's redirect URL, or leave this empty and paste its completion code.",
    ),
}


def apply_preset(link: Link) -> None:
    if preset := PRESETS.get(link.platform):
        link.id_parameter = link.id_parameter or preset.id_parameter
    if link.platform == Link.Platform.SONA:
        link.return_url = re.sub(r"(?i)(survey_code=)[^&]*", r"\1{id}", link.return_url)


def way_back(link: Link, code: str, platform_id: str = "") -> str:
    """Where to hand in a code. Going there may grant credit, so without a code there is no way."""
    if not code:
        return ""
    if link.kind == Link.Kind.PROLIFIC:
        return f"https://app.prolific.com/submissions/complete?{urlencode({'cc': code})}"
    return _filled(link.return_url, platform_id, code)


def _filled(address: str, platform_id: str, code: str) -> str:
    return address.replace("{id}", quote(platform_id, safe="")).replace("{code}", code)


def default_link(
    study: Study,
    task: str,
    kind: str = Link.Kind.GENERIC,
    images_per_person: int | None = None,
    **others: object,
) -> Link:
    """The task's link on these terms, made if there is none. It has no checks unless asked."""
    asked = Link(study=study, task=task, kind=kind, images_per_person=images_per_person, **others)
    apply_preset(asked)
    names = ["task", "kind", "platform", "id_parameter", "return_url", "images_per_person"]
    names += ["comprehension_check", "attention_checks", *others]
    terms = {name: getattr(asked, name) for name in names}
    with study_transaction(study.pk, changes_results=False):
        usable = study.links.filter(**terms).exclude(state=Link.State.REVOKED)
        return usable.order_by("pk").first() or save_link(asked)


def save_link(link: Link, request_key: str = "") -> Link:
    """Store a new link, or new terms for an old one. The same `request_key` makes one link."""
    if link.kind == Link.Kind.PROLIFIC:
        for field in PROLIFIC_CODES:
            setattr(link, field, getattr(link, field) or new_completion_code())
    apply_preset(link)
    _check_terms(link)
    with study_transaction(link.study_id, changes_results=False):
        if request_key and not link.pk:
            asked = f"{link.study.uid} {link.task} {link.kind}{link.platform} {request_key}"
            link.code = salted_hmac("link", asked, algorithm="sha256").hexdigest()[:16]
            if made := Link.objects.filter(code=link.code).first():
                return made
        current_consent(link.study)
        if link.pk:
            keep_codes_given(link)
        # Not its state: a colleague may have paused or revoked it since it was read.
        link.save(update_fields=TERMS if link.pk else None)
    return link


def _check_terms(link: Link) -> None:
    if link.study.simulated:
        raise Refusal("This study holds simulated answers, so it takes no real participants.")
    try:
        link.clean_fields()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Refusal(f"{field.replace('_', ' ').capitalize()}: {messages[0]}") from None
    if link.kind != Link.Kind.GENERIC and (link.platform or link.id_parameter or link.return_url):
        raise Refusal("Only a generic link has a platform, an id parameter or a return address.")
    if link.return_url:
        _check_return_url(link)
    if link.kind == Link.Kind.PROLIFIC:
        if not link.images_per_person:
            raise Refusal("Prolific pays everyone the same, so set the number of images a person.")
        if len({getattr(link, field).upper() for field in PROLIFIC_CODES}) < len(PROLIFIC_CODES):
            raise Refusal("Prolific tells outcomes apart by their codes, so the three must differ.")
    if link.attention_checks > (link.images_per_person or 0):
        raise Refusal(
            "Attention checks are spread between a person's images. "
            "Set a number of images a person that is at least the number of checks."
        )


def _check_return_url(link: Link) -> None:
    filled = _filled(link.return_url, "id", "code")
    if re.search(r"[{}]", filled):
        raise Refusal("A return address can hold {id} and {code}, and nothing else in braces.")
    try:
        URLValidator(["https", "http"])(filled)
    except ValidationError:
        raise Refusal("A return address is a whole web address, starting with https://.") from None
    if "{" in urlsplit(link.return_url).netloc:
        raise Refusal("In a return address, {id} and {code} come after the host's name.")
    if link.platform == Link.Platform.SONA and "{id}" not in link.return_url:
        raise Refusal("SONA grants credit only if the return address has survey_code=XXXX in it.")


def set_state(link: Link, state: str) -> None:
    """Pause, resume or revoke. Answers to images that are already out are kept in any case."""
    with study_transaction(link.study_id, changes_results=False):
        usable = Link.objects.filter(pk=link.pk).exclude(state=Link.State.REVOKED)
        changed = usable.update(state=state)
        if not changed and state != Link.State.REVOKED:
            raise Refusal("This link was revoked, which cannot be undone. Make a new one.")
        if changed and state == Link.State.REVOKED:
            people = link.enrolments.filter(finished=None).values("participant")
            free(promises=Promise.objects.filter(participant__in=people, task=link.task))
    link.state = state


def language_warning(study: Study) -> str:
    if is_translated(study.language):
        return ""
    name = study.language.name
    return (
        f"goldstd has no translation into {name}, so participants get their pages in English, "
        f"and give {name} keywords. You can write the consent text and the instructions in {name}."
    )


def warnings_for(study: Study) -> list[str]:
    """What to know before handing out a link."""
    return [each for each in (language_warning(study), address_warning()) if each]


def join_url(link: Link, participant: str = "") -> str:
    """The address to hand out. A platform's has the placeholders that it fills."""
    if participant:
        return f"{bare_url(link)}?{urlencode({'participant': participant})}"
    if link.kind == Link.Kind.PROLIFIC:
        return bare_url(link) + _PROLIFIC_QUERY
    if (preset := PRESETS.get(link.platform)) and preset.placeholder:
        return f"{bare_url(link)}?{link.id_parameter}={preset.placeholder}"
    return bare_url(link)


def bare_url(link: Link) -> str:
    return public_url(reverse("join", args=[link.code]))


def invite(study: Study, names: Iterable[str]) -> None:
    """An invitation for each name. One that stands is kept; a revoked one gets a new address."""
    tidied = [name for name in map(tidy_id, names) if name]
    if not 0 < len(tidied) <= MOST_NAMES:
        raise Refusal(f"Give from 1 to {MOST_NAMES:,} names at a time.")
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


class AddressCheck(TypedDict):
    """`problem` is empty if a request arrived here. A `warning` is for paid studies."""

    address: str
    problem: str
    warning: str


def check_address() -> AddressCheck:
    problem, warning = why_unreachable(), address_warning()
    return AddressCheck(address=settings.GOLDSTD_URL, problem=problem, warning=warning)


def proof_file(name: str) -> Path:
    """It lies in this home only during a check. A restored copy would share the secret key."""
    return Path(settings.GOLDSTD_HOME) / f"address-check-{name}"


def why_unreachable() -> str:
    """Empty if a request to the public address arrives here."""
    import certifi
    import urllib3
    from urllib3.exceptions import HTTPError, NameResolutionError, SSLError

    if not settings.GOLDSTD_URL_IS_SET:
        return "No public address is set."
    name, proof = secrets.token_hex(12), secrets.token_hex(12).encode()
    proof_file(name).write_bytes(proof)
    try:
        with urllib3.PoolManager(ca_certs=certifi.where(), retries=False, timeout=SECONDS) as pool:
            address = public_url(reverse("address-proof", args=[name]))
            reply = pool.request("GET", address, preload_content=False)
            if reply.read(len(proof)) == proof:
                return ""
    except NameResolutionError:
        return "Its host name is not known."
    except SSLError:
        return "Its HTTPS certificate is missing or not trusted."
    except HTTPError:
        return "Nothing answers there."
    finally:
        proof_file(name).unlink()
    if target := reply.get_redirect_location():
        if target == address:
            return "It redirects to itself. The proxy must send the header X-Forwarded-Proto."
        return f"It redirects to {target.removesuffix(f'address-check/{name}/')[:200]}."
    if reply.status >= 500:
        return f"A server answers there with error {reply.status}."
    return "Another site answers there, or another installation of goldstd."
