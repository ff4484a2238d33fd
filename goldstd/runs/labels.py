"""Naming runs: a label for people, and a fingerprint of all that decides them (rule 9)."""

import hashlib
import json
import re
import secrets
import unicodedata
from collections.abc import Iterable
from typing import Any

from goldstd.database import study_transaction
from goldstd.errors import Conflict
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
