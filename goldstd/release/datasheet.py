"""A release's datasheet, after Gebru et al.'s "Datasheets for Datasets". It guesses nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from goldstd.golds.voting import Rule
from goldstd.models import Gold, Split
from goldstd.release import people
from goldstd.release.source import Source
from goldstd.results.render.methods import methods_paragraph
from goldstd.wording import counted, listed, plural

MOST_NAMED = 20
BLIND = "Left out for blind review."


@dataclass(frozen=True)
class Entry:
    title: str
    said: list[str]
    """Paragraphs."""
    missing: str = ""
    """What it lacks, to follow "Not stated:"."""

    @property
    def paragraphs(self) -> list[str]:
        return self.said + [f"Not stated: {self.missing}."] * bool(self.missing)


@dataclass(frozen=True)
class Datasheet:
    sections: dict[str, list[Entry]]

    @property
    def missing(self) -> list[str]:
        return [e.missing for entries in self.sections.values() for e in entries if e.missing]

    def on(self, *titles: str) -> str:
        """What these entries say, as one text."""
        entries = {e.title: e for entries in self.sections.values() for e in entries}
        return " ".join(text for title in titles for text in entries[title].paragraphs)


def datasheet(source: Source) -> Datasheet:
    details, reports = source.details, source.frozen.reports

    def of_authors(title: str, typed: str, missing: str) -> Entry:
        return Entry(title, [BLIND]) if details.anonymous else _typed(title, typed, missing)

    return Datasheet(
        {
            "About": [
                _typed("Purpose", details.purpose, "the purpose"),
                of_authors("Authors", listed(details.named), "the authors"),
                of_authors("Contact", details.contact, "a contact"),
                of_authors("Address", details.url or "", "a DOI or web address"),
                _typed("Licence", details.licence, "the licence of the golds and runs"),
                _typed("Limitations", details.limitations, "known limitations"),
                _typed("Biases", details.biases, "known biases"),
                _typed("Social impact", details.impact, "the social impact"),
            ],
            "Items": [
                Entry("Size", [_size(source)]),
                *_origins(source),
                Entry("Left out of this release", list(left_out(source)) or ["Nothing."]),
            ],
            "People": [Entry(title, *told) for title, told in people.entries(source).items()],
            "Golds": [
                Entry("Gold standards", [_gold(source, gold) for gold in source.sizes]),
                Entry("Edits", _edits(source)),
                Entry("Agreement", list(_agreement(source)) or ["No gold was given by people."]),
            ],
            "Scores": [
                Entry("Runs", list(_runs(source)) or ["It holds no runs."]),
                *(
                    Entry(f"Method for {report.gold_name}", [methods_paragraph(report)])
                    for report in reports.values()
                ),
            ],
        }
    )


def left_out(source: Source) -> Iterator[str]:
    if not source.version.material:
        yield (
            "The images, texts and runs: this version was frozen before versions held them. It has "
            "the golds, and the scores as they were."
        )
        return
    if held := source.held_back:
        yield f"{counted(held, 'image')} that the researchers held back."
    if images := source.counts.without_image:
        yield f"The {plural(images, 'image')} of {counted(images, 'item')}."
    if texts := source.counts.without_texts:
        yield f"The title, text, caption and alt text of {counted(texts, 'item')}."


def _typed(title: str, typed: str, missing: str) -> Entry:
    return Entry(title, [line for line in typed.splitlines() if line], missing * (not typed))


def _size(source: Source) -> str:
    splits = source.counts.splits
    parts = listed(f"{splits[split]:,} {split}" for split in Split.values if splits[split])
    return f"{counted(splits.total(), 'image')}: {parts}."


def _origins(source: Source) -> list[Entry]:
    def tallied(title: str, counts: Counter[str], what: str) -> Entry:
        known = sorted(((-n, name) for name, n in counts.items() if name))
        said = [f"{name}: {counted(-n, 'item')}." for n, name in known[:MOST_NAMED]]
        if more := len(known[MOST_NAMED:]):
            said.append(f"And {more:,} more, which data/items.jsonl gives.")
        lacking = f"the {what} of {counted(counts[''], 'item')}" * bool(counts[""])
        return Entry(title, said, lacking)

    return [
        tallied("Sources", source.counts.sites, "source"),
        tallied("Licences of the items", source.counts.licences, "licence"),
    ]


def _gold(source: Source, gold: str) -> str:
    frozen, made_of = source.frozen.head.golds[gold], source.made_of(gold)
    told = f"{Gold(gold).label}, for {counted(source.sizes[gold], 'image')}: {made_of}."
    if frozen.rule:
        told += f" Its rule is {Rule.parse(frozen.rule).label}."
    if absent := [f"{each.items:,} {each.label}" for each in frozen.left_out]:
        told += f" It leaves out {listed(absent)}."
    return told


def _edits(source: Source) -> list[str]:
    head = source.frozen.head
    if not head.merged and not head.struck_out:
        return ["No keyword was merged or struck out."]
    return [
        f"The researchers merged {counted(len(head.merged), 'keyword')} into others, as "
        f"data/edits.csv lists, and struck out {head.struck_out:,}, which are not published. The "
        "edits apply to the golds and to every run alike."
    ]


def _agreement(source: Source) -> Iterator[str]:
    for gold in source.sizes:
        for split, answered in source.frozen.head.golds[gold].answered.items():
            agreement = answered.agreement
            kind = "MASI" if agreement.alpha_kind == "masi" else "nominal"
            figures = {
                f"Krippendorff's alpha ({kind}) is {{:z.3f}}": agreement.alpha,
                "two people's answers overlap by {:.2%}": agreement.overlap,
                "{:.2%} of the keywords have three votes or more": agreement.majority_share,
            }
            if told := [text.format(value) for text, value in figures.items() if value is not None]:
                yield f"{Gold(gold).label}, {split} split: {listed(told)}."


def _runs(source: Source) -> Iterator[str]:
    is_blind = source.details.anonymous and not source.details.keep_settings
    for frozen_as, made in (source.conduct or {}).get("runs", {}).items():
        label = source.names.run(frozen_as)
        run = source.frozen.head.runs[label]
        facts = [f"goldstd's {made['built_in']}" if run.built_in else "made outside goldstd"]
        facts += ["caption withheld"] * (run.caption == "withheld")
        facts += [f"taught on the {run.learnt_from} gold"] * bool(run.learnt_from)
        for name, value in made["settings"].items():
            is_hidden = is_blind and not isinstance(value, int | float)
            facts.append(f"{name} = {'(not released)' if is_hidden else value}")
        yield f"{run.name} (run {label}): {'; '.join(facts)}."
