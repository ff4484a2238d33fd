"""What a release says of itself: its datasheet (Gebru et al.), which guesses nothing, and how to
cite it, in a sentence, in BibTeX and in the Citation File Format 1.2.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import yaml
from django.utils.text import slugify

from goldstd.core.wording import counted, listed, plural
from goldstd.models import Gold, Split, Task
from goldstd.publish.exports.files import language_sentence
from goldstd.publish.releases.public_copy import PublicCopy, replies
from goldstd.publish.releases.reading import JUDGE
from goldstd.reports.render.formats import escape
from goldstd.reports.render.wording import methods_paragraph
from goldstd.reports.voting import Rule
from goldstd.results.reading import site_of

MOST_NAMED = 20
BLIND = "Left out for blind review."
_CAME = {
    "prolific": "through Prolific",
    "generic": "through a recruiting link",
    "sona": "through SONA",
    "connect": "through CloudResearch Connect",
    "open": "as volunteers, by an open invitation",
    "personal": "as volunteers, by personal invitation",
}


@dataclass(frozen=True)
class Entry:
    title: str
    said: list[str]
    """Paragraphs."""
    missing: str = ""
    """What it lacks, to follow "Not stated:"."""

    @property
    def paragraphs(self) -> list[str]:
        return [*self.said, f"Not stated: {self.missing}."] if self.missing else self.said


class Datasheet:
    def __init__(self, public: PublicCopy) -> None:
        details, reports = public.details, public.frozen.reports.values()

        def of_authors(title: str, typed: str, missing: str) -> Entry:
            return Entry(title, [BLIND]) if details.anonymous else _typed(title, typed, missing)

        self.sections = {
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
                Entry("Size", [_size(public)]),
                *_origins(public),
                Entry("Left out of this release", list(left_out(public)) or ["Nothing."]),
            ],
            "People": _people(public),
            "Golds": [
                Entry("Gold standards", [_gold_standard(public, gold) for gold in public.sizes]),
                Entry("Language", [language_sentence(public.frozen.language)]),
                Entry("Edits", _edits(public)),
                Entry("Agreement", list(_agreement(public)) or ["No gold was given by people."]),
            ],
            "Scores": [
                Entry("Runs", list(_runs(public)) or ["It holds no runs."]),
                *_judge(public),
                *(Entry(f"Method for {r.gold_name}", [methods_paragraph(r)]) for r in reports),
            ],
        }
        self._entries = {each.title: each for part in self.sections.values() for each in part}
        self.missing = [each.missing for each in self._entries.values() if each.missing]

    def on(self, *titles: str) -> str:
        """What these entries say, as one text."""
        return " ".join(text for title in titles for text in self._entries[title].paragraphs)


def left_out(public: PublicCopy) -> Iterator[str]:
    if not public.version.material:
        yield (
            "The images, texts and runs: this version was frozen before versions held them. It has "
            "the golds, and the scores as they were."
        )
        return
    if held := public.held_back:
        yield f"{counted(held, 'image')} that the researchers held back."
    if images := sum(not each.picture for each in public.items):
        yield f"The {plural(images, 'image')} of {counted(images, 'item')}."
    if texts := sum(each.any_text and not each.has_texts for each in public.items):
        yield f"The title, text, caption and alt text of {counted(texts, 'item')}."


def _typed(title: str, typed: str, missing: str, recorded: Iterable[str] = ()) -> Entry:
    return Entry(title, [*recorded, *filter(None, typed.splitlines())], "" if typed else missing)


def _size(public: PublicCopy) -> str:
    splits = Counter(each.item.split for each in public.items)
    parts = listed(f"{splits[split]:,} {split}" for split in Split.values if splits[split])
    return f"{counted(splits.total(), 'image')}: {parts}."


def sites_of(public: PublicCopy) -> Counter[str]:
    return Counter(site_of(each.item.source_url) for each in public.items)


def _origins(public: PublicCopy) -> list[Entry]:
    def tallied(title: str, counts: Counter[str], what: str) -> Entry:
        known = sorted(((-n, name) for name, n in counts.items() if name))
        said = [f"{name}: {counted(-n, 'item')}." for n, name in known[:MOST_NAMED]]
        if more := len(known[MOST_NAMED:]):
            said.append(f"And {more:,} more, which data/items.jsonl gives.")
        lacking = f"the {what} of {counted(counts[''], 'item')}" if counts[""] else ""
        return Entry(title, said, lacking)

    licences = Counter(" ".join(each.item.licence.split()) for each in public.items)
    return [
        tallied("Sources", sites_of(public), "source"),
        tallied("Licences of the items", licences, "licence"),
    ]


def _gold_standard(public: PublicCopy, gold: str) -> str:
    frozen, made_of = public.frozen.golds[gold], public.made_of(gold)
    told = f"{Gold(gold).label}, for {counted(public.sizes[gold], 'image')}: {made_of}."
    if frozen.rule:
        told += f" Its rule is {Rule.parse(frozen.rule).label}."
    if gold == Gold.CONTEXT and (seeds := public.frozen.sample_seeds):
        told += f" People were asked about a random sample, drawn with seed {max(seeds.values())}."
    if absent := [f"{each.items:,} {each.label}" for each in frozen.left_out]:
        told += f" It leaves out {listed(absent)}."
    return told


def _edits(public: PublicCopy) -> list[str]:
    head = public.frozen
    if not head.merged and not head.struck_out:
        return ["No keyword was merged or struck out."]
    return [
        f"The researchers merged {counted(len(head.merged), 'keyword')} into others, as "
        f"data/edits.csv lists, and struck out {head.struck_out:,}, which are not published. The "
        "edits apply to the golds and to every run alike."
    ]


def _agreement(public: PublicCopy) -> Iterator[str]:
    for gold in public.sizes:
        for split, answered in public.frozen.golds[gold].answered.items():
            agreement = answered.agreement
            kind = "MASI" if agreement.alpha_kind == "masi" else "nominal"
            figures = {
                f"Krippendorff's alpha ({kind}) is {{:z.3f}}": agreement.alpha,
                "two people's answers overlap by {:.2%}": agreement.overlap,
                "{:.2%} of the keywords have three votes or more": agreement.majority_share,
            }
            if told := [text.format(value) for text, value in figures.items() if value is not None]:
                yield f"{Gold(gold).label}, {split} split: {listed(told)}."


def _runs(public: PublicCopy) -> Iterator[str]:
    is_blind = public.details.anonymous and not public.details.keep_settings
    for frozen_as, made in public.methods["runs"].items():
        label = public.run(frozen_as)
        run = public.frozen.runs[label]
        facts = [f"goldstd's {made['built_in']}" if run.built_in else "made outside goldstd"]
        if run.caption == "withheld":
            facts.append("caption withheld")
        if run.learnt_from:
            facts.append(f"taught on the {run.learnt_from} gold")
        for name, value in made["settings"].items():
            is_hidden = is_blind and not isinstance(value, int | float)
            facts.append(f"{name} = {'(not released)' if is_hidden else value}")
        yield f"{run.name} (run {label}): {'; '.join(facts)}."


def _judge(public: PublicCopy) -> Iterator[Entry]:
    if sizes := [len(entry.judge_fits) for entry in public.frozen.items if entry.judge_fits]:
        told = (
            f"A model, {public.frozen.judge}, judged {counted(sum(sizes), 'word')} of the runs, on "
            f"{counted(len(sizes), 'image')}. Its ticks are in {JUDGE}. Only the summary uses "
            "them: they are in no gold, agreement figure or count of people."
        )
        yield Entry("A model's ticks", [told])


def _people(public: PublicCopy) -> list[Entry]:
    """All counts, which name nobody."""
    details, methods, simulated = public.details, public.methods, public.frozen.simulated
    if simulated or not set(Task.values) & set(public.sizes):
        why = "A program simulated the answers" if simulated else "The golds come from texts"
        titles = ("Instructions", "Consent", "Pay", "Checks", "Exclusions")
        return [
            Entry("Who answered", [f"Nobody. {why}."]),
            *(Entry(title, ["This does not apply."]) for title in titles),
        ]
    tasks = {Gold(name).label: task for name, task in methods["tasks"].items() if task["counted"]}
    links = [(name, link) for name, task in tasks.items() for link in task["links"]]
    imported = sum(task["imported"] for task in tasks.values())
    # What the study never saw, it cannot have recorded.
    unseen = f" for the {counted(imported, 'imported answer')}" if imported else ""
    has_gaps = imported or not public.version.material
    no_consent = f"consent{unseen}, and " if has_gaps or not methods["consents"] else ""
    no_pay = f"pay{unseen}" if has_gaps or not links else ""
    if not all(link["pay"] for _, link in links):
        no_pay = "pay"
    hidden = details.hides_consent
    review = "The ethical review is left out for blind review." if hidden else details.consent
    who = "who the people were, such as their countries and languages"
    pay = dict.fromkeys(text for each in links for text in _pay(*each))
    checks = list(dict.fromkeys(_checks(*each) for each in links))
    exclusions = list(_exclusions(methods, tasks)) if public.version.material else []
    asked = [] if hidden else replies(methods)
    people = [*(_who(*each) for each in tasks.items()), *asked]
    instructions = list(_instructions(tasks, hidden))
    return [
        _typed("Who answered", details.people, "" if asked else who, people),
        Entry("Instructions", instructions, f"the instructions{unseen}" if has_gaps else ""),
        _typed("Consent", review, f"{no_consent}ethical review", _consents(methods, hidden)),
        _typed("Pay", details.pay, no_pay, pay),
        Entry("Checks", checks, f"checks{unseen}" if has_gaps else ""),
        Entry("Exclusions", exclusions, "" if exclusions else "exclusions"),
    ]


def _who(name: str, task: dict[str, Any]) -> str:
    answers = counted(task["counted"], "answer")
    told = [f"{name}: {counted(task['people'], 'person', 'people')} gave {answers}."]
    if task["described"] == task["counted"]:
        told = [f"{name}: {counted(task['counted'], 'description')}, each counted as one person's."]
    elif task["described"]:
        told.append(f"Each of {counted(task['described'], 'description')} counts as one person.")
    if ways := dict.fromkeys(_CAME[link["platform"] or link["kind"]] for link in task["links"]):
        told.append(f"People came {listed(ways)}.")
    if task["dates"]:
        first, last = task["dates"]
        when = f"on {first}" if first == last else f"from {first} to {last}"
        told.append(f"They answered {when}.")
    if task["median_seconds"]:
        told.append(f"The median answer took {counted(round(task['median_seconds']), 'second')}.")
    if task["imported"]:
        share = "All" if task["imported"] == task["counted"] else f"{task['imported']:,} of them"
        told.append(f"{share} were collected elsewhere, and imported.")
    return " ".join(told)


def _instructions(tasks: dict[str, Any], hidden: bool) -> Iterator[str]:
    for name, task in tasks.items():
        if task["counted"] > task["imported"]:
            text = "left out for blind review." if hidden else _quoted(task["instructions"])
            yield f"{name}: {text if task['instructions'] else 'the standard ones of goldstd.'}"


def _consents(methods: dict[str, Any], hidden: bool) -> Iterator[str]:
    for consent in methods["consents"]:
        text = "a text that is left out for blind review." if hidden else _quoted(consent["text"])
        yield f"{counted(consent['people'], 'person', 'people')} agreed to {text}"


def _quoted(text: str) -> str:
    return f"“{' '.join(text.split())}”"


def _pay(name: str, link: dict[str, Any]) -> Iterator[str]:
    for pay in link["pay"]:
        share = pay.get("images", link["images_per_person"])
        amount = f"{pay['reward'] / 100:.2f} {pay['currency']}".strip()
        work = f" for {counted(share, 'image')}" if share else ""
        yield f"{name}: the reward on Prolific was {amount} a person{work}."


def _checks(name: str, link: dict[str, Any]) -> str:
    checks = []
    if link["comprehension_check"]:
        failed = link["outcomes"].get("failed_comprehension", 0)
        checks.append(f"a comprehension question, which {failed:,} failed")
    if link["attention_checks"]:
        failed = counted(link["outcomes"].get("failed_attention", 0), "person", "people")
        checks.append(
            f"{counted(link['attention_checks'], 'attention check')}, where "
            f"{counted(link['failures_to_stop'], 'failure')} ended the task, as for {failed}"
        )
    came = _CAME[link["platform"] or link["kind"]]
    return f"{name}, {came}: {'; '.join(checks) or 'no checks'}."


def _exclusions(methods: dict[str, Any], tasks: dict[str, Any]) -> Iterator[str]:
    yield (
        f"The researchers excluded {counted(methods['set_aside'], 'person', 'people')}. "
        f"{methods['withdrew']:,} withdrew, and {methods['erased']:,} had their answers erased."
    )
    for name, task in tasks.items():
        if task["excluded"] or task["surplus"]:
            yield (
                f"{name} does not count {counted(task['excluded'], 'excluded answer')}, nor "
                f"{task['surplus']:,} that came after an image had enough."
            )


def summary(public: PublicCopy) -> str:
    images = counted(len(public.items), "image")
    language = public.frozen.language.name
    told = [f"A benchmark for image keywords in {language}, with {images}.", public.details.purpose]
    if public.frozen.simulated:
        told.append("Its answers are simulated: no person gave them.")
    return " ".join(" ".join(told).split())


def byline(public: PublicCopy) -> str:
    unnamed = "Anonymous" if public.details.anonymous else "Authors not stated"
    return listed(public.details.named) or unnamed


def bibtex(public: PublicCopy) -> str:
    head, details = public.frozen, public.details
    authors = [
        f"{escape(a.family)}, {escape(a.given)}" if a.given else f"{{{escape(a.family)}}}"
        for a in details.named
    ]
    note = f"Version {head.version}" + (", simulated answers" if head.simulated else "")
    fields = {
        "author": " and ".join(authors) or f"{{{byline(public)}}}",
        "title": f"{{{escape(public.frozen.title)}}}",
        "year": head.frozen.year,
        "note": escape(note),
        "doi": details.doi,
        "url": details.url,
    }
    lines = "".join(f",\n  {name} = {{{value}}}" for name, value in fields.items() if value)
    return f"@misc{{{slugify(f'{head.study} {head.version}') or 'benchmark'}{lines}\n}}"


def citation_file(public: PublicCopy) -> str:
    head, details = public.frozen, public.details
    authors = [
        {"family-names": a.family, "given-names": a.given} if a.given else {"name": a.family}
        for a in details.named
    ]
    # The format's list of licences is older than this one.
    spdx = None if details.spdx == "CDLA-Permissive-2.0" else details.spdx
    fields: dict[str, Any] = {
        "cff-version": "1.2.0",
        "message": "If you use this data set, please cite it as below.",
        "type": "dataset",
        "title": public.frozen.title,
        "authors": authors or [{"name": byline(public)}],
        "version": head.version,
        "date-released": head.frozen.date().isoformat(),
        "abstract": summary(public),
        "license": spdx,
        "license-url": None if spdx else details.licence_url,
        "doi": details.doi,
        "url": details.url,
    }
    given = {name: value for name, value in fields.items() if value}
    return yaml.safe_dump(given, allow_unicode=True, sort_keys=False, width=100)
