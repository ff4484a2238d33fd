"""The continuous relevance model, Feng and Lapata's (2008) extension of it, and their settings."""

from dataclasses import dataclass
from typing import Literal

from annotator.systems.base import Parameter


@dataclass(frozen=True)
class Options:
    distribution: Literal["multinomial", "bernoulli"]
    cutoff: int
    image: bool
    document: bool
    lda: bool


@dataclass(frozen=True)
class Choice:
    mu: float
    """The smoothing of a caption's words (equation 6, or Lavrenko's Dirichlet prior)."""
    beta: float = 1.0
    """The kernel's bandwidth (equation 3)."""
    alpha: float = 1.0
    """The captions' share against the document's (equation 5)."""
    equation_7: Literal["training", "page"] = "training"
    """Whose document it counts words in: each training item's, or that of the page in hand."""


CUTOFF = Parameter(5, "Learn only the words seen this often in the training pages.", least=1)
IMAGE = Parameter(True, "Look at the image. Without it, all training images weigh the same.")
LDA = Parameter(True, "Put the words that are off the page's main topics last.")
