"""What people's answers show: agreement, the human reference, growth, and pool fairness."""

from collections.abc import Sequence
from dataclasses import replace

from goldstd.core.wording import counted
from goldstd.reports.render import exhibits
from goldstd.reports.render.exhibits import Cell, Chart, Column, Table, count, label, percent, words
from goldstd.reports.render.scores import HEADINGS, judged_cell, metric_cells, ranked, run_cell
from goldstd.reports.types import Report

_ALPHAS = {
    "masi": (
        "Krippendorff's alpha (MASI)",
        "0 is chance and 1 is identical answers. The usual thresholds do not fit MASI: five "
        "people who share four of five words score 0.22.",
    ),
    "nominal": (
        "Krippendorff's alpha (nominal)",
        "Over each word shown, ticked or not: 0 is chance and 1 is full agreement.",
    ),
}


def agreement_section(report: Report) -> list[Table | Chart]:
    agreement = report.agreement
    if not agreement.alpha_kind:
        return []
    reasons = agreement.reasons
    alpha, alpha_reading = _ALPHAS[agreement.alpha_kind]
    measures = [
        (
            "Keywords with three votes (%)",
            percent(agreement.majority_share, reasons.get("majority_share")),
            "The 2009 paper's measure. It found 7.78 for intuition and 22.27 for context.",
        ),
        (alpha, exhibits.number(agreement.alpha, reasons.get("alpha"), "z.3f"), alpha_reading),
        (
            "Overlap of two people (%)",
            percent(agreement.overlap, reasons.get("overlap")),
            "How much of their answers two people share, on average, whether by chance or not.",
        ),
    ]
    summary = Table(
        "agreement",
        "Agreement",
        "Higher means that people gave more of the same words; only alpha allows for chance.",
        [label("Measure"), Column("Value"), label("How to read it", printed=False)],
        [[Cell(name, exhibits.as_ratio(name)), value, words(how)] for name, value, how in measures],
    )
    return [summary, *_spread(agreement.spread), *_least_agreed(report)]


def _spread(spread: list[int]) -> list[Table | Chart]:
    if not spread:
        return []
    rows = list(enumerate(spread, start=1))
    bars = tuple(exhibits.Bar(counted(votes, "vote"), n, f"{n:,}") for votes, n in rows)
    table = Table(
        "votes",
        "The spread of votes",
        "Keywords with one vote are in the union on one person's word.",
        [Column("Votes"), Column("Keywords"), Column("Share (%)")],
        [[count(votes), count(n), percent(n / sum(spread))] for votes, n in rows],
        folded=True,
    )
    return [
        exhibits.BarChart("votes", "Keywords by their number of votes", bars, max(spread)),
        table,
    ]


def _least_agreed(report: Report) -> list[Table]:
    rows = [
        [words(item.item, link="item"), percent(item.overlap)]
        for item in report.agreement.least_agreed
    ]
    reading = "Look at these first: the image may be unclear, or someone careless."
    columns = [label("Item"), Column("Overlap (%)")]
    title = "The items with least agreement"
    return [Table("least-agreed", title, reading, columns, rows)] if rows else []


def reference_section(report: Report) -> list[Table | Chart]:
    if not (reference := report.reference):
        return []
    named, people = report.names, reference.people
    rows = [[words("A person"), *metric_cells(people), count(people.items), Cell("", None)]]
    for score in reference.systems:
        name = words(named[score.system])
        rows.append([name, *metric_cells(score), count(score.items), run_cell(score.run)])
    table = Table(
        "reference",
        "A person as a system",
        "The first row is how well one person predicts the others: a reference and not a ceiling, "
        "so a system may exceed it.",
        [label("Who"), *map(Column, HEADINGS), Column("Answers"), label("Run", printed=False)],
        rows,
        [
            "Percentages. Each answer is scored against the union of the item's other answers, "
            "and each system against that same union, at that answer's number of words."
        ],
    )
    if not reference.systems:
        alone = "It is how well one person predicts the others, and a reference for any system."
        columns = table.columns[:-1]
        note = "Percentages. Each answer is scored against the union of the item's other answers."
        return [Table("reference", table.title, alone, columns, [rows[0][:-1]], [note])]
    scores = [("A person", people.f)] + [(report.labels[s.system], s.f) for s in reference.systems]
    bars = [exhibits.Bar(name, 100 * (f or 0), percent(f).text) for name, f in scores]
    highest = max(bar.value or 0 for bar in bars)
    chart = exhibits.BarChart("reference", "F (%) against the other people", tuple(bars), highest)
    return [ranked(table, report), chart]


def growth_section(report: Report) -> list[Table | Chart]:
    if not (growth := report.growth):
        return []
    steps = growth.steps
    sizes = [step.keywords for step in steps]
    means = (
        f"Means over choices of people, on the {counted(growth.items, 'item')} with "
        f"{counted(len(steps), 'answer')}, by their union"
    )
    table = Table(
        "growth",
        "Were there enough people?",
        "If tau is near 1 well before the last row, one more person would hardly change the "
        "order of the systems, even while the gold still grows.",
        [
            Column("People"),
            *(Column(heading, "Keywords an item") for heading in ("In all", "New")),
            *(Column(heading, "Ranking") for heading in ("Tau", "Same winner (%)")),
        ],
        [
            [
                count(step.people),
                exhibits.number(size),
                exhibits.number(size - before),
                exhibits.number(step.tau, step.reason),
                percent(step.same_winner, step.reason),
            ]
            for step, size, before in zip(steps, sizes, [0, *sizes], strict=False)
        ],
        [
            f"{means} and exact matching. Kendall's tau compares the systems' order by F at "
            f"k = {growth.k} with their order from everyone."
        ],
    )
    if not report.runs:
        table = replace(
            table,
            reading="The fewer new keywords the last person adds, the nearer the gold is to whole.",
            columns=table.columns[:3],
            rows=[row[:3] for row in table.rows],
            notes=[f"{means}."],
        )
    charts = [_by_people("growth", "An item's gold keywords", sizes)]
    if None not in (taus := [step.tau for step in steps]):
        charts.append(_by_people("stability", "Stability of the systems' order (tau)", taus))
    return [table, *charts]


def _by_people(name: str, title: str, values: Sequence[float | None]) -> Chart:
    return exhibits.LineChart(name, title, "People asked", (exhibits.Series("", tuple(values)),))


def fairness_section(report: Report) -> list[Table | Chart]:
    if not report.fairness:
        return []
    named = report.names
    scores = {(score.system, score.k): score for score in report.scores}
    columns = [label("System"), Column("Uniques")]
    for k in report.cutoffs:
        columns += [Column(heading, f"k = {k}") for heading in ("Judged", "F", "Fall")]
    rows = []
    for entry in report.fairness:
        uniques = percent(None, entry.reason) if entry.uniques is None else count(entry.uniques)
        row = [words(named[entry.system]), uniques]
        for k, fall in zip(report.cutoffs, entry.falls, strict=True):
            score = scores[entry.system, k]
            row += [judged_cell(score), percent(score.f, score.reason)]
            row.append(percent(fall, entry.reason or score.reason))
        rows.append([*row, run_cell(entry.run)])
    table = Table(
        "fairness",
        "Pool fairness",
        "A large fall means that a new system, left out of the pool, would be marked down by about "
        "as much, and needs a top-up before it is compared.",
        [*columns, label("Run", printed=False)],
        rows,
        [
            "Judged is the percentage of a run's top k that people were shown; the rest score as "
            "wrong. Uniques are the gold words that no other run brought to the pool, and Fall "
            "is the points of F that the system loses without them (negative if the smaller gold "
            "raises its recall).",
            "Recall is relative to the pool, so a top-up moves everyone's.",
        ],
    )
    return [table]
