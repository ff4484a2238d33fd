"""How much a difference in coverage varies between images, which decides how many it takes."""

from dataclasses import dataclass, replace

from evaluation.shares import LEVEL, images_needed
from goldstd.core.wording import counted, listed
from goldstd.reports.verdict import Summary

LEAST_PILOT = 20


@dataclass(frozen=True)
class Spread:
    """The standard deviation, from image to image, of two systems' difference in coverage."""

    value: float
    images: int
    source: str
    systems: int = 2
    settled: int = 0
    """The verdict's other tests that are significant already. Holm's correction drops them."""

    def images_for(self, points: float) -> int:
        tests = self.systems * (self.systems - 1) - self.settled
        return images_needed(points / 100, self.value, self.images, tests)


# `python -m benchmarks.plan` gives the value.
COCO = Spread(0.173, 79, "a default, from three model-labelled runs on 79 photos of COCO")


def spread_in(summary: Summary | None, systems: int | None = None) -> Spread:
    """Between the two systems that the verdict turns on, once there has been a pilot."""
    if not summary:
        return replace(COCO, systems=systems or 2)
    gaps = (gap for gap in summary.gaps if [gap.first, gap.second] == summary.pair)
    own = next((gap for gap in gaps if gap.figure == "coverage"), None)
    compared = max(len(summary.systems), 2)
    if not own or not own.spread or summary.typed_items < LEAST_PILOT:
        return replace(COCO, systems=systems or compared)
    names = listed(row.name for row in summary.systems if row.system in summary.pair)
    source = f"this study's own, between {names} on {counted(summary.typed_items, 'image')}"
    source += " with simulated answers" if summary.simulated else ""
    # Each test is listed both ways round.
    settled = sum(gap.holm < LEVEL for gap in summary.gaps) // 2 - (own.holm < LEVEL)
    settled = settled if (systems or compared) >= compared else 0
    return Spread(own.spread, summary.typed_items, source, systems or compared, settled)
