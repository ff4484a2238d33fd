"""From a run's row to what its system is called with."""

from functools import lru_cache
from typing import Any, cast

from django.core.files.storage import default_storage

from annotator.document import Document, WordClasses
from annotator.model import Model
from annotator.systems import get_system
from annotator.systems.base import Setup, System
from annotator.text import withhold_caption
from goldstd.errors import Refusal
from goldstd.models import CaptionMode, Item, Run
from goldstd.runs import knowledge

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
        knowledge.load_exactly(run.knowledge, run.knowledge_fingerprint),
        cast(WordClasses, run.word_classes),
        run.seed or 0,
        run.parameters,
        model_of(run),
    )


def model_of(run: Run) -> Model | None:
    return _load_model(run.trained_model.file.name) if run.trained_model else None


@lru_cache(maxsize=8)
def _load_model(name: str) -> Model:
    with default_storage.open(name) as file:
        return Model.load(file)


def document_of(item: Item, caption: str) -> Document:
    return withhold_caption(item.document()) if caption == CaptionMode.WITHHELD else item.document()
