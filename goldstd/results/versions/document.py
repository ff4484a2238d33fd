"""Writing a version's file: one JSON document, with a line for each item so that it can be paged.

`contents` says what is in it, and reads it without a database.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import asdict, replace
from datetime import datetime
from io import BufferedIOBase
from itertools import takewhile
from typing import IO, Any, cast

from django.core.files import File
from django.core.files.storage import default_storage

from annotator.text import NORMALISER_VERSION
from evaluation.matching import Edits
from goldstd.collect.ballots import items_not_held_back
from goldstd.database import in_pages
from goldstd.errors import Conflict
from goldstd.golds.derive import edits_in_use, item_golds
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import ItemGold, left_out_counts
from goldstd.golds.rules import rule_of
from goldstd.models import Answer, Gold, Output, Run, Split, Study, Task, Version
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
)
from goldstd.runs.current import current_runs, display_name, unfinished_runs

PER_PAGE = 50
_OUR_FIELDS = ("site", "text_length", "has_caption")

Pools = Mapping[str, Mapping[str, Set[str]]]
"""By an item's id, what each run brought to its pool."""


def write(
    file: IO[bytes],
    study: Study,
    name: str,
    frozen: datetime,
    scoring: dict[str, str],
    progress: Callable[[str, int, int], None],
) -> dict[str, Any]:
    """Write the version, in a snapshot. Returns the summary from which its pages are shown."""
    edits = edits_of(study)
    current = {gold: current_runs(study, gold) for gold in Gold.values}
    runs = list(dict.fromkeys(run for runs in current.values() for run in runs))
    file.write(as_json(_head(study, name, frozen, edits, runs))[:-1] + b',\n"golds": {')
    golds = {}
    people: set[int] = set()
    absent: dict[str, dict[str, str]] = defaultdict(dict)
    for done, gold in enumerate(Gold.values):
        progress(f"Freezing {Gold(gold).label}", done, len(Gold))
        evidence = read_in_snapshot(study, Choices(gold, scoring["split"], scoring["average"]))
        others = _other_splits(study, evidence.choices)
        pools = {item.key: item.pooled for each in [evidence, *others] for item in each.items}
        file.write(b",\n" * bool(done) + as_json(gold) + b': {"items": [')
        entries = _gold_entries(item_golds(study, gold, edits=edits), gold, pools, absent, people)
        items = write_lines(file, entries)
        answers = Answer.objects.filter(
            ballot__study=study, ballot__task=gold, status=Answer.Status.COUNTED
        )
        facts = {
            "rule": str(rule_of(study, gold)) if gold in Task.values else None,
            "left_out": left_out_counts(Counter(why.get(gold, "") for why in absent.values())),
            "from_descriptions": answers.exclude(description="").exists(),
            "report": build_report(evidence).as_json() if evidence.items else None,
        }
        for_scoring = {
            "runs": [run.label for run in current[gold]],
            "unscored": evidence.unscored,
            "hidden_runs": evidence.hidden_runs,
            "other_splits": {each.choices.split: asdict(_answered(each)) for each in others},
        }
        file.write(b"\n],\n" + as_json(facts | for_scoring)[1:])
        golds[gold] = facts | {"items": items}
    file.write(b'},\n"items": [')
    write_lines(file, _item_entries(study, runs, edits, absent, progress))
    file.write(b"\n]}\n")
    everyone = study.participants.values_list("pk", "pseudonym")
    return {
        "simulated": study.simulated,
        "edits": len(edits),
        "golds": golds,
        "counted": sorted(marks_of(name for pk, name in everyone if pk in people)),
        "unfinished_runs": [run.title for run in unfinished_runs(study)],
        **scoring,
    }


def marks_of(pseudonyms: Iterable[str]) -> set[str]:
    """How a version remembers whom it counted, so that an erasure leaves no pseudonym behind."""
    return {hashlib.sha256(name.encode()).hexdigest()[:16] for name in pseudonyms}


def read_lines(version: Version, gold: str = "") -> Iterator[bytes]:
    """A gold's entries, or else the items', without reading the whole file as JSON."""
    opening = b'"%s": {"items": [\n' % gold.encode() if gold else b'"items": [\n'
    with version.file.storage.open(str(version.file.name)) as file:
        lines = iter(file.readline, b"")
        if any(line.removeprefix(b'"golds": {') == opening for line in lines):
            yield from (line.rstrip(b",\n") for line in takewhile(lambda x: x[:1] == b"{", lines))


def open_stored(version: Version, name: str, sha256: str | None) -> "File[Any]":
    if default_storage.exists(name):
        file = default_storage.open(name)
        if sha256_of(file) == sha256:
            return file
        file.close()
    raise Conflict(
        f"The stored file of “{version.name}” is missing or no longer has its checksum. "
        f"Restore {name} from a backup."
    )


def sha256_of(file: IO[bytes]) -> str:
    file.seek(0)
    sha256 = hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()
    file.seek(0)
    return sha256


def as_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode()


def _head(
    study: Study, name: str, frozen: datetime, edits: Edits, runs: Iterable[Run]
) -> dict[str, Any]:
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
        "merged": {word: into for word, into in sorted(edits_in_use(study, edits).items()) if into},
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
            for run in runs
        },
    }


def _other_splits(study: Study, scored: Choices) -> list[Evidence]:
    """Those that people were asked about."""
    asked = study.ballots.filter(task=scored.gold)
    return [
        read_in_snapshot(study, replace(scored, split=split))
        for split in Split.values
        if split != scored.split and asked.filter(item__split=split).exists()
    ]


def _answered(evidence: Evidence) -> Answered:
    without_runs = Marking(replace(evidence, runs={}))
    return Answered(agreement(without_runs), facts_of(evidence), evidence.collecting)


def _gold_entries(
    golds: Iterable[ItemGold],
    name: str,
    pools: Pools,
    absent: dict[str, dict[str, str]],
    people: set[int],
) -> Iterator[dict[str, Any]]:
    """For the items that have the gold. It adds to `people`, and why any has none to `absent`."""
    for gold in golds:
        if gold.left_out:
            absent[gold.key][name] = gold.left_out.value
            continue
        voters = {vote.person for vote in gold.answers}
        people |= voters
        entry = GoldEntry(
            item=gold.key,
            split=cast(SplitName, gold.split),
            keywords=dict(gold.keywords),
            judged=None if gold.judged is None else sorted(gold.judged),
            dropped={word: n for word, n in gold.votes.items() if word not in gold.keywords},
            people=len(voters),
            pooled={run: sorted(words) for run, words in sorted(pools.get(gold.key, {}).items())},
            topping_up=gold.topping_up,
        )
        yield gold_line(entry)


def gold_line(entry: GoldEntry) -> dict[str, Any]:
    """Without the fields that are at their defaults."""
    bare = GoldEntry(entry.item, entry.split, entry.keywords)
    given = {name: value for name, value in vars(entry).items() if value != getattr(bare, name)}
    return {"item": entry.item, "split": entry.split, "keywords": entry.keywords} | given


def _item_entries(
    study: Study,
    runs: list[Run],
    edits: Edits,
    absent: Mapping[str, Mapping[str, str]],
    progress: Callable[[str, int, int], None],
) -> Iterator[dict[str, Any]]:
    items = items_not_held_back(study)
    done, total, fields = 0, items.count(), _grouping_fields(study)
    for page in in_pages(items.defer("text", "extra"), 50):
        progress("Freezing the runs", done, total)
        done += len(page)
        outputs = Output.objects.filter(item__in=page, run__in=runs, error="")
        words = {(i, r): ranked for i, r, ranked in outputs.values_list("item", "run", "words")}
        for item in page:
            yield {
                "item": item.key,
                "split": item.split,
                "blind_id": item.blind_key,
                "image_name": item.image_name,
                "image_sha256": item.image_sha256,
                "has_caption": bool(item.caption),
                "fields": fields[item.key],
                "left_out": absent.get(item.key, {}),
                "runs": {
                    run.label: _publishable(words[item.pk, run.pk], edits)
                    for run in runs
                    if (item.pk, run.pk) in words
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
            columns[name] += [value] * (value != NONE)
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


def write_lines(file: IO[bytes], entries: Iterable[dict[str, Any]]) -> int:
    """Returns how many there were."""
    count = 0
    for count, entry in enumerate(entries, 1):
        file.write((b",\n" if count > 1 else b"\n") + as_json(entry))
    return count
