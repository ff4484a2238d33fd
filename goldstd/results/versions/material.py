"""A version's second file, which scoring does not need: the pages, and how the study was run.

A release takes from it what its form allows. Its first line is about the study, and each other
line is an item. Versions of format 1 have none.
"""

import json
from statistics import median
from typing import Any

from django.db.models import Count, Max, Min, Q

from goldstd.collect.ballots import items_not_held_back
from goldstd.collect.recruitment import recorded_pay
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import as_json, fields_in
from goldstd.models import Answer, Item, Link, Run, Study, Task, Version
from goldstd.results.reading import site_of
from goldstd.results.subsets import NONE, as_value, length_band
from goldstd.results.versions.contents import Frozen
from goldstd.results.versions.stored import read_checked

_OF_AN_ITEM = (
    "key key_is_given split image_name image_sha256 width height title text caption alt "
    "paragraphs_before_image source_url licence credit extra"
)


def pages_file(source: Source) -> bytes:
    rows = [_methods(source), *(fields_in(item, _OF_AN_ITEM) for item in source.items)]
    return "".join(as_json(row) + "\n" for row in rows).encode()


def read_pages(version: Version, frozen: Frozen) -> tuple[dict[str, Any], list[Item]]:
    """How the study was run, and its items as they were frozen, less any that are held back."""
    if not version.material:
        # It has only their ids, and the study knows what those were made from.
        rows = version.study.items.values("key", "key_is_given", "image_name", "image_sha256")
        known = {row["key"]: row for row in rows}
        items = [
            Item(split=record.entry.split, **known.get(key, {"key": key}))
            for key, record in frozen.records.items()
        ]
        return {"tasks": {}, "consents": [], "runs": {}}, _not_held_back(version.study, items)
    content = read_checked(
        version, str(version.material.name), version.summary.get("material_sha256")
    )
    methods, *lines = map(json.loads, content.splitlines())
    if "counted" not in version.summary:  # It was frozen before pay and platforms were recorded.
        for name, task in methods["tasks"].items():
            links = version.study.links.filter(task=name, enrolments__consented__lte=version.frozen)
            for told, link in zip(task["links"], links.distinct().order_by("pk"), strict=False):
                told |= {"platform": link.platform, "pay": recorded_pay(link)}
    items = [Item(**line) for line in lines]
    for item, line, entry in zip(items, lines, frozen.items, strict=True):
        if "extra" not in line:  # An older version has only the columns that make groups.
            item.extra = dict(entry.fields.items() - our_fields(item).items())
        item.extra = {name: as_value(value) for name, value in item.extra.items()}
    return methods, _not_held_back(version.study, items)


def _not_held_back(study: Study, items: list[Item]) -> list[Item]:
    shown = items_not_held_back(study).values("pk")
    held = dict(study.items.exclude(pk__in=shown).values_list("key", "image_sha256"))
    # A picture that was removed while it was held back is in neither table.
    pictures = {
        sha256
        for table in (study.items, study.former_pictures)
        for sha256 in table.values_list("image_sha256", flat=True)
    }
    pictures -= set(held.values())
    return [
        item
        for item in items
        if (item.image_sha256 in pictures or not item.image_sha256)
        and not item.held_back
        and item.key not in held
    ]


def our_fields(item: Item) -> dict[str, str]:
    """Those that goldstd works out, by which items can be grouped."""
    return {
        "site": site_of(item.source_url) or NONE,
        "text_length": length_band(len(item.text.split())),
        "has_caption": "yes" if item.caption else "no",
    }


def _methods(source: Source) -> dict[str, Any]:
    """Counts, and what the researcher wrote. Nothing in it is about one person."""
    study = source.study
    agreed_to = study.consents.annotate(people=Count("enrolments__participant", distinct=True))
    return {
        "keywords_per_answer": study.keywords_per_answer,
        "tasks": {task: _task(study, task) for task in Task.values},
        "consents": list(
            agreed_to.filter(people__gt=0).order_by("version").values("text", "people")
        ),
        **study.participants.filter(undone_for=None).aggregate(
            set_aside=Count("pk", filter=Q(excluded=True, withdrawn=False)),
            withdrew=Count("pk", filter=Q(withdrawn=True)),
        ),
        "erased": study.erasures.count(),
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
    outcomes = link.enrolments.values_list("outcome").annotate(n=Count("*")).order_by("outcome")
    return {
        "kind": link.kind,
        "platform": link.platform,
        "pay": recorded_pay(link),
        "images_per_person": link.images_per_person,
        "comprehension_check": link.comprehension_check,
        "attention_checks": link.attention_checks,
        "failures_to_stop": link.failures_to_stop,
        "outcomes": dict(outcomes),
    }


def _run(run: Run) -> dict[str, Any]:
    """All that decided its words, but for addresses and paths, which tell of the researcher."""
    settings = run.parameters | {"seed": run.seed, "knowledge": run.knowledge or None}
    return {
        "built_in": run.built_in,
        "settings": {
            name: "(not released)" if _is_a_place(str(value)) else value
            for name, value in sorted(settings.items())
            if value not in (None, "")
        },
    }


def _is_a_place(text: str) -> bool:
    return "://" in text or text.startswith(("/", "~", "\\", ".")) or text[1:3] in (":\\", ":/")
