"""The list of what a release takes from its version (rule 18). Nothing else reaches its files."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import PureWindowsPath
from typing import IO, Any

from annotator.systems import NAMES
from goldstd.golds.derive import edits_in_use
from goldstd.golds.item_gold import LeftOut, left_out_counts
from goldstd.models import Item, Version
from goldstd.release.details import Details
from goldstd.results.choices import Choices
from goldstd.results.report import types
from goldstd.results.report.warnings import warnings
from goldstd.results.subsets import NONE
from goldstd.results.versions import document, material
from goldstd.results.versions.contents import Frozen, FrozenGold, GoldEntry, ItemEntry, digest
from goldstd.results.versions.scoring import evidence_of, report_on
from goldstd.runs.current import display_name
from goldstd.wording import counted

TEXTS = ("title", "text", "caption", "alt")
_EXAMPLES = 3
_BUILT_IN = {*NAMES, *map(display_name, NAMES)}


def examples(version: Version) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """For the form: the values of each part, and the first few of each of the items' columns."""
    parts: dict[str, list[str]] = defaultdict(list)
    columns: dict[str, list[str]] = defaultdict(list)
    count = 0
    for item in material.read_items(version):
        count += 1
        own = {name: getattr(item, name) for name in (*TEXTS, "licence", "credit", "source_url")}
        for found, row in ((parts, own | {"id": item.blind_key}), (columns, item.extra)):
            for name, value in row.items():
                if (
                    value not in ("", NONE)
                    and len(found[name]) < _EXAMPLES
                    and value not in found[name]
                ):
                    found[name].append(value)
    conduct = material.read_conduct(version) or {"runs": {}, "consents": [], "tasks": {}}
    return {
        "id": parts["id"],
        "texts": [value for name in TEXTS for value in parts[name][:1]],
        "attribution": [*parts["credit"], *parts["licence"], *parts["source_url"]],
        "images": [counted(count, "image")],
        "names": [version.name, *_named_systems(version)],
        "settings": [
            f"{label}: {name} = {value}"
            for label, run in conduct["runs"].items()
            for name, value in run["settings"].items()
            if not isinstance(value, int | float)
        ],
        "consent": [each["text"] for each in conduct["consents"]]
        + [task["instructions"] for task in conduct["tasks"].values() if task["instructions"]],
    }, dict(sorted(columns.items()))


def _named_systems(version: Version) -> list[str]:
    """Those whose names the researcher gave."""
    labels = list((material.read_conduct(version) or {}).get("runs", ()))
    for report in filter(None, (gold["report"] for gold in version.summary["golds"].values())):
        labels += [run["run"] for run in report["runs"]] + report["facts"]["pooled_runs"]
    return sorted({label.rpartition("-")[0] for label in labels} - _BUILT_IN)


class Names:
    """What a release calls its study, version and systems."""

    def __init__(self, version: Version, details: Details) -> None:
        self.hidden = details.anonymous and not details.keep_names
        self.study = "benchmark" if details.anonymous else version.study.name
        is_number = re.fullmatch(r"[vV]?[0-9.]+", version.name)
        self.version = "1" if self.hidden and not is_number else version.name
        systems = _named_systems(version) if self.hidden else []
        digits = len(str(len(systems)))
        self.systems = {name: f"system{n:0{digits}}" for n, name in enumerate(systems, 1)}

    def system(self, name: str) -> str:
        if not self.hidden or name in _BUILT_IN:
            return name
        return self.systems.setdefault(name, f"system{len(self.systems) + 1}")

    def run(self, label: str) -> str:
        system, _, number = label.rpartition("-")
        return f"{self.system(system)}-{number}"


class PublicCopy:
    """A version's file with only the given items, under the names that their release uses."""

    def __init__(self, version: Version, stored: Frozen, details: Details, names: Names) -> None:
        self._version, self._stored, self._details, self._names = version, stored, details, names
        self._ids = {item.key: item.blind_key for item in material.read_items(version)}
        self._study = names.study if details.anonymous else stored.head.study

    def write(self, file: IO[bytes]) -> None:
        file.write(document.as_json(self._head())[:-1] + b',\n"golds": {')
        for number, (name, gold) in enumerate(self._stored.head.golds.items()):
            file.write((b",\n" if number else b"") + document.as_json(name) + b': {"items": [')
            entries = list(filter(None, (self._stored.gold(key, name) for key in self._ids)))
            document.write_lines(file, map(self._gold_entry, entries))
            held = self._version.summary["golds"][name]["items"] - len(entries)
            file.write(b"\n],\n" + document.as_json(self._gold(name, gold, held))[1:])
        file.write(b'},\n"items": [')
        order = {key: number for number, key in enumerate(sorted(self._ids))}
        items = material.read_items(self._version)
        document.write_lines(file, (self._item(item, order[item.key]) for item in items))
        file.write(b"\n]}\n")

    def _head(self) -> dict[str, Any]:
        head, names, study = self._stored.head, self._names, self._version.study
        untitled = "A benchmark for image keywords" if self._details.anonymous else head.title
        # The digests are salted with the study's name, which may be another here.
        struck = set(study.gold_edits.values_list("word", flat=True))
        return {
            "format": head.format,
            "study": self._study,
            "title": self._details.title or untitled,
            "version": names.version,
            "frozen": head.frozen.isoformat(timespec="seconds"),
            "simulated": head.simulated,
            "normaliser": head.normaliser,
            "word_classes": head.word_classes,
            "people_per_item": head.people_per_item,
            "merged": edits_in_use(study, head.merged),
            "struck_out": head.struck_out,
            "struck_out_sha256": sorted(
                digest(word, self._study, head.frozen)
                for word in struck
                if digest(word, head.study, head.frozen) in head.struck_out_sha256
            ),
            "runs": {names.run(name): self._renamed(asdict(r)) for name, r in head.runs.items()},
        }

    def _gold_entry(self, entry: GoldEntry) -> dict[str, Any]:
        pooled = self._by_run(entry.pooled)
        return document.gold_line(replace(entry, item=self._ids[entry.item], pooled=pooled))

    def _gold(self, name: str, gold: FrozenGold, held: int) -> dict[str, Any]:
        absent = Counter({each.reason: each.items for each in gold.left_out})
        return {
            "rule": gold.rule,
            "left_out": left_out_counts(absent + Counter({LeftOut.HELD_BACK.value: held})),
            "from_descriptions": bool(
                self._version.summary["golds"][name].get("from_descriptions")
            ),
            "report": gold.report and self._report(gold.report),
            "runs": list(map(self._names.run, gold.runs)),
            "unscored": [] if self._names.hidden else gold.unscored,
            "hidden_runs": gold.hidden_runs,
            "other_splits": {s: self._renamed(asdict(a)) for s, a in gold.other_splits.items()},
        }

    def _report(self, report: types.Report) -> Any:
        """As it was frozen, unless an image that it scored has been held back."""
        names, choices = self._names, Choices(report.gold, report.split, report.average)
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
                system: replace(run, label=names.run(run.label), name=names.system(run.name))
                for system, run in evidence.runs.items()
            },
            unscored=() if names.hidden else evidence.unscored,
        )
        scores = [score for score in report.scores if score.system in public.runs]
        report = replace(report, warnings=[*warnings(public, scores), *cautions])
        return self._renamed(report.as_json())

    def _item(self, item: Item, order: int) -> dict[str, Any]:
        entry, public = self._stored.entry(item.key), item.blind_key
        file, frozen = PureWindowsPath(item.image_name), self._stored.head.frozen
        former = [item.key, file.name] if file.stem == item.key else [item.key]
        chosen = {name: item.extra[name] for name in self._details.fields if name in item.extra}
        return vars(
            ItemEntry(
                item=public,
                split=entry.split,
                blind_id=public,
                image_name=file.name if file.stem == public else "",
                image_sha256=entry.image_sha256,
                has_caption=entry.has_caption,
                fields=material.our_fields(item) | chosen if entry.fields else {},
                left_out=entry.left_out,
                runs=self._by_run(entry.runs),
                order=order,
                known_as=[digest(n, self._study, frozen) for n in former if public != item.key],
            )
        )

    def _by_run(self, words: Mapping[str, list[str]]) -> dict[str, list[str]]:
        return {self._names.run(label): ranked for label, ranked in words.items()}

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
            return self._names.system(value)
        if field in ("run", "pooled_runs"):
            return self._names.run(value)
        if field == "item":
            return self._ids[value]
        return self._study if field == "study" else value
