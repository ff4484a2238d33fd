"""All that a participant's request needs to know about them, in one query."""

from typing import NamedTuple

from django.utils.crypto import salted_hmac

from goldstd import sql
from goldstd.models import Enrolment

_TOKEN_LENGTH = 32
UNKNOWN = (
    "If you asked for your answers to be erased, that has been done, and nothing more is stored. "
    "Otherwise, please start again from the link that you were given."
)


class Visit(NamedTuple):
    enrolment_id: int
    participant_id: int
    has_first_token: bool
    briefed: bool
    answered: int
    checks_done: int
    outcome: str
    finished: bool
    excluded: bool
    study_id: int
    task: str
    link_state: str
    """For them: revoked, too, if their invitation is."""
    images: int | None
    attention_checks: int
    comprehension_check: bool
    keywords_per_answer: int
    show_text: bool
    browsers: str
    """The marks of those that have answered."""
    browser: str
    """This one's mark, which is the end of its token."""

    @property
    def has_answered_here(self) -> bool:
        return self.browser in self.browsers.split()

    @property
    def may_see_code(self) -> bool:
        """An id is no secret, and two people may type the same one."""
        vouched = self.browser == platform_mark(self.enrolment_id)
        return self.has_answered_here or vouched or not self.answered

    @property
    def images_left(self) -> int | None:
        return None if self.images is None else max(0, self.images - self.answered)

    def enrolment(self) -> Enrolment:
        return Enrolment.objects.select_related("link__study", "participant").get(
            pk=self.enrolment_id
        )


def platform_mark(enrolment_id: int) -> str:
    """For whoever arrives under the submission that the work was done for, in any browser."""
    return salted_hmac("browser", str(enrolment_id), algorithm="sha256").hexdigest()[:16]


def find_visit(token: str) -> Visit | None:
    if not (token.isascii() and token.isalnum() and len(token) <= 2 * _TOKEN_LENGTH):
        return None
    fields = sql.visit(token[:_TOKEN_LENGTH])
    return Visit(**fields, browser=token[_TOKEN_LENGTH:] or "-") if fields else None
