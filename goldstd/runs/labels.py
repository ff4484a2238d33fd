"""Labels and fingerprints of runs (rule 9), and renaming, hiding and deleting them."""

import hashlib
import json
import re
import secrets
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from django.utils import timezone

from annotator.systems import NAMES
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.wording import listed
from goldstd.files.names import check_system_name
from goldstd.models import Run, Study
from goldstd.runs.current import display_name

# Cyrillic and Greek letters that are printed as Latin ones are.
_TWINS = str.maketrans(
    "АВЕКМНОРСТУХЅІЈаеорсухѕіјԁӏΑΒΕΖΗΙΚΜΝΟΡΤΥΧονι−",
    "ABEKMHOPCTYXSIJaeopcyxsijdlABEZHIKMNOPTYXovi-",
)


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def check_distinct(study: Study, names: Iterable[str], besides: str = "") -> None:
    """A reader of a table must be able to tell a new system from the study's others."""
    known = set(study.runs.exclude(system=besides).values_list("system", flat=True))
    for name in names:
        alike = sorted(other for other in known if _looks(other) & _looks(name))
        if alike and name not in known:
            raise Conflict(
                f"“{name}” looks like “{alike[0]}”, and a table could not tell them apart. "
                "Use the very same name for another run of that system, or else rename one of them."
            )
        known.add(name)


def is_free(name: str, taken: Iterable[str]) -> bool:
    return not any(_looks(name) & _looks(other) for other in taken)


def _looks(system: str) -> set[str]:
    """Without case, accents, or the kind of gap between words. "4-1" still differs from "41"."""
    looks = set()
    for name in (system, system.replace("I", "l"), display_name(system)):
        letters = unicodedata.normalize("NFKD", name).translate(_TWINS).casefold()
        bare = re.sub(r"[\u0300-\u036f\ufe00-\ufe0f]", "", letters)
        spaced = re.sub(r"[\s_\-\u2010-\u2015]+", " ", bare)
        looks.add(re.sub(r"(?<!\d) | (?!\d)", "", spaced))
    return looks


def next_label(study: Study, system: str) -> str:
    rows = study.runs.values_list("label", "former_labels")
    used = [each.rpartition("-") for label, former in rows for each in (label, *former)]
    numbers = [int(number) for name, _, number in used if name == system and number.isdecimal()]
    return f"{system}-{max(numbers, default=0) + 1}"


def create_run(study: Study, system: str, **fields: Any) -> Run:
    """A run with the next free label, or the study's run with this fingerprint if it has one."""
    fields["fingerprint"] = fields.get("fingerprint") or secrets.token_hex(32)
    with study_transaction(study.pk):
        if same := study.runs.filter(fingerprint=fields["fingerprint"]).first():
            return same
        check_distinct(study, [system])
        return study.runs.create(system=system, label=next_label(study, system), **fields)


def ask_for(study: Study, system: str, **fields: Any) -> Run:
    """The same, and it becomes its system's latest run (rule 12)."""
    run = create_run(study, system, **fields)
    latest = {"asked_for": timezone.now(), "hidden": False, "parameters": fields["parameters"]}
    Run.objects.filter(pk=run.pk).update(**latest)
    return run


_USING_RUNS = ("runs.systems", "runs.retry", "runs.pool", "exchange.run", "versions.freeze")


def runs_named(study: Study, names: Sequence[str]) -> list[Run]:
    """Each name is a run's label, or else a system's, which stands for all its runs."""
    runs, found = list(study.runs.order_by("pk")), []
    for name in names:
        named = [r for r in runs if r.label == name] or [r for r in runs if r.system == name]
        if not named:
            known = listed(run.label for run in runs) or "none"
            raise Refusal(f"There is no run or system “{name}”. The study has {known}.")
        found += named
    return list(dict.fromkeys(found))


def set_hidden(study: Study, runs: Sequence[Run], *, hidden: bool) -> None:
    with study_transaction(study.pk):
        study.runs.filter(pk__in=[run.pk for run in runs]).update(hidden=hidden)


def rename(study: Study, system: str, new: str) -> None:
    """All the system's runs take the name. Frozen versions keep the one that they had."""
    new = check_system_name(new)
    with study_transaction(study.pk):
        runs = list(study.runs.filter(system=system).order_by("pk"))
        if not runs:
            raise Conflict(f"There is no system called “{system}”. It may have been renamed.")
        if new == system:
            return
        _check_at_rest(study)
        if study.runs.filter(system=new).exists():
            raise Conflict(f"There is already a system called “{new}”. Choose another name.")
        if new.lower() in NAMES and any(run.built_in != new for run in runs):
            raise Refusal(f"“{new}” is the name of a built-in system. Choose another.")
        check_distinct(study, [new], besides=system)
        for run in runs:
            former = [*run.former_labels, run.label]
            own = [label for label in former if label.rpartition("-")[0] == new]
            run.label = own[0] if own else next_label(study, new)
            run.system, run.former_labels = new, former
            # The old name is free again, and asking for it must not bring this run back.
            run.fingerprint = fingerprint(run.fingerprint, new)
            run.save(update_fields=["system", "label", "former_labels", "fingerprint"])


def why_kept(run: Run) -> str:
    """Why the run cannot be deleted; empty if it can."""
    if run.rounds.exists():
        return f"The context task's pools rest on {run.title}, so it can only be hidden."
    labels = {run.label, *run.former_labels}
    for version in run.study.versions.filter(frozen__gte=run.created).order_by("pk"):
        reports = [gold["report"] for gold in version.summary["golds"].values() if gold["report"]]
        if any(scored["run"] in labels for report in reports for scored in report["runs"]):
            return f"The frozen version “{version}” rests on {run.title}, so it can only be hidden."
    return ""


def delete(study: Study, runs: Sequence[Run]) -> None:
    """All or none. A model's replies stay stored, so that asking again costs nothing."""
    with study_transaction(study.pk):
        _check_at_rest(study)
        if reasons := [reason for run in runs if (reason := why_kept(run))]:
            raise Conflict(" ".join(["Nothing was deleted.", *reasons]))
        study.runs.filter(pk__in=[run.pk for run in runs]).delete()


def _check_at_rest(study: Study) -> None:
    jobs = study.jobs.filter(kind__in=_USING_RUNS)
    if job := jobs.filter(finished=None).first() or jobs.filter(unsettled=True).first():
        raise Conflict(f"“{job.title}” is unfinished, and uses the runs. Try again after it.")
