"""What a bundle carries, table by table, and writing one.

The names here are the format. To add one, raise `VERSION` and list it in `ADDED`. An older bundle's
rows then get the field's default. A bundle leaves out what is worked out again, what belongs to an
installation (accounts, jobs, payments), live secrets, and the ids and names that lead to people.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import FileField, Model, Q, QuerySet

from goldstd import models
from goldstd.files.folders import MAX_ZIP_BYTES
from goldstd.golds.derive import WITHDRAWN, anyone_left, unused_edits, unused_words
from goldstd.models import Run, Study, Task
from goldstd.publish.exports import files
from goldstd.publish.exports.source import Source

FORMAT, VERSION = "goldstd-bundle", 3


@dataclass(frozen=True)
class Table:
    name: str
    model: type[Model]
    carried: str
    """The fields, apart by spaces. A foreign key is the number of a line in its table."""
    study: str = "study"
    """The lookup that leads from a row to its study."""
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


STUDY = Table(
    "study",
    Study,
    "name title created people_per_item keywords_per_answer cutoffs pool_depth word_classes"
    " annotated show_text lease_minutes simulated sample_seed sample_size sample_cutoff",
    study="pk",
)
# A table refers only to itself and to those above it.
TABLES = (
    Table(
        "items",
        models.Item,
        "key split image image_name duplicate_of imported_digest title caption alt"
        " paragraphs_before_image source_url licence credit extra text held_back page doubts"
        " key_is_given",
    ),
    Table("models", models.TrainedModel, "fingerprint system chosen file created"),
    Table("judges", models.Judge, "name parameters fingerprint finished error"),
    Table("judgements", models.Judgement, "judge item fits error", study="judge__study"),
    Table(
        "replies",
        models.Reply,
        "key text model prompt_tokens reply_tokens cut_off refused created judge",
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
    Table("rounds", models.Round, "number depth frozen"),
    Table("pooled_runs", models.Round.runs.through, "round run", study="round__study"),
    Table(
        "participants",
        models.Participant,
        "pseudonym joined excluded withdrawn undone_for",
        people_by="pseudonym",
        restored=lambda row: {"platform_id": row["pseudonym"]},
    ),
    Table("erasures", models.Erasure, "id_hash pseudonym_hash key_check"),
    Table(
        "ballots",
        models.Ballot,
        "item task round offered set_aside seats words",
        restored=lambda row: {"picture": row["item_id"]},
    ),
    Table(
        "assignments",
        models.Assignment,
        "ballot participant task state secret shown",
        study="ballot__study",
        people_by="ballot",
    ),
    Table("answer_imports", models.AnswerImport, "name created"),
    Table(
        "answers",
        models.Answer,
        "assignment ballot participant status keywords typed shown_words sent seconds imported"
        " simulated description pasted source",
        study="ballot__study",
        people_by="ballot",
    ),
    Table("gold_rules", models.GoldRule, "task rule"),
    Table("gold_edits", models.GoldEdit, "word into spelling made undone"),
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
        restored=lambda row: {"state": models.Link.State.REVOKED},
    ),
    Table(
        "enrolments",
        models.Enrolment,
        "link participant consent consented briefed wrong_choices checks_passed checks_failed"
        " answered outcome finished",
        study="link__study",
        people_by="participant__pseudonym",
        restored=lambda row: {"payments_unknown": True},
    ),
    Table("questions", models.Question, "text choices place"),
    Table(
        "question_replies",
        models.QuestionReply,
        "question participant text",
        study="question__study",
        people_by="participant__pseudonym",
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
    3: "replies.refused gold_edits.spelling questions question_replies"
    " judges judgements replies.judge study.sample_seed study.sample_size study.sample_cutoff",
}
"""The tables and fields that each version brought."""


def in_version(name: str, version: int) -> bool:
    """Whether a bundle of that version has a table, or a "table.field"."""
    return not any(name in names.split() for since, names in ADDED.items() if since > version)


_ABOUT = (
    "A whole goldstd study: items, runs, ballots, answers, edits and frozen versions. Restore it "
    "with `goldstd import_bundle FILE`. People appear only under pseudonyms, and it holds no "
    "link, completion code or withdrawn answer. It is a private copy: it has the original image "
    "files with their metadata, those that were held back, and people's replies to questions."
)


def write_bundle(source: Source, path: Path) -> None:
    _pack(source, folder := path.with_name("unpacked"))
    files.write_card(source, folder, [_ABOUT])
    files.zip_folder(folder, path)
    if path.stat().st_size > MAX_ZIP_BYTES:
        source.warnings.append(
            f"This bundle is larger than the {MAX_ZIP_BYTES // 10**9} GB that can be imported. "
            "To move or back up this study, copy the whole installation."
        )


def _pack(source: Source, folder: Path) -> None:
    going_in, taught = _going_in(source), _taught_by_leavers(source.study)
    lines: dict[type[Model], dict[int, int]] = {}

    def records(table: Table) -> Iterator[dict[str, Any]]:
        rows = table.rows(source.study).filter(going_in.get(table.name, Q()))
        rows, fields = rows.order_by(table.people_by or "pk", "pk"), table.fields
        ids = rows.values_list("pk", flat=True)
        lines[table.model] = {pk: line for line, pk in enumerate(ids, start=1)}
        for done, row in enumerate(rows.values(*table.carried.split()).iterator(200)):
            if done % 200 == 0:
                source.progress(f"Writing {table.name}", done, len(ids))
            if table.name == "outputs" and row["run"] in taught:
                row["neighbours"] = []
            yield {field.name: packed(table, field, row[field.name]) for field in fields}

    def packed(table: Table, field: Any, value: Any) -> Any:
        if isinstance(value, datetime):
            time = value.astimezone(UTC)
            return f"{time.date()}T00:00:00+00:00" if table.people_by else time.isoformat()
        if field.is_relation:
            # A run may use a model that belongs to another study.
            return lines[field.related_model].get(value)
        return _packed_file(value, folder) if isinstance(field, FileField) and value else value

    for table in TABLES:
        files.write_json_lines(folder / table.path, records(table), sort_keys=True)
    [study] = records(STUDY)
    header = {
        "format": FORMAT,
        "version": VERSION,
        **source.language,
        "study": study,
        "tables": {table.name: len(lines[table.model]) for table in TABLES},
    }
    files.write_json(folder / "bundle.json", header)


def _going_in(source: Source) -> dict[str, Q]:
    """By table, the rows that are carried, where that is not all of them (rule 18)."""
    finished = source.study.runs.exclude(state=Run.State.RUNNING)
    return {
        "models": ~Q(runs__in=_taught_by_leavers(source.study)),
        "runs": Q(pk__in=finished),
        "outputs": Q(run__in=finished),
        "pooled_runs": Q(run__in=finished),
        "assignments": ~Q(participant__in=WITHDRAWN),
        "answers": ~Q(participant__in=WITHDRAWN),
        "question_replies": ~Q(participant__in=WITHDRAWN),
        "reports": ~Q(assignment__participant__in=WITHDRAWN),
        "gold_edits": ~Q(pk__in=unused_edits(source.study)),
        "versions": Q(pk__in=list(_versions(source))),
    }


def _taught_by_leavers(study: Study) -> list[int]:
    """Runs whose models and neighbours may list the keywords of someone who has left."""
    taught = study.runs.filter(learnt_from__in=Task.values)
    return list(taught.values_list("pk", flat=True)) if anyone_left(study) else []


def _versions(source: Source) -> Iterator[int]:
    """A version's file never changes, so one with a leaver's words stays behind whole."""
    from goldstd.publish.versions import counts_a_leaver, read_version  # pydantic is slow to load.

    study = source.study
    for version in study.versions.order_by("pk"):
        frozen = read_version(version) if anyone_left(study) else None
        edited = [*frozen.merged, *frozen.spellings] if frozen else []
        if counts_a_leaver(version) or unused_words(study, edited, study.items.all()):
            source.warnings.append(
                f"Left out the version {version}, which may have the words of someone who has "
                "withdrawn or been erased. Freeze a new one."
            )
        else:
            yield version.pk


def _packed_file(stored: str, folder: Path) -> str:
    """Named by its content, so that it is kept once and can be checked."""
    file = Path(default_storage.path(stored))
    name = f"files/{files.sha256_of(file)}{file.suffix}"
    files.copy(file, folder / name)
    return name
