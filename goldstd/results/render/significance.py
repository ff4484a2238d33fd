"""Is the difference real? Intervals, randomisation tests and the paper's t-tests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from string import ascii_lowercase

from goldstd.results.render.chart import Chart
from goldstd.results.render.scores import HEADINGS, run_cell
from goldstd.results.render.table import Cell, Column, Table, count, label, p_value, percent, words
from goldstd.results.render.wording import METRICS, baseline_name, p_value_caution
from goldstd.results.report.types import BoundedScore, Report
from goldstd.wording import listed

LEVEL = 0.05
INTERVAL_COLUMNS = [Column(name) for each in HEADINGS for name in (each, f"{each} interval")]


def significance_section(report: Report) -> list[Table | Chart]:
    if not report.scores:
        return []
    tables: list[Table | Chart] = [_intervals(report, k) for k in report.cutoffs]
    if report.comparisons:
        tables += [_pairs(report, k) for k in report.cutoffs]
    if any(score.p_values for score in report.scores):
        tables.append(_t_tests(report))
    return tables


def _intervals(report: Report, k: int) -> Table:
    named = report.names
    lettered = len(named) <= len(ascii_lowercase)
    keys = {
        system: ascii_lowercase[n] if lettered else str(n + 1) for n, system in enumerate(named)
    }
    beaten = _beaten(report, k)
    rows = []
    for score in (score for score in report.scores if score.k == k):
        system = score.system
        worse = {m: [keys[other] for other in keys if other in beaten[system, m]] for m in METRICS}
        cells = interval_cells(score, {m: ("" if lettered else ",").join(worse[m]) for m in worse})
        rows.append([words(named[system]), words(keys[system]), *cells, run_cell(score.run)])
    table = Table(
        f"intervals-{k}",
        f"Confidence intervals and significance at k = {k}",
        "The interval is where the score would probably fall on other images like these, and the "
        "small keys name the systems that it beats by more than chance.",
        [label("System"), label("Key"), *INTERVAL_COLUMNS, label("Run", printed=False)],
        rows,
        [
            "Percentages, with 95% bootstrap intervals over images. Small keys: better than that "
            f"system by a paired randomisation test, at p < {LEVEL} after Holm's correction.",
            *p_value_caution(report),
        ],
    ).with_best(HEADINGS)
    return replace(table, on_page=_with_names(table, report, k))


def _with_names(table: Table, report: Report, k: int) -> Table:
    """The systems that each one beats are named in a column, and not by keys."""
    beaten, rows = _beaten(report, k), []
    systems = [score.system for score in report.scores if score.k == k]
    for system, (name, _, *figures, run) in zip(systems, table.rows, strict=True):
        worse = defaultdict(list)
        for other, called in report.names.items():
            measures = zip(HEADINGS, METRICS, strict=True)
            if wins := [heading for heading, metric in measures if other in beaten[system, metric]]:
                worse[listed(wins)].append(called)
        said = "; ".join(f"{', '.join(names)} (in {wins})" for wins, names in worse.items())
        rows.append([name, *(replace(c, marks="") for c in figures), words(said or "none"), run])
    first, _, *middle, last = table.columns
    return replace(
        table,
        reading="The interval is where the score would probably fall on other images like these.",
        columns=[first, *middle, label("Significantly better than"), last],
        rows=rows,
        notes=[
            note.replace("Small keys: better than that system", "Better") for note in table.notes
        ],
    )


def _beaten(report: Report, k: int) -> dict[tuple[str, str], set[str]]:
    beaten = defaultdict(set)
    for pair in (pair for pair in report.comparisons if pair.k == k):
        for metric in METRICS:
            test = getattr(pair, metric)
            if test.difference and test.holm is not None and test.holm < LEVEL:
                both = (pair.first, pair.second)
                winner, loser = both if test.difference > 0 else reversed(both)
                beaten[winner, metric].add(loser)
    return beaten


def interval_cells(score: BoundedScore, marks: Mapping[str, str]) -> Iterator[Cell]:
    for metric in METRICS:
        yield percent(getattr(score, metric), score.reason, marks.get(metric, ""))
        if ends := getattr(score.intervals, metric):
            yield Cell(f"[{100 * ends[0]:.1f}, {100 * ends[1]:.1f}]", str(list(ends)))
        else:
            yield percent(None, score.intervals.reason)


def _pairs(report: Report, k: int) -> Table:
    named = report.names
    columns = [label("First"), label("Second"), Column("Items")]
    for heading in HEADINGS:
        columns += [Column(name, heading) for name in ("Diff.", "p", "Holm")]
    rows = []
    for pair in (pair for pair in report.comparisons if pair.k == k):
        row = [words(named[pair.first]), words(named[pair.second]), count(pair.items)]
        for test in (getattr(pair, metric) for metric in METRICS):
            row.append(percent(test.difference, test.reason))
            row += [p_value(test.p, test.reason), p_value(test.holm, test.reason)]
        rows.append(row)
    return Table(
        f"pairs-{k}",
        f"Every pair of systems at k = {k}",
        f"A difference is unlikely to be chance where Holm, the p-value corrected for testing "
        f"every pair, is below {LEVEL}.",
        columns,
        rows,
        [
            "Two-sided paired randomisation tests, on the items that both cover. Diff. is the "
            "first less the second, in points.",
            *p_value_caution(report),
        ],
        folded=True,
    )


def _t_tests(report: Report) -> Table:
    named = report.names
    return Table(
        "t-tests",
        "The 2009 paper's t-tests",
        "These p-values give the main table its marks; they compare per-image scores, and are not "
        "corrected for the number of tests.",
        [label("System"), label("Against"), Column("k"), *(Column(h, "p") for h in HEADINGS)],
        [
            [words(named[score.system]), words(baseline_name(report, baseline)), count(score.k)]
            + [p_value(tests[m], score.p_reasons[baseline].get(m)) for m in METRICS]
            for score in report.scores
            for baseline, tests in sorted(score.p_values.items())
        ],
        p_value_caution(report),
        folded=True,
    )
