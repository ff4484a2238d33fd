"""The images behind a count. They come from the report that holds the count, so the two agree."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from goldstd.core.errors import Refusal
from goldstd.reports.analyses import ONLY_INTUITION
from goldstd.reports.render.analyses import CAUSES, CHECKS, PARTS
from goldstd.reports.types import Breakdown, Report

COUNT_PARAMETERS = ("of", "about", "kind", "word")

Kinds = Mapping[str, tuple[str, tuple[str, ...]]]
"""For each kind that can be asked for, its title and the stored kinds that make it up."""
_OF_PAGES: Kinds = {
    "on_page": ("Gold words that are on the page", ("candidate", "no_candidate")),
    "candidate": ("Gold words that are candidates", ("candidate",)),
}
_OF_GOLDS: Kinds = {
    **{part: (title, (part,)) for part, title in PARTS.items()},
    "unprompted": ("Only in GSintuition", ONLY_INTUITION),
}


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
    if of == "group":
        groups = {group.value: group.images for group in report.groups}
        found = _plain(f"{report.by}: {about}", groups.get(about))
    elif of == "credited":
        pairs = {(pair.word, pair.gold): pair.images for pair in report.credited}
        found = _plain(f"“{word}” was credited for “{about}”", pairs.get((word, about)))
    elif of == "errors":
        found = _errors(report, about, kind, word)
    elif of == "pair":
        found = _pair(report, kind, word)
    elif of == "page":
        found = _words(report.errors.page if report.errors else None, _OF_PAGES, kind, word)
    elif of == "golds":
        found = _words(report.golds, _OF_GOLDS, kind, word)
    else:
        known = "group, errors, page, pair, golds, credited"
        raise Refusal(f"“{of[:40]}” names no list of images. Choose {known}.")
    if not found:
        raise Refusal("These results have no such count. The study may have changed since.")
    return found


def _plain(title: str, keys: list[str] | None) -> ImageList | None:
    return None if keys is None else ImageList(title, [Image(key, []) for key in keys])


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
        "not_right": (f"Words of {name} that were rejected, or that the gold lacks", tuple(CHECKS)),
        **{kind: (f"Words of {name} ({CHECKS[kind].lower()})", (kind,)) for kind in CHECKS},
    }

    def note(key: str, words: list[str]) -> str:
        said = system.said.get(key, {})
        notes = [f"It said “{said[gold]}” for “{gold}”." for gold in words if gold in said]
        if word and kind == "missed" and not notes:
            notes = [f"{CAUSES[c]}." for c in CAUSES if word in system.images[c].get(key, ())]
        return " ".join(notes)

    return _words(system, kinds, kind, word, note)


def _pair(report: Report, kind: str, word: str) -> ImageList | None:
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


def _words(
    breakdown: Breakdown | None,
    kinds: Kinds,
    kind: str,
    word: str,
    note: Callable[[str, list[str]], str] = lambda key, words: "",
) -> ImageList | None:
    """The images with the most such words come first."""
    if not breakdown:
        return None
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
