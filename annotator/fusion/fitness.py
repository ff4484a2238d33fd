"""Whether a model may annotate a page."""

from collections.abc import Iterable, Mapping
from typing import Any

from annotator.document import Document, Example
from annotator.model import Model
from annotator.systems.base import Setup


def image_hashes(examples: Iterable[Example]) -> frozenset[str]:
    return frozenset(one.document.picture.sha256 for one in examples if one.document.picture)


def fitting_model(document: Document, setup: Setup, conditions: Mapping[str, Any]) -> Model:
    """The setup's model, unless it has seen this image's keywords or had other conditions."""
    if setup.model is None:
        raise ValueError("This system needs a model. Train one, or use one from another study.")
    if document.picture and document.picture.sha256 in setup.model.image_hashes:
        raise ValueError("The model learnt from this image's keywords, so it may not annotate it.")
    for name, wanted in {"word_classes": setup.word_classes, **conditions}.items():
        learnt = setup.model.chosen.get(name)
        # Some stored models learnt with a close estimate of the same image model's word vectors.
        if learnt not in (wanted, f"{wanted}-quick"):
            raise ValueError(
                f"The model was learnt with {name} = {learnt}, but this run has {name} = {wanted}. "
                "Use the model's setting, or train another model."
            )
    return setup.model
