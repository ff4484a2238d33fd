"""The Errors tab: why gold words are missed, the ceiling, and each system's worst words."""

from collections.abc import Iterator
from dataclasses import replace

from goldstd.results.render.chart import Chart, Stack, StackChart
from goldstd.results.render.table import Column, Table, count, label, percent, words
from goldstd.results.render.wording import file_parts
from goldstd.results.render.words import linked, share, word_rows
from goldstd.results.report.analysis_types import Errors, SystemErrors
from goldstd.results.report.types import Report

CAUSES = {
    "near_miss": "Near miss",
    "below_k": "Ranked below k",
    "no_candidate": "Not a candidate",
    "not_on_page": "Not on the page",
    "unknown": "Cause unknown",
}
_MEANINGS = (
    "A miss has the first cause that fits. Near miss: a wrong word in the top k is a synonym of "
    "it, or broader or narrower. Ranked below k: it is lower in the system's list, or is a "
    "candidate that the system passed over. Not a candidate: it is on the page, but not as a "
    "word that the built-in systems may pick."
)


def errors_section(report: Report) -> list[Table | Chart]:
    if not (errors := report.errors):
        return []
    causes = {
        cause: heading
        for cause, heading in CAUSES.items()
        if any(system.counts[cause] for system in errors.systems)
        or (cause != "unknown" and errors.page)
    }
    exhibits: list[Table | Chart] = []
    if errors.systems:
        exhibits += [_causes(report, errors, causes), _chart(report, errors, causes)]
    if errors.page:
        exhibits.append(_ceiling(report, errors))
    for system in errors.systems:
        exhibits += _worst_words(report, errors.k, system, causes)
    return exhibits


def _causes(report: Report, errors: Errors, causes: dict[str, str]) -> Table:
    rows = []
    for system in errors.systems:
        about, counts = system.system, system.counts
        name = replace(words(report.names[about]), link="errors", query={"about": about})
        numbers = {
            "found": counts["found"],
            "missed": system.relevant - counts["found"],
            **{cause: counts[cause] for cause in causes},
            "not_right": counts["wrong"] + counts["unjudged"],
        }
        cells = [linked(n, "errors", about=about, kind=kind) for kind, n in numbers.items()]
        rows.append([name, linked(system.relevant, "errors", about=about, kind="gold"), *cells])
    notes = [_MEANINGS]
    if "unknown" in causes:
        notes.append("Some causes are unknown, because these results lack the pages' texts.")
    return Table(
        "causes",
        f"Why gold words are missed at k = {errors.k}",
        "Each gold word is found or missed, and each miss has one cause.",
        [
            label("System"),
            *map(Column, ("Gold words", "Found", "Missed")),
            *(Column(heading, "Misses by cause") for heading in causes.values()),
            Column("Wrong words"),
        ],
        rows,
        notes,
    )


def _chart(report: Report, errors: Errors, causes: dict[str, str]) -> StackChart:
    kinds = {"found": "Found"} | causes
    stacks = tuple(
        Stack(report.names[s.system], tuple(100 * s.counts[kind] / s.relevant for kind in kinds))
        for s in errors.systems
        if s.relevant
    )
    return StackChart("causes", f"Gold words (%) at k = {errors.k}", tuple(kinds.values()), stacks)


def _ceiling(report: Report, errors: Errors) -> Table:
    sources = {
        "page": ("Any word on the page", "on_page"),
        "candidates": ("The candidates", "candidate"),
    }
    empty = "the gold has no keywords"
    rows = [
        [
            words(sources[ceiling.source][0]),
            linked(ceiling.words, "page", kind=sources[ceiling.source][1]),
            count(report.relevant),
            percent(share(ceiling.words, report.relevant), empty),
            *(percent(v, empty) for v in (ceiling.recall, ceiling.f, ceiling.f_of_k_words)),
        ]
        for ceiling in errors.ceilings
    ]
    best = f"Best at k = {errors.k}"
    return Table(
        "ceiling",
        "The ceiling for a system that picks from the page",
        "No system that takes its words from the page's title, text and caption can score higher.",
        [
            label("Picking from"),
            *(Column(heading, "Gold words") for heading in ("Within reach", "Of", "Share")),
            *(Column(heading, best) for heading in ("R", "F", "F with k words")),
        ],
        rows,
        [
            "Percentages. F is for a system that gives only right words, and the last column for "
            "one that always gives k words, as most do."
        ],
    )


def _worst_words(
    report: Report, k: int, system: SystemErrors, causes: dict[str, str]
) -> Iterator[Table]:
    about, name = system.system, report.names[system.system]
    part = file_parts(report)[about]
    if system.missed:
        yield Table(
            f"missed-{part}",
            f"The gold words that {name} misses most often at k = {k}",
            "Each count is a number of images.",
            *word_rows(system.missed, causes, "errors", about=about, kind="missed"),
            system=about,
        )
    if system.wrong:
        headings = {"unjudged": "Unjudged"} if system.counts["unjudged"] else {}
        yield Table(
            f"wrong-{part}",
            f"The words that {name} gets wrong most often at k = {k}",
            "The system gave each for this many images whose gold lacks it.",
            *word_rows(system.wrong, headings, "errors", about=about, kind="not_right"),
            notes=["Unjudged: nobody was shown it, so it may fit the image."] if headings else [],
            system=about,
        )
