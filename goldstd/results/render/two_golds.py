"""GSintuition beside GScontext."""

from collections.abc import Iterator
from dataclasses import replace

from goldstd.results.render.chart import Chart
from goldstd.results.render.table import Cell, Column, Table, label, number, percent, words
from goldstd.results.render.wording import AVERAGED, MATCHED, scope_notes, subset_clause
from goldstd.results.render.words import linked, share, word_rows
from goldstd.results.report.analysis_types import Order, TwoGolds
from goldstd.results.report.facts import rule_name
from goldstd.results.report.two_golds import ONLY_CONTEXT, ONLY_INTUITION
from goldstd.results.report.types import Report
from goldstd.wording import counted, listed

PARTS = {
    "both": "In both golds",
    "prompted": "Ticked, and typed by nobody",
    "typed_by_few": "Ticked, and typed by too few",
    "not_offered": "Typed, and not in the pool",
    "passed_over": "Typed and in the pool, but not in GScontext",
    "pool_unknown": "Typed, and not in GScontext",
}
_GOLDS = {"intuition": "GSintuition", "context": "GScontext"}
_NO_SCORE = "it has no score against one of the golds"


def two_golds_section(report: Report) -> list[Table | Chart]:
    if not (golds := report.golds):
        return []
    both = listed(f"{name} ({rule_name(golds.rules[gold])})" for gold, name in _GOLDS.items())
    covered = f"{both}: {counted(golds.items, f'{report.split} item')} with both"
    covered += subset_clause(report)

    def scoped(table: Table, how: str) -> Table:
        return replace(table, scope=" ".join([f"{covered}; {how}.", *scope_notes(report)]))

    scored = f"{AVERAGED[report.average]}, {MATCHED[report.matching]}"
    return [
        scoped(_overlap(golds), MATCHED["exact"]),
        *(scoped(_order(report, golds, order), scored) for order in golds.orders),
        *(scoped(table, MATCHED["exact"]) for table in _words(golds)),
    ]


def _overlap(golds: TwoGolds) -> Table:
    within = {"intuition": ("both", *ONLY_INTUITION), "context": ("both", *ONLY_CONTEXT)}
    rows = [
        [words(heading), linked(golds.counts[part], "golds", kind=part)]
        + [
            percent(share(golds.counts[part], golds.relevant[gold]), "that gold has no keywords")
            if part in parts
            else Cell("", None)
            for gold, parts in within.items()
        ]
        for part, heading in PARTS.items()
        if golds.counts[part] or part in ("both", "prompted")
    ]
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
    rows = [
        [
            words(named[row.system]),
            *(percent(row.intuition, _NO_SCORE), number(row.intuition_rank, _NO_SCORE, ".0f")),
            *(percent(row.context, _NO_SCORE), number(row.context_rank, _NO_SCORE, ".0f")),
        ]
        for row in sorted(order.systems, key=lambda row: row.intuition_rank or len(named) + 1)
    ]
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
    return Table(
        f"golds-order-{order.k}",
        f"The systems' order under each gold at k = {order.k}",
        reading,
        columns,
        rows,
        notes,
        folded=order.k != report.cutoffs[0],
    ).with_best(["F (%)"])


def _words(golds: TwoGolds) -> Iterator[Table]:
    if golds.prompted:
        yield Table(
            "golds-prompted",
            "What people name only when prompted",
            "On this many images the word was ticked, though nobody typed it.",
            *word_rows(golds.prompted, {}, "golds", kind="prompted"),
            narrow=True,
        )
    if golds.unprompted:
        headings = {"not_offered": "Not in the pool"} if golds.counts["not_offered"] else {}
        yield Table(
            "golds-unprompted",
            "What people name only unprompted",
            "On this many images the word is in GSintuition and not in GScontext.",
            *word_rows(golds.unprompted, headings, "golds", kind="unprompted"),
            narrow=True,
        )
