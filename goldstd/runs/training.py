"""The items that a learner is trained on, and training it (rule 8)."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Q

from annotator.document import Example
from annotator.systems.base import Lesson, Progress
from goldstd.core.errors import Refusal
from goldstd.golds.derive import item_golds, store_text_golds
from goldstd.models import CaptionMode, Gold, Item, Run, Split, Study, Task, TrainedModel
from goldstd.runs.annotating import (
    crops_among,
    document_of,
    readable,
    settings_of,
    setup_of,
    system_of,
    thumbnails,
)
from goldstd.runs.labels import fingerprint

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
    usable = readable(system, run.parameters, _caption_mode(gold))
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


def _caption_mode(gold: str) -> str:
    """Shown the caption that it is to predict, a learner would only learn to copy it."""
    return CaptionMode.WITHHELD if gold == Gold.CAPTION else CaptionMode.SEEN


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
    mode = _caption_mode(items.gold)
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
