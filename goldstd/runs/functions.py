"""A researcher's own Python function as a system. Only the command line may call this."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from annotator.document import Document
from annotator.systems import NAMES
from annotator.text import Language
from annotator.text.replies import LONGEST_REPLY, NotUnderstood
from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal, made_storable
from goldstd.files.names import check_system_name
from goldstd.jobs.execution import Progress, describe
from goldstd.jobs.unsettled import check_settled
from goldstd.models import CaptionMode, Item, Output, Run, Study
from goldstd.runs import annotating, returned
from goldstd.runs.annotating import document_of
from goldstd.runs.labels import ask_for, create_run, fingerprint

Function = Callable[[Document], object]


def run_function(study: Study, spec: str, name: str, progress: Progress) -> list[Run]:
    """It is called afresh each time, since its code may have changed. Its words name the run."""
    module, _, attribute = spec.rpartition(":")
    if not module or not attribute:
        raise Refusal(f"Write a function as MODULE:NAME, such as mine:keywords, not “{spec}”.")
    name = check_system_name(name or attribute)
    if name.lower() in NAMES:
        raise Refusal(f"“{name}” is a built-in system. Give your function another name in tables.")
    # While a run is unfinished, items cannot change. The real runs are known only by their words.
    own = {"function": spec}
    unfinished = create_run(study, name, fingerprint=fingerprint(name, spec), parameters=own)
    placeholder = study.runs.filter(pk=unfinished.pk)
    try:
        outputs = _outputs(study, spec, progress)
        with study_transaction(study.pk):
            if not placeholder.delete()[0]:
                raise Refusal(f"{unfinished} was deleted meanwhile, so the items may have changed.")
            runs = []
            for mode, made in outputs.items():
                digest = fingerprint(name, spec, mode, [(item.key, made[item]) for item in made])
                runs.append(ask_for(study, name, fingerprint=digest, caption=mode, parameters=own))
    finally:
        placeholder.delete()
    for run, made in zip(runs, outputs.values(), strict=True):
        annotating.store(run, [Output(run=run, item=item, **each) for item, each in made.items()])
        annotating.close(run, max(item.pk for item in made))
    return runs


def _outputs(study: Study, spec: str, progress: Progress) -> dict[str, dict[Item, dict[str, Any]]]:
    """By caption mode."""
    items = list(study.items.order_by("pk"))
    if not items:
        raise Refusal("The study has no items yet. Import some first.")
    check_settled(study)
    has_captions = any(item.caption for item in items)
    modes = CaptionMode.values if has_captions else [CaptionMode.SEEN.value]
    outputs: dict[str, dict[Item, dict[str, Any]]] = {mode: {} for mode in modes}
    with redirect_stdout(sys.stderr):
        function = _load(*spec.rsplit(":", 1))
        for done, item in enumerate(items):
            progress(f"Calling {spec}", done, len(items))
            documents = {mode: document_of(item, mode) for mode in modes}
            made = {
                each: _call(function, each, study.language)
                for each in dict.fromkeys(documents.values())
            }
            for mode, document in documents.items():
                outputs[mode][item] = made[document]
    errors = [output.get("error") for mode in modes for output in outputs[mode].values()]
    if all(errors):
        raise Refusal(f"{spec} failed on every item, so no run was made. {errors[0]}")
    return outputs


def _load(module: str, attribute: str) -> Function:
    path = Path(module)
    is_file = path.suffix == ".py"
    sys.path.insert(0, str(path.parent.resolve() if is_file else Path.cwd()))
    try:
        function: Function = resolve_name(f"{path.stem if is_file else module}:{attribute}")
    except (Exception, SystemExit) as error:
        raise Refusal(f"{module}:{attribute} cannot be loaded. {describe(error)}") from None
    if not callable(function):
        raise Refusal(f"{module}:{attribute} is not a function.")
    return function


def _call(function: Function, document: Document, language: Language) -> dict[str, Any]:
    given: object = ""
    try:
        raw, words = returned.read(given := function(document), language)
    except NotUnderstood as error:
        return {"error": str(error), "raw": made_storable(str(given)[:LONGEST_REPLY])}
    except (Exception, SystemExit) as error:  # One item must not cost all the others.
        return {"error": made_storable(describe(error))[:1000]}
    return {"raw": raw, "words": words}
