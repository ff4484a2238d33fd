"""Which export is asked for."""

from dataclasses import dataclass

from django.utils.text import slugify

from goldstd.errors import Refusal
from goldstd.exchange.exports.formats import FORMATS, NAMES, Format
from goldstd.models import CaptionMode
from goldstd.options import option


@dataclass(frozen=True)
class ExportRequest:
    format: str = option(choices=NAMES)
    caption: str = option("seen", "Whether `inputs` has the captions.", choices=CaptionMode.values)
    provisional: bool = option(
        False, "Also give golds that are still short of answers, marked as not complete."
    )

    def __post_init__(self) -> None:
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
    def folder_format(self) -> str:
        return "" if self.kind.suffix else self.format

    @property
    def withholds(self) -> bool:
        return self.caption == CaptionMode.WITHHELD

    @property
    def variant(self) -> str:
        if self.withholds:
            return f"{self.format}-withheld"
        return f"{self.format}-provisional" if self.provisional else self.format

    @property
    def file_name(self) -> str:
        stem = self.variant.replace(self.format, slugify(self.kind.title), 1)
        return stem + (self.kind.suffix or ".zip")
