"""A researcher's own function as a system or a judge. Only the command line may call this."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from itertools import islice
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
from goldstd.models import CaptionMode, Item, Judge, Output, Run, Study
from goldstd.runs import annotating, judging, returned
from goldstd.runs.annotating import document_of
from goldstd.runs.labels import ask_for, create_run, fingerprint

Function = Callable[..., object]


def run_function(study: Study, spec: str, name: str, progress: Progress) -> list[Run]:
    """It is called afresh each time, since its code may have changed. Its words name the run."""
    name = check_system_name(name or _parts(spec)[1])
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
        function, _ = _load(spec)
        for done, item in enumerate(items):
            progress(f"Calling {spec}", done, len(items))
            documents = {mode: document_of(item, mode) for mode in modes}
            distinct = dict.fromkeys(documents.values())
            made = {each: _call(function, each, study.language) for each in distinct}
            for mode, document in documents.items():
                outputs[mode][item] = made[document]
    errors = [output.get("error") for mode in modes for output in outputs[mode].values()]
    if all(errors):
        raise Refusal(f"{spec} failed on every item, so no run was made. {errors[0]}")
    return outputs


def _parts(spec: str) -> tuple[str, str]:
    module, _, attribute = spec.rpartition(":")
    if not module or not attribute:
        raise Refusal(f"Write a function as MODULE:NAME, such as mine:keywords, not “{spec}”.")
    return module, attribute


def _load(spec: str) -> tuple[Function, set[Path]]:
    """With its code: its module's file, and those that it imports from the same folder."""
    module, attribute = _parts(spec)
    folder, before = Path.cwd(), set(sys.modules)
    if module.endswith(".py"):
        folder, module = Path(module).parent.resolve(), Path(module).stem
    sys.path.insert(0, str(folder))
    try:
        function: Function = resolve_name(f"{module}:{attribute}")
    except (Exception, SystemExit) as error:
        raise Refusal(f"{spec} cannot be loaded. {describe(error)}") from None
    if not callable(function):
        raise Refusal(f"{spec} is not a function.")
    own = [name for name in sys.modules.keys() - before if _is_in(folder, name.partition(".")[0])]
    files = (getattr(sys.modules[name], "__file__", None) for name in (module, *own))
    return function, {Path(file) for file in files if file}


def _is_in(folder: Path, module: str) -> bool:
    return (folder / module).is_dir() or (folder / f"{module}.py").exists()


def judge_with(study: Study, spec: str, progress: Progress, tell: Callable[[str], None]) -> Judge:
    """Other code makes another judge. `tell` hears first what will be asked."""
    with redirect_stdout(sys.stderr):
        function, files = _load(spec)
        code = sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
        settings = {"function": spec, "sees": "both" if study.show_text else "image"}
        name = _parts(spec)[1]
        judge = judging.begin(study, name, settings, [name, settings["sees"], code])
        asks = judging.left(judge)
        tell(judging.foretold(judge, asks))
        for done, ask in enumerate(asks):
            progress(f"Calling {spec}", done, len(asks))
            judging.record(judge, ask, *_ticks(function, ask, study.language))
    return judge


def _ticks(function: Function, ask: judging.Ask, language: Language) -> tuple[dict[str, bool], str]:
    try:
        given = function(ask.document, list(ask.words))
        if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
            raise TypeError(f"It must return a list of the words that fit, not {given!r:.80}.")
        ticked = list(islice(given, 100_000))  # A generator may never end.
        if others := [each for each in ticked if not isinstance(each, str)]:
            raise TypeError(f"It returned {others[0]!r:.80} among its words.")
    except (Exception, SystemExit) as error:
        return {}, made_storable(describe(error))[:1000]
    fitting = set(map(language.normalise, ticked))
    return {word: language.normalise(word) in fitting for word in ask.words}, ""


def _call(function: Function, document: Document, language: Language) -> dict[str, Any]:
    given: object = ""
    try:
        raw, words = returned.read(given := function(document), language)
    except NotUnderstood as error:
        return {"error": str(error), "raw": made_storable(str(given)[:LONGEST_REPLY])}
    except (Exception, SystemExit) as error:  # One item must not cost all the others.
        return {"error": made_storable(describe(error))[:1000]}
    return {"raw": raw, "words": words}
