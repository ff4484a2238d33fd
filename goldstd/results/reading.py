"""The one place where results read the database: a study in, evidence out."""

import sys
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import lru_cache
from typing import cast
from urllib.parse import urlsplit

from django.db.models import F

from annotator.document import Document, WordClasses
from annotator.text import Language
from annotator.text.extraction import mentions
from annotator.text.tagging import lemma, tag
from annotator.text.tokens import WORD, fold, paragraphs, sentences
from evaluation.answers import Edits, edited
from goldstd.collect.ballots import items_not_held_back
from goldstd.core.database import snapshot
from goldstd.golds.derive import item_golds, store_text_golds
from goldstd.golds.edits import check_offered, check_suits, edits_of, rule_of
from goldstd.models import CaptionMode, Gold, Judge, Round, Run, Study
from goldstd.reports.choices import PEOPLES_GOLDS, Choices
from goldstd.reports.evidence import (
    NONE,
    Evidence,
    ItemEvidence,
    JudgedImage,
    JudgeEvidence,
    PageEvidence,
    RunEvidence,
    as_value,
    check_matching,
)
from goldstd.reports.voting import ItemGold, Rule
from goldstd.runs.annotating import document_of
from goldstd.runs.current import current_among, current_runs, display_name, suiting


def page_evidence(
    document: Document, gold: Set[str], word_classes: WordClasses, edits: Edits, language: Language
) -> PageEvidence:
    """The page is its title, text and caption.

    Tagging is slow, so a sentence is tagged only if it has a gold word not yet found a candidate.
    """
    wanted = {*gold, *(word for word, into in edits.items() if into in gold)}
    # A keyword may be written with a space more, as "rainforest" is in "rain forest".
    starts = {word[:end] for word in wanted for end in range(1, len(word) + 1)}
    starts |= {language.normalise(word.split(" ")[0]) for word in wanted}
    lengths = range(2, max((word.count(" ") for word in wanted), default=0) + 3)
    mentioned, candidates = set[str | None](), set[str | None]()
    for text in (document.title, document.caption, document.text):
        forms = {word: _forms(word, word_classes, language) for word in set(WORD.findall(text))}
        leads = {word for word in forms if not starts.isdisjoint(forms[word])}
        for sentence in (each for part in paragraphs(text) for each in sentences(part)):
            words, written = WORD.findall(sentence), set[str]()
            for n in (n for n, word in enumerate(words) if word in leads):
                written |= forms[words[n]]
                written |= {language.normalise(" ".join(words[n : n + m])) for m in lengths}
            found = {edits.get(word, word) for word in written & wanted}
            mentioned |= found
            if not found <= candidates:
                tagged = mentions(tag(sentence), word_classes, language)
                candidates |= {edits.get(mention.word, mention.word) for mention in tagged}
    return PageEvidence(frozenset(gold & (mentioned | candidates)), frozenset(gold & candidates))


@lru_cache(maxsize=200_000)
def _forms(word: str, word_classes: WordClasses, language: Language) -> frozenset[str]:
    """The keywords that a written word may count as, or hold as "10-year-old" holds "year"."""
    plain = fold(word)
    forms = {plain, *plain.split("-"), plain.split("'")[0]}
    if word_classes == "content":
        forms |= {lemma(form, word_class) for form in forms for word_class in ("verb", "adj")}
    return frozenset(map(language.normalise, forms))


Outputs = Mapping[int, Sequence[str]]
"""A run's words, by the id of each item that it covers."""

# A manifest's columns that have fields of their own. They are read only when they are named.
COLUMNS = {"id": "key", "image": "image_name"} | {
    name: name
    for name in ("split", "title", "caption", "alt", "page", "source_url", "licence", "credit")
}


def filled_in(study: Study, choices: Choices) -> Choices:
    """With the study's settings in the gaps, so that equal requests share a stored report."""
    check_offered(study, choices.gold)
    check_matching(choices, study.language)
    return _with_settings(study, choices)


def _with_settings(study: Study, choices: Choices) -> Choices:
    rule = Rule.parse(choices.rule) if choices.rule else rule_of(study, choices.gold)
    check_suits(rule, choices.gold)
    return replace(
        choices,
        rule=str(rule),
        cutoffs=tuple(sorted(set(choices.cutoffs or study.cutoffs))),
        provisional=choices.provisional and choices.from_people,
    )


def read_evidence(study: Study, choices: Choices) -> Evidence:
    """The study as it is at one moment, whatever is written meanwhile."""
    if not choices.from_people:
        store_text_golds(study)
    with snapshot():
        return read_in_snapshot(Study.objects.get(pk=study.pk), choices)


def read_both_golds(study: Study, choices: Choices) -> list[Evidence]:
    """For the summary. Both have the runs that are pooled: a learner may have one for each gold."""
    with snapshot():
        now, golds = Study.objects.get(pk=study.pk), PEOPLES_GOLDS
        both = [read_in_snapshot(now, replace(choices, gold=g), Gold.CONTEXT) for g in golds]
        return [both[0], replace(both[1], judge=_judge(now, choices.split))]


def _judge(study: Study, split: str) -> JudgeEvidence | None:
    if not (judge := Judge.current(study)):
        return None
    outputs = {run.system: _outputs(run, split) for run in current_runs(study, Gold.CONTEXT)}
    rows = judge.judgements.filter(item__in=items_not_held_back(study).filter(split=split))
    images = {
        key: JudgedImage({s: words[pk] for s, words in outputs.items() if pk in words}, fits)
        for key, pk, fits in sorted(rows.values_list("item__key", "item", "fits"))
        if fits
    }
    return JudgeEvidence(judge.name, images) if images else None


def read_in_snapshot(study: Study, choices: Choices, runs_for: str = "") -> Evidence:
    """For a caller that reads more in the same snapshot, such as other golds."""
    choices, edits = _with_settings(study, choices), edits_of(study)
    gold, split, rule = choices.gold, choices.split, Rule.parse(choices.rule)
    golds = item_golds(study, gold, split, rule=rule, edits=edits, provisional=choices.provisional)
    by_key = sorted(golds, key=lambda item: item.key)
    scored = [item for item in by_key if not item.left_out]
    finished = list(study.runs.filter(state=Run.State.DONE))
    runs = {run.system: run for run in current_among(finished, study, runs_for or gold)}
    shown = {run.system for run in finished if not run.hidden}
    suitable = suiting(finished, study, gold)
    shown -= {run.system for run in suitable}
    # A round that was opened has pooled nothing until its answers count.
    numbers = {vote.round for item in scored for vote in item.answers if vote.shown is not None}
    rounds = study.rounds.filter(number__in=numbers).order_by("number").prefetch_related("runs")
    items = list(_items(study, choices, scored, list(runs.values()), list(rounds), edits))
    if "errors" in choices.analyses and study.language.is_english:  # It needs the tagger.
        items = _with_pages(study, choices, items, edits)
    other = None
    its = Gold.INTUITION.value if gold == Gold.CONTEXT else Gold.CONTEXT.value
    if ("golds" in choices.analyses and choices.from_people) or (
        "errors" in choices.analyses and its == Gold.CONTEXT
    ):
        other = read_in_snapshot(study, replace(choices, gold=its, rule="", analyses=()))
    offered = study.ballots.filter(task=gold, item__split=split, offered=True)
    return Evidence(
        study=study.name,
        choices=choices,
        items=tuple(items),
        runs={
            s: RunEvidence(run.label, display_name(s), run.caption, run.learnt_from or None)
            for s, run in runs.items()
        },
        language=study.language,
        left_out={item.key: item.left_out.label for item in by_key if item.left_out},
        unscored=tuple(map(display_name, sorted(shown))),
        hidden_runs=sum(run.hidden for run in suitable),
        edits=edits,
        pool_depths=tuple(round_.depth for round_ in rounds),
        simulated=study.simulated,
        collecting=choices.provisional or offered.filter(answered__lt=F("seats")).exists(),
        show_text=study.show_text,
        word_classes=study.word_classes,
        fields=fields_of(study, choices),
        other=other,
    ).sampled(study.sample_seeds.get(split) if gold == Gold.CONTEXT else None)


def _with_pages(
    study: Study, choices: Choices, items: Sequence[ItemEvidence], edits: Edits
) -> list[ItemEvidence]:
    """Each page as the runs for this gold saw it."""
    by_key, word_classes = {item.key: item for item in items}, cast(WordClasses, study.word_classes)
    mode = CaptionMode.WITHHELD if choices.gold == Gold.CAPTION else CaptionMode.SEEN
    for row in study.items.filter(split=choices.split).iterator(200):
        if (item := by_key.get(row.key)) and row.text:
            page = page_evidence(
                document_of(row, mode), item.gold, word_classes, edits, study.language
            )
            by_key[row.key] = replace(item, page=page)
    return list(by_key.values())


def fields_of(study: Study, choices: Choices) -> dict[str, dict[str, str]]:
    """What we know of each item, and its manifest's own columns, which win a shared name."""
    asked = [name for name in COLUMNS if name in (choices.by, *choices.subset)]
    stored = {"source_url", "text", "caption", "extra", "key", *(COLUMNS[name] for name in asked)}
    fields = {}
    for row in study.items.filter(split=choices.split).values(*stored).iterator(200):
        ours = our_fields(row["source_url"], row["text"], row["caption"])
        own = {name: row[COLUMNS[name]] for name in asked} | row["extra"]
        fields[row["key"]] = ours | {name: as_value(value) for name, value in own.items()}
    return fields


def our_fields(address: str = "", text: str = "", caption: str = "") -> dict[str, str]:
    """Those that goldstd works out, by which items can be grouped."""
    bands = [NONE, "1-199", "200-499", "500-999", "1000-1999", "2000+"]
    return {
        "site": as_value(site_of(address)),
        "text_length": bands[bisect([1, 200, 500, 1000, 2000], len(text.split()))],
        "has_caption": "yes" if caption else "no",
    }


def site_of(address: str) -> str:
    try:
        return (urlsplit(address).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def _items(
    study: Study,
    choices: Choices,
    scored: Sequence[ItemGold],
    runs: Sequence[Run],
    rounds: Sequence[Round],
    edits: Edits,
) -> Iterator[ItemEvidence]:
    pooled_runs = (run for round_ in rounds for run in round_.runs.all())
    outputs = {run: _outputs(run, choices.split) for run in {*runs, *pooled_runs}}
    captioned = set(study.items.exclude(caption="").values_list("pk", flat=True))
    top_ups = {votes[0].round for item in scored for votes in item.rounds[1:]}
    for item in scored:
        yield ItemEvidence(
            key=item.key,
            gold=frozenset(item.keywords),
            votes=item.votes,
            ranked={
                run.system: outputs[run][item.item] for run in runs if item.item in outputs[run]
            },
            judged=item.judged,
            rejected=item.rejected,
            seen=item.seen,
            pooled=_pooled(item, rounds, top_ups, outputs, edits),
            rounds=item.rounds,
            topping_up=item.topping_up,
            has_caption=item.item in captioned,
        )


def _outputs(run: Run, split: str) -> Outputs:
    rows = run.outputs.filter(error="", item__split=split).values_list("item", "words")
    # Interned, a large study's runs hold each word once.
    return {item: tuple(map(sys.intern, words)) for item, words in rows.iterator()}


def _pooled(
    item: ItemGold,
    rounds: Sequence[Round],
    top_ups: Set[int],
    outputs: Mapping[Run, Outputs],
    edits: Edits,
) -> dict[str, Set[str]]:
    shown = frozenset[str]().union(*{vote.shown for vote in item.answers if vote.shown})
    answered = {vote.round for vote in item.answers}
    pooled: dict[str, Set[str]] = defaultdict(frozenset)
    for round_ in rounds:
        is_top_up = round_.number in top_ups and round_.number > min(answered)
        for run in round_.runs.all():
            top = edited(outputs[run].get(item.item, ())[: round_.depth], edits)
            # A top-up makes no ballot for an item whose words have all been shown before.
            if round_.number in answered or (is_top_up and top <= shown):
                pooled[run.label] |= top & shown
    return dict(pooled)
