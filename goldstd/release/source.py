"""A version and a form, as the parts of a release read them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from evaluation.matching import Edits
from goldstd.exchange.exports.card import GOLDS
from goldstd.exchange.names import image_stem
from goldstd.golds.item_gold import LeftOut
from goldstd.models import Gold, Item, Version
from goldstd.release.contents import Names
from goldstd.release.details import Details
from goldstd.results.choices import DEEPEST
from goldstd.results.reading import site_of
from goldstd.results.versions import material
from goldstd.results.versions.contents import STRUCK_OUT, Frozen, Record


@dataclass(frozen=True)
class Released:
    item: Item
    """As it was frozen. Its texts may be used only if it `has_texts`."""
    record: Record
    picture: str | None
    """The name of its image's file, unless that is left out."""
    has_texts: bool


@dataclass
class Counts:
    """Of items, for the datasheet."""

    splits: Counter[str] = field(default_factory=Counter)
    licences: Counter[str] = field(default_factory=Counter)
    sites: Counter[str] = field(default_factory=Counter)
    without_image: int = 0
    without_texts: int = 0
    unlicensed_passed_on: int = 0


@dataclass(frozen=True)
class Source:
    version: Version
    frozen: Frozen
    """The public copy of its file."""
    details: Details
    names: Names

    @property
    def title(self) -> str:
        return self.frozen.head.title

    @cached_property
    def conduct(self) -> dict[str, Any] | None:
        return material.read_conduct(self.version)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many items have each gold, for the golds that any has."""
        sizes = Counter(gold for record in self.frozen.records() for gold in record.golds)
        return {gold: sizes[gold] for gold in Gold.values if sizes[gold]}

    @property
    def held_back(self) -> int:
        """The most that any gold lacks for that reason."""
        absent = (each for gold in self.frozen.head.golds.values() for each in gold.left_out)
        return max((each.items for each in absent if each.reason == LeftOut.HELD_BACK), default=0)

    def made_of(self, gold: str) -> str:
        if self.version.summary["golds"][gold].get("from_descriptions"):
            return "what people said of the image, with keywords extracted from their descriptions"
        return GOLDS[gold]

    @cached_property
    def edits(self) -> Edits:
        """As they apply to the version's own runs."""
        struck = [f"{STRUCK_OUT}{rank}" for rank in range(1, DEEPEST + 1)]
        return {**self.frozen.head.merged, **dict.fromkeys(struck)}

    @cached_property
    def counts(self) -> Counts:
        counts = Counts()
        for item in self._items():
            has_image, has_texts = self._passes_on(item)
            any_text = any([item.title, item.text, item.caption, item.alt])
            counts.splits[item.split] += 1
            counts.licences[" ".join(item.licence.split())] += 1
            counts.sites[site_of(item.source_url)] += 1
            counts.without_image += not has_image
            counts.without_texts += any_text and not has_texts
            passed_on = has_image or (has_texts and any_text)
            counts.unlicensed_passed_on += passed_on and not item.licence.strip()
        return counts

    def released(self) -> Iterator[Released]:
        for item in self._items():
            has_image, has_texts = self._passes_on(item)
            picture = f"{image_stem(item.image_sha256)}.jpg" if has_image else None
            yield Released(item, self.frozen.record(item.key), picture, has_texts)

    def _items(self) -> Iterator[Item]:
        for item in material.read_items(self.version):
            item.key, item.key_is_given = item.blind_key, True
            if item.key in self.frozen.splits:
                yield item

    def _passes_on(self, item: Item) -> tuple[bool, bool]:
        """Its image, and its texts."""
        details = self.details
        if not self.version.material or (details.licensed_only and not item.licence.strip()):
            return False, False
        return not details.no_images, not details.no_texts
