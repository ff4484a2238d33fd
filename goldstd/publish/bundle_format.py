"""What a bundle carries, table by table, and reading one that anyone may have written.

The names here are the format. To add one, raise `VERSION` and list it in `ADDED`. An older bundle's
rows then get the field's default. A bundle leaves out what is worked out again, what belongs to an
installation (accounts, jobs, payments), live secrets, and the ids and names that lead to people.
"""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet

from goldstd import models
from goldstd.core.errors import Refusal, is_storable
from goldstd.files.folders import MAX_UNPACKED_BYTES, ZipFolder
from goldstd.models import Study
from goldstd.publish.headers import language_in, too_new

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
    " annotated show_text lease_minutes simulated",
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
    3: "replies.refused gold_edits.spelling questions question_replies",
}
"""The tables and fields that each version brought."""


def in_version(name: str, version: int) -> bool:
    """Whether a bundle of that version has a table, or a "table.field"."""
    return not any(name in names.split() for since, names in ADDED.items() if since > version)


_MAX_HEADER_BYTES = 1_000_000
_MAX_LINE_BYTES = 4_000_000
_FILE_NAME = re.compile(r"files/([0-9a-f]{64})(\.[A-Za-z0-9]{1,8})?")


class Bundle:
    """Opening one reads only its list of files and its header, so that is quick."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        self._zip = ZipFolder(stream, name)
        not_a_bundle = Refusal(
            f"{name} is not a goldstd bundle, or is cut short. "
            "`goldstd export STUDY --format bundle` makes one."
        )
        # Some browsers unpack a download, and zipping it again puts it all in a folder.
        headers = [
            path for path in self._zip.names() if re.fullmatch(r"([^/]+/)?bundle\.json", path)
        ]
        if len(headers) != 1:
            raise not_a_bundle
        self._top = headers[0].removesuffix("bundle.json")
        with self.blaming("bundle.json"):
            header = _parsed(self._zip.read(headers[0], _MAX_HEADER_BYTES))
        if header.get("format") != FORMAT or type(header.get("version")) is not int:
            raise not_a_bundle
        if header["version"] > VERSION:
            raise too_new(name, f"version {header['version']}", VERSION)
        language = language_in(header, name)
        self._version: int = header["version"]
        expected = {table.name for table in TABLES if in_version(table.name, self._version)}
        with self.blaming("bundle.json"):
            self.study = _checked_row(header.get("study"), self._fields(STUDY))
            self.study |= {"language_tag": language.tag, "normaliser": language.version}
            self.sizes: dict[str, int] = header.get("tables", {})
            if not isinstance(self.sizes, dict) or set(self.sizes) != expected:
                raise Refusal("it does not list the tables of its version")
            if not all(type(size) is int and 0 <= size < 10**9 for size in self.sizes.values()):
                raise Refusal("a table's number of rows is not a count")
        self.sizes = {table.name: self.sizes.get(table.name, 0) for table in TABLES}

    @contextmanager
    def blaming(self, where: str) -> Iterator[None]:
        try:
            yield
        except Damaged:
            raise
        except Refusal as refusal:
            raise Damaged(
                f"{self.name} is damaged, so nothing was imported. Export it again. "
                f"({where}: {str(refusal).rstrip('.')}.)"
            ) from None

    def rows(self, table: Table) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each row with the number of its line."""
        if not in_version(table.name, self._version):
            return
        fields, number = self._fields(table), 0
        with (
            self.blaming(table.path),
            self._zip.open(self._find(table.path), MAX_UNPACKED_BYTES) as file,
        ):
            for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
                if number > self.sizes[table.name]:
                    break
                with self.blaming(f"{table.path}, line {number}"):
                    row = _checked_row(_parsed(line), fields)
                yield number, row
            if number != self.sizes[table.name]:
                raise Refusal(f"it should have {self.sizes[table.name]:,} rows")

    def file(self, name: str, max_bytes: int) -> bytes:
        if not (named := _FILE_NAME.fullmatch(name)):
            raise Refusal("a file is not named by its checksum")
        content = self._zip.read(self._find(name), max_bytes)
        if hashlib.sha256(content).hexdigest() != named[1]:
            raise Refusal(f"{name} does not match its checksum")
        return content

    def _fields(self, table: Table) -> list[Any]:
        return [f for f in table.fields if in_version(f"{table.name}.{f.name}", self._version)]

    def _find(self, name: str) -> str:
        if not (found := self._zip.find(name, self._top)):
            raise Refusal(f"{name} is missing")
        return found


class Damaged(Refusal):
    """Says where in the bundle."""


def _checked_row(row: Any, fields: list[Any]) -> dict[str, Any]:
    if odd := {field.name for field in fields} ^ set(row if isinstance(row, dict) else ()):
        raise Refusal(f"the field {min(odd)[:40]!a} is missing or unknown")
    return {field.name: _checked_value(field, row[field.name]) for field in fields}


def _parsed(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Refusal("not one whole JSON object")
    return value


_DEEPEST = 100
_TYPES: dict[str, list[type]] = {"Boolean": [bool], "Float": [float, int], "JSON": [list, dict]}
"""By the kind of field. Any other holds a text, or a whole number."""


def _are_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def _are_neighbours(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict)
        and isinstance(each.get("sha256"), str)
        and isinstance(each.get("weight"), float | int)
        and _are_words(each.get("words"))
        for each in value
    )


_SHAPES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(["doubts", "refused", "choices"], _are_words),
    **dict.fromkeys(["words", "keywords", "typed", "shown_words", "former_labels"], _are_words),
    **dict.fromkeys(["cutoffs", "wrong_choices"], lambda value: isinstance(value, list)),
    "neighbours": _are_neighbours,
}
"""By a JSON field's name. Any other holds an object."""


def _checked_value(field: Any, value: Any) -> Any:
    if value is None and field.null:
        return None
    kind = field.get_internal_type().removesuffix("Field")
    types = _TYPES.get(kind, [int if field.is_relation or "Integer" in kind else str])
    shape = _SHAPES.get(field.name, lambda value: isinstance(value, dict))
    if type(value) not in types or (kind == "JSON" and not shape(value)):
        raise Refusal(f"{field.name} holds the wrong kind of value")
    if not _is_storable(value):
        raise Refusal(f"{field.name} holds a value that cannot be stored")
    choices = [choice for choice, _ in field.flatchoices]
    if choices and value not in choices and not (field.blank and value == ""):
        raise Refusal(f"{field.name} is none of {', '.join(sorted(choices))}")
    try:
        field.run_validators(value)
    except ValidationError as error:
        raise Refusal(f"{field.name}: {error.messages[0].rstrip('.')}") from None
    if kind != "DateTime":
        return value
    with suppress(ValueError, OverflowError):
        if (time := datetime.fromisoformat(value)).tzinfo:
            return time.astimezone(UTC)
    raise Refusal(f"{field.name} is not a time with its zone")


def _is_storable(value: Any, depth: int = 0) -> bool:
    if isinstance(value, str):
        return is_storable(value)
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < _DEEPEST and all(_is_storable(part, depth + 1) for part in parts)
    return not isinstance(value, float) or math.isfinite(value)
