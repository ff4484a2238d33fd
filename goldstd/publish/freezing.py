"""Freezing a version: its golds, runs and scores at one moment, and a second file of its pages."""

import hashlib
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import chain
from statistics import median
from typing import Any, cast

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Count, Max, Min, Q
from django.utils import timezone

from evaluation.answers import Edits
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.options import option
from goldstd.golds.derive import store_text_golds
from goldstd.golds.edits import edits_of
from goldstd.jobs.execution import Progress, job_kind, progress_of
from goldstd.jobs.queue import enqueue
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Answer, Gold, Job, Judge, Link, Run, Split, Study, Task, Version
from goldstd.publish.exports.files import as_json, fields_in, in_lines
from goldstd.publish.exports.source import Source, reading
from goldstd.publish.version_file import FORMAT, STRUCK_OUT, Answered, GoldEntry, SplitName, digest
from goldstd.publish.versions import clean_name, marks_of
from goldstd.recruit.payments import outcomes
from goldstd.recruit.prolific.returns import read_statuses_first, recorded_pay
from goldstd.recruit.questions import choice_counts
from goldstd.reports.build import agreement, build_report
from goldstd.reports.build import facts as facts_of
from goldstd.reports.choices import DEEPEST, OPTIONS, Choices
from goldstd.reports.evidence import NONE, Evidence
from goldstd.reports.systems import Marking
from goldstd.reports.voting import left_out_counts
from goldstd.results.reading import fields_of, our_fields, read_in_snapshot
from goldstd.runs.current import current_runs, display_name, unfinished_runs

_OF_AN_ITEM = (
    "key key_is_given split image_name image_sha256 width height title text caption alt "
    "paragraphs_before_image source_url licence credit extra"
)
_IN_THE_SUMMARY = ("rule", "left_out", "from_descriptions", "report")


@dataclass(frozen=True)
class NewVersion:
    name: str = option(longest=60, positional=True)
    split: str = option("test", label="Scores on", choices=OPTIONS["split"])
    average: str = option("micro", choices=OPTIONS["average"])


def start_freezing(study: Study, name: str, split: str = "test", average: str = "micro") -> Job:
    """All splits' golds are frozen, and the scores on one."""
    Choices(Gold.ALT, split, average)  # It refuses what cannot be scored.
    name, scoring = clean_name(name), {"split": split, "average": average}
    # A job that was killed may have stored its version already. Asking again finishes that job.
    job = study.jobs.filter(key=f"freeze:{name}", finished=None).first()
    if not job:
        _check_can_freeze(study, name)
        job = enqueue(freeze_version, study, key=f"freeze:{name}", name=name, scoring=scoring)
    if job.arguments["scoring"] != scoring:
        raise Conflict(
            f"“{name}” is being frozen with another split or average. Choose another name."
        )
    return job


@job_kind("versions.freeze", "Freezing a version")
def freeze_version(job: Job, name: str, scoring: dict[str, str]) -> dict[str, Any]:
    study = job.study
    # A worker may have died between storing the version and finishing the job.
    version = study.versions.filter(name=name, frozen__gte=job.created).first()
    version = version or freeze(study, name, scoring, progress_of(job))
    golds = version.summary["golds"]
    reports = {Gold(gold).label: golds[gold]["report"] for gold in Gold.values}
    warnings = [
        f"Answers for {gold} are still being collected. It holds only the finished images."
        for gold, report in reports.items()
        if report and report["collecting"]
    ]
    for run in version.summary.get("unfinished_runs", ()):
        warnings.append(f"Run {run} is unfinished, so the version does not hold it.")
    summary = f"Version “{name}” is frozen."
    return {"summary": summary, "version": name, "sha256": version.sha256, "warnings": warnings}


def _check_can_freeze(study: Study, name: str) -> None:
    if study.versions.filter(name=name).exists():
        raise Conflict(f"There is a version called “{name}”, and it never changes. Choose another.")
    check_settled(study)


def freeze(study: Study, name: str, scoring: dict[str, str], progress: Progress) -> Version:
    read_statuses_first(study)
    store_text_golds(study, progress)
    with reading(study, progress) as source:
        version = Version(study=source.study, name=name, frozen=timezone.now())
        _check_can_freeze(source.study, name)
        edits = edits_of(source.study)
        split, average = scoring["split"], scoring["average"]
        golds = {gold: _gold(source, Choices(gold, split, average)) for gold in Gold.values}
        _check_has_scores(golds, split)
        head = _head(source, name, version.frozen, edits)
        judge = Judge.current(study)
        head["judge"] = judge and _unless_a_place(judge.name)
        content = in_lines(head | {"golds": golds, "items": _items(source, edits, judge)}).encode()
        # What scoring does not need: a line on how the study was run, then one for each item.
        rows = [_methods(source), *(fields_in(item, _OF_AN_ITEM) for item in source.items)]
        pages = "".join(as_json(row) + "\n" for row in rows).encode()
        answered = [each for task in Task.values for each in source.golds(task).values()]
        people = {source.pseudonyms[vote.person] for each in answered for vote in each.answers}
        if choice_counts(study):  # They are also of people who answered only unfinished images.
            counted = study.participants.filter(answers__status=Answer.Status.COUNTED)
            people.update(counted.values_list("pseudonym", flat=True))
        # Its pages are shown from this.
        version.summary = {
            "simulated": source.study.simulated,
            "edits": len(edits),
            "golds": {
                gold: {key: facts[key] for key in _IN_THE_SUMMARY} | {"items": len(facts["items"])}
                for gold, facts in golds.items()
            },
            "counted": sorted(marks_of(people)),
            "unfinished_runs": [run.title for run in unfinished_runs(source.study)],
            **scoring,
            "material_sha256": hashlib.sha256(pages).hexdigest(),
        }
    return _store(version, content, pages)


def _check_has_scores(golds: dict[str, dict[str, Any]], split: str) -> None:
    if not any(gold["items"] for gold in golds.values()):
        raise Refusal(
            "No image has a finished gold, so there is nothing to freeze. "
            "Collect answers, or import items with captions or alt texts."
        )
    if not any(gold["report"] for gold in golds.values()):
        raise Refusal(
            f"No image of the {split} split has a finished gold, so there are no scores "
            "to freeze. Choose another split."
        )


def _store(version: Version, content: bytes, pages: bytes) -> Version:
    folders = [f"{version.study.folder}/{name}" for name in ("versions", "material")]
    prefix = hashlib.sha256(version.name.encode()).hexdigest()[:16] + "-"
    ours = prefix + uuid.uuid4().hex
    version.sha256 = hashlib.sha256(content).hexdigest()
    version.file = default_storage.save(f"{folders[0]}/{ours}.json", ContentFile(content))
    version.material = default_storage.save(f"{folders[1]}/{ours}.jsonl", ContentFile(pages))
    with study_transaction(version.study_id, changes_results=False):
        version.save()
    # An earlier try at this name may have been killed between saving its files and its row.
    for folder in folders:
        for other in default_storage.listdir(folder)[1]:
            if other.startswith(prefix) and not other.startswith(ours):
                default_storage.delete(f"{folder}/{other}")
    return version


def _head(source: Source, name: str, frozen: datetime, edits: Edits) -> dict[str, Any]:
    study = source.study
    struck = [word for word, into in edits.items() if into is None]
    return {
        "format": FORMAT,
        "study": study.name,
        "version": name,
        "frozen": frozen.isoformat(timespec="seconds"),
        **source.language,
        **fields_in(study, "title simulated word_classes people_per_item sample_seeds"),
        "merged": {word: into for word, into in sorted(source.edits.items()) if into},
        "spellings": source.spellings,
        # Not spelt out: a keyword may have been struck out to keep it from being published.
        "struck_out": len(struck),
        "struck_out_sha256": sorted(digest(word, study.name, frozen) for word in struck),
        "runs": {
            run.label: {
                "system": run.system,
                "name": display_name(run.system),
                "built_in": bool(run.built_in),
                "caption": run.caption,
                "learnt_from": run.learnt_from or None,
            }
            for run in source.current_runs
        },
    }


def _gold(source: Source, choices: Choices) -> dict[str, Any]:
    study, gold = source.study, choices.gold
    source.progress(f"Freezing {Gold(gold).label}", Gold.values.index(gold), len(Gold))
    evidence = read_in_snapshot(study, choices)
    others = [
        read_in_snapshot(study, replace(choices, split=split))
        for split in Split.values
        if split != choices.split and study.ballots.filter(task=gold, item__split=split).exists()
    ]
    pools = {item.key: item.pooled for each in [evidence, *others] for item in each.items}
    found = source.golds(gold).values()
    entries = [
        GoldEntry(
            item=each.key,
            split=cast(SplitName, each.split),
            keywords=dict(each.keywords),
            judged=None if each.judged is None else sorted(each.judged),
            dropped=dict(each.dropped),
            people=each.people,
            pooled={run: sorted(words) for run, words in sorted(pools.get(each.key, {}).items())},
            topping_up=each.topping_up,
            rejected=None if each.rejected is None else sorted(each.rejected),
            seen_by={word: n for word, n in sorted(each.seen.items()) if n < each.people},
        )
        for each in found
        if not each.left_out
    ]
    answers = Answer.objects.filter(ballot__study=study, status=Answer.Status.COUNTED)
    return {
        "items": [entry.as_json() for entry in entries],
        "rule": source.rules[gold] if gold in Task.values else None,
        "left_out": left_out_counts(Counter(each.left_out or "" for each in found)),
        "from_descriptions": answers.filter(ballot__task=gold).exclude(description="").exists(),
        "report": build_report(evidence).as_json() if evidence.items else None,
        "runs": [run.label for run in current_runs(study, gold)],
        "unscored": evidence.unscored,
        "hidden_runs": evidence.hidden_runs,
        "other_splits": {each.choices.split: _answered(each) for each in others},
    }


def _answered(evidence: Evidence) -> dict[str, Any]:
    without_runs = Marking(replace(evidence, runs={}))
    return asdict(Answered(agreement(without_runs), facts_of(evidence), evidence.collecting))


def _items(source: Source, edits: Edits, judge: Judge | None) -> Iterator[dict[str, Any]]:
    fields, words = _grouping_fields(source.study), source.words(source.current_runs)
    fits = dict(judge.judgements.values_list("item", "fits")) if judge else {}
    for item, golds in source.with_golds():
        runs = {run.label: _publishable(ranked, edits) for run, ranked in words[item.pk].items()}
        # The judge may also have seen words that are struck out, or whose run is not frozen.
        judged = sorted(set(chain(*runs.values())).intersection(fits.get(item.pk, ())))
        yield {
            "item": item.key,
            "blind_id": item.blind_key,
            **fields_in(item, "split image_name image_sha256"),
            "has_caption": bool(item.caption),
            "fields": fields[item.key],
            "left_out": {name: gold.left_out for name, gold in golds.items() if gold.left_out},
            "runs": runs,
            "judge_fits": {word: fits[item.pk][word] for word in judged},
        }


def _grouping_fields(study: Study) -> dict[str, dict[str, str]]:
    """A column whose values mostly differ makes no groups, and may be someone's answer or name."""
    fields: dict[str, dict[str, str]] = {}
    for split in Split.values:
        fields |= fields_of(study, Choices(Gold.ALT, split))
    columns: dict[str, list[str]] = defaultdict(list)
    for row in fields.values():
        for name, value in row.items():
            columns[name] += [] if value == NONE else [value]
    kept = sorted(
        name
        for name, values in columns.items()
        if name in our_fields() or 2 * len(set(values)) <= len(values)
    )
    return {key: {name: row[name] for name in kept if name in row} for key, row in fields.items()}


def _publishable(words: list[str], edits: Edits) -> list[str]:
    """A word that is struck out keeps its place, because the cut at k comes before the edits."""
    ranked = enumerate(words[:DEEPEST], start=1)
    return [word if edits.get(word, word) else f"{STRUCK_OUT}{rank}" for rank, word in ranked]


def _methods(source: Source) -> dict[str, Any]:
    """Counts, and what the researcher wrote. Nothing in it is about one person."""
    study = source.study
    agreed_to = study.consents.annotate(people=Count("enrolments__participant", distinct=True))
    consents = agreed_to.filter(people__gt=0).order_by("version").values("text", "people")
    return {
        "keywords_per_answer": study.keywords_per_answer,
        "tasks": {task: _task(study, task) for task in Task.values},
        "consents": list(consents),
        **study.participants.filter(undone_for=None).aggregate(
            set_aside=Count("pk", filter=Q(excluded=True, withdrawn=False)),
            withdrew=Count("pk", filter=Q(withdrawn=True)),
        ),
        "erased": study.erasures.count(),
        "questions": choice_counts(study),
        "runs": {run.label: _run(run) for run in source.current_runs},
    }


def _task(study: Study, task: str) -> dict[str, Any]:
    answers = Answer.objects.filter(ballot__study=study, ballot__task=task)
    counted = answers.filter(status=Answer.Status.COUNTED)
    live = counted.filter(imported=False)
    seconds = list(live.exclude(seconds=None).values_list("seconds", flat=True))
    sent = live.aggregate(first=Min("sent"), last=Max("sent"))
    briefing = study.briefings.filter(task=task).first()
    links = study.links.filter(task=task).exclude(enrolments=None).order_by("pk")
    return {
        **{status: answers.filter(status=status).count() for status in Answer.Status.values},
        "people": counted.values("participant").distinct().count(),
        "imported": counted.filter(imported=True).count(),
        "described": counted.exclude(description="").count(),
        "median_seconds": median(filter(None, seconds)) if any(seconds) else None,
        "dates": [time.date().isoformat() for time in sent.values() if time],
        "instructions": briefing.instructions if briefing else "",
        "links": [_link(link) for link in links],
    }


def _link(link: Link) -> dict[str, Any]:
    terms = fields_in(
        link, "images_per_person comprehension_check attention_checks failures_to_stop"
    )
    about = {"kind": link.kind, "platform": link.platform, "pay": recorded_pay(link)}
    return {**about, **terms, "outcomes": outcomes(link)}


def _run(run: Run) -> dict[str, Any]:
    """All that decided its words, but for addresses and paths, which tell of the researcher."""
    settings = run.parameters | {"seed": run.seed, "knowledge": run.knowledge or None}
    told = {n: _unless_a_place(v) for n, v in sorted(settings.items()) if v not in (None, "")}
    return {"built_in": run.built_in, "settings": told}


def _unless_a_place(value: object) -> object:
    text = str(value)
    is_path = text.startswith(("/", "~", "\\", ".")) or text[1:3] in (":\\", ":/")
    return "(not released)" if is_path or "://" in text else value
