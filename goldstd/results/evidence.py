"""All that a report is computed from, as plain frozen values.

`reading` makes it from the database. Nothing here or after it knows where it came from.
"""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Self

from evaluation.matching import Edits
from goldstd.golds.item_gold import Vote
from goldstd.results.choices import Choices


@dataclass(frozen=True, slots=True)
class PageEvidence:
    """Which of an item's gold words its page has, as systems saw it. It holds no text."""

    mentioned: frozenset[str]
    candidates: frozenset[str]
    """Those that the built-in systems may pick."""


@dataclass(frozen=True, slots=True)
class ItemEvidence:
    key: str
    gold: Set[str]
    votes: Mapping[str, int]
    """Every keyword that anyone gave, before the gold rule."""
    ranked: Mapping[str, Sequence[str]]
    """Each system's words, before the edits. A system that does not cover the item is absent."""
    judged: Set[str] | None = None
    """The words that people were shown, where that is known."""
    pooled: Mapping[str, Set[str]] = field(default_factory=dict)
    """By run label, the words that each run brought to a pool that people have judged."""
    rounds: Sequence[Sequence[Vote]] = ()
    """Single people's answers. Scores and their tests do not need them."""
    topping_up: bool = False
    has_caption: bool = False
    page: PageEvidence | None = None
    """Read only for the analysis of errors."""

    @property
    def answers(self) -> list[Vote]:
        return [answer for answers in self.rounds for answer in answers]


@dataclass(frozen=True)
class RunEvidence:
    label: str
    name: str
    """In tables."""
    caption: str = "seen"
    learnt_from: str | None = None


@dataclass(frozen=True)
class Evidence:
    study: str
    choices: Choices
    """With the rule and the cutoffs filled in."""
    items: Sequence[ItemEvidence]
    """By key, so that seeded tests give the same figures in whatever order items came in."""
    runs: Mapping[str, RunEvidence]
    """By system, in the order of the tables."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """For the key of each other item of the split, why it has no gold."""
    unscored: Sequence[str] = ()
    """The names of systems that have runs, none of which suits this gold (rule 12)."""
    hidden_runs: int = 0
    """How many that suit this gold the researcher has hidden."""
    edits: Edits = field(default_factory=dict)
    pool_depths: Sequence[int] = ()
    simulated: bool = False
    collecting: bool = False
    show_text: bool = False
    word_classes: str = "nouns"
    fields: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By key, for items that are left out too: the values by which they can be grouped."""
    baselines: Mapping[str, RunEvidence] = field(default_factory=dict)
    """What the marks of significance refer to, even if they are not among the chosen rows."""
    other: "Evidence | None" = None
    """The other gold that people gave. Read only to compare the two."""

    def only(self, keys: Collection[str]) -> Self:
        """The evidence on a subset of the items."""
        wanted = set(keys)
        return replace(
            self,
            items=tuple(item for item in self.items if item.key in wanted),
            left_out={key: why for key, why in self.left_out.items() if key in wanted},
        )
