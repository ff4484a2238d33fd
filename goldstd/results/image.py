"""One image of a study compared, and the same as LaTeX with its picture."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from django.contrib.auth.models import User
from django.http import HttpResponse

from evaluation.answers import edited
from goldstd.golds.derive import is_tagged, unions
from goldstd.golds.edits import edits_of, rule_of, spellings
from goldstd.golds.tasks import list_gold, listed_golds, tag_texts
from goldstd.jobs import derived
from goldstd.jobs.unsettled import unsettled_warnings
from goldstd.models import Answer, Gold, Item, Job, Judge, Output, Study, Task
from goldstd.reports.comparison import GoldRow, Neighbour, SystemRow, as_spelt, gold_row, system_row
from goldstd.reports.render.formats import escape
from goldstd.reports.render.output import zipped
from goldstd.reports.render.wording import file_part
from goldstd.reports.voting import DAWID_SKENE, ItemGold, keeping, under_rule
from goldstd.results.browsing import Selection
from goldstd.results.showing import attachment
from goldstd.runs.current import display_name

_LAYOUT = r"""% Needs \usepackage{booktabs,graphicx}
\begin{table*}
\centering
\caption{CAPTION}
\small
\includegraphics[width=.6\linewidth,height=4.5cm,keepaspectratio]{PICTURE}\par\medskip
\begin{tabular}{p{.16\linewidth}p{.66\linewidth}r}
\toprule
"""


@dataclass(frozen=True)
class ComparedImage:
    item: Item
    selection: Selection
    systems: list[SystemRow]
    golds: list[GoldRow]
    """A gold that `job` has yet to work out is missing."""
    job: Job | None
    latest: derived.Latest
    """Of the Dawid-Skene gold, which needs the whole study. The rest is read as it is now."""


def compare(
    study: Study, item: Item, selection: Selection, viewer: User | None = None
) -> ComparedImage:
    """A learner's training images are named only if `viewer` may open their study."""
    edits, job, latest = edits_of(study), None, derived.Latest(None, up_to_date=True)
    names = [Gold.CONTEXT.value, Gold.INTUITION.value]
    if (texts := [name for name in study.golds if name not in names]) and is_tagged(study, item):
        names += texts
    elif texts:
        job = derived.read(study, tag_texts).job or derived.refresh(study, tag_texts)
    rules = {name: rule_of(study, name) for name in names}
    golds: dict[str, ItemGold] = {}
    for name, rule in rules.items():
        [union] = unions(study, study.items.filter(pk=item.pk), name, edits, provisional=None)
        if union.left_out or not rule.dawid_skene:
            [golds[name]] = [union] if union.left_out else under_rule([union], rule)
            continue
        weighed, listed = listed_golds(study, name)
        kept = [gold.keywords for gold in listed if gold.item == item.pk and not gold.left_out]
        if kept and weighed.build and weighed.build.data["rule"] == str(DAWID_SKENE):
            golds[name], latest = keeping(union, edited(kept[0], edits)), weighed
        elif not job:
            job = weighed.job or derived.refresh(study, list_gold, gold=name)

    outputs = {o.run_id: o for o in Output.objects.filter(item=item, run__in=selection.runs)}
    judgements = item.judgements.filter(judge=Judge.current(study))
    fits, systems = judgements.values_list("fits", flat=True).first(), []
    against = partial(system_row, golds=golds, gold=selection.gold, k=selection.k, edits=edits)
    for run in selection.runs:
        output = outputs.get(run.pk)
        ranked = output.words if output and not output.error else None
        called = run.system, display_name(run.system), run.label
        error = output.error if output else ""
        row = against(*called, ranked, error=error, language=study.language, fits=fits)
        if output and output.neighbours and viewer and row.covered:
            row = replace(row, neighbours=_neighbours(output, study, viewer))
        systems.append(row)
    rows = [
        replace(gold_row(name, gold, rules[name]), descriptions=_descriptions(gold, name))
        for name, gold in golds.items()
    ]
    return ComparedImage(item, selection, systems, rows, job, latest)


def _descriptions(gold: ItemGold, task: str) -> list[str]:
    if not gold.described:
        return []
    answers = Answer.objects.filter(ballot__item=gold.item, ballot__task=task)
    counted = answers.filter(status=Answer.Status.COUNTED).exclude(description="").order_by("pk")
    return list(counted.values_list("description", flat=True))


def _neighbours(output: Output, study: Study, viewer: User) -> list[Neighbour]:
    """The training images that weighed most in a learner's choice."""
    hashes = [neighbour["sha256"] for neighbour in output.neighbours]
    items = Item.objects.filter(image_sha256__in=hashes, study__in=Study.objects.visible_to(viewer))
    rows = items.values_list("image_sha256", "study__name", "pk")
    best_last = sorted(rows, key=lambda row: (row[1] == study.name, -row[2]))
    places: dict[str, tuple[str | None, int | None]] = dict.fromkeys(hashes, (None, None))
    places |= {sha256: (name, pk) for sha256, name, pk in best_last}
    return [Neighbour(*places[n["sha256"]], n["weight"], n["words"]) for n in output.neighbours]


def comparison_files(study: Study, compared: ComparedImage) -> dict[str, bytes]:
    """The table, like Table 1 of Leong and Mihalcea (2009), and the picture that it includes."""
    item, selection = compared.item, compared.selection
    golds = [gold for gold in compared.golds if not gold.left_out]
    systems, golds = as_spelt(compared.systems, golds, spellings(study))
    flags = {
        "simulated": study.simulated,
        "provisional": any(gold.provisional for gold in golds),
        "incomplete": bool(unsettled_warnings(study)),
    }
    parts = [study.name, selection.gold, "exact", f"k{selection.k}", file_part(item.key)]
    stem = "-".join(filter(None, [*parts, *(flag for flag in flags if flags[flag])]))
    caption = escape(" ".join(_caption(compared, flags)))
    rows = [_system(system, selection.gold) for system in systems]
    if rows:
        rows = [rf"System & Top {selection.k} words & In gold \\", r"\midrule", *rows, r"\midrule"]
    rows += [_gold(gold) for gold in golds]
    table = _LAYOUT.replace("PICTURE", f"{stem}.jpg").replace("CAPTION", caption)
    table += "\n".join([*rows, r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""])
    with item.shown_image.storage.open(str(item.shown_image.name)) as picture:
        return {f"{stem}.tex": table.encode(), f"{stem}.jpg": picture.read()}


def comparison_zip(study: Study, compared: ComparedImage) -> HttpResponse:
    files = comparison_files(study, compared)
    name = next(iter(files)).removesuffix(".tex") + ".zip"
    return attachment(zipped({each: partial(bytes, files[each]) for each in files}), name)


def _caption(compared: ComparedImage, flags: dict[str, bool]) -> Iterator[str]:
    item, against = compared.item, Gold(compared.selection.gold)
    yield f"Keywords for the image “{item.key}” of the {item.split} split."
    words = [word for system in compared.systems for word in system.words]
    if words:
        yield f"Words are counted against {against.label}, by exact matching."
    for gold, style in ((Gold.CONTEXT, "Bold"), (Gold.INTUITION, "Underlined")):
        if any(gold in word.golds for word in words):
            yield f"{style}: in {gold.label}."
    if against not in Task.values and words:
        yield f"Italic: in the {against.label.lower()}."
    if any(word.unjudged for word in words):
        yield "† Nobody was shown it."
    if any(word.rejected for word in words):
        yield "× Fewer than half of the people who were shown it ticked it."
    if any(word.conveys for word in words):
        yield "In brackets: the typed keywords of which it is a synonym, or narrower."
    if flags["provisional"]:
        yield "Provisional: the image still lacks answers."
    if flags["simulated"]:
        yield "The study's answers are simulated."
    if flags["incomplete"]:
        yield "The study was incomplete."
    if source := ", ".join(filter(None, (item.credit, item.licence))):
        yield f"Image: {source.rstrip('.')}."


def _system(system: SystemRow, against: str) -> str:
    styles = {Gold.INTUITION.value: "underline", Gold.CONTEXT.value: "textbf"}
    styles.setdefault(against, "textit")
    marked = []
    for word in system.words:
        if word.counts_as is None:
            continue
        text = escape(word.counts_as)
        for style in (styles[gold] for gold in styles if gold in word.golds):
            text = rf"\{style}{{{text}}}"
        if word.unjudged or word.rejected:
            text += r"$^\dagger$" if word.unjudged else r"$^\times$"
        marked.append(f"{text} ({escape(', '.join(word.conveys))})" if word.conveys else text)
    words = ", ".join(marked) or ("(no words)" if system.covered else "(not covered)")
    right = f"{system.score.correct}/{system.score.proposed}" if system.score else ""
    return rf"{escape(system.name)} & \raggedright {words} & {right} \\"


def _gold(gold: GoldRow) -> str:
    name = f"{gold.name} ({gold.rule_label})" if gold.rule else gold.name
    keywords = ", ".join(entry.keyword for entry in gold.keywords)
    return rf"\raggedright {escape(name)} & \raggedright {escape(keywords)} & \\"
