"""All that a participant's request needs to know about them, in one query."""

from typing import NamedTuple

from goldstd.database import sql
from goldstd.models import Enrolment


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
    images: int | None
    attention_checks: int
    comprehension_check: bool
    keywords_per_answer: int
    show_text: bool

    @property
    def images_left(self) -> int | None:
        return None if self.images is None else max(0, self.images - self.answered)

    def enrolment(self) -> Enrolment:
        return Enrolment.objects.select_related("link__study", "participant").get(
            pk=self.enrolment_id
        )


def find_visit(token: str) -> Visit | None:
    if not (token.isascii() and token.isalnum()):
        return None
    rows = sql(
        """
        SELECT e.id, p.id, e.first_token = %s, e.briefed, e.answered,
          e.checks_passed + e.checks_failed, e.outcome, e.finished IS NOT NULL, p.excluded,
          s.id, l.task, l.state, l.images_per_person, l.attention_checks, l.comprehension_check,
          s.keywords_per_answer, s.show_text
        FROM goldstd_enrolment e
        JOIN goldstd_participant p ON p.id = e.participant_id
        JOIN goldstd_link l ON l.id = e.link_id
        JOIN goldstd_study s ON s.id = l.study_id
        WHERE e.first_token = %s OR e.later_token = %s
        """,
        token,
        token,
        token,
    )
    return Visit(*rows[0]) if rows else None
