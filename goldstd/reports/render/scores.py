"""The main table, the other views of the same scores, and whether their differences are real."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase

from evaluation.scores import Score
from goldstd.core.wording import listed
from goldstd.reports.render import exhibits
from goldstd.reports.render.exhibits import Cell, Chart, Column, Table, count, label, percent, words
from goldstd.reports.render.wording import METRICS, baseline_name, p_value_caution
from goldstd.reports.types import LEVEL, BoundedScore, Curve, Report, ScoreAtK, TestedScore

HEADINGS = list(METRICS.values())
_MARKS = {
    "doctitle": "∗ better than Doc Title at p < 0.05",
    "tfidf": "× better than tf*idf at p < 0.1, and † at p < 0.05",
}
_JUDGED = "Judged is the share of those words that people were shown."
UNRANKED = "A run that covers under 90% of the items is not ranked."
_RELATIONS = {"variant": "same word", "synonym": "synonym", "head": "head noun"}


def scores_section(report: Report) -> list[Table | Chart]:
    if not report.scores:
        return []
    shown: list[Table | Chart] = [_main_table(report), *_f_charts(report)]
    if report.majority_scores:
        shown.append(_majority_table(report))
    if any(score.map is not None for score in report.scores):
        shown.append(_ranked_table(report))
    if report.credited:
        shown.append(_credited_table(report))
    return [*shown, _counts_table(report)]


def metric_cells(score: Score) -> list[Cell]:
    marks: Mapping[str, str] = score.marks if isinstance(score, TestedScore) else {}
    return [percent(getattr(score, m), score.reason, marks.get(m, "")) for m in METRICS]


def run_cell(label: str) -> Cell:
    return words(label, link="run")


def in_percent(value: float | None) -> float | None:
    return None if value is None else 100 * value


def ranked(table: Table, report: Report, headings: Sequence[str] = HEADINGS) -> Table:
    """The best of each column is bold. Runs of too few items come last, with no bold or mark."""
    labels = {report.names[system]: report.labels[system] for system in report.unranked}
    full = replace(table, rows=[row for row in table.rows if row[0].text not in labels])
    apart = [
        [replace(name, text=labels[name.text]), *(replace(cell, marks="") for cell in cells)]
        for name, *cells in table.rows
        if name.text in labels
    ]
    notes = [*table.notes, UNRANKED] if apart else table.notes
    return replace(table, rows=[*full.with_best(headings).rows, *apart], notes=notes)


def _main_table(report: Report) -> Table:
    tested = {baseline for score in report.scores for baseline in score.p_values}
    notes = ["Percentages."]
    marks = _MARKS
    if report.baseline:
        name = baseline_name(report, report.baseline)
        marks = {report.baseline: f"∗ better than {name} at p < 0.05"}
    if legend := [text for baseline, text in marks.items() if baseline in tested]:
        notes += [f"Paired t-tests over images: {'; '.join(legend)}.", *p_value_caution(report)]
    reading = (
        "Of a system's top k words, P is the share that the gold has, R is the share of the gold "
        "that they find, and F balances the two."
    )
    if report.gold == "context":
        notes.append("Recall is relative to the pool, so a top-up moves everyone's.")
    columns, rows = _by_cutoff(report, report.scores)
    title = "Precision, recall and F"
    return ranked(Table("scores", title, reading, columns, rows, notes), report)


def _majority_table(report: Report) -> Table:
    columns, rows = _by_cutoff(report, report.majority_scores)
    table = Table(
        "scores-three-votes",
        "The same, counting only words with three votes",
        "One careless tick puts a word in the union, so trust an order that holds here too.",
        columns,
        rows,
        ["Percentages. The gold here is smaller, so compare the order and not the figures."],
    )
    return ranked(table, report)


def _ranked_table(report: Report) -> Table:
    measures, why = {"MAP": "map", "nDCG": "ndcg"}, "there is no item to score"
    columns = [Column(heading, f"k = {k}") for k in report.cutoffs for heading in measures]
    rows = [
        [words(run.name)]
        + [
            percent(getattr(score, measure), why)
            for score in report.scores
            if score.system == run.system
            for measure in measures.values()
        ]
        for run in report.runs
    ]
    table = Table(
        "ranked",
        "Ranked measures",
        "Unlike F, these reward a system for putting its right words first.",
        [label("System"), *columns],
        rows,
        ["Percentages, and means over images, as trec_eval's map_cut and ndcg_cut."],
    )
    return ranked(table, report, list(measures))


def _credited_table(report: Report) -> Table:
    named = report.names
    return Table(
        "credited",
        "Every pair that lenient matching credited",
        "Check these before you publish lenient scores: each counted as a right word.",
        [*map(label, ("Word", "Gold word", "As")), Column("Images"), label("By", printed=False)],
        [
            [
                *map(words, (pair.word, pair.gold, _RELATIONS[pair.relation])),
                exhibits.linked(len(pair.images), "credited", word=pair.word, about=pair.gold),
                words(", ".join(named[system] for system in pair.systems)),
            ]
            for pair in report.credited
        ],
        [f"At any k up to {max(report.cutoffs)}."],
        folded=True,
    )


def _by_cutoff(report: Report, scores: Sequence[ScoreAtK]) -> tuple[list[Column], list[list[Cell]]]:
    """The layout of the 2009 paper's Tables 2 and 3."""
    shares = [score.judged for score in report.scores if score.judged is not None]
    partial = any(run.items != report.items for run in report.runs)
    columns = [label("System")]
    for k in report.cutoffs:
        columns += [Column(heading, f"k = {k}") for heading in HEADINGS]
        if shares:
            columns.append(Column("Judged", f"k = {k}", printed=min(shares) < 1, note=_JUDGED))
    if partial:
        columns.append(Column("Items"))
    rows = []
    for run in report.runs:
        row = [words(run.name)]
        for score, tested in zip(scores, report.scores, strict=True):
            if score.system == run.system:
                row += metric_cells(score)
                if shares:
                    row.append(judged_cell(tested))
        if partial:
            row.append(count(run.items))
        rows.append([*row, run_cell(run.run)])
    return [*columns, label("Run", printed=False)], rows


def judged_cell(score: TestedScore) -> Cell:
    share = score.judged
    if share is None:
        return percent(None, score.judged_reason)
    # Never rounded up to 100, which is a promise.
    return Cell("100" if share == 1 else f"{min(100 * share, 99.9):.1f}", share)


def _counts_table(report: Report) -> Table:
    counts = ["k", "items", "correct", "proposed", "relevant"]
    judged = report.gold == "context"
    columns = [label("system"), label("run"), *map(Column, [*counts, *METRICS])]
    return Table(
        "counts",
        "The counts behind the scores",
        "Precision divides by the words proposed, which may be fewer than k for each item.",
        [*columns, Column("judged")] if judged else columns,
        [
            [words(score.system), run_cell(score.run), *(count(getattr(score, n)) for n in counts)]
            + [percent(getattr(score, metric), score.reason) for metric in METRICS]
            + ([judged_cell(score)] if judged else [])
            for score in report.scores
        ],
        folded=True,
    )


def f_bar(name: str, score: BoundedScore) -> exhibits.Bar:
    interval = tuple(100 * end for end in score.intervals.f or ())
    return exhibits.Bar(name, in_percent(score.f), percent(score.f).text, interval)


def highest_of(bars: Iterable[exhibits.Bar]) -> float:
    return max((end for bar in bars for end in (bar.value or 0, *bar.interval)), default=0)


def _f_charts(report: Report) -> list[exhibits.BarChart]:
    named, scores = report.labels, sorted(report.scores, key=lambda s: s.system in report.unranked)
    bars = {k: [f_bar(named[s.system], s) for s in scores if s.k == k] for k in report.cutoffs}
    highest = highest_of(bar for each in bars.values() for bar in each)
    title = "F (%) at k = {}, with 95% intervals"
    return [exhibits.BarChart(f"f-at-{k}", title.format(k), tuple(bars[k]), highest) for k in bars]


def curves_section(report: Report) -> list[Table | Chart]:
    named, curves = report.labels, report.curves
    if not curves:
        return []

    def line(curve: Curve, metric: str) -> exhibits.Series:
        return exhibits.Series(named[curve.system], tuple(map(in_percent, getattr(curve, metric))))

    charts = [
        exhibits.LineChart(
            f"curve-{metric}",
            f"{metric.capitalize()} (%) as k grows",
            "k, the words taken from each system",
            tuple(line(curve, metric) for curve in curves),
        )
        for metric in METRICS
    ]
    table = Table(
        "curves",
        "Scores at every k",
        "A line that goes flat belongs to a system that has no more words to give.",
        [label("System"), Column("k"), *map(Column, HEADINGS)],
        [
            [words(report.names[c.system]), count(k), *(percent(v, c.reason) for v in point)]
            for c in curves
            for k, point in enumerate(zip(c.precision, c.recall, c.f, strict=True), start=1)
        ],
        folded=True,
    )
    return [*charts, table]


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
    keys = {s: ascii_lowercase[n] if lettered else str(n + 1) for n, s in enumerate(named)}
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
    )
    return replace(ranked(table, report), on_page=ranked(_with_names(table, report, k), report))


def _with_names(table: Table, report: Report, k: int) -> Table:
    """The systems that each one beats are named in a column, and not by keys."""
    beaten, rows = _beaten(report, k), []
    systems = [score.system for score in report.scores if score.k == k]
    for system, (name, _, *figures, run) in zip(systems, table.rows, strict=True):
        worse = defaultdict(list)
        for other, called in report.names.items():
            if wins := [heading for m, heading in METRICS.items() if other in beaten[system, m]]:
                worse[listed(wins)].append(called)
        said = "; ".join(f"{', '.join(names)} (in {wins})" for wins, names in worse.items())
        rows.append([name, *(replace(c, marks="") for c in figures), words(said or "none"), run])
    first, _, *middle, last = table.columns
    notes = [n.replace("Small keys: better than that system", "Better") for n in table.notes]
    return replace(
        table,
        reading="The interval is where the score would probably fall on other images like these.",
        columns=[first, *middle, label("Significantly better than"), last],
        rows=rows,
        notes=notes,
    )


def _beaten(report: Report, k: int) -> dict[tuple[str, str], set[str]]:
    beaten, unranked = defaultdict(set), report.unranked
    for pair in report.comparisons:
        if pair.k != k or unranked & {pair.first, pair.second}:
            continue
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
            row += [exhibits.p_value(test.p, test.reason), exhibits.p_value(test.holm, test.reason)]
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
            + [exhibits.p_value(tests[m], score.p_reasons[baseline].get(m)) for m in METRICS]
            for score in report.scores
            for baseline, tests in sorted(score.p_values.items())
        ],
        p_value_caution(report),
        folded=True,
    )
