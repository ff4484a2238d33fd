"""From a request to the runs that answer it (rules 9 and 12), and what is told when they end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotator.systems import get_system
from annotator.systems.base import Progress, System
from annotator.text.replies import is_other_script
from annotator.vlm.prompts import PACE
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.wording import counted, listed, plural
from goldstd.jobs.unsettled import check_settled
from goldstd.models import CaptionMode, Gold, Run, Study, Task
from goldstd.runs import annotating
from goldstd.runs.annotating import TrainingSet, settings_of, training_set
from goldstd.runs.current import suitability
from goldstd.runs.labels import ask_for, fingerprint
from goldstd.runs.request import VLM, RunRequest, check_language, knowledge_named, unasked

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
    planner, left_out = _Planner(study, request, progress), defaultdict(list)
    for name in request.systems or unasked(study):
        progress("Planning the runs", 0, 0)
        try:
            for variant in request.variants() if name == VLM else [request]:
                planner.add(get_system(name), variant)
        except Conflict as reason:  # One system cannot run, and the others go on.
            left_out[str(reason)].append(name)
    planner.plan.warnings = [f"{listed(names)} did not run. {r}" for r, names in left_out.items()]
    if crops := sorted(planner.crops):
        planner.plan.warnings.append(
            f"Training leaves out {counted(len(crops), 'item')} with another crop of a test photo: "
            f"{', '.join(crops[:_MOST_NAMED])}{', …' if crops[_MOST_NAMED:] else '.'}"
        )
    return planner.plan


def _training_study(study: Study, request: RunRequest) -> Study:
    other = Study.objects.filter(pk=request.models_from or study.pk).first()
    if not other:
        raise Refusal("The study whose models were to be used has been deleted.")
    from_people = request.learn_from in Task.values or not study.language.is_english
    if other != study and other.simulated and from_people:
        raise Refusal(f"The answers in “{other}” are simulated, so they stay in that study.")
    if other.language.code != study.language.code:
        raise Refusal(f"“{other}” is in {other.language.name}, so its models do not suit.")
    # Only on this copy: the labels must be the kind of word that this study scores.
    other.word_classes, other.normaliser = study.word_classes, study.normaliser
    return other


class _Planner:
    def __init__(self, study: Study, request: RunRequest, progress: Progress) -> None:
        # A new installation takes a while to build the knowledge base, and `vlm` has no use for it.
        needs_base = request.systems != [VLM]
        self.base = knowledge_named(request.knowledge, progress) if needs_base else None
        self.study, self.teacher, self.progress = study, _training_study(study, request), progress
        items = {item.pk: (item.key, item.digest()) for item in study.items.order_by("pk")}
        # After reading the items, so that an import which began meanwhile is seen too.
        check_settled(study)
        check_settled(self.teacher)
        if not items:
            raise Refusal("The study has no items any more.")
        self.items_digest = fingerprint(list(items.values()))
        self.plan = Plan(max(items), teacher=self.teacher.pk, retry_to=annotating.last_output())
        self.crops: set[str] = set()
        self.text = annotating.text_in(study)

    def add(self, system: System, request: RunRequest) -> None:
        check_language(self.study, [system])  # It may have been changed while the job waited.
        parameters = system.settings(request.parameters)
        missing = "" if parameters.get("endpoint") else system.missing()
        if reason := missing or annotating.why_none(system, parameters, self.text):
            raise Conflict(reason)
        draft = Run(system=request.name or system.name, built_in=system.name, seed=request.seed)
        draft.version, draft.parameters = system.version, parameters
        draft.study, draft.word_classes = self.study, self.study.word_classes
        if self.base and system.name != VLM:
            draft.knowledge, draft.knowledge_fingerprint = request.knowledge, self.base.fingerprint
        training_sets = self._training_sets(system, draft, request) if system.learn else []
        for mode in CaptionMode.values if "caption" in self.text else [CaptionMode.SEEN]:
            if not self.study.items.filter(annotating.readable(system, parameters, mode)).exists():
                continue
            if training_sets:
                # Only the run that would be current in this mode is worth making.
                gold = Gold.CAPTION if mode == CaptionMode.WITHHELD else Gold.ALT
                best = max(training_sets, key=lambda items: suitability(items.gold, gold))
                self._add_learner(system, draft, mode, best)
            else:
                self._add_run(draft, mode)

    def _add_run(self, draft: Run, mode: str, model: str = "", **learning: Any) -> Run:
        name, settings, parameters = draft.system, settings_of(draft), draft.parameters
        telling = {**settings, "parameters": {n: v for n, v in parameters.items() if n not in PACE}}
        decisive = [name, telling, self.study.normaliser, mode, model, learning, self.items_digest]
        fields = {**settings, **learning, "caption": mode, "fingerprint": fingerprint(decisive)}
        run = ask_for(self.study, name, **fields)
        failed = Run.objects.filter(pk=run.pk, state=Run.State.FAILED)
        failed.update(state=Run.State.RUNNING, error="")
        self.plan.runs.append(run.pk)
        return run

    def _add_learner(self, system: System, draft: Run, mode: str, items: TrainingSet) -> None:
        model, source = items.model_fingerprint(draft), self.teacher
        where = {"learnt_from": items.gold, "learnt_in": source.name, "learnt_on": items.split}
        run = self._add_run(draft, mode, model, **where)
        if run.trained_model_id or (run.state == Run.State.DONE and not run.failures):
            return
        self.plan.models.setdefault(model, []).append(run.pk)
        if system.prepare and not source.trained_models.filter(fingerprint=model).exists():
            # Systems that need the same of an image share one entry.
            twins = (n for n in self.plan.pictures if get_system(n).prepare is system.prepare)
            ids = self.plan.pictures.setdefault(next(twins, system.name), [])
            ids[:] = sorted({*ids, *(item.pk for item, _ in items.train + items.dev)})

    def _training_sets(self, system: System, draft: Run, request: RunRequest) -> list[TrainingSet]:
        """Those of the first choice of golds that has any items."""
        choices: list[list[str]] = [[Gold.ALT, Gold.CAPTION]]
        if not system.learns_from_any_gold:
            choices = [[Gold.CAPTION]]
        elif request.learn_from:
            choices = [[request.learn_from]]
        elif not self.study.language.is_english:
            choices = [[Gold.INTUITION]]
        elif not self.teacher.simulated:
            choices.append([Gold.INTUITION])
        for golds in choices:
            found = [training_set(self.teacher, gold, draft, self.progress) for gold in golds]
            self.crops.update(key for items in found for key in items.crops)
            if found := [items for items in found if items.train]:
                return found
        tried = listed([gold for golds in choices for gold in golds], "or")
        items = "items with text" if system.text_needed(draft.parameters) else "items"
        splits = "train or dev" if system.learns_from_any_gold else "train"
        raise Conflict(
            f"Training needs the {tried} gold of {items} in the {splits} split, and "
            f"“{self.teacher}” has none. Split the items, or use the models of a larger study."
        )


def outcome(study: Study, runs: Sequence[Run], plan: Plan) -> dict[str, Any]:
    done = [run for run in runs if run.state == Run.State.DONE]
    errors = dict.fromkeys(f"{run.system} did not run. {run.error}" for run in runs if run.error)
    warnings = [*plan.warnings, *errors]
    if not done:
        raise Refusal("\n".join(warnings))
    warnings += [*_not_covered(done), *_reply_warnings(done)]
    if later := study.items.filter(pk__gt=plan.last_item).count():
        warnings.append(
            f"{counted(later, 'item')} came after these runs began. "
            f"Run the systems again to cover {plural(later, 'it', 'them')}."
        )
    summary = f"{counted(len({run.system for run in done}), 'system has', 'systems have')} run."
    return {"summary": summary, "warnings": warnings, "runs": [run.label for run in done]}


def _not_covered(runs: Sequence[Run]) -> Iterator[str]:
    for number in sorted({run.without_text for run in runs} - {0}):
        labels = [run.title for run in runs if run.without_text == number]
        yield (
            f"{listed(labels)} {plural(len(labels), 'does', 'do')} not cover "
            f"{counted(number, 'item')} with no text to read. Scores leave out such items."
        )
    for run in runs:
        if run.failures and (first := run.outputs.exclude(error="").order_by("item").first()):
            yield (
                f"{run.title} failed on {counted(run.failures, 'item')}, which it does not cover. "
                "The run's page has the errors; running it again retries just those. "
                f"The first was: {first.error}"
            )


def _reply_warnings(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        first, language = run.outputs.values_list("words", flat=True)[:200], run.study.language
        if is_other_script((word for words in first for word in words), language):
            yield (
                f"The words of {run.title} are in another script than {language.name}, so few "
                "will match people's. Is it the system that you meant?"
            )
        if empty := run.usage.get("without_keywords"):
            yield (
                f"{run.title} replied with an empty list for {counted(empty, 'item')}, which "
                "will score as empty."
            )
        if "temperature" in run.usage.get("refused", ()):
            yield (
                f"The model of {run.title} refused the temperature, so it was asked without one. "
                "Its replies may vary from one request to the next."
            )
        if cut := run.usage.get("cut_off"):
            replies = counted(cut, "reply", "replies")
            yield f"{run.title} had {replies} cut off at the limit on tokens."
