"""Which items a built-in system learns from and covers, and running it on them (rules 7 and 8)."""

import logging
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from typing import Any, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Max, Q, QuerySet

from annotator.document import Document, Example, Picture, WordClasses
from annotator.model import Model
from annotator.systems import get_system
from annotator.systems.base import ANY_TEXT, Lesson, Progress, Setup, System
from annotator.text import withhold_caption
from annotator.vision.crops import crops
from annotator.vision.embeddings import ModelUnavailable
from goldstd.core.database import batches, study_transaction
from goldstd.core.errors import Refusal
from goldstd.core.wording import listed
from goldstd.golds.derive import item_golds, store_text_golds
from goldstd.jobs.execution import describe
from goldstd.models import CaptionMode, Item, Output, Run, Split, Study, Task, TrainedModel
from goldstd.runs import request
from goldstd.runs.current import caption_mode
from goldstd.runs.labels import fingerprint


def text_in(study: Study) -> set[str]:
    """Which of title, text and caption any item has."""
    return {part for part in ANY_TEXT if study.items.exclude(**{part: ""}).exists()}


def readable(system: System, parameters: Mapping[str, Any], caption: str) -> Q:
    """The items that a run can annotate, or learn from."""
    parts = system.text_needed(parameters)
    if caption == CaptionMode.WITHHELD:
        parts = tuple(part for part in parts if part != "caption")
    return ~Q(**dict.fromkeys(parts, ""))


def why_none(system: System, parameters: Mapping[str, Any], text: set[str]) -> str:
    """Why the system can cover no item of a study with that text, if that is so."""
    parts = system.text_needed(parameters)
    if not parts or text.intersection(parts):
        return ""
    return f"No item of this study has any {listed(parts, 'or') if text else 'text'} to read."


def crops_among(
    items: QuerySet[Item], others: Iterable[Picture], progress: Progress | None = None
) -> set[int]:
    """Those of `items` that show part of the same photo as one of `others`."""
    pictures = thumbnails(items)
    found = crops(pictures.values(), others, progress)
    return {pk for pk, picture in pictures.items() if picture in found}


def thumbnails(items: QuerySet[Item]) -> dict[int, Picture]:
    """They stand for the pictures here, being far quicker to read. A lost one stops no learner."""
    return {
        pk: Picture(sha256, partial(_read, name))
        for pk, sha256, name in items.values_list("pk", "image_sha256", "thumbnail")
        if name and default_storage.exists(name)
    }


def _read(name: str) -> bytes:
    with default_storage.open(name) as file:
        return bytes(file.read())


SETTINGS = "built_in version parameters seed word_classes knowledge knowledge_fingerprint"


def settings_of(run: Run) -> dict[str, Any]:
    """The fields of a run that decide both its keywords and its model."""
    return {name: getattr(run, name) for name in SETTINGS.split()}


def system_of(run: Run) -> System:
    system = get_system(run.built_in)
    if system.version != run.version:
        raise Refusal(
            f"{run.label} began with another version of {system.name} than this worker has. "
            "Run the system again, which makes a new run."
        )
    return system


def setup_of(run: Run) -> Setup:
    return Setup(
        request.exact_knowledge(run.knowledge, run.knowledge_fingerprint),
        cast(WordClasses, run.word_classes),
        run.seed or 0,
        run.parameters,
        model_of(run),
        run.study.language,
    )


def model_of(run: Run) -> Model | None:
    return _load_model(run.trained_model.file.name) if run.trained_model else None


@lru_cache(maxsize=8)
def _load_model(name: str) -> Model:
    with default_storage.open(name) as file:
        return Model.load(file)


def document_of(item: Item, caption: str) -> Document:
    return withhold_caption(item.document()) if caption == CaptionMode.WITHHELD else item.document()


logger = logging.getLogger(__name__)


def items_left(run: Run, last_item: int, retry_to: int = 0) -> list[int]:
    """The items that the run has yet to annotate. A learner's training images are none of them.

    Failed outputs with ids up to `retry_to` get another go. Each stands until it is replaced.
    """
    items = run.study.items.filter(pk__lte=last_item)
    rows = list(items.order_by("pk").values_list("pk", "image_sha256", "duplicate_of"))
    model = model_of(run)
    learnt = model.image_hashes if model else frozenset()
    learnt_pictures = {first or pk for pk, sha256, first in rows if sha256 in learnt}
    skipped = {*run.outputs.filter(Q(error="") | Q(pk__gt=retry_to)).values_list("item", flat=True)}
    skipped.update(_without_text(run, last_item).values_list("pk", flat=True))
    if run.trained_model and (teacher := run.trained_model.study_id) != run.study_id:
        # Its training left out the crops of that study's test photos, not of this one's.
        theirs = thumbnails(Item.objects.filter(study=teacher)).values()
        skipped |= crops_among(items, [one for one in theirs if one.sha256 in learnt])
    return [pk for pk, _, of in rows if pk not in skipped and (of or pk) not in learnt_pictures]


def _without_text(run: Run, last_item: int) -> QuerySet[Item]:
    items = run.study.items.filter(pk__lte=last_item).exclude(outputs__run=run)
    with_text = run.built_in and readable(get_system(run.built_in), run.parameters, run.caption)
    return items.exclude(with_text) if with_text else items.none()


def annotate(runs: Sequence[Run], items: Sequence[Item]) -> None:
    """Each page goes through all the systems in turn, so that it is tagged once."""
    prepared = [(run, system_of(run), setup_of(run)) for run in runs]
    outputs: list[Output] = []
    for item in items:
        for mode in CaptionMode.values:
            if in_mode := [each for each in prepared if each[0].caption == mode]:
                document = document_of(item, mode)
                outputs += filter(None, (_output(*each, item, document) for each in in_mode))
    for run in runs:
        store(run, [output for output in outputs if output.run == run])


def store(run: Run, outputs: Sequence[Output]) -> None:
    """They replace failures. Keywords stand, since a repeated step makes the same ones."""
    is_scored = run.state == Run.State.DONE
    for batch in batches(outputs, 500):
        with study_transaction(run.study_id, changes_results=is_scored):
            failed = run.outputs.exclude(error="")
            failed.filter(item__in=[output.item_id for output in batch]).delete()
            Output.objects.bulk_create(batch, ignore_conflicts=True)
            if is_scored:
                covered = run.outputs.filter(error="").count()
                Run.objects.filter(pk=run.pk).update(covered=covered, failures=failed.count())


def _output(
    run: Run, system: System, setup: Setup, item: Item, document: Document
) -> Output | None:
    if run.state == Run.State.FAILED:
        return None
    try:
        ranking = system.rank(document, setup)
    except ModelUnavailable as error:
        if run.state == Run.State.DONE:
            return Output(run=run, item=item, error=str(error))
        # Every other item would wait for the same download in vain.
        run.state, run.error = Run.State.FAILED, str(error)
        run.save(update_fields=["state", "error"])
        return None
    except Exception as error:  # One item must not cost the researcher all the others.
        logger.exception("%s failed on item %s", run.label, item.key)
        return Output(run=run, item=item, error=describe(error))
    neighbours = [asdict(neighbour) for neighbour in ranking.neighbours]
    words = ranking.words
    if setup.language.version > 1:  # A knowledge base or a gallery may hold the earlier forms.
        words = list(dict.fromkeys(map(setup.language.normalise, words)))
    return Output(run=run, item=item, words=words, neighbours=neighbours)


def close(run: Run, last_item: int) -> None:
    """Mark a run with no items left as done, or as failed if it annotated none."""
    failed = run.outputs.exclude(error="")
    run.failures = failed.count()
    run.covered = run.outputs.count() - run.failures
    run.without_text = _without_text(run, last_item).count()
    if run.covered:
        run.state, run.error = Run.State.DONE, ""
    elif first := failed.order_by("item").first():
        run.state, run.error = Run.State.FAILED, f"It failed on every item. {first.error}"
    else:
        run.state = Run.State.FAILED
        items = "every item that has text" if run.without_text else "every item of the study"
        run.error = f"It learnt from {items}, so none is left for it to annotate."
    with study_transaction(run.study_id):
        run.save(update_fields=["state", "error", "covered", "failures", "without_text"])


def last_output() -> int:
    return Output.objects.aggregate(last=Max("pk"))["last"] or 0


Labelled = list[tuple[Item, frozenset[str]]]
TUNING_CUTOFF = 10


@dataclass(frozen=True)
class TrainingSet:
    """A study's items that have one gold, to train and to tune on."""

    gold: str
    split: str
    train: Labelled
    dev: Labelled
    crops: list[str] = field(default_factory=list)
    """The keys of the items left out for showing part of a test photo."""

    def model_fingerprint(self, run: Run) -> str:
        parts = (self.train, self.dev)
        items = fingerprint([[(item.digest(), sorted(words)) for item, words in p] for p in parts])
        return fingerprint(settings_of(run), run.study.normaliser, self.gold, items)


def training_set(study: Study, gold: str, run: Run, progress: Progress) -> TrainingSet:
    """A learner of any gold takes the train split, or else dev. The others tune on dev."""
    system = system_of(run)
    usable = readable(system, run.parameters, caption_mode(gold))
    left_out: list[str] = []

    def unseen(split: str) -> Labelled:
        if not (labelled := _labelled(study, gold, split, usable)):
            return []
        tested = thumbnails(study.items.filter(split=Split.TEST)).values()
        crops = crops_among(study.items.filter(split=split), tested, progress)
        left_out.extend(item.key for item, _ in labelled if item.pk in crops)
        return [(item, words) for item, words in labelled if item.pk not in crops]

    train = unseen(Split.TRAIN)
    if system.learns_from_any_gold and not train:
        return TrainingSet(gold, Split.DEV, unseen(Split.DEV), [], left_out)
    tunes = train and not system.learns_from_any_gold
    return TrainingSet(gold, Split.TRAIN, train, unseen(Split.DEV) if tunes else [], left_out)


def _labelled(study: Study, gold: str, split: str, usable: Q) -> Labelled:
    if gold not in Task.values:
        store_text_golds(study)
    labels = {
        found.item: frozenset(found.keywords)
        for found in item_golds(study, gold, split)
        if found.keywords and not found.left_out
    }
    # A picture that is also in the test split is not learnt from, so that it can be annotated.
    tested = study.items.filter(split=Split.TEST).values_list("pk", "duplicate_of")
    test_pictures = {first or pk for pk, first in tested}
    return [
        (item, labels[item.pk])
        for item in study.items.filter(usable, split=split).order_by("pk")
        if item.pk in labels and item.picture_id not in test_pictures
    ]


def train(run: Run, study: Study, model_fingerprint: str, progress: Progress) -> TrainedModel:
    """Train the run's system on that study's items, unless that has been done before."""
    if known := study.trained_models.filter(fingerprint=model_fingerprint).first():
        return known
    system, items = system_of(run), training_set(study, run.learnt_from, run, progress)
    if items.model_fingerprint(run) != model_fingerprint:
        raise Refusal("Its training items or their gold changed while it waited. Run it again.")
    mode = caption_mode(items.gold)
    to_train, to_tune = (
        [Example(document_of(item, mode), words) for item, words in part]
        for part in (items.train, items.dev)
    )
    assert system.learn
    model = system.learn(Lesson(to_train, to_tune, _micro_f, progress), setup_of(run))
    folder = f"{study.folder}/models"
    with tempfile.TemporaryFile() as file:
        model.save(file)
        name = default_storage.save(f"{folder}/{model_fingerprint}.npz", File(file))
    trained, _ = study.trained_models.get_or_create(
        fingerprint=model_fingerprint,
        defaults={"system": system.name, "chosen": dict(model.chosen), "file": name},
    )
    # Another worker may have trained the same model, or been killed while it saved one.
    for name in default_storage.listdir(folder)[1]:
        if name.startswith(model_fingerprint) and f"{folder}/{name}" != trained.file.name:
            default_storage.delete(f"{folder}/{name}")
    return trained


def _micro_f(ranked: Sequence[Sequence[str]], golds: Sequence[frozenset[str]]) -> float:
    from evaluation.scores import score  # It imports scipy, which is slow.

    return score([words[:TUNING_CUTOFF] for words in ranked], golds, TUNING_CUTOFF).f or 0.0
