"""The list of what a release takes from its version (rule 18). Nothing else reaches its files."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import PureWindowsPath
from typing import Any

from annotator.systems import NAMES
from goldstd.collect.ballots import items_not_held_back
from goldstd.core.errors import Refusal
from goldstd.core.wording import counted
from goldstd.files.names import image_stem
from goldstd.golds.derive import edits_in_use
from goldstd.models import Gold, Item, Study, Version
from goldstd.publish import version_file
from goldstd.publish.exports.files import GOLDS, fields_in, in_lines
from goldstd.publish.releases.details import Details
from goldstd.publish.scoring import evidence_of, report_on
from goldstd.publish.version_file import Frozen, FrozenGold, ItemEntry, Record, digest
from goldstd.publish.versions import read_checked, read_version
from goldstd.recruit.prolific.returns import recorded_pay
from goldstd.reports import types
from goldstd.reports.build import warnings
from goldstd.reports.choices import Choices
from goldstd.reports.evidence import NONE, as_value
from goldstd.reports.voting import LeftOut, left_out_counts
from goldstd.results.reading import our_fields
from goldstd.runs.current import display_name

TEXTS = ("title", "text", "caption", "alt")
_BUILT_IN = {*NAMES, *map(display_name, NAMES)}


def _read_pages(version: Version, frozen: Frozen) -> tuple[dict[str, Any], list[Item]]:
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
    name, sha256 = str(version.material.name), version.summary.get("material_sha256")
    methods, *lines = map(json.loads, read_checked(version, name, sha256).splitlines())
    if "counted" not in version.summary:  # It was frozen before pay and platforms were recorded.
        for name, task in methods["tasks"].items():
            links = version.study.links.filter(task=name, enrolments__consented__lte=version.frozen)
            for told, link in zip(task["links"], links.distinct().order_by("pk"), strict=False):
                told |= {"platform": link.platform, "pay": recorded_pay(link)}
    items = [Item(**line) for line in lines]
    for item, line, entry in zip(items, lines, frozen.items, strict=True):
        if "extra" not in line:  # An older version has only the columns that make groups.
            ours = our_fields(item.source_url, item.text, item.caption)
            item.extra = dict(entry.fields.items() - ours.items())
        item.extra = {name: as_value(value) for name, value in item.extra.items()}
    return methods, _not_held_back(version.study, items)


def _not_held_back(study: Study, items: list[Item]) -> list[Item]:
    shown = items_not_held_back(study).values("pk")
    held = dict(study.items.exclude(pk__in=shown).values_list("key", "image_sha256"))
    # A picture that was removed while it was held back is in neither table.
    tables = study.items, study.former_pictures
    pictures = {""}.union(*(table.values_list("image_sha256", flat=True) for table in tables))
    pictures -= set(held.values())
    items = [item for item in items if not item.held_back and item.key not in held]
    return [item for item in items if item.image_sha256 in pictures]


def examples(version: Version) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """For the form: the first few values of each part, and of each of the items' columns."""
    methods, items = _read_pages(version, frozen := read_version(version))

    def first(values: Iterable[str], count: int = 3) -> list[str]:
        return [value for value in dict.fromkeys(values) if value not in ("", NONE)][:count]

    def of_items(names: Iterable[str], count: int = 3) -> list[str]:
        return [text for name in names for text in first((getattr(i, name) for i in items), count)]

    columns = defaultdict(list)
    for item in items:
        for name, value in item.extra.items():
            columns[name].append(value)
    return {
        "id": of_items(["blind_key"]),
        "texts": of_items(TEXTS, 1),
        "attribution": of_items(["credit", "licence", "source_url"]),
        "images": [counted(len(items), "image")],
        "names": [version.name, *_named_systems(version, methods), *filter(None, [frozen.judge])],
        "settings": [
            f"{label}: {name} = {value}"
            for label, run in methods["runs"].items()
            for name, value in run["settings"].items()
            if not isinstance(value, int | float)
        ],
        "consent": [each["text"] for each in methods["consents"]]
        + [task["instructions"] for task in methods["tasks"].values() if task["instructions"]]
        + replies(methods),
    }, {name: shown for name in sorted(columns) if (shown := first(columns[name]))}


def replies(methods: dict[str, Any]) -> list[str]:
    """How many people made each choice, question by question."""
    told = []
    for each in methods.get("questions", ()):
        counts = [f"“{choice}”: {people:,}" for choice, people in each["counts"].items()]
        if each["others"]:
            counts.append(f"other choices, or no reply: {each['others']:,}")
        told.append(f"People were asked “{each['question']}” {'; '.join(counts)}.")
    return told


def _named_systems(version: Version, methods: dict[str, Any]) -> list[str]:
    """Those whose names the researcher gave."""
    labels = list(methods["runs"])
    for report in filter(None, (gold["report"] for gold in version.summary["golds"].values())):
        labels += [run["run"] for run in report["runs"]] + report["facts"]["pooled_runs"]
    return sorted({label.rpartition("-")[0] for label in labels} - _BUILT_IN)


def public_names(version: Version, details: Details) -> tuple[str, str]:
    """What a release calls its study and its version."""
    is_hidden = details.hides_names and not re.fullmatch(r"[vV]?[0-9.]+", version.name)
    study = "benchmark" if details.anonymous else version.study.name
    return study, "1" if is_hidden else version.name


@dataclass(frozen=True)
class Released:
    item: Item
    """As it was frozen, under its public id. Its texts may be used only if it `has_texts`."""
    record: Record
    picture: str | None
    """The name of its image's file, unless that is left out."""
    has_texts: bool

    @property
    def any_text(self) -> bool:
        return any(getattr(self.item, name) for name in TEXTS)


class PublicCopy:
    """A version with only what its form lets out, under the names that its release uses."""

    def __init__(self, version: Version, details: Details) -> None:
        self.version, self.details, self._stored = version, details, read_version(version)
        self.methods, items = _read_pages(version, self._stored)
        self._ids = {item.key: item.blind_key for item in items}
        study, self._version_name = public_names(version, details)
        self._study = study if details.anonymous else self._stored.study
        systems = _named_systems(version, self.methods) if details.hides_names else []
        digits = len(str(len(systems)))
        self.aliases = {name: f"system{n:0{digits}}" for n, name in enumerate(systems, 1)}

        golds = {name: self._gold(gold) for name, gold in self._stored.golds.items()}
        order = {key: number for number, key in enumerate(sorted(self._ids))}
        entries = [vars(self._item(item, order[item.key])) for item in items]
        self.file = in_lines(self._head() | {"golds": golds, "items": entries}).encode()
        self.frozen = version_file.parse_version(self.file, "version.json")
        self.items = [self._released(item) for item in items]
        self.sizes = {gold: n for gold in Gold.values if (n := len(self.frozen.golds[gold].items))}
        """How many items have each gold, for the golds that any has."""
        if not self.sizes:
            raise Refusal("Every image of this version that has a gold is held back.")

    @property
    def held_back(self) -> int:
        """The most that any gold lacks for that reason."""
        absent = (each for gold in self.frozen.golds.values() for each in gold.left_out)
        return max((each.items for each in absent if each.reason == LeftOut.HELD_BACK), default=0)

    def made_of(self, gold: str) -> str:
        if self.frozen.golds[gold].from_descriptions:
            return "what people said of the image, with keywords extracted from their descriptions"
        return GOLDS[gold]

    def system(self, name: str) -> str:
        if not self.details.hides_names or name in _BUILT_IN:
            return name
        return self.aliases.setdefault(name, f"system{len(self.aliases) + 1}")

    def run(self, label: str) -> str:
        system, _, number = label.rpartition("-")
        return f"{self.system(system)}-{number}"

    def _released(self, item: Item) -> Released:
        item.key, item.key_is_given = item.blind_key, True
        details, record = self.details, self.frozen.records[item.key]
        if not self.version.material or (details.licensed_only and not item.licence.strip()):
            return Released(item, record, None, has_texts=False)
        picture = None if details.no_images else f"{image_stem(item.image_sha256)}.jpg"
        return Released(item, record, picture, has_texts=not details.no_texts)

    def _head(self) -> dict[str, Any]:
        head, study = self._stored, self.version.study
        untitled = "A benchmark for image keywords" if self.details.anonymous else head.title
        # The digests are salted with the study's name, which may be another here.
        struck = set(study.gold_edits.values_list("word", flat=True))
        return {
            "format": head.format,
            "study": self._study,
            "title": self.details.title or untitled,
            "version": self._version_name,
            "frozen": head.frozen.isoformat(timespec="seconds"),
            "language": head.language.tag,
            "normaliser": head.language.version,
            **fields_in(head, "simulated word_classes people_per_item struck_out sample_seeds"),
            "judge": head.judge and ("model1" if self.details.hides_names else head.judge),
            "merged": edits_in_use(study, head.merged),
            "spellings": edits_in_use(study, head.spellings),
            "struck_out_sha256": sorted(
                digest(word, self._study, head.frozen)
                for word in struck
                if digest(word, head.study, head.frozen) in head.struck_out_sha256
            ),
            "runs": {self.run(name): self._renamed(asdict(r)) for name, r in head.runs.items()},
        }

    def _gold(self, gold: FrozenGold) -> dict[str, Any]:
        entries = [
            replace(entry, item=self._ids[entry.item], pooled=self._by_run(entry.pooled)).as_json()
            for entry in gold.items
            if entry.item in self._ids
        ]
        held = len(gold.items) - len(entries)
        absent = Counter({each.reason: each.items for each in gold.left_out})
        return {
            "items": entries,
            **fields_in(gold, "rule from_descriptions hidden_runs"),
            "left_out": left_out_counts(absent + Counter({LeftOut.HELD_BACK.value: held})),
            "report": gold.report and self._report(gold.report),
            "runs": list(map(self.run, gold.runs)),
            "unscored": [] if self.details.hides_names else gold.unscored,
            "other_splits": {s: self._renamed(asdict(a)) for s, a in gold.other_splits.items()},
        }

    def _report(self, report: types.Report) -> Any:
        """As it was frozen, unless an image that it scored has been held back."""
        choices = Choices(report.gold, report.split, report.average)
        evidence = evidence_of(self._stored, choices).only(self._ids)
        cautions = [each for each in report.warnings if each.kind in ("shallow_pool", "topping_up")]
        if held := report.items - len(evidence.items):
            absent = Counter({each.reason: each.items for each in report.left_out})
            absent[str(LeftOut.HELD_BACK.label)] += held
            left_out = [types.LeftOut(*pair) for pair in sorted(absent.items())]
            if not evidence.items:
                return None
            report = replace(report_on(self._stored, evidence), left_out=left_out)
            text = (
                f"These scores are without {counted(held, 'image')} that the researchers held "
                "back. Agreement and the counts of answers are of all that were frozen."
            )
            cautions.append(types.Caution("held_back", text))
        # Warnings quote ids and names, so they are worded again.
        public = replace(
            evidence,
            items=[replace(i, key=self._ids[i.key], topping_up=False) for i in evidence.items],
            runs={
                system: replace(run, label=self.run(run.label), name=self.system(run.name))
                for system, run in evidence.runs.items()
            },
            unscored=() if self.details.hides_names else evidence.unscored,
        )
        scores = [score for score in report.scores if score.system in public.runs]
        report = replace(report, warnings=[*warnings(public, scores), *cautions])
        return self._renamed(report.as_json())

    def _item(self, item: Item, order: int) -> ItemEntry:
        entry, public = self._stored.records[item.key].entry, item.blind_key
        file, frozen = PureWindowsPath(item.image_name), self._stored.frozen
        former = [item.key, file.name] if file.stem == item.key else [item.key]
        chosen = {name: item.extra[name] for name in self.details.fields if name in item.extra}
        fields = our_fields(item.source_url, item.text, item.caption) | chosen
        return ItemEntry(
            **fields_in(entry, "split image_sha256 has_caption left_out judge_fits"),
            item=public,
            blind_id=public,
            image_name=file.name if file.stem == public else "",
            fields=fields if entry.fields else {},
            runs=self._by_run(entry.runs),
            order=order,
            known_as=[digest(n, self._study, frozen) for n in former if public != item.key],
        )

    def _by_run(self, words: Mapping[str, list[str]]) -> dict[str, list[str]]:
        return {self.run(label): ranked for label, ranked in words.items()}

    def _renamed(self, value: Any, field: str = "") -> Any:
        """A part of a report, in which these fields are all that name anything."""
        if isinstance(value, dict):
            return {name: self._renamed(part, name) for name, part in value.items()}
        if isinstance(value, list):
            kept = [v for v in value if field != "least_agreed" or v["item"] in self._ids]
            return [self._renamed(part, field) for part in kept]
        if not isinstance(value, str):
            return value
        if field in ("system", "name", "first", "second"):
            return self.system(value)
        if field in ("run", "pooled_runs"):
            return self.run(value)
        if field == "item":
            return self._ids[value]
        return self._study if field == "study" else value
