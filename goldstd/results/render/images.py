"""The images behind a count. They come from the report that holds the count, so the two agree."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from goldstd.errors import Refusal
from goldstd.results.render.errors import CAUSES
from goldstd.results.render.two_golds import PARTS
from goldstd.results.report.analysis_types import Breakdown
from goldstd.results.report.errors import WRONG
from goldstd.results.report.two_golds import ONLY_INTUITION
from goldstd.results.report.types import Report

COUNT_PARAMETERS = ("of", "about", "kind", "word")

Kinds = Mapping[str, tuple[str, tuple[str, ...]]]
"""For each kind that can be asked for, its title and the stored kinds that make it up."""


@dataclass(frozen=True)
class Image:
    item: str
    # Those that were counted, and what else there is to say of the image.
    words: list[str]
    note: str = ""


@dataclass(frozen=True)
class ImageList:
    title: str
    images: list[Image]


def images_behind(
    report: Report, of: str, about: str = "", kind: str = "", word: str = ""
) -> ImageList:
    lists: dict[str, Callable[[Report, str, str, str], ImageList | None]] = {
        "group": _group,
        "errors": _errors,
        "page": _page,
        "pair": _pair,
        "golds": _golds,
        "credited": _credited,
    }
    if of not in lists:
        raise Refusal(f"“{of[:40]}” names no list of images. Choose {', '.join(lists)}.")
    if not (found := lists[of](report, about, kind, word)):
        raise Refusal("These results have no such count. The study may have changed since.")
    return found


def _group(report: Report, about: str, kind: str, word: str) -> ImageList | None:
    group = next((group for group in report.groups if group.value == about), None)
    return _plain(f"{report.by}: {about}", group.images) if group else None


def _credited(report: Report, about: str, kind: str, word: str) -> ImageList | None:
    pair = next((pair for pair in report.credited if (pair.word, pair.gold) == (word, about)), None)
    return _plain(f"“{word}” was credited for “{about}”", pair.images) if pair else None


def _plain(title: str, keys: list[str]) -> ImageList:
    return ImageList(title, [Image(key, []) for key in keys])


def _errors(report: Report, about: str, kind: str, word: str) -> ImageList | None:
    systems = report.errors.systems if report.errors else []
    if not (system := next((each for each in systems if each.system == about), None)):
        return None
    name = report.names[about]
    kinds = {
        "gold": (f"Gold words of the images that {name} covers", ("found", *CAUSES)),
        "found": (f"Found by {name}", ("found",)),
        "missed": (f"Missed by {name}", tuple(CAUSES)),
        **{cause: (f"Missed by {name} ({CAUSES[cause].lower()})", (cause,)) for cause in CAUSES},
        "not_right": (f"Wrong words of {name}", WRONG),
        "wrong": (f"Wrong words of {name} that are not unjudged", ("wrong",)),
        "unjudged": (f"Unjudged words of {name}", ("unjudged",)),
    }

    def note(key: str, words: list[str]) -> str:
        said = system.said.get(key, {})
        notes = [f"It said “{said[gold]}” for “{gold}”." for gold in words if gold in said]
        if word and kind == "missed" and not notes:
            notes = [f"{CAUSES[c]}." for c in CAUSES if word in system.images[c].get(key, ())]
        return " ".join(notes)

    return _words(system, kinds, kind, word, note)


def _page(report: Report, about: str, kind: str, word: str) -> ImageList | None:
    kinds = {
        "on_page": ("Gold words that are on the page", ("candidate", "no_candidate")),
        "candidate": ("Gold words that are candidates", ("candidate",)),
    }
    page = report.errors.page if report.errors else None
    return _words(page, kinds, kind, word) if page else None


def _pair(report: Report, about: str, kind: str, word: str) -> ImageList | None:
    if not (result := report.head_to_head):
        return None
    first, second = report.names[result.first], report.names[result.second]
    outcomes = {
        "wins": (f"{first} beats {second}", result.wins),
        "ties": (f"{first} ties with {second}", result.ties),
        "losses": (f"{second} beats {first}", result.losses),
    }
    if kind in outcomes:
        title, images = outcomes[kind]
        notes = (f"F: {first} {100 * i.first:.1f}, {second} {100 * i.second:.1f}" for i in images)
        return ImageList(title, [Image(i.item, [], n) for i, n in zip(images, notes, strict=True)])
    kinds = {
        "first": (f"Found by {first} and not {second}", ("first",)),
        "second": (f"Found by {second} and not {first}", ("second",)),
        "both": (f"Found by both {first} and {second}", ("both",)),
    }
    return _words(result, kinds, kind, word)


def _golds(report: Report, about: str, kind: str, word: str) -> ImageList | None:
    kinds: Kinds = {
        **{part: (title, (part,)) for part, title in PARTS.items()},
        "unprompted": ("Only in GSintuition", ONLY_INTUITION),
    }
    return _words(report.golds, kinds, kind, word) if report.golds else None


def _words(
    breakdown: Breakdown,
    kinds: Kinds,
    kind: str,
    word: str,
    note: Callable[[str, list[str]], str] = lambda key, words: "",
) -> ImageList:
    """The images with the most such words come first."""
    if kind not in kinds:
        raise Refusal(f"“{kind[:40]}” will not do for kind. Choose {', '.join(kinds)}.")
    title, stored = kinds[kind]
    found: dict[str, list[str]] = defaultdict(list)
    for images in (breakdown.images[each] for each in stored):
        for key, words in images.items():
            if not word or word in words:
                found[key] += [word] if word else words
    keys = sorted(found, key=lambda key: (-len(found[key]), key))
    listed = [Image(key, sorted(found[key]), note(key, found[key])) for key in keys]
    return ImageList(f"{title}: “{word}”" if word else title, listed)
