"""Which run stands for each system against a gold (rule 12)."""

from collections.abc import Iterable

from annotator.systems import NAMES
from goldstd.models import CaptionMode, Gold, Run, Study

_AS_IN_THE_PAPERS = {
    "sem": "Sem",
    "lex": "Lex",
    "sal": "Sal",
    "pic": "Pic",
    "combined": "Combined",
    "doctitle": "Doc Title",
    "tfidf": "tf*idf",
    "lavrenko03": "Lavrenko03",
    "extmodel": "ExtModel",
}


def display_name(system: str) -> str:
    return _AS_IN_THE_PAPERS.get(system, system)


def in_table_order(runs: Iterable[Run]) -> list[Run]:
    """Built-in systems as the papers list them, each before its variants; then imported ones."""

    def place(run: Run) -> tuple[int, bool, str]:
        position = NAMES.index(run.built_in) if run.built_in in NAMES else len(NAMES)
        return position, run.system != run.built_in, run.system

    return sorted(runs, key=place)


def current_runs(study: Study, gold: str) -> list[Run]:
    return current_among(study.runs.all(), study, gold)


def unfinished_runs(study: Study) -> list[Run]:
    """Those under way or stopped, unless a later run of their system has taken their place."""
    shown = study.runs.filter(hidden=False).order_by("asked_for", "pk")
    latest = {(r.system, r.caption): r for r in shown}
    return in_table_order(run for run in latest.values() if run.state == Run.State.RUNNING)


def current_among(runs: Iterable[Run], study: Study, gold: str) -> list[Run]:
    suitable = [run for run in suiting(runs, study, gold) if not run.hidden]
    suitable.sort(key=lambda run: (suitability(run.learnt_from, gold), run.asked_for, run.pk))
    return in_table_order({run.system: run for run in suitable}.values())


def caption_mode(gold: str) -> str:
    """Shown the caption that it is to predict, a system would only copy it."""
    return CaptionMode.WITHHELD if gold == Gold.CAPTION else CaptionMode.SEEN


def suiting(runs: Iterable[Run], study: Study, gold: str) -> list[Run]:
    """Those that could be scored against the gold."""
    done = (run for run in runs if run.state == Run.State.DONE)
    mode, classes = caption_mode(gold), ("", study.word_classes)
    return [run for run in done if run.caption == mode and run.word_classes in classes]


def suitability(learnt_from: str, gold: str) -> int:
    """A learner's run is the one taught on that gold, else on `alt`, else on `caption`."""
    worst_first = [Gold.CAPTION, Gold.ALT, gold]
    return max((n for n, taught in enumerate(worst_first, 1) if taught == learnt_from), default=0)
