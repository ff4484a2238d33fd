"""Importing answers.

One bad row refuses the whole file. The row may belong to any answer, which would otherwise be
stored without it, and an answer that came in later would have lost its place among the first five.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any, cast

from django.core.files import File
from django.db.models import F, Q

from annotator.document import WordClasses
from annotator.text import Language, alt_keywords
from goldstd.collect import imported
from goldstd.collect.assignments import settle
from goldstd.collect.ballots import add_ballots, new_ballot, outside_sample
from goldstd.collect.imported import Outcome, OutsideAnswer, not_undone
from goldstd.collect.imports.json_files import label_studio_tasks, read_captions, read_label_studio
from goldstd.collect.imports.layouts import FIELDS, ItemFinder, check_can_extract
from goldstd.collect.imports.tables import FileAnswer, read_answer_table
from goldstd.collect.imports.undoing import set_aside
from goldstd.collect.participants import (
    Erased,
    exclude,
    folded_id,
    participant_for,
    stand_in_for,
    tidy_id,
)
from goldstd.core.database import batches, study_transaction
from goldstd.core.errors import Refusal
from goldstd.core.options import columns_option, option
from goldstd.core.wording import counted, plural
from goldstd.files.findings import Findings
from goldstd.files.tables import check_columns
from goldstd.files.text import MAX_TEXT_BYTES, is_coco, opening, quoted, read_json
from goldstd.jobs.execution import Progress, job_kind, progress_of
from goldstd.jobs.uploads import enqueue_with_file, uploaded
from goldstd.models import Answer, Ballot, Job, Participant, Study, Task

LANGUAGE_ADVICE = "If the study should be in another language, change that in its settings first."
SCRIPT_ADVICE = "If these answers are meant, import them again and say so."
NEW_PEOPLE_ADVICE = "If they are all new to the study, import it again and say so."
SERVER_ADVICE = "Import it again with the server's number: 1 for the first, 2 for another."
_PSEUDONYM = re.compile(r"P-[0-9a-f]{6}")


@dataclass(frozen=True)
class AnswersImport:
    file: File[bytes] = option(
        help="A table (CSV, Excel, JSON Lines or Parquet), Label Studio's JSON export or, in an "
        "English study, COCO's, Flickr's or Karpathy's captions.",
        positional=True,
    )
    field: str = option(
        "",
        "Only if its project has several: the one that holds the keywords.",
        label="Label Studio field",
        longest=200,
    )
    server: int | None = option(
        None,
        "Only for a further project: 1 if it is on the first one's server, 2 if not.",
        label="Label Studio server",
        least=1,
        most=99,
    )
    new_people: bool = option(
        False,
        "Only for a study that was restored from a bundle, and so lacks people's ids.",
        label="Unknown ids are new people",
    )
    simulated: bool = option(
        False,
        "They are marked as simulated everywhere, and the study then takes no real ones.",
        label="A program made these answers",
    )
    other_script: bool = option(False, label="Accept another script than the study's")
    skip_unknown: bool = option(False, label="Skip items that are not in this study")
    columns: Sequence[str] = columns_option("participant=WorkerId")


class People:
    """A study's people, by id or pseudonym. Those who are stored apart stay apart."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.known: dict[str, Participant] = {}
        self._spellings: dict[str, str] = {}
        for person in study.participants.order_by("pk"):
            for name in (person.platform_id, person.pseudonym):
                self.known.setdefault(name, person)
                self._spellings.setdefault(folded_id(name), person.platform_id)

    def id_of(self, name: str) -> str:
        """As it is stored, or else as the file first gave it."""
        if person := self.known.get(name) or self.known.get(tidy_id(name)):
            return person.platform_id
        return self._spellings.setdefault(folded_id(name), tidy_id(name))

    def person(self, name: str, *, excluded: bool) -> Participant:
        """Found, or else created. The file can exclude only a newcomer."""
        if name not in self.known:
            self.known[name] = person = participant_for(self._study, name)
            if _PSEUDONYM.fullmatch(name):  # So that both studies' exports call them the same.
                person.pseudonym = name
                person.save(update_fields=["pseudonym"])
            if excluded:
                exclude(person)
        return self.known[name]


def start_answers_import(study: Study, given: AnswersImport) -> Job:
    check_columns(given.columns, FIELDS)
    options = {name: getattr(given, name) for name in ("simulated", "skip_unknown", "field")}
    # Left out if empty, so that repeating an old stopped import finishes that job.
    later = {name: getattr(given, name) for name in ("new_people", "server", "other_script")}
    later["columns"] = list(given.columns)
    options |= {name: value for name, value in later.items() if value}
    file = given.file
    return enqueue_with_file(answers_job, study, file, MAX_TEXT_BYTES, personal=True, **options)


@job_kind("exchange.answers", "Importing answers", changes_study=True, page="exchange-imported")
def answers_job(job: Job, path: str, name: str, **options: Any) -> dict[str, Any]:
    with uploaded(job, path, name) as stream:
        return import_answers(job.study, stream, name, progress_of(job), job=job, **options)


def import_answers(
    study: Study, stream: IO[bytes], name: str, progress: Progress, **options: Any
) -> dict[str, Any]:
    """The options are `AnswersImport`'s, and perhaps a `job`.

    All that one job adds, however often it is stopped and finished, can be undone as one.
    """
    job, asked = options.pop("job", None), AnswersImport(File(stream), **options)
    (language := study.language).prepare()
    findings, people, erased = Findings(name, progress), People(study), Erased(study)
    items = ItemFinder(study, skip_unknown=asked.skip_unknown)
    chosen = check_columns(asked.columns, FIELDS)
    if (tasks := label_studio_tasks(stream, findings)) is not None:
        if chosen.keys() - {"item"}:
            raise Refusal(f"{name} is Label Studio's, where only the item can be chosen.")
        item_in = chosen.get("item", [""])[0]
        read = read_label_studio(tasks, items, findings, asked.field, item_in, asked.server or 1)
    elif is_coco(opening(stream)):
        if chosen:
            raise Refusal(f"{name} is a COCO file, which has no columns to choose.")
        read = read_captions(read_json(stream, name, findings.note), items, findings)
    else:
        read = read_answer_table(stream, items, findings, asked.columns, people.id_of)

    answers, rejected = [], []
    for given in read:
        answer = given._replace(participant=people.id_of(given.participant))
        if answer.is_extracted:
            check_can_extract(name, language)
            word_classes = cast(WordClasses, study.word_classes)
            keywords = alt_keywords(answer.description, word_classes, language)
            answer = answer._replace(keywords=keywords)
            if not keywords:
                message = "the description has no keyword, so its answer has none"
                findings.warn("descriptions with no keyword", answer.where, message)
        if answer.rejection:
            findings.skip("answers that are rejected or are trials", answer.where, answer.rejection)
            rejected.append(answer)
        elif _may_come_in(given, erased, findings):
            answers.append(answer)
    marked, excluded = _check_marks(answers, findings)
    simulated = asked.simulated or marked
    findings.refuse_if_any()
    if not asked.other_script:
        _check_script(answers, name, language)
    if answers and tasks and not asked.server:
        check_one_server(study, answers, findings)
    if not asked.new_people:
        check_newcomers(study, [a for a in answers if a.participant not in people.known], name)
    excluded_now = _exclude_rejected(study, rejected, answers, people, findings)
    if not answers and not excluded_now:
        findings.refuse_as_empty("answers to this study's items")

    answers.sort(key=lambda a: (a.item_id, a.order or 0, a.status == Answer.Status.SURPLUS, a.line))
    source = job and study.answer_imports.filter(job=job).first()
    source = source or study.answer_imports.create(job=job, name=name)
    outcomes: Counter[Outcome] = Counter()
    for batch in batches(answers, 100):
        progress("Storing answers", outcomes.total(), len(answers))
        items_of = study.items.only("study", "duplicate_of").in_bulk({a.item_id for a in batch})
        with study_transaction(study.pk):
            erased = Erased(study)  # Someone may be erased while this runs.
            if not (batch := [each for each in batch if _may_come_in(each, erased, findings)]):
                continue
            new = []
            for a in batch:
                person = people.person(a.participant, excluded=a.participant in excluded)
                said = (a.task, a.keywords, a.shown, a.round, a.typed, a.description)
                new.append(OutsideAnswer(items_of[a.item_id], person, *said))
            stored = imported.add_answers(study, new, simulated=simulated, source=source)
            # A round that nobody has answered yet keeps its item from passing for finished.
            rounds = sorted({(a.item_id, number) for a in batch for number in a.rounds or []})
            unanswered = [new_ballot(study, items_of[i], "context", None, n) for i, n in rounds]
            add_ballots(study, unanswered)
        outcomes.update(stored)
        _point_out(batch, stored, people, findings, language)
    return _report(study, outcomes, findings)


def _may_come_in(answer: FileAnswer, erased: Erased, findings: Findings) -> bool:
    if is_erased := answer.participant in erased:
        findings.skip("answers of erased people", answer.where, "this person was erased")
    return not is_erased


def _check_script(answers: Sequence[FileAnswer], name: str, language: Language) -> None:
    """A stray answer is its giver's doing. Over a third of them is a study's wrong language."""
    texts = [text for a in answers if (text := a.description or ", ".join(a.keywords))]
    others = list(filter(language.is_other_script, texts))
    if 3 * len(others) <= len(texts):
        return
    letters = filter(str.isalpha, "".join(others[:100]))
    # Unicode's name for a letter begins with its script.
    [(script, _)] = Counter(unicodedata.name(c, "CJK").split()[0] for c in letters).most_common(1)
    written = "Chinese characters" if script == "CJK" else f"the {script.title()} script"
    raise Refusal(
        f"Nothing was imported. This study is in {language.name}, but {name} has "
        f"{counted(len(others), 'answer')} in {written}, such as {quoted(others[0])}. "
        f"{LANGUAGE_ADVICE} {SCRIPT_ADVICE}"
    )


def _check_marks(answers: Iterable[FileAnswer], findings: Findings) -> tuple[bool, set[str]]:
    """Whether the file marks its answers as simulated, and whom it marks as excluded."""
    marks: dict[bool, int] = {}
    excluded_at: dict[str, tuple[bool, int]] = {}
    for answer in answers:
        with findings.noting():
            if answer.simulated is not None:
                marks.setdefault(answer.simulated, answer.line)
                if (line := marks.get(not answer.simulated)) is not None:
                    raise Refusal(
                        f"{answer.where}: simulated differs from line {line}. Simulated and real "
                        "answers never mix, so put them in separate files and studies"
                    )
            if answer.status:
                excluded = answer.status == Answer.Status.EXCLUDED
                was, line = excluded_at.setdefault(answer.participant, (excluded, answer.line))
                if was != excluded:
                    raise Refusal(
                        f"{answer.where}: status disagrees with line {line}. A participant is "
                        "excluded with all their answers or not at all"
                    )
    return True in marks, {name for name, (excluded, _) in excluded_at.items() if excluded}


def _exclude_rejected(
    study: Study,
    rejected: list[FileAnswer],
    accepted: list[FileAnswer],
    people: People,
    findings: Findings,
) -> int:
    """Those that an earlier file brought in. They are listed as an undone import of their own."""

    def said(a: FileAnswer) -> tuple[str, int, str, int, frozenset[str]]:
        return a.participant, a.item_id, a.task, a.round, frozenset(a.keywords)

    name, count = f"{findings.name}, rejected rows", 0
    theirs = {said(answer) for answer in rejected if answer.participant in people.known}
    for who, item, task, number, words in theirs.difference(map(said, accepted)):
        person = people.known[who]
        with study_transaction(study.pk):
            ballot = Ballot.objects.filter(item=item, task=task, round=number)
            whose = Q(participant=person) | Q(participant__undone_for=person)
            stored = Answer.objects.filter(whose, ballot__in=ballot, imported=True)
            for answer in (each for each in stored if set(each.keywords) == words):
                source, _ = study.answer_imports.get_or_create(name=name, job=None)
                Answer.objects.filter(pk=answer.pk).update(source=source)
                if answer.participant == person:
                    set_aside([answer], stand_in_for(person))
                    settle([answer.ballot_id])
                count += 1
    if count:
        findings.note(f"Excluded, since this file rejects them: {counted(count, 'stored answer')}.")
    return count


def _point_out(
    batch: list[FileAnswer],
    outcomes: list[Outcome],
    people: People,
    findings: Findings,
    language: Language,
) -> None:
    ballots = Ballot.objects.filter(item__in={answer.item_id for answer in batch})
    pools = {(b.item_id, b.round): b.words for b in ballots.filter(task=Task.CONTEXT)}
    stored = Answer.objects.filter(ballot__in=ballots).values_list(
        "ballot__item", "ballot__task", "ballot__round", "participant", "status"
    )
    statuses = {row[:-1]: row[-1] for row in stored}
    for answer, outcome in zip(batch, outcomes, strict=True):
        person = people.known[answer.participant]
        if outcome == Outcome.CLASHES:
            message = f"{person} already has another answer for this item, and that one stands"
            findings.warn("clashes", answer.where, message)
            continue
        status = statuses.get((answer.item_id, answer.task, answer.round, person.pk))
        if answer.status not in (None, status):
            message = (
                f"this answer is {answer.status} in the file but {status} here, where "
                "the study's own exclusions and number of people per image decide"
            )
            findings.warn("answers with another status here", answer.where, message)
        elif status == Answer.Status.SURPLUS and not answer.status:
            message = "kept as surplus, since its item already has enough answers"
            findings.warn("surplus answers", answer.where, message)
        shown = pools.get((answer.item_id, answer.round)) if answer.shown is None else answer.shown
        for tick in answer.keywords if answer.task == Task.CONTEXT else []:
            if shown is not None and language.normalise(tick) not in shown:
                message = "a word that was not among those shown is ticked, and the tick is kept"
                findings.warn("ticks of words that were not shown", answer.where, message)


def _report(study: Study, outcomes: Counter[Outcome], findings: Findings) -> dict[str, Any]:
    added, known, clashes = (outcomes[each] for each in Outcome)
    summary = f"Imported {counted(added, 'simulated answer' if study.simulated else 'answer')}."
    others = {"Already there": known, "Left out for clashing with a stored answer": clashes}
    others["Skipped"] = findings.skipped
    summary += "".join(f" {label}: {count:,}." for label, count in others.items() if count)
    warnings = findings.warnings() + outside_sample(study)
    if notice := imported.descriptions_notice(study):
        warnings.append(notice)
    if short := study.ballots.filter(answered__gt=0, answered__lt=F("seats")).count():
        warnings.append(
            f"Scores cover only images with all their answers, and {short:,} "
            f"{plural(short, 'has', 'have')} too few so far. This study asks for "
            f"{counted(study.people_per_item, 'person', 'people')} per image."
        )
    counts = {"added": added, "already_there": known, "clashes": clashes}
    counts |= {"skipped": findings.skipped, "given": outcomes.total() + findings.skipped}
    return {"summary": summary, "warnings": warnings, **counts}


def fitting_people(study: Study) -> int | None:
    """How many answers most images have, if that is too few and nobody is being asked for more."""
    counts = Counter(study.ballots.filter(answered__gt=0).values_list("answered", flat=True))
    usual = max(sorted(counts), key=counts.__getitem__, default=study.people_per_item)
    return usual if usual < study.people_per_item and not imported.is_asking(study) else None


def check_newcomers(study: Study, newcomers: Sequence[FileAnswer], name: str) -> None:
    """Refuse people who may be in the study already, or have left it, under no id that we know."""
    named = {a.participant for a in newcomers if not _PSEUDONYM.fullmatch(a.participant)}
    theirs = {(a.item_id, a.task) for a in newcomers if a.participant in named}
    without_id = study.participants.filter(platform_id=F("pseudonym"), undone_for=None)
    answered = not_undone(study).filter(participant__in=without_id)
    if named and (
        Erased(study).unknown
        or without_id.filter(withdrawn=True).exists()
        or not theirs.isdisjoint(answered.values_list("ballot__item", "ballot__task"))
    ):
        raise Refusal(
            f"Nothing was imported. {name} has {counted(len(named), 'person', 'people')} with an "
            "unknown id, and this study lacks the ids of some who answered, withdrew or were "
            "erased, as after restoring a bundle. So the same person could count twice, or count "
            f"again. {NEW_PEOPLE_ADVICE}"
        )


def check_one_server(study: Study, answers: Sequence[FileAnswer], findings: Findings) -> None:
    """Every Label Studio server numbers its users from 1, and no export names its server."""
    earlier = not_undone(study).filter(participant__platform_id__regex="^label-studio-[0-9]+$")
    columns = ("participant__platform_id", "ballot__item", "keywords")
    in_task = earlier.filter(ballot__task=answers[0].task).values_list(*columns)
    stored = {(person, item, tuple(words)) for person, item, words in in_task}
    # A later export of a project holds all that an earlier one did.
    if stored - {(a.participant, a.item_id, tuple(a.keywords)) for a in answers}:
        raise Refusal(
            f"Nothing was imported. This study has Label Studio answers that are not in "
            f"{findings.name}, which may be from another server, where the same user numbers are "
            f"other people. {SERVER_ADVICE}"
        )
    if not stored and earlier.exists():
        findings.note(
            "These users were taken to be those of the other task's Label Studio server. If they "
            "are not, undo this import and repeat it with 2 as the server's number."
        )
