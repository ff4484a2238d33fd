"""How a report's terms are put into words."""

import re
from dataclasses import replace
from zlib import crc32

from goldstd.results.report.types import Report
from goldstd.wording import counted, listed

METRICS = {"precision": "P", "recall": "R", "f": "F"}
AVERAGED = {
    "micro": "micro-averaged",
    "image": "averaged over images",
    "word": "averaged over the gold's words",
}
MATCHED = {
    "exact": "exact matching",
    "lenient": "lenient matching (WordNet synonyms and the head nouns of compounds, one to one)",
}
_BASELINES = {"doctitle": "Doc Title", "tfidf": "tf*idf"}
LONGEST_PART = 60

# The kinds of warning that a chart carries, in a few words.
CHART_WARNINGS = {
    "unjudged": "some words unjudged",
    "unknown_pool": "judged share unknown",
}


def flags(report: Report) -> list[str]:
    """Words for a file's name, and for columns of a CSV file."""
    raised = {
        "simulated": report.simulated,
        "provisional": report.provisional,
        "incomplete": any(warning.kind == "unsettled" for warning in report.warnings),
    }
    return [flag for flag in raised if raised[flag]]


def scope(report: Report) -> str:
    """What was scored, in a sentence that can stand in a caption."""
    rule = f" ({report.rule_name})" if report.rule_name else ""
    items = counted(report.items, f"{report.split} item")
    sentences = [
        f"{report.gold_name}{rule}: {items} with {counted(report.relevant, 'gold keyword')}"
        f"{subset_clause(report)}; "
        f"{AVERAGED[report.average]}, {MATCHED[report.matching]}."
    ]
    if described := report.facts.described:
        whose = "The gold's keywords" if described == report.facts.answers else "Some gold keywords"
        sentences.append(f"{whose} were extracted from descriptions.")
    return " ".join([*sentences, *scope_notes(report)])


def scope_notes(report: Report) -> list[str]:
    notes = (
        ["Provisional: it includes items that still lack answers."] if report.provisional else []
    )
    return [*notes, "The study's answers are simulated."] if report.simulated else notes


def subset_clause(report: Report) -> str:
    conditions = [
        f"{field} is {listed((f'“{value}”' for value in values), 'or')}"
        for field, values in report.where.items()
    ]
    return f", where {' and '.join(conditions)}" if conditions else ""


def brief_scope(report: Report) -> str:
    """The same for a chart."""
    rule = f" ({report.rule})" if report.rule not in (None, "union") else ""
    how = f"{AVERAGED[report.average]}, {report.matching} matching"
    return f"{report.gold_name}{rule}, {report.split} items{subset_clause(report)}; {how}"


def as_computed(report: Report, exhibit: str) -> Report:
    """A few tables do not follow the report's choices. Their captions and names say their own."""
    if exhibit == "ranked":
        return replace(report, average="image")
    if exhibit == "ceiling":
        average = "micro" if report.average == "word" else report.average
        return replace(report, average=average, matching="exact")
    if exhibit == "scores-three-votes":
        name, relevant = "the words with at least 3 votes", report.majority_relevant or 0
        return replace(report, rule="at-least-3", rule_name=name, relevant=relevant)
    return report


def saved_name(report: Report, name: str) -> str:
    """A file's name on someone's disk, where it must be told from those of other choices."""
    report = as_computed(report, name.rpartition(".")[0])
    rule = [report.rule] if report.rule not in (None, "union") else []
    subset = "-".join(f"{field}-{'-'.join(values)}" for field, values in report.where.items())
    by = f"by-{report.by}" if report.by and name.startswith(("group", "all.", "report.")) else ""
    parts = [report.study, report.gold, report.split, *rule, report.average, report.matching]
    return "-".join(filter(None, [*parts, file_part(subset), file_part(by), *flags(report), name]))


def file_part(text: str) -> str:
    """Safe in a file's name, and in LaTeX's `\\input`. What loses much gets a hash instead."""
    part = re.sub(r"[^a-z0-9_]+", "-", text.lower())[:LONGEST_PART].strip("-")
    if text.isascii() and len(text) <= LONGEST_PART:
        return part
    return f"{part}-{crc32(text.encode()):08x}".lstrip("-")


def file_parts(report: Report) -> dict[str, str]:
    """For each system, what stands for it in a file's name."""
    parts: dict[str, str] = {}
    for system in report.names:
        part = file_part(system) or "system"
        while part in parts.values():
            part += "_"
        parts[system] = part
    return parts


def baseline_name(report: Report, system: str) -> str:
    """The paper's baselines give their marks even where they have no row."""
    return report.names.get(system) or _BASELINES[system]


def p_value_caution(report: Report) -> list[str]:
    return ["P-values are provisional, as collection is open."] if report.collecting else []
