"""A report in words: captions, file names and the methods paragraph."""

import re
from dataclasses import replace
from zlib import crc32

from annotator.text import base_forms, get_language
from goldstd.core.wording import counted, listed, plural
from goldstd.reports.types import Report, Span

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
CHART_WARNINGS = {"unjudged": "some words unjudged", "unknown_pool": "judged share unknown"}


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
    if size := report.facts.sample:
        sentences.append(f"It covers only a random sample of {counted(size, 'image')}.")
    if described := report.facts.described:
        whose = "The gold's keywords" if described == report.facts.answers else "Some gold keywords"
        sentences.append(f"{whose} were extracted from descriptions.")
    return " ".join([*sentences, *scope_notes(report)])


def scope_notes(report: Report) -> list[str]:
    provisional = "Provisional: it includes items that still lack answers."
    notes = [provisional] if report.provisional else []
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
    items = f"{'a random sample of ' if report.facts.sample else ''}{report.split} items"
    return f"{report.gold_name}{rule}, {items}{subset_clause(report)}; {how}"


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


_WORDS = {"nouns": "nouns and noun collocations", "content": "nouns, verbs and adjectives"}


def methods_paragraph(report: Report) -> str:
    items = counted(report.items, "image")
    sentences = [f"We evaluated on {items} of the {report.split} split{subset_clause(report)}."]
    if report.facts.sample:
        sentences.append(sample_sentence(report.facts.sample, report.facts.sample_seed))
    if report.simulated:
        sentences.insert(0, "The answers in this study are simulated: no person gave them.")
    if report.provisional:
        sentences.append("These figures are provisional: they include unfinished images.")
    sentences += [warning.text for warning in report.warnings if warning.kind == "unsettled"]
    sentences += [f"We left out {counted(e.items, 'image')} {e.reason}." for e in report.left_out]
    sentences += _people(report) if report.rule else _text_gold(report)
    sentences += _normalising(report) + _agreement(report)
    if report.scores:
        sentences += _scoring(report) + _testing(report)
    if hidden := report.facts.hidden_runs:
        sentences.append(
            f"We made {counted(hidden, 'further run')} that we hid from the tables and left out "
            "of Holm's correction."
        )
    return " ".join(sentences)


def sample_sentence(size: int, seed: int | None) -> str:
    return (
        f"Ticks were collected for a simple random sample of {counted(size, 'image')}, drawn with "
        f"seed {seed}."
    )


def _people(report: Report) -> list[str]:
    facts = report.facts
    source = "simulated participant" if report.simulated else "participant"
    given = (
        f"{counted(facts.participants, source)} gave {counted(facts.answers, 'answer')}, "
        f"{_span(facts.answers_per_ballot)} for each image"
    )
    if facts.described:
        sentences = _described(report, given)
    elif report.gold == "intuition":
        typed = f"Each answer has {_span(facts.words_per_answer)} keywords"
        sentences = [f"In all, {given}.", f"{typed}, typed freely."]
        if not facts.imported:
            sentences.append("Participants saw the image alone.")
    else:
        rounds = f" in each of its rounds (up to {facts.rounds})" if facts.rounds > 1 else ""
        sentences = [f"In all, {given}{rounds}, by ticking any words of a list that fit it."]
        if facts.pooled_runs:
            sentences.append(
                f"The list pooled the top {_span(facts.pool_depth)} words of "
                f"{counted(len(facts.pooled_runs), 'run')} ({listed(facts.pooled_runs)})."
            )
        if not facts.imported:
            text = "with" if facts.show_text else "without"
            sentences.append(f"It was shuffled for each person, and shown {text} the page's text.")
    if facts.imported > facts.described and not report.simulated:
        sentences.append(f"Of the answers, {facts.imported:,} were imported from elsewhere.")
    gold = f"{report.rule_name}, {counted(report.relevant, 'keyword')} in all"
    return [*sentences, f"The gold standard ({report.gold_name}) is {gold}."]


def _described(report: Report, given: str) -> list[str]:
    facts = report.facts
    extracted = f"keywords were extracted automatically: the {_WORDS[facts.word_classes]} of each"
    if facts.described < facts.answers:
        are = plural(facts.described, "is a description", "are descriptions")
        return [
            f"In all, {given}, counting each description as one participant.",
            f"Of the answers, {facts.described:,} {are}, whose {extracted}.",
            "The others were typed as keywords.",
        ]
    return [
        f"The answers are {counted(facts.answers, 'written description')}, "
        f"{_span(facts.answers_per_ballot)} for each image, each counted as one person's.",
        f"Their {extracted} ({_span(facts.words_per_answer)} per description).",
    ]


def _text_gold(report: Report) -> list[str]:
    source = "caption" if report.gold == "caption" else "alt text"
    return [
        f"The gold standard is the {_WORDS[report.facts.word_classes]} of each image's "
        f"{source}, {counted(report.relevant, 'keyword')} in all."
    ]


def _normalising(report: Report) -> list[str]:
    merged, struck = report.facts.merged, report.facts.struck
    language = get_language(report.language, report.normaliser)
    if language.version == 1:
        how = "case, spacing and the head noun's number"
    elif language.is_english:
        how = "case, accents, spacing, hyphens, a leading article and the head noun's number"
    elif language.code in base_forms.LANGUAGES:
        how = "case, spacing and Unicode form, and nouns were reduced to their base form"
    else:
        how = "case, spacing, Unicode form and optional marks, but not for inflection"
    sentences = [f"The keywords are in {language.name}. All were normalised for {how}."]
    if merged or struck:
        sentences.append(
            f"We merged {counted(merged, 'keyword')} into others and struck out {struck:,}, in "
            "the gold and in the systems' output alike, after the cut at k."
        )
    return sentences


def _agreement(report: Report) -> list[str]:
    agreement, sentences = report.agreement, []
    if (share := agreement.majority_share) is not None:
        sentences.append(f"Three or more people gave {share:.2%} of the keywords.")
    if agreement.alpha is not None:
        kind = "MASI distance" if agreement.alpha_kind == "masi" else "nominal, over words shown"
        sentences.append(f"Krippendorff's alpha ({kind}) was {agreement.alpha:z.3f}.")
    return sentences


def _scoring(report: Report) -> list[str]:
    systems = listed([f"{run.name} (run {run.run})" for run in report.runs])
    sentences = [
        f"We scored {systems} by precision, recall and F at k = {listed(report.cutoffs)}, "
        f"{AVERAGED[report.average]}, with {MATCHED[report.matching]}; precision divides by "
        "the words proposed."
    ]
    modes = {"seen": "given to", "withheld": "withheld from"} if report.facts.has_captions else {}
    for mode, how in modes.items():
        if runs := [run.name for run in report.runs if run.caption == mode]:
            who = "all systems" if len(runs) == len(report.runs) else listed(runs)
            sentences.append(f"Captions were {how} {who}.")
    sentences += [
        f"{run.name} is scored on the {counted(run.items, 'image')} that it covers."
        for run in report.runs
        if run.items != report.items
    ]
    if shares := [score.judged for score in report.scores if score.judged is not None]:
        least = f"at least {int(1000 * min(shares)) / 10}%" if min(shares) < 1 else "all"
        wrong = ", and the rest count as wrong" if min(shares) < 1 else ""
        sentences.append(
            f"People judged {least} of each system's top k{wrong}; recall is relative to the pool."
        )
    elif any(warning.kind == "unknown_pool" for warning in report.warnings):
        sentences.append(
            "The words shown were not recorded, so the share of each system's top k that people "
            "judged is unknown; any that they were not shown count as wrong."
        )
    return sentences


def _testing(report: Report) -> list[str]:
    facts = report.facts
    centred = ", centred on the score" if report.average == "word" else ""
    sentences = [
        f"Intervals are 95% percentile bootstrap intervals over images{centred} "
        f"({facts.resamples:,} resamples, seed {report.seed})."
    ]
    if report.comparisons:
        paired = "studentised paired" if facts.studentised else "paired"
        sentences.append(
            f"Systems were compared by two-sided {paired} randomisation tests on the same average "
            f"(up to {facts.swaps:,} permutations), with Holm's correction over all pairs for "
            "each k and measure."
        )
    if baselines := sorted({name for score in report.scores for name in score.p_values}):
        sentences.append(
            "Following Leong and Mihalcea (2009), marks show uncorrected two-sided paired t-tests "
            f"on per-image scores against {listed(baseline_name(report, b) for b in baselines)}."
        )
    if report.collecting:
        sentences.append("Collection was still open, so the p-values are provisional.")
    return sentences


def _span(bounds: Span) -> str:
    least, most = bounds
    return str(least) if least == most else f"{least} to {most}"
