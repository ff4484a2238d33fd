"""The ids that people arrive with. None is signed, and a link can leave one unfilled."""

import re
import secrets

from django.db.models import Q

from goldstd.collect.ids import folded_id, tidy_id
from goldstd.errors import Refusal
from goldstd.models import Link, Study

LONGEST_ID = 200

# The marks of the platforms' templates: {{%PROLIFIC_PID%}}, ${e://Field/id}, %SURVEY_CODE%, [ID].
_TEMPLATE_MARKS = re.compile(r"[{}\[\]<>%$\ufffd]")
# What stands in for an id in instructions, and what a script writes when it has none.
_STAND_INS = re.compile(
    r"(your|my|the)?"
    r"(participant|prolific|worker|user|student|session|study|survey|sona(?=.)|assignment|response)?"
    r"(p?id|code)?(here|notavailable)?"
    r"|null|none|nil|nan|na|notapplicable|undefined|unknown|anonymous"
)
_NAMES = ("Nan", "Na", "Nil")
"""Written just so, these are people."""
_PROLIFIC_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


class BadId(Refusal):
    pass


def checked_id(link: Link, given: str) -> str:
    """The id as it is stored. One that strangers might share is refused."""
    platform_id = tidy_id(given)
    if link.kind == Link.Kind.PERSONAL:
        invited = link.study.invitations.filter(revoked=False)
        if not (platform_id.isprintable() and invited.filter(code=platform_id).exists()):
            raise BadId(
                "This invitation is incomplete or no longer valid. "
                "Please open the whole address that you were sent."
            )
        return platform_id
    if not platform_id:
        raise BadId("Your participant id is missing.")
    if len(platform_id) > LONGEST_ID or not platform_id.isprintable():
        raise BadId(f"A participant id is plain text of at most {LONGEST_ID} characters.")
    letters = "".join(filter(str.isalnum, platform_id.casefold()))
    stands_in = _STAND_INS.fullmatch(letters) and platform_id not in _NAMES
    if stands_in or _TEMPLATE_MARKS.search(platform_id):
        raise BadId(f"Your participant id was not filled in: “{platform_id}” is a placeholder.")
    if link.kind == Link.Kind.PROLIFIC and not _PROLIFIC_ID.fullmatch(platform_id):
        raise BadId(f"“{platform_id}” is not a Prolific id, which has only letters and digits.")
    return platform_id


def prolific_id(given: str | None) -> str:
    """The id of a study or a submission. Empty if it was left unfilled, or is none."""
    given = tidy_id(given or "")
    return given if len(given) <= 64 and _PROLIFIC_ID.fullmatch(given) else ""


def as_first_given(study: Study, platform_id: str) -> str:
    """The id with the capitals that it is stored in, or as it is if nobody has it yet.

    People who are already stored with ids that differ only so stay apart.
    """
    folded = folded_id(platform_id)
    # The databases can compare only plain letters.
    may_be = Q(platform_id__iexact=folded) | Q(platform_id__regex="[^!-~]")
    ids = study.participants.filter(may_be).order_by("pk").values_list("platform_id", flat=True)
    alike = [stored for stored in ids if folded_id(stored) == folded]
    return alike[0] if alike and platform_id not in alike else platform_id


def new_volunteer_id() -> str:
    return f"volunteer-{secrets.token_hex(8)}"
