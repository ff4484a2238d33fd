"""The half of a version that scoring does not need: the pages, and the study's conduct.

A release takes from it what its form allows. Its first line is about the study, and each other
line is an item.
"""

import json
from collections.abc import Iterator
from statistics import median
from typing import IO, Any

from django.db.models import Count, Max, Min, Q

from goldstd.collect.ballots import items_not_held_back
from goldstd.collect.recruitment import recorded_pay
from goldstd.database import in_pages
from goldstd.models import Answer, Gold, Item, Link, Run, Study, Task, Version
from goldstd.results.reading import site_of
from goldstd.results.subsets import NONE, as_value, length_band
from goldstd.results.versions.document import as_json, open_stored, read_lines
from goldstd.runs.current import current_runs

_OF_AN_ITEM = (
    "key key_is_given split image_name image_sha256 width height title text caption alt "
    "paragraphs_before_image source_url licence credit extra"
)


def write(file: IO[bytes], study: Study) -> None:
    """In the snapshot in which the version's file is written."""
    file.write(as_json(_conduct(study)) + b"\n")
    for page in in_pages(items_not_held_back(study)):
        for item in page:
            file.write(as_json({name: getattr(item, name) for name in _OF_AN_ITEM.split()}) + b"\n")


def read_conduct(version: Version) -> dict[str, Any] | None:
    """None for a version of format 1."""
    if not version.material:
        return None
    with _open(version) as file:
        conduct: dict[str, Any] = json.loads(file.readline())
    if "counted" not in version.summary:  # It was frozen before pay and platforms were recorded.
        for name, task in conduct["tasks"].items():
            links = version.study.links.filter(task=name, enrolments__consented__lte=version.frozen)
            for frozen, link in zip(task["links"], links.distinct().order_by("pk"), strict=False):
                frozen |= {"platform": link.platform, "pay": recorded_pay(link)}
    return conduct


def read_items(version: Version) -> Iterator[Item]:
    """As they were frozen, with no files, and less those that were held back then or are now."""
    study = version.study
    shown = items_not_held_back(study).values("pk")
    held = study.items.exclude(pk__in=shown).values_list("key", "image_sha256")
    held_keys, held_pictures = {key for key, _ in held}, {sha256 for _, sha256 in held}
    # A picture that was removed while it was held back is in neither table.
    pictures = {
        sha256
        for table in (study.items, study.former_pictures)
        for sha256 in table.values_list("image_sha256", flat=True)
    }
    pictures -= held_pictures
    for item in _stored_items(version) if version.material else _items_of_format_1(version):
        has_picture = item.image_sha256 in pictures or not item.image_sha256
        if has_picture and not item.held_back and item.key not in held_keys:
            yield item


def our_fields(item: Item) -> dict[str, str]:
    """Those that goldstd works out, by which items can be grouped."""
    return {
        "site": site_of(item.source_url) or NONE,
        "text_length": length_band(len(item.text.split())),
        "has_caption": "yes" if item.caption else "no",
    }


def _open(version: Version) -> IO[bytes]:
    return open_stored(version, str(version.material.name), version.summary.get("material_sha256"))


def _stored_items(version: Version) -> Iterator[Item]:
    with _open(version) as file:
        file.readline()
        for line, entry in zip(iter(file.readline, b""), read_lines(version), strict=True):
            item = Item(**(row := json.loads(line)))
            if "extra" not in row:  # An older version has only the columns that make groups.
                item.extra = dict(json.loads(entry)["fields"].items() - our_fields(item).items())
            item.extra = {name: as_value(value) for name, value in item.extra.items()}
            yield item


def _items_of_format_1(version: Version) -> Iterator[Item]:
    """It has only their ids, and the study knows what those were made from."""
    entries = [json.loads(line) for gold in Gold.values for line in read_lines(version, gold)]
    rows = version.study.items.values("key", "key_is_given", "image_name", "image_sha256")
    known = {row["key"]: row for row in rows}
    for key, split in {entry["item"]: entry["split"] for entry in entries}.items():
        yield Item(split=split, **known.get(key, {"key": key}))


def _conduct(study: Study) -> dict[str, Any]:
    """Counts, and what the researcher wrote. Nothing in it is about one person."""
    agreed_to = study.consents.annotate(people=Count("enrolments__participant", distinct=True))
    runs = dict.fromkeys(run for gold in Gold.values for run in current_runs(study, gold))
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
        "runs": {run.label: _run(run) for run in runs},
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
