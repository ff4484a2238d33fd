"""Which export is asked for."""

from dataclasses import dataclass

from django.utils.text import slugify

from goldstd.errors import Refusal
from goldstd.exchange.exports.formats import FORMATS, NAMES, Format
from goldstd.models import CaptionMode


@dataclass(frozen=True)
class ExportRequest:
    format: str
    caption: str = CaptionMode.SEEN.value
    provisional: bool = False

    def __post_init__(self) -> None:
        if self.format not in NAMES:
            raise Refusal(f"There is no format “{self.format[:40]}”. Choose {', '.join(NAMES)}.")
        if self.withholds and not self.kind.withholds:
            able = ", ".join(name for name in NAMES if FORMATS[name].withholds)
            raise Refusal(f"Captions can be withheld only from: {able}.")
        if self.provisional and not self.kind.provisional:
            able = ", ".join(name for name in NAMES if FORMATS[name].provisional)
            raise Refusal(f"Only these formats can mark provisional golds: {able}.")

    @property
    def kind(self) -> Format:
        return FORMATS[self.format]

    @property
    def withholds(self) -> bool:
        return self.caption == CaptionMode.WITHHELD

    @property
    def variant(self) -> str:
        return self.format + "-withheld" * self.withholds + "-provisional" * self.provisional

    @property
    def file_name(self) -> str:
        stem = self.variant.replace(self.format, slugify(self.kind.title), 1)
        return stem + (self.kind.suffix or ".zip")
