"""What every system has in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from annotator import Progress as Progress
from annotator import quiet
from annotator.document import Document, Example, Keyword, Picture, Ranking, WordClasses
from annotator.text import ENGLISH, Language
from annotator.text.extraction import Candidates, candidates

if TYPE_CHECKING:
    from annotator.knowledge import Knowledge
    from annotator.model import Model

MAX_KEYWORDS = 100
"""No ranking is longer."""

TEXT = ("text", "caption")
"""The fields of a document that its candidates come from."""
ANY_TEXT = ("title", *TEXT)


@dataclass(frozen=True)
class Setup:
    """Everything besides the page that decides a system's keywords."""

    knowledge: Knowledge
    word_classes: WordClasses = "nouns"
    seed: int = 0
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """Those that differ from the system's defaults."""
    model: Model | None = None
    language: Language = ENGLISH

    def candidates(self, document: Document) -> Candidates:
        return candidates(document, self.word_classes, self.language)

    def model_for(self, document: Document, conditions: Mapping[str, Any]) -> Model:
        """The model, unless it has seen this image's keywords or had other conditions."""
        if self.model is None:
            raise ValueError("This system needs a model. Train one, or use one from another study.")
        if document.picture and document.picture.sha256 in self.model.image_hashes:
            raise ValueError("The model learnt from this image, so it may not annotate it.")
        for name, wanted in {"word_classes": self.word_classes, **conditions}.items():
            learnt = self.model.chosen.get(name)
            # Some stored models learnt with a close estimate of the same image model's vectors.
            if learnt not in (wanted, f"{wanted}-quick"):
                raise ValueError(
                    f"The model was learnt with {name} = {learnt}, but this run has {name} = "
                    f"{wanted}. Use the model's setting, or train another model."
                )
        return self.model


Scorer = Callable[[Sequence[Sequence[str]], Sequence[frozenset[str]]], float]
"""Ranked words and the correct words of each page in, a figure to maximise out."""


@dataclass(frozen=True)
class Lesson:
    """What a learner is taught with. Captions are withheld from the documents or not, all alike."""

    train: Sequence[Example]
    dev: Sequence[Example]
    score: Scorer
    progress: Progress = quiet


@dataclass(frozen=True)
class Parameter:
    """A run setting. Its values have the default's type."""

    default: bool | int | float | str
    help: str
    choices: tuple[str, ...] = ()
    least: float | None = None
    most: float | None = None


class CannotLearn(Exception):
    """There is too little to learn from. The message says what would be enough."""


@dataclass(frozen=True)
class System:
    name: str
    summary: str
    """One plain sentence, for the researcher who chooses among systems."""
    rank: Callable[[Document, Setup], Ranking]
    version: int = 1
    """Raised whenever the same page and setup would give other keywords."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    learn: Callable[[Lesson, Setup], Model] | None = None
    learns_from_any_gold: bool = False
    """Otherwise a learner's labels are the training captions, and it needs a train split."""
    prepare: Callable[[Picture], object] | None = None
    """Caches what it needs of an image, so that several workers can share that work beforehand."""
    slow: bool = False
    """Its first run downloads a model and takes seconds a page, so pages leave it unticked."""
    missing: Callable[[], str] = lambda: ""
    """What must be installed before it can run, and how; empty if nothing."""
    reads: tuple[str, ...] = ()
    """Fields of a document. With all of them empty, it does not cover the item (rule 7)."""
    reads_if: str = ""
    """A yes-or-no parameter without which it reads nothing."""
    any_language: bool = False
    """Otherwise it reads or gives only English."""

    def knows(self, language: Language) -> bool:
        return self.any_language or language.is_english

    def text_needed(self, parameters: Mapping[str, Any]) -> tuple[str, ...]:
        """The fields of which a document needs at least one; none if the image is enough."""
        return self.reads if parameters.get(self.reads_if, True) else ()

    def settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The value of each parameter: the one given, or else its default."""
        return {name: given.get(name, each.default) for name, each in self.parameters.items()}


def image_hashes(examples: Iterable[Example]) -> frozenset[str]:
    return frozenset(one.document.picture.sha256 for one in examples if one.document.picture)


def strongest(weights: Mapping[str, float], count: int | None = None) -> dict[str, float]:
    """The highest weights, best first; words that tie stay in the order given."""
    return dict(sorted(weights.items(), key=lambda pair: -pair[1])[:count])


def best_first(scores: Mapping[str, float]) -> Ranking:
    ordered = strongest(scores, MAX_KEYWORDS).items()
    return Ranking(tuple(Keyword(word, float(score)) for word, score in ordered))
