"""From a request to the runs that answer it (rules 9 and 12)."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone

from annotator._vlm.asking import PACE
from annotator.systems import get_system
from annotator.systems.base import Progress, System
from annotator.text import NORMALISER_VERSION
from goldstd.database import in_pages
from goldstd.errors import Conflict, Refusal
from goldstd.jobs.unsettled import check_settled
from goldstd.models import CaptionMode, Gold, Run, Study
from goldstd.runs import annotating, coverage, knowledge
from goldstd.runs.current import suitability
from goldstd.runs.labels import create_run, fingerprint
from goldstd.runs.request import UNASKED, VLM, RunRequest
from goldstd.runs.setups import RunSettings
from goldstd.runs.training import TrainingSet, training_set
from goldstd.wording import counted, listed

_MOST_NAMED = 10


@dataclass
class Plan:
    """Kept in the job's row while its steps are done, so it holds only JSON values."""

    last_item: int
    """Items imported after the plan was made are no part of it."""
    runs: list[int] = field(default_factory=list)
    teacher: int | None = None
    """The study whose items learners are trained on."""
    models: dict[str, list[int]] = field(default_factory=dict)
    """The runs that wait for each model, by its fingerprint."""
    pictures: dict[str, list[int]] = field(default_factory=dict)
    """For a system that looks at images, the items whose images it is to learn from."""
    warnings: list[str] = field(default_factory=list)
    retry_to: int = 0
    """The newest output when the plan was made. Failures up to it get another go."""


def plan_runs(study: Study, request: RunRequest, progress: Progress) -> Plan:
    # A new installation takes a while to build the knowledge base, and `vlm` has no use for it.
    base = None if request.systems == [VLM] else knowledge.load(request.knowledge, progress)
    planner = _Planner(study, request, base.fingerprint if base else "")
    systems = [get_system(name) for name in request.systems or UNASKED]
    left_out = defaultdict(list)
    planner.progress = progress
    for done, system in enumerate(systems):
        progress("Planning the runs", done, len(systems))
        try:
            for variant in request.variants() if system.name == VLM else [request]:
                planner.request = variant
                planner.add(system)
        except (_CannotRun, Conflict) as reason:
            left_out[str(reason)].append(system.name)
    planner.plan.warnings = [f"{listed(names)} did not run. {r}" for r, names in left_out.items()]
    if crops := sorted(planner.crops):
        planner.plan.warnings.append(
            f"Training leaves out {counted(len(crops), 'item')} with another crop of a test photo: "
            f"{', '.join(crops[:_MOST_NAMED])}{', …' if crops[_MOST_NAMED:] else '.'}"
        )
    return planner.plan


class _CannotRun(Exception):
    """One system cannot, and the others go on."""


def _training_study(study: Study, request: RunRequest) -> Study:
    other = Study.objects.filter(pk=request.models_from or study.pk).first()
    if not other:
        raise Refusal("The study whose models were to be used has been deleted.")
    if other != study and other.simulated and request.learn_from in (Gold.INTUITION, Gold.CONTEXT):
        raise Refusal(f"The answers in “{other}” are simulated, so they stay in that study.")
    # Only on this copy: the labels must be the kind of word that this study scores.
    other.word_classes = study.word_classes
    return other


class _Planner:
    def __init__(self, study: Study, request: RunRequest, knowledge_fingerprint: str) -> None:
        self.study, self.request = study, request
        self.knowledge_fingerprint = knowledge_fingerprint
        self.training_study = _training_study(study, request)
        items = {i.pk: (i.key, i.digest()) for page in in_pages(study.items.all()) for i in page}
        # After reading the items, so that an import which began meanwhile is seen too.
        check_settled(study)
        check_settled(self.training_study)
        if not items:
            raise Refusal("The study has no items any more.")
        self.items_digest = fingerprint(list(items.values()))
        self.plan = Plan(
            last_item=max(items), teacher=self.training_study.pk, retry_to=annotating.last_output()
        )
        self.crops: set[str] = set()
        self.progress: Progress | None = None
        self.text = coverage.text_in(study)
        self.modes = CaptionMode.values if "caption" in self.text else [CaptionMode.SEEN]

    def add(self, system: System) -> None:
        parameters = self.request.parameters_of(system)
        missing = "" if parameters.get("endpoint") else system.missing()
        if reason := missing or coverage.why_none(system, parameters, self.text):
            raise _CannotRun(reason)
        training_sets = self._training_sets(system) if system.learn else []
        for mode in self.modes:
            if not self.study.items.filter(coverage.readable(system, parameters, mode)).exists():
                continue
            if training_sets:
                # Only the run that would be current in this mode is worth making.
                gold = Gold.CAPTION if mode == CaptionMode.WITHHELD else Gold.ALT
                best = max(training_sets, key=lambda items: suitability(items.gold, gold))
                self._add_learner(system, mode, best)
            else:
                self._add_run(system, mode)

    def _add_run(self, system: System, mode: str, model: str = "", **learning: Any) -> Run:
        settings = self._settings(system)
        name = self.request.name or system.name
        parameters = settings["parameters"]
        telling = {**settings, "parameters": {n: v for n, v in parameters.items() if n not in PACE}}
        decisive = [name, telling, NORMALISER_VERSION, mode, model, learning, self.items_digest]
        fields = {**settings, **learning, "caption": mode, "fingerprint": fingerprint(decisive)}
        run = create_run(self.study, name, **fields)
        Run.objects.filter(pk=run.pk).update(
            asked_for=timezone.now(), hidden=False, parameters=parameters
        )
        failed = Run.objects.filter(pk=run.pk, state=Run.State.FAILED)
        failed.update(state=Run.State.RUNNING, error="")
        self.plan.runs.append(run.pk)
        return run

    def _add_learner(self, system: System, mode: str, items: TrainingSet) -> None:
        model, source = items.model_fingerprint(self._settings(system)), self.training_study
        where = {"learnt_from": items.gold, "learnt_in": source.name, "learnt_on": items.split}
        run = self._add_run(system, mode, model, **where)
        if run.trained_model_id or (run.state == Run.State.DONE and not run.failures):
            return
        self.plan.models.setdefault(model, []).append(run.pk)
        if system.prepare and not source.trained_models.filter(fingerprint=model).exists():
            # Systems that need the same of an image share one entry.
            twins = (n for n in self.plan.pictures if get_system(n).prepare is system.prepare)
            ids = self.plan.pictures.setdefault(next(twins, system.name), [])
            ids[:] = sorted({*ids, *(item.pk for item, _ in items.train + items.dev)})

    def _settings(self, system: System) -> RunSettings:
        return {
            "built_in": system.name,
            "version": system.version,
            "parameters": self.request.parameters_of(system),
            "seed": self.request.seed,
            "word_classes": self.study.word_classes,
            "knowledge": "" if system.name == VLM else self.request.knowledge,
            "knowledge_fingerprint": "" if system.name == VLM else self.knowledge_fingerprint,
        }

    def _training_sets(self, system: System) -> list[TrainingSet]:
        source, settings = self.training_study, self._settings(system)
        choices = self._golds_to_try(system)
        for golds in choices:
            found = [training_set(source, one, system, settings, self.progress) for one in golds]
            self.crops.update(key for items in found for key in items.crops)
            if found := [items for items in found if items.train]:
                return found
        tried = listed([gold for golds in choices for gold in golds], "or")
        items = "items with text" if system.text_needed(settings["parameters"]) else "items"
        splits = "train or dev" if system.learns_from_any_gold else "train"
        raise _CannotRun(
            f"Training needs the {tried} gold of {items} in the {splits} split, and “{source}” has "
            "none. Split the items, or use the models of a larger study."
        )

    def _golds_to_try(self, system: System) -> list[list[str]]:
        if not system.learns_from_any_gold:
            return [[Gold.CAPTION]]
        if self.request.learn_from:
            return [[self.request.learn_from]]
        if self.training_study.simulated:
            return [[Gold.ALT, Gold.CAPTION]]
        return [[Gold.ALT, Gold.CAPTION], [Gold.INTUITION]]
