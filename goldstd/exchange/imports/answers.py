"""Importing answers.

One bad row refuses the whole file. The row may belong to any answer, which would otherwise be
stored without it, and an answer that came in later would have lost its place among the first five.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any, cast

from django.db.models import F, Q

from annotator.document import WordClasses
from annotator.text import alt_keywords
from goldstd.collect.ballots import add_ballots, new_ballot
from goldstd.collect.descriptions import descriptions_notice
from goldstd.collect.erasures import Erased
from goldstd.collect.imported import Outcome, OutsideAnswer, add_answers, is_asking
from goldstd.collect.participants import stand_in_for
from goldstd.collect.seats import settle
from goldstd.collect.undoing import set_aside
from goldstd.corpus.tables import check_columns
from goldstd.database import batches, study_transaction
from goldstd.errors import Refusal
from goldstd.exchange.imports.answer_table import FileAnswer, read_answer_table
from goldstd.exchange.imports.cells import normal_form
from goldstd.exchange.imports.coco import is_coco, read_coco
from goldstd.exchange.imports.findings import Findings
from goldstd.exchange.imports.identities import People, check_newcomers, check_one_server
from goldstd.exchange.imports.item_finder import ItemFinder
from goldstd.exchange.imports.label_studio import is_label_studio, read_label_studio
from goldstd.exchange.imports.layouts import FIELDS
from goldstd.models import Answer, AnswerImport, Ballot, Job, Study, Task
from goldstd.wording import counted, plural


def import_answers(
    study: Study,
    stream: IO[bytes],
    name: str,
    progress: Callable[[str, int, int], None],
    *,
    simulated: bool = False,
    skip_unknown: bool = False,
    field: str = "",
    columns: Sequence[str] = (),
    new_people: bool = False,
    server: int = 0,
    job: Job | None = None,
) -> dict[str, Any]:
    """All that one `job` adds, however often it is stopped and finished, can be undone as one."""
    findings, people, erased = Findings(name, progress), People(study), Erased(study)
    items = ItemFinder(study, skip_unknown=skip_unknown)
    chosen = check_columns(columns, FIELDS)
    if from_label_studio := is_label_studio(stream, name):
        if chosen.keys() - {"item"}:
            raise Refusal(f"{name} is Label Studio's, where only the item can be chosen.")
        item_in = chosen.get("item", [""])[0]
        read = read_label_studio(stream, items, findings, field, item_in, server)
    elif is_coco(stream):
        if chosen:
            raise Refusal(f"{name} is a COCO file, which has no columns to choose.")
        read = read_coco(stream, items, findings)
    else:
        read = read_answer_table(stream, items, findings, columns, people.id_of)

    answers, rejected = [], []
    for given in read:
        answer = given._replace(participant=people.id_of(given.participant))
        if answer.is_extracted:
            answer = _with_keywords(answer, cast(WordClasses, study.word_classes), findings)
        if answer.rejection:
            findings.skip("answers that are rejected or are trials", answer.where, answer.rejection)
            rejected.append(answer)
        elif _may_come_in(given, erased, findings):
            answers.append(answer)
    marked, excluded = _check_marks(answers, findings)
    findings.refuse_if_any()
    if answers and from_label_studio and not server:
        check_one_server(study, answers, findings)
    if not new_people:
        check_newcomers(study, [a for a in answers if a.participant not in people.known], name)
    excluded_now = _exclude_rejected(study, rejected, answers, people, findings)
    if not answers and not excluded_now:
        findings.refuse_as_empty("answers to this study's items")

    answers.sort(key=lambda a: (a.item_id, a.order or 0, a.status == Answer.Status.SURPLUS, a.line))
    source = job and study.answer_imports.filter(job=job).first()
    source = source or study.answer_imports.create(job=job, name=name)
    writer = _Writer(source, findings, people, excluded, simulated=simulated or marked)
    for batch in batches(answers, 100):
        progress("Storing answers", writer.outcomes.total(), len(answers))
        writer.store(batch)
    return _report(study, writer.outcomes, findings)


def _with_keywords(answer: FileAnswer, word_classes: WordClasses, findings: Findings) -> FileAnswer:
    if not (keywords := alt_keywords(answer.description, word_classes)):
        message = "the description has no keyword, so its answer has none"
        findings.warn("descriptions with no keyword", answer.where, message)
    return answer._replace(keywords=keywords)


def _may_come_in(answer: FileAnswer, erased: Erased, findings: Findings) -> bool:
    if is_erased := answer.participant in erased:
        findings.skip("answers of erased people", answer.where, "this person was erased")
    return not is_erased


def _check_marks(answers: Iterable[FileAnswer], findings: Findings) -> tuple[bool, set[str]]:
    """Whether the file marks its answers as simulated, and whom it marks as excluded."""
    marks: dict[bool, int] = {}
    standings: dict[str, tuple[bool, int]] = {}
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
                was, line = standings.setdefault(answer.participant, (excluded, answer.line))
                if was != excluded:
                    raise Refusal(
                        f"{answer.where}: status disagrees with line {line}. A participant is "
                        "excluded with all their answers or not at all"
                    )
    return True in marks, {name for name, (excluded, _) in standings.items() if excluded}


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


class _Writer:
    def __init__(
        self,
        source: AnswerImport,
        findings: Findings,
        people: People,
        excluded: set[str],
        *,
        simulated: bool,
    ) -> None:
        self.outcomes: Counter[Outcome] = Counter()
        self._source, self._study = source, source.study
        self._findings = findings
        self._people = people
        self._excluded = excluded
        self._simulated = simulated

    def store(self, batch: list[FileAnswer]) -> None:
        study = self._study
        items = study.items.only("study", "duplicate_of").in_bulk({a.item_id for a in batch})
        with study_transaction(study.pk):
            erased = Erased(study)  # Someone may be erased while this runs.
            batch = [answer for answer in batch if _may_come_in(answer, erased, self._findings)]
            if not batch:
                return
            answers = [
                OutsideAnswer(
                    items[a.item_id],
                    self._people.person(a.participant, excluded=a.participant in self._excluded),
                    a.task,
                    a.keywords,
                    a.shown,
                    a.round,
                    typed=a.typed,
                    description=a.description,
                )
                for a in batch
            ]
            outcomes = add_answers(study, answers, simulated=self._simulated, source=self._source)
            # A round that nobody has answered yet keeps its item from passing for finished.
            rounds = sorted({(a.item_id, number) for a in batch for number in a.rounds or []})
            add_ballots(study, [new_ballot(study, items[i], "context", None, n) for i, n in rounds])
        self.outcomes.update(outcomes)
        self._point_out(batch, outcomes)

    def _point_out(self, batch: list[FileAnswer], outcomes: list[Outcome]) -> None:
        ballots = Ballot.objects.filter(item__in={answer.item_id for answer in batch})
        pools = {(b.item_id, b.round): b.words for b in ballots.filter(task=Task.CONTEXT)}
        stored = Answer.objects.filter(ballot__in=ballots).values_list(
            "ballot__item", "ballot__task", "ballot__round", "participant", "status"
        )
        statuses = {row[:-1]: row[-1] for row in stored}
        warn = self._findings.warn
        for answer, outcome in zip(batch, outcomes, strict=True):
            person = self._people.known[answer.participant]
            if outcome == Outcome.CLASHES:
                message = f"{person} already has another answer for this item, and that one stands"
                warn("clashes", answer.where, message)
                continue
            status = statuses.get((answer.item_id, answer.task, answer.round, person.pk))
            if answer.status not in (None, status):
                message = (
                    f"this answer is {answer.status} in the file but {status} here, where "
                    "the study's own exclusions and number of people per image decide"
                )
                warn("answers with another status here", answer.where, message)
            elif status == Answer.Status.SURPLUS and not answer.status:
                message = "kept as surplus, since its item already has enough answers"
                warn("surplus answers", answer.where, message)
            if answer.task == Task.CONTEXT:
                pool = pools.get((answer.item_id, answer.round))
                self._point_out_ticks(answer, pool if answer.shown is None else answer.shown)

    def _point_out_ticks(self, answer: FileAnswer, shown: list[str] | None) -> None:
        for tick in answer.keywords:
            if shown is not None and normal_form(tick) not in shown:
                message = "a word that was not among those shown is ticked, and the tick is kept"
                self._findings.warn("ticks of words that were not shown", answer.where, message)


def _report(study: Study, outcomes: Counter[Outcome], findings: Findings) -> dict[str, Any]:
    added, known = outcomes[Outcome.ADDED], outcomes[Outcome.ALREADY_THERE]
    clashes = outcomes[Outcome.CLASHES]
    summary = f"Imported {counted(added, 'simulated answer' if study.simulated else 'answer')}."
    summary += f" Already there: {known:,}." * bool(known)
    summary += f" Left out for clashing with a stored answer: {clashes:,}." * bool(clashes)
    summary += f" Skipped: {findings.skipped:,}." * bool(findings.skipped)
    warnings = findings.warnings()
    if notice := descriptions_notice(study):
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
    return usual if usual < study.people_per_item and not is_asking(study) else None
