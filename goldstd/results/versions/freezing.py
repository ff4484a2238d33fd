"""Freezing a version: its golds, runs and scores, all of one moment."""

import hashlib
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any, cast

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from annotator.text import NORMALISER_VERSION
from evaluation.matching import Edits
from goldstd.collect.recruitment import read_statuses_first
from goldstd.database import study_transaction
from goldstd.errors import Conflict, Refusal
from goldstd.exchange.exports.source import Source, reading
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import left_out_counts
from goldstd.golds.texts import store_text_golds
from goldstd.jobs.execution import Progress
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Answer, Gold, Split, Study, Task, Version
from goldstd.results.choices import DEEPEST, Choices
from goldstd.results.evidence import Evidence
from goldstd.results.reading import fields_of, read_in_snapshot
from goldstd.results.report import build_report
from goldstd.results.report.agreement import agreement
from goldstd.results.report.facts import facts as facts_of
from goldstd.results.report.marking import Marking
from goldstd.results.subsets import NONE
from goldstd.results.versions.contents import (
    FORMAT,
    STRUCK_OUT,
    Answered,
    GoldEntry,
    SplitName,
    digest,
    laid_out,
)
from goldstd.results.versions.material import pages_file
from goldstd.results.versions.stored import marks_of
from goldstd.runs.current import current_runs, display_name, unfinished_runs

_OUR_FIELDS = ("site", "text_length", "has_caption")
_IN_THE_SUMMARY = ("rule", "left_out", "from_descriptions", "report")


def check_can_freeze(study: Study, name: str) -> None:
    if study.versions.filter(name=name).exists():
        raise Conflict(f"There is a version called “{name}”, and it never changes. Choose another.")
    check_settled(study)


def freeze(study: Study, name: str, scoring: dict[str, str], progress: Progress) -> Version:
    read_statuses_first(study)
    store_text_golds(study, progress)
    with reading(study, progress) as source:
        version = Version(study=source.study, name=name, frozen=timezone.now())
        check_can_freeze(source.study, name)
        edits = edits_of(source.study)
        golds = {
            gold: _gold(source, Choices(gold, scoring["split"], scoring["average"]))
            for gold in Gold.values
        }
        _check_has_scores(golds, scoring["split"])
        head = _head(source, name, version.frozen, edits)
        content, pages = laid_out(head, golds, _items(source, edits)), pages_file(source)
        answered = [each for task in Task.values for each in source.golds(task).values()]
        people = {source.pseudonyms[vote.person] for each in answered for vote in each.answers}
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
        "title": study.title,
        "version": name,
        "frozen": frozen.isoformat(timespec="seconds"),
        "simulated": study.simulated,
        "normaliser": NORMALISER_VERSION,
        "word_classes": study.word_classes,
        "people_per_item": study.people_per_item,
        "merged": {word: into for word, into in sorted(source.edits.items()) if into},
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
            dropped={word: n for word, n in each.votes.items() if word not in each.keywords},
            people=len({vote.person for vote in each.answers}),
            pooled={run: sorted(words) for run, words in sorted(pools.get(each.key, {}).items())},
            topping_up=each.topping_up,
        )
        for each in found
        if not each.left_out
    ]
    answers = Answer.objects.filter(
        ballot__study=study, ballot__task=gold, status=Answer.Status.COUNTED
    )
    return {
        "items": [entry.as_json() for entry in entries],
        "rule": source.rules[gold] if gold in Task.values else None,
        "left_out": left_out_counts(Counter(each.left_out or "" for each in found)),
        "from_descriptions": answers.exclude(description="").exists(),
        "report": build_report(evidence).as_json() if evidence.items else None,
        "runs": [run.label for run in current_runs(study, gold)],
        "unscored": evidence.unscored,
        "hidden_runs": evidence.hidden_runs,
        "other_splits": {each.choices.split: asdict(_answered(each)) for each in others},
    }


def _answered(evidence: Evidence) -> Answered:
    without_runs = Marking(replace(evidence, runs={}))
    return Answered(agreement(without_runs), facts_of(evidence), evidence.collecting)


def _items(source: Source, edits: Edits) -> Iterator[dict[str, Any]]:
    fields, words = _grouping_fields(source.study), source.words(source.current_runs)
    for item, golds in source.with_golds():
        yield {
            "item": item.key,
            "split": item.split,
            "blind_id": item.blind_key,
            "image_name": item.image_name,
            "image_sha256": item.image_sha256,
            "has_caption": bool(item.caption),
            "fields": fields[item.key],
            "left_out": {name: gold.left_out for name, gold in golds.items() if gold.left_out},
            "runs": {
                run.label: _publishable(ranked, edits) for run, ranked in words[item.pk].items()
            },
        }


def _grouping_fields(study: Study) -> dict[str, dict[str, str]]:
    """A column whose values mostly differ makes no groups, and may be someone's answer or name."""
    fields: dict[str, dict[str, str]] = {}
    for split in Split.values:
        fields |= fields_of(study, Choices(Gold.ALT, split))
    columns: dict[str, list[str]] = defaultdict(list)
    for row in fields.values():
        for name, value in row.items():
            values = columns[name]
            if value != NONE:
                values.append(value)
    kept = sorted(
        name
        for name, values in columns.items()
        if name in _OUR_FIELDS or 2 * len(set(values)) <= len(values)
    )
    return {key: {name: row[name] for name in kept if name in row} for key, row in fields.items()}


def _publishable(words: list[str], edits: Edits) -> list[str]:
    """A word that is struck out keeps its place, because the cut at k comes before the edits."""
    ranked = enumerate(words[:DEEPEST], start=1)
    return [word if edits.get(word, word) else f"{STRUCK_OUT}{rank}" for rank, word in ranked]
