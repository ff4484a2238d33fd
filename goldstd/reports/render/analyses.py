"""The tables and charts of subsets, errors, head to head and the two golds."""

from collections.abc import Iterator
from dataclasses import replace

from goldstd.core.wording import counted, listed
from goldstd.reports.analyses import ONLY_CONTEXT, ONLY_INTUITION, SMALL
from goldstd.reports.build import rule_name
from goldstd.reports.render import exhibits, scores, wording
from goldstd.reports.render.exhibits import Cell, Chart, Column, Table, count, label, percent, words
from goldstd.reports.types import Errors, Group, HeadToHead, Order, Report, SystemErrors, TwoGolds

_SMALL = f"A small group has fewer than {SMALL} items: trust neither its score nor its interval."


def groups_section(report: Report) -> list[Table | Chart]:
    if not report.groups:
        return []
    if not report.runs:
        return [_side_by_side(report)]
    return [_side_by_side(report), *_group_charts(report), _in_full(report)]


def _first_cells(report: Report, group: Group) -> list[Cell]:
    name = words(group.value)
    if group.values == 1 and group.items:
        name = replace(name, link="subset", query={"where": f"{report.by}={group.value}"})
    size = [words("small" if group.small else "")] if any(g.small for g in report.groups) else []
    return [name, exhibits.linked(group.items, "group", about=group.value), *size]


def _first_columns(report: Report) -> list[Column]:
    columns = [label(report.by or ""), Column("Items")]
    if any(group.small for group in report.groups):
        columns.append(Column("Size", numeric=False, note=_SMALL))
    return columns


def _side_by_side(report: Report) -> Table:
    k = report.cutoffs[0]
    sizes = {"Left out": "left_out", "Gold words": "relevant"}
    if not any(group.left_out for group in report.groups):
        del sizes["Left out"]
    columns = [*_first_columns(report), *map(Column, sizes)]
    return Table(
        "groups",
        f"F at k = {k} by {report.by}" if report.runs else f"Items by {report.by}",
        "Each group is scored on its own. Where two groups' intervals overlap widely, the "
        "difference may be chance.",
        columns + [Column(name, "F (%)") for name in report.labels.values()],
        [
            _first_cells(report, group)
            + [count(getattr(group, size)) for size in sizes.values()]
            + [percent(score.f, score.reason) for score in group.scores if score.k == k]
            for group in report.groups
        ],
    )


def _in_full(report: Report) -> Table:
    columns = [*_first_columns(report), label("System"), Column("k"), *scores.INTERVAL_COLUMNS]
    rows = []
    for group in report.groups:
        for score in group.scores:
            which = [*_first_cells(report, group), words(report.names[score.system])]
            rows.append([*which, count(score.k), *scores.interval_cells(score, {})])
    return Table(
        "group-scores",
        f"Every score by {report.by}, with intervals",
        "The interval is where the score would probably fall on other images of that group.",
        columns,
        rows,
        ["Percentages, with 95% bootstrap intervals over images."],
        folded=True,
    )


def _group_charts(report: Report) -> list[Chart]:
    k, named = report.cutoffs[0], report.names
    bars: dict[str, list[exhibits.Bar]] = {system: [] for system in named}
    for group in report.groups:
        name = f"{group.value} ({group.items:,}{', small' if group.small else ''})"
        for score in group.scores:
            if score.k == k:
                bars[score.system].append(scores.f_bar(name, score))
    highest = scores.highest_of(bar for each in bars.values() for bar in each)
    title = f"F (%) at k = {k} by {report.by}, with 95% intervals"
    return [
        exhibits.BarChart(f"groups-{part}", f"{named[s]}: {title}", tuple(bars[s]), highest)
        for s, part in wording.file_parts(report).items()
    ]


CAUSES = {
    "near_miss": "Near miss",
    "below_k": "Ranked below k",
    "no_candidate": "Not a candidate",
    "not_on_page": "Not on the page",
    "unknown": "Not proposed",
}
CHECKS = {"wrong": "Rejected", "unjudged": "Unchecked", "ticked": "Ticked, not in the gold"}
_MEANINGS = {
    "near_miss": "Near miss: a word in the top k is a synonym of it, or broader or narrower.",
    "below_k": "Ranked below k: the system put it lower.",
    "no_candidate": "Not a candidate: it is on the page, but the built-in systems may not pick it.",
}
_REJECTED = "People were shown the word, and fewer than half ticked it."
_UNCHECKED = (
    "The gold lacks the word, but nobody is known to have been shown it, so it may be true."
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
    shown: list[Table | Chart] = []
    if errors.systems:
        shown += [_checks_table(report, errors), _causes_table(report, errors, causes)]
        shown.append(_causes_chart(report, errors, causes))
    if errors.page:
        shown.append(_ceiling(report, errors))
    for system in errors.systems:
        shown += _worst_words(report, errors.k, system, causes)
    return shown


def _checks_table(report: Report, errors: Errors) -> Table:
    """With no ticks, a column of zeros would read as a clean record."""
    has_ticks = any(system.counts["wrong"] or system.counts["ticked"] for system in errors.systems)
    kinds = list(CHECKS) if has_ticks else ["unjudged"]
    table = Table(
        "wrong",
        f"Rejected and unchecked words at k = {errors.k}",
        "A word is wrong only if people were shown it and passed it over.",
        [label("System"), *(Column(CHECKS[kind]) for kind in kinds)],
        [
            _system_row(report, s.system, {kind: s.counts[kind] for kind in kinds})
            for s in errors.systems
        ],
        [
            f"Rejected: {_REJECTED}" if has_ticks else "No word was rejected.",
            f"Unchecked: {_UNCHECKED}",
        ],
    )
    return scores.ranked(table, report, ())


def _system_row(report: Report, system: str, numbers: dict[str, int]) -> list[Cell]:
    name = replace(words(report.names[system]), link="errors", query={"about": system})
    cells = [exhibits.linked(n, "errors", about=system, kind=kind) for kind, n in numbers.items()]
    return [name, *cells]


def _causes_table(report: Report, errors: Errors, causes: dict[str, str]) -> Table:
    rows = []
    for s in errors.systems:
        found, by_cause = s.counts["found"], {cause: s.counts[cause] for cause in causes}
        totals = {"gold": s.relevant, "found": found, "missed": s.relevant - found}
        rows.append(_system_row(report, s.system, totals | by_cause))
    notes = [_MEANINGS[cause] for cause in causes if cause in _MEANINGS]
    if errors.page:
        notes.append("A candidate that the system passed over counts as ranked below k.")
    return Table(
        "causes",
        f"Why gold words are missed at k = {errors.k}",
        "Each gold word is found or missed, and a miss has the first cause that fits.",
        [
            label("System"),
            *map(Column, ("Gold words", "Found", "Missed")),
            *(Column(heading, "Misses by cause") for heading in causes.values()),
        ],
        rows,
        notes,
    )


def _causes_chart(report: Report, errors: Errors, causes: dict[str, str]) -> Chart:
    kinds = {"found": "Found"} | causes
    stacks = tuple(
        exhibits.Series(
            report.labels[s.system], tuple(100 * s.counts[k] / s.relevant for k in kinds)
        )
        for s in errors.systems
        if s.relevant
    )
    title = f"Gold words (%) at k = {errors.k}"
    return exhibits.StackChart("causes", title, tuple(kinds.values()), stacks)


def _ceiling(report: Report, errors: Errors) -> Table:
    names = {"page": "Any word on the page", "candidates": "The candidates"}
    kinds = {"page": "on_page", "candidates": "candidate"}
    empty = "the gold has no keywords"
    rows = [
        [
            words(names[ceiling.source]),
            exhibits.linked(ceiling.words, "page", kind=kinds[ceiling.source]),
            count(report.relevant),
            percent(exhibits.share(ceiling.words, report.relevant), empty),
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
    part = wording.file_parts(report)[about]
    lists = (
        ("wrong", "wrong", system.wrong, "rejected", _REJECTED),
        ("unchecked", "unjudged", system.unjudged, "unchecked", _UNCHECKED),
    )
    for stem, kind, counts, which, reading in lists:
        if counts:
            yield Table(
                f"{stem}-{part}",
                f"The commonest {which} words of {name} at k = {k}",
                reading,
                *exhibits.word_rows(counts, {}, "errors", about=about, kind=kind),
                system=about,
            )
    if system.missed:
        yield Table(
            f"missed-{part}",
            f"The gold words that {name} misses most often at k = {k}",
            "Each count is a number of images.",
            *exhibits.word_rows(system.missed, causes, "errors", about=about, kind="missed"),
            system=about,
        )


EXAMPLES = 5


def head_to_head_section(report: Report) -> list[Table | Chart]:
    if not (result := report.head_to_head):
        return []
    return [_summary(report, result), *_each_side(report, result)]


def _summary(report: Report, result: HeadToHead) -> Table:
    first, second = report.names[result.first], report.names[result.second]
    sides = [(first, "wins", "losses", "first"), (second, "losses", "wins", "second")]
    rows = []
    for name, won, lost, own in sides:
        images = {kind: len(getattr(result, kind)) for kind in (won, "ties", lost)}
        numbers = images | {kind: result.counts[kind] for kind in (own, "both")}
        rows.append(
            [words(name), *(exhibits.linked(n, "pair", kind=k) for k, n in numbers.items())]
        )
    notes = ["A system wins an image if its F is higher there. Both cover each of these images."]
    for pair in report.comparisons:
        is_theirs = {pair.first, pair.second} == {result.first, result.second}
        if is_theirs and pair.k == result.k and pair.f.p is not None and pair.f.holm is not None:
            p, holm = ("< 0.0001" if p < 0.0001 else f"= {p:.4f}" for p in (pair.f.p, pair.f.holm))
            notes.append(
                f"For the difference in F, a paired randomisation test gives p {p} (p {holm} "
                "after Holm's correction for every pair of systems)."
            )
            notes += wording.p_value_caution(report)
    return Table(
        "head-to-head",
        f"{first} against {second} at k = {result.k}",
        "If each finds many words that the other does not, the two would gain from being combined.",
        [
            label("System"),
            *(Column(heading, "Images") for heading in ("Wins", "Ties", "Losses")),
            *(Column(heading, "Gold words found") for heading in ("By it alone", "By both")),
        ],
        rows,
        notes,
    )


def _each_side(report: Report, result: HeadToHead) -> Iterator[Table]:
    """Their clearest wins, and then the words that each alone finds."""
    first, second = report.names[result.first], report.names[result.second]
    columns = [label("Item"), Column(first, "F (%)"), Column(second, "F (%)")]
    columns += [Column(name, "Found only by", numeric=False) for name in (first, second)]
    for side, name, images in (("first", first, result.wins), ("second", second, result.losses)):
        rows = [
            [words(image.item, link="picture"), percent(image.first), percent(image.second)]
            + [words(", ".join(result.images[s].get(image.item, ()))) for s in ("first", "second")]
            for image in images[:EXAMPLES]
        ]
        if rows:
            reading = "The images on which it leads by the most."
            yield Table(f"examples-{side}", f"The clearest wins of {name}", reading, columns, rows)
    for side, name, other in (("first", first, second), ("second", second, first)):
        if counts := getattr(result, f"only_{side}"):
            yield Table(
                f"only-{side}",
                f"Gold words that {name} finds and {other} does not",
                "The commonest, each with its number of images.",
                *exhibits.word_rows(counts, {}, "pair", kind=side),
                narrow=True,
            )


PARTS = {
    "both": "In both golds",
    "prompted": "Ticked, and typed by nobody",
    "typed_by_few": "Ticked, and typed by too few",
    "not_offered": "Typed, and not in the pool",
    "passed_over": "Typed and in the pool, but not in GScontext",
    "pool_unknown": "Typed, and not in GScontext",
}
_GOLDS = {"intuition": "GSintuition", "context": "GScontext"}
_NO_SCORE = "it covers too few of the items that have both golds"


def two_golds_section(report: Report) -> list[Table | Chart]:
    if not (golds := report.golds):
        return []
    both = listed(f"{name} ({rule_name(golds.rules[gold])})" for gold, name in _GOLDS.items())
    covered = f"{both}: {counted(golds.items, f'{report.split} item')} with both"
    covered += wording.subset_clause(report)

    def scoped(table: Table, how: str) -> Table:
        return replace(table, scope=" ".join([f"{covered}; {how}.", *wording.scope_notes(report)]))

    scored = f"{wording.AVERAGED[report.average]}, {wording.MATCHED[report.matching]}"
    return [
        scoped(_overlap(golds), wording.MATCHED["exact"]),
        *(scoped(_order(report, golds, order), scored) for order in golds.orders),
        *(scoped(table, wording.MATCHED["exact"]) for table in _words_of_one_gold(golds)),
    ]


def _overlap(golds: TwoGolds) -> Table:
    within = {"intuition": ("both", *ONLY_INTUITION), "context": ("both", *ONLY_CONTEXT)}
    rows = []
    for part, heading in PARTS.items():
        row = [words(heading), exhibits.linked(n := golds.counts[part], "golds", kind=part)]
        for gold, parts in within.items():
            cell = percent(exhibits.share(n, golds.relevant[gold]), "that gold has no keywords")
            row.append(cell if part in parts else Cell("", None))
        if n or part in ("both", "prompted"):
            rows.append(row)
    sizes = listed(f"{name} has {golds.relevant[gold]:,}" for gold, name in _GOLDS.items())
    return Table(
        "golds-overlap",
        "What the two golds share",
        "People typed GSintuition from the image alone, and ticked GScontext in a pool of the "
        "systems' words.",
        [label("Keywords"), Column("Number"), *(Column(n, "Share (%)") for n in _GOLDS.values())],
        rows,
        [f"Each keyword counts once for each image. On the items that have both golds, {sizes}."],
    )


def _order(report: Report, golds: TwoGolds, order: Order) -> Table:
    named, columns = report.names, [label("System")]
    columns += [Column(heading, name) for name in _GOLDS.values() for heading in ("F (%)", "Rank")]
    rows = []
    for row in sorted(order.systems, key=lambda row: row.intuition_rank or len(named) + 1):
        cells = [words(named[row.system])]
        for f, rank in ((row.intuition, row.intuition_rank), (row.context, row.context_rank)):
            cells += [percent(f, _NO_SCORE), exhibits.number(rank, _NO_SCORE, ".0f")]
        rows.append(cells)
    if order.tau is None:
        reading = tau = f"Kendall's tau is undefined, because {order.reason}."
    else:
        moved = sum(row.intuition_rank != row.context_rank for row in order.systems)
        reading = "Both golds put the systems in the same order."
        if moved:
            reading = f"The golds differ on the rank of {counted(moved, 'system')}."
        tau = f"Kendall's tau-b is {order.tau:z.2f}, where 1 is the same order and -1 the reverse."
    notes = [tau]
    if golds.unjudged:
        notes.append("Some words may not have been shown to anyone, and GScontext lacks those.")
    title = f"The systems' order under each gold at k = {order.k}"
    folded = order.k != report.cutoffs[0]
    table = Table(f"golds-order-{order.k}", title, reading, columns, rows, notes, folded=folded)
    # These items are fewer than the report's, so a run's share of them may differ.
    runs = [replace(run, items=golds.covered.get(run.system, golds.items)) for run in report.runs]
    return scores.ranked(table, replace(report, items=golds.items, runs=runs), ["F (%)"])


def _words_of_one_gold(golds: TwoGolds) -> Iterator[Table]:
    if golds.prompted:
        yield Table(
            "golds-prompted",
            "What people name only when prompted",
            "On this many images the word was ticked, though nobody typed it.",
            *exhibits.word_rows(golds.prompted, {}, "golds", kind="prompted"),
            narrow=True,
        )
    if golds.unprompted:
        headings = {"not_offered": "Not in the pool"} if golds.counts["not_offered"] else {}
        yield Table(
            "golds-unprompted",
            "What people name only unprompted",
            "On this many images the word is in GSintuition and not in GScontext.",
            *exhibits.word_rows(golds.unprompted, headings, "golds", kind="unprompted"),
            narrow=True,
        )
