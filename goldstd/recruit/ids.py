"""The ids that people arrive with. None is signed, and a link can leave one unfilled."""

import re
import secrets
import unicodedata

from goldstd.errors import Refusal
from goldstd.models import Link

LONGEST_ID = 200

# The marks of the platforms' templates: {{%PROLIFIC_PID%}}, ${e://Field/id}, %SURVEY_CODE%, [ID].
_TEMPLATE_MARKS = re.compile(r"[{}\[\]<>%$\ufffd]")
# What stands in for an id in instructions, and what a script writes when it has none.
_STAND_INS = re.compile(
    r"(your|my|the)?(participant|prolific|worker|user|student|session|study)?(p?id)?(here)?"
    r"|null|none|nil|nan|undefined|unknown|anonymous"
)
_PROLIFIC_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


class BadId(Refusal):
    pass


def tidy_id(given: str) -> str:
    """Without what copying and pasting adds: spaces around it, and invisible characters."""
    composed = unicodedata.normalize("NFC", given)
    return " ".join("".join(c for c in composed if unicodedata.category(c) != "Cf").split())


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
    if _TEMPLATE_MARKS.search(platform_id) or _STAND_INS.fullmatch(letters):
        raise BadId(f"Your participant id was not filled in: “{platform_id}” is a placeholder.")
    if link.kind == Link.Kind.PROLIFIC and not _PROLIFIC_ID.fullmatch(platform_id):
        raise BadId(f"“{platform_id}” is not a Prolific id, which has only letters and digits.")
    return platform_id


def new_volunteer_id() -> str:
    return f"volunteer-{secrets.token_hex(8)}"
