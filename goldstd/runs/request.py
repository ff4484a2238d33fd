"""What a researcher asks to have run, and the knowledge bases that it may name.

`checked` is the only check: the pages, the API and the command pass on what they were given.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from django.conf import settings
from django.utils.text import slugify

from annotator.knowledge import Knowledge, KnowledgeError, load_knowledge
from annotator.systems import NAMES, get_system
from annotator.systems.base import Parameter, Progress, System
from annotator.vlm.prompts import completed
from goldstd.core.errors import Refusal, check_storable
from goldstd.core.options import option
from goldstd.core.wording import listed, plural
from goldstd.files.names import LONGEST_NAME, check_system_name
from goldstd.golds.edits import check_offered
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Endpoint, Gold, Study
from goldstd.runs.endpoints import check_allowed
from goldstd.runs.labels import check_distinct, is_free


def knowledge_folder(name: str) -> Path:
    if not name or name != slugify(name)[:60] or name == "default":
        raise Refusal(
            f"“{name}” cannot name a knowledge base. "
            "Use lower-case letters, digits and hyphens, and not the word “default”."
        )
    return Path(settings.GOLDSTD_HOME, "knowledge", name)


def knowledge_names() -> list[str]:
    folders = Path(settings.GOLDSTD_HOME, "knowledge").glob("*")
    return sorted(f.name for f in folders if f.is_dir() and f.name == slugify(f.name))


def check_knowledge_exists(name: str) -> None:
    if name and name not in knowledge_names():
        known = ", ".join(knowledge_names()) or "only the default"
        raise Refusal(
            f"There is no knowledge base called “{name}” on this machine, which has {known}. "
            "The command “goldstd build_knowledge” makes one."
        )


def knowledge_named(name: str, progress: Progress | None = None) -> Knowledge:
    """The default base, joined with the named one if there is a name."""
    check_knowledge_exists(name)
    try:
        return load_knowledge(knowledge_folder(name) if name else None, progress)
    except KnowledgeError as error:
        raise Refusal(str(error)) from None


@lru_cache(maxsize=2)
def exact_knowledge(name: str, fingerprint: str) -> Knowledge:
    """The very base that a run began with (rule 9)."""
    knowledge = knowledge_named(name)
    if knowledge.fingerprint != fingerprint:
        raise Refusal(
            f"The knowledge base “{name or 'default'}” on this worker is not the one that the run "
            "began with. Give every worker the same one, then run the systems again."
        )
    return knowledge


LARGEST_SEED = 2**31 - 1
MOST_PROMPTS = 10
MOST_MODELS = 6
LONGEST_SETTING = 20_000
VLM = "vlm"


@dataclass(frozen=True)
class RunOptions:
    """What the pages, the API and the command all take in the same way."""

    systems: Sequence[str] = option(
        (), f"Of {listed(NAMES)}. By default, all that can run but vlm.", flags=["--system"]
    )
    _: KW_ONLY
    knowledge: str = option(
        "",
        "The command “goldstd build_knowledge” adds one, such as Wikipedia.",
        label="Knowledge base",
    )
    learn_from: str = option(
        "",
        f"One of {listed(Gold.values)}. By default each text gold, or else intuition.",
        label="Gold that prior and fusion learn from",
        metavar="GOLD",
    )
    seed: int = option(0, f"From 0 to {LARGEST_SEED}.")
    name: str = option(
        "",
        "With a name, one system's run stands beside its own. Without, it replaces it.",
        label="Name in tables",
    )


@dataclass(frozen=True)
class RunRequest(RunOptions):
    parameters: dict[str, Any] = field(default_factory=dict)
    """Each goes to every named system that has it."""
    models_from: int | None = None
    """The id of another study, whose items learners train on."""
    prompts: list[dict[str, Any]] = field(default_factory=list)
    """Several variants of `vlm`, each a "prompt", perhaps a "name", and once checked a model."""
    models: list[dict[str, str]] = field(default_factory=list)
    """Several for `vlm`, each an "endpoint" and a "model". Each is given every prompt."""

    def variants(self) -> list["RunRequest"]:
        """A request for each model and prompt."""
        requests = []
        for each in self.prompts:
            parameters = self.parameters | {n: each[n] for n in each if n != "name"}
            requests.append(replace(self, name=each["name"], parameters=parameters, prompts=[]))
        return requests or [self]


def system_named(name: str) -> System:
    try:
        return get_system(name.strip().lower())
    except LookupError as error:
        raise Refusal(str(error)) from None


def unasked(study: Study) -> list[str]:
    """What runs when no system is named. A model with a prompt is the researcher's to choose."""
    return [name for name in NAMES if name != VLM and get_system(name).knows(study.language)]


def check_language(study: Study, systems: Sequence[System]) -> None:
    if english := [system.name for system in systems if not system.knows(study.language)]:
        raise Refusal(
            f"{listed(english)} {plural(len(english), 'knows', 'know')} only English, and this "
            f"study is in {study.language.name}. Use {VLM}, a function or an imported run."
        )


def checked(study: Study, request: RunRequest) -> RunRequest:
    """The request with its values in their proper types, or a refusal."""
    if not study.items.exists():
        raise Refusal("The study has no items yet. Import some first.")
    check_settled(study)
    systems = [system_named(name) for name in request.systems or unasked(study)]
    check_language(study, systems)
    if not 0 <= request.seed <= LARGEST_SEED:
        raise Refusal(f"A seed is a whole number from 0 to {LARGEST_SEED}.")
    if request.learn_from and request.learn_from not in Gold.values:
        raise Refusal(f"A learner's gold is one of {', '.join(Gold.values)}.")
    if request.learn_from:
        check_offered(study, request.learn_from)
    knowledge_name = "" if request.knowledge == "default" else request.knowledge
    check_knowledge_exists(knowledge_name)
    request = replace(
        request,
        systems=list(dict.fromkeys(system.name for system in systems)) if request.systems else [],
        parameters=_checked_parameters(systems, request.parameters),
        knowledge=knowledge_name,
        name=_variant_name(request.name, systems),
    )
    if VLM in request.systems:
        request = _with_prompts(study, request, systems)
    elif request.prompts or request.models:
        raise Refusal(f"Only {VLM} takes prompts and models.")
    check_distinct(study, [variant.name for variant in request.variants() if variant.name])
    return request


def allowed(request: RunRequest) -> RunRequest:
    """A checked request, if the site may call its models (rule 17)."""
    for variant in request.variants() if VLM in request.systems else ():
        check_allowed(variant.parameters)
    return request


def _variant_name(typed: str, systems: list[System]) -> str:
    name = typed and check_system_name(typed)
    if name and (len(systems) != 1 or name.lower() in NAMES):
        raise Refusal("A variant is of exactly one system, and needs a name of its own.")
    return name


def _with_prompts(study: Study, request: RunRequest, systems: list[System]) -> RunRequest:
    """With the settings of `vlm` spelt out, and a name for each model and prompt."""
    if len(request.prompts) > MOST_PROMPTS or len(request.models) > MOST_MODELS:
        raise Refusal(f"At most {MOST_PROMPTS} prompts and {MOST_MODELS} models can run at once.")
    given = get_system(VLM).settings(request.parameters)
    known = _asked_so_far(study)
    taken = {*NAMES} - {VLM} | {*known, *study.runs.values_list("system", flat=True)}
    taken.update(each.get("name", "") for each in request.prompts)
    is_alone = len(request.prompts) < 2
    variants: list[dict[str, Any]] = []
    for model, each in product(request.models or [{}], request.prompts or [{}]):
        chosen = model | {"prompt": each.get("prompt", given["prompt"])}
        own = with_defaults(study, given | _checked_parameters(systems, chosen))
        short = " ".join(own["model"].rstrip("/").rpartition("/")[2].split())
        short = short[: LONGEST_NAME - 2] or VLM
        prefix = f"{short}-" if len(request.models) > 1 else ""
        stem = prefix + request.name if request.name else short
        names = [f"{stem}-{letter}" for letter in ascii_lowercase]
        if is_alone:
            names[0] = stem
        if typed := each.get("name") or (request.name if is_alone else ""):
            name = _variant_name(prefix + typed, systems)
        else:
            # A model and prompt keep their row, even once it is renamed. New ones get a new row.
            rows = names if request.name else known
            fitting = [n for n in rows if known.get(n) == _asked_of(own)]
            fitting += [n for n in names if is_free(n, taken)]
            if not fitting:
                raise Refusal("The letters for prompts have run out. Give these a name.")
            name = check_system_name(fitting[0])
        if any(name == other["name"] or _asked_of(own) == _asked_of(other) for other in variants):
            raise Refusal("Two of the prompts or models, or their names, are the same.")
        taken.add(name)
        variants.append(own | {"name": name})
    settings = {name: variants[0][name] for name in given}
    return replace(request, parameters=request.parameters | settings, prompts=variants, models=[])


def with_defaults(study: Study, given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of `vlm`, each spelt out."""
    try:
        own = completed(given, study.language)
    except ValueError as error:
        raise Refusal(str(error)) from None
    if not own["model"] and (stored := Endpoint.objects.filter(address=own["endpoint"]).first()):
        own["model"] = stored.model
    return own


def _asked_so_far(study: Study) -> dict[str, list[Any]]:
    """By the name in tables, for the runs of `vlm` that are made or queued."""
    runs = study.runs.filter(built_in=VLM).order_by("asked_for")
    known = {run.system: _asked_of(run.parameters) for run in runs}
    for job in study.jobs.filter(kind="runs.systems", finished=None):
        if (queued := RunRequest(**job.arguments["request"])).prompts:
            known |= {each.name: _asked_of(each.parameters) for each in queued.variants()}
    return known


def _asked_of(settings: Mapping[str, Any]) -> list[Any]:
    return [settings.get(name) for name in ("endpoint", "model", "prompt", "sees", "temperature")]


def _checked_parameters(systems: list[System], given: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        if name == "exact_words":  # It changes nothing: SigLIP's vectors are always exact.
            continue
        check_storable(f"{name} {value}", "A setting")
        if len(str(value)) > LONGEST_SETTING:
            raise Refusal(f"A setting has at most {LONGEST_SETTING:,} characters.")
        takers = [system.parameters[name] for system in systems if name in system.parameters]
        if not takers:
            known = sorted({name for system in systems for name in system.parameters})
            raise Refusal(
                f"No chosen system has a setting “{name}”. They have: {', '.join(known) or 'none'}."
            )
        for parameter in takers:
            values[name] = _value(name, parameter, value)
    return values


def _value(name: str, parameter: Parameter, given: Any) -> Any:
    text = str(given).strip().lower()
    if isinstance(parameter.default, bool):
        if text not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise Refusal(f"The setting “{name}” is yes or no, not “{given}”.")
        return text in ("true", "yes", "on", "1")
    if isinstance(parameter.default, str):
        if parameter.choices and text not in parameter.choices:
            raise Refusal(f"The setting “{name}” is one of {', '.join(parameter.choices)}.")
        return text if parameter.choices else str(given)
    kind = type(parameter.default)
    least = -(2**31) if parameter.least is None else parameter.least
    most = 2**31 if parameter.most is None else parameter.most
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        noun = "a whole number" if kind is int else "a number"
        raise Refusal(f"The setting “{name}” is {noun} from {least} to {most}, not “{given}”.")
    return number
