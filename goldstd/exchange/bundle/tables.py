"""What a bundle carries, table by table, and what it leaves out.

The names here are the format. To add one, raise `VERSION` and list it in `ADDED`. An older bundle's
rows then get the field's default.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Model, QuerySet

from goldstd import models
from goldstd.models import Study

FORMAT, VERSION = "goldstd-bundle", 3

_SECRET = "a live secret: a new one is drawn"
_DERIVED = "worked out again"
_ACCOUNT = "researchers' accounts belong to an installation"
_PROLIFIC = "Prolific's ids lead to people, and payments belong to an installation"


@dataclass(frozen=True)
class Table:
    name: str
    model: type[Model]
    carried: str
    """The fields, apart by spaces. A foreign key is the number of a line in its table."""
    study: str = "study"
    """The lookup that leads from a row to its study."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Each other field, with the reason."""
    people_by: str = ""
    """Rows about people go in this order, with days for times: a platform knows who came when."""
    restored: Callable[[dict[str, Any]], dict[str, Any]] = lambda row: {}
    """Values for fields that are left out and cannot take their defaults."""

    @property
    def fields(self) -> list[Any]:
        return [self.model._meta.get_field(name) for name in self.carried.split()]

    @property
    def path(self) -> str:
        return f"tables/{self.name}.jsonl"

    def rows(self, study: Study) -> QuerySet[Any]:
        return self.model._default_manager.filter(**{self.study: study.pk})


def _because(reason: str, fields: str) -> dict[str, str]:
    return dict.fromkeys(fields.split(), reason)


STUDY = Table(
    "study",
    Study,
    "name title created people_per_item keywords_per_answer cutoffs pool_depth word_classes"
    " annotated show_text lease_minutes simulated",
    study="pk",
    left_out=_because(_ACCOUNT, "owner members") | _because("of one installation", "uid revision"),
)
# A table refers only to itself and to those above it.
TABLES = (
    Table(
        "items",
        models.Item,
        "key split image image_name duplicate_of imported_digest title caption alt"
        " paragraphs_before_image source_url licence credit extra text held_back page doubts"
        " key_is_given",
        left_out=_because(_DERIVED, "shown_image thumbnail image_sha256 fingerprint width height")
        | {"imported_by": "jobs are not carried"},
    ),
    Table("models", models.TrainedModel, "fingerprint system chosen file created"),
    Table(
        "replies", models.Reply, "key text model prompt_tokens reply_tokens cut_off refused created"
    ),
    Table(
        "runs",
        models.Run,
        "system built_in label state error caption version parameters seed word_classes knowledge"
        " knowledge_fingerprint learnt_from learnt_in learnt_on chosen trained_model fingerprint"
        " covered failures without_text created asked_for hidden former_labels usage",
    ),
    Table(
        "outputs", models.Output, "run item error words neighbours raw reply", study="run__study"
    ),
    Table("rounds", models.Round, "number depth frozen", left_out={"runs": "see pooled_runs"}),
    Table("pooled_runs", models.Round.runs.through, "round run", study="round__study"),
    Table(
        "participants",
        models.Participant,
        "pseudonym joined excluded withdrawn undone_for",
        people_by="pseudonym",
        left_out={"platform_id": "it leaves an installation only in payment lists"},
        restored=lambda row: {"platform_id": row["pseudonym"]},
    ),
    Table("erasures", models.Erasure, "id_hash pseudonym_hash key_check"),
    Table(
        "ballots",
        models.Ballot,
        "item task round offered set_aside seats words",
        left_out=_because(_DERIVED, "picture answered taken claimed lot"),
        restored=lambda row: {"picture": row["item_id"]},
    ),
    Table(
        "assignments",
        models.Assignment,
        "ballot participant task state secret shown",
        study="ballot__study",
        people_by="ballot",
        left_out={"lease_ends": "nobody is at work in a restored study"},
    ),
    Table(
        "answer_imports",
        models.AnswerImport,
        "name created",
        left_out={"job": "jobs are not carried"},
    ),
    Table(
        "answers",
        models.Answer,
        "assignment ballot participant status keywords typed shown_words sent seconds imported"
        " simulated description pasted source",
        study="ballot__study",
        people_by="ballot",
    ),
    Table("gold_rules", models.GoldRule, "task rule"),
    Table(
        "gold_edits",
        models.GoldEdit,
        "word into made undone",
        left_out=_because(_ACCOUNT, "made_by undone_by"),
    ),
    Table("versions", models.Version, "name frozen file sha256 summary material"),
    Table("former_pictures", models.FormerPicture, "image_sha256 shown_image thumbnail removed"),
    Table("consents", models.Consent, "version text created"),
    Table(
        "briefings",
        models.Briefing,
        "task instructions example example_item question right_answer wrong_answers",
    ),
    Table(
        "links",
        models.Link,
        "task kind created name images_per_person comprehension_check attention_checks"
        " failures_to_stop platform id_parameter",
        left_out={"code": _SECRET, "state": "every restored link is revoked"}
        | _because(
            "they claim pay", "completion_code no_consent_code failed_attention_code return_url"
        ),
        restored=lambda row: {"state": models.Link.State.REVOKED},
    ),
    Table(
        "enrolments",
        models.Enrolment,
        "link participant consent consented briefed wrong_choices checks_passed checks_failed"
        " answered outcome finished",
        study="link__study",
        people_by="participant__pseudonym",
        left_out=_because(_SECRET, "first_token later_token code earlier_code browsers")
        | _because(_PROLIFIC, "prolific_study prolific_submission excluded_before_return")
        | _because(
            _PROLIFIC, "images_per_person attention_checks failures_to_stop payments_unknown"
        ),
        restored=lambda row: {"payments_unknown": True},
    ),
    Table("reports", models.Report, "assignment reason note sent", people_by="assignment__ballot"),
    Table(
        "withdrawals",
        models.WithdrawalRequest,
        "participant sent",
        study="participant__study",
        people_by="participant__pseudonym",
    ),
)

ADDED = {
    2: "versions.material former_pictures"
    " items.page items.doubts ballots.set_aside items.key_is_given answers.description"
    " runs.without_text erasures answers.pasted"
    " replies runs.hidden runs.former_labels runs.usage outputs.raw outputs.reply"
    " answer_imports answers.source participants.undone_for"
    " links.platform links.id_parameter",
    3: "replies.refused",
}
"""The tables and fields that each version brought."""


def in_version(name: str, version: int) -> bool:
    """Whether a bundle of that version has a table, or a "table.field"."""
    return not any(name in names.split() for since, names in ADDED.items() if since > version)


LEFT_OUT = {
    **_because(_ACCOUNT, "ApiToken FailedLogin SignUpLink"),
    **_because("work on one installation", "Job Worker ImportNote Promise"),
    **_because(_DERIVED, "Derived TextGold"),
    **_because(_PROLIFIC, "PaymentList ProlificStudy Submission"),
    "ShareLink": _SECRET,
    "Invitation": "volunteers' names and codes are as private as platform ids",
}
"""The models that no table carries, with the reason. Rows of a `Derived` are left out too."""
