"""A page as the ranker reads it, and what WordNet says of its words."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from annotator.document import Document
from annotator.systems.base import Setup, strongest
from annotator.text import Language
from annotator.text.extraction import Candidates
from annotator.text.normaliser import normalise
from annotator.text.sources import TOPS, Synset, senses, synsets
from annotator.text.tokens import WORD, around_image, fold

KINDS = {
    **{"person": 18, "artifact": 6, "animal": 5, "plant": 20, "food": 13, "body": 8, "object": 17},
    **{"substance": 27, "location": 15, "group": 14, "communication": 10, "act": 4, "event": 11},
    **{"cognition": 9, "attribute": 7, "time": 28},
}
"""WordNet's files of nouns, with their numbers. The first eight hold what a camera can see."""
_VISIBLE_KINDS = list(KINDS.values())[:8]
_COARSE = ("n07124340", "n06718862", "n06717170", "n07157273")
"""The synsets of obscenity, ethnic slur, disparagement and slang."""
_SENSES_FOLLOWED = 2
_STEPS_UP = 4


@dataclass(frozen=True)
class Meaning:
    senses: int = 0
    """As a noun; 0 if WordNet lacks it."""
    kinds: tuple[float, ...] = (0.0,) * len(KINDS)
    """The share of its use as a noun that falls under each of `KINDS`."""
    concreteness: float = 0.0
    """The share of its use as a noun that names something visible."""
    noun_share: float = 1.0
    """Of all its use."""
    name_share: float = 0.0
    """The share of its use as a noun that WordNet writes with a capital."""
    coarse_share: float = 0.0
    """The share of its use as a noun that WordNet marks as obscene, a slur or slang."""
    depth: int = 0
    """Is-a links from its commonest sense up to "entity"."""
    hypernyms: tuple[str, ...] = ()
    """Of its commonest senses, nearest first."""


@lru_cache(maxsize=200_000)
def meaning(word: str) -> Meaning:
    nouns, others = senses(word, "n"), [one for letter in "var" for one in senses(word, letter)]
    if not nouns:
        return Meaning(noun_share=0.0 if others else 1.0)
    # Senses are listed commonest first, which is all that is known of those never counted.
    uses = [one.uses + 1 / place for place, one in enumerate(nouns, 1)]
    other_uses = sum(one.uses + 0.5 for one in others)
    found = [one.synset for one in nouns]
    # The most general nouns, such as "person" and "food", are filed apart from their kinds.
    kinds = [KINDS.get(one.names[0]) if one.kind == TOPS else one.kind for one in found]
    level, wider = found[:_SENSES_FOLLOWED], []
    for _ in range(_STEPS_UP):
        level = [up for one in level for up in sorted(one.parents(), key=_full_name)]
        wider += [normalise(one.names[0], 1) for one in level]

    def share(chosen: list[bool]) -> float:
        return float(sum(use for use, ok in zip(uses, chosen, strict=True) if ok) / sum(uses))

    return Meaning(
        senses=len(nouns),
        kinds=tuple(share([own == kind for own in kinds]) for kind in KINDS.values()),
        concreteness=share([kind in _VISIBLE_KINDS for kind in kinds]),
        noun_share=sum(uses) / (sum(uses) + other_uses),
        name_share=share([not one.name.islower() for one in nouns]),
        coarse_share=share([any(mark.key in _COARSE for mark in s.linked(";u")) for s in found]),
        depth=_least_depth(found[0]),
        hypernyms=tuple(name for name in dict.fromkeys(wider) if name != word),
    )


def _least_depth(sense: Synset) -> int:
    return min((_least_depth(parent) + 1 for parent in sense.parents()), default=0)


def _full_name(sense: Synset) -> str:
    """Such as "dog.n.01". Stored models learnt with hypernyms in this order."""
    name = sense.names[0].lower().replace(" ", "_")
    return f"{name}.n.{synsets(name, 'n').index(sense) + 1:02}"


MOST_PAGE_WORDS = 300

_FOCUS_WORDS = 30
_HALF_WEIGHT_DISTANCE = 15
_TITLE_WEIGHT = 0.4
_TEXT_WEIGHT = 0.4
_WORDS_EACH_SIDE = 40

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Reading:
    document: Document
    language: Language
    page: Candidates
    paragraph_before: str
    paragraph_after: str
    nearness: Weights
    """The page's words, nearest first: 1 in the caption, and less the further from the image."""
    focus: Weights
    """The nearest words, by nearness · idf."""
    topic: Weights
    """The page's words, by tf·idf."""
    hypernyms: Weights
    """What the focus words are kinds of, by the nearness of those words."""
    wording: Weights
    """Every word around the image. "She" or "painted" hints at a picture as a noun does."""


def read(document: Document, setup: Setup) -> Reading:
    page = setup.candidates(document)
    idf = setup.knowledge.idf
    counts = Counter({word: found.count for word, found in page.words.items()})
    counts.update(page.title)
    topic = {word: math.log1p(count) * idf(word) for word, count in counts.items()}
    nearness = {word: _nearness(word, page) for word in topic}
    # On a long page, a word that is both far from the image and seldom used stands no chance.
    kept = strongest({word: nearness[word] * counts[word] for word in topic}, MOST_PAGE_WORDS)
    nearness = strongest({word: nearness[word] for word in kept})
    nearest = strongest(nearness, _FOCUS_WORDS)
    before, after = around_image(document)
    earlier, later = WORD.findall(" ".join(before)), WORD.findall(" ".join(after))
    around = [*earlier[-_WORDS_EACH_SIDE:], *later[:_WORDS_EACH_SIDE]]
    wording = dict.fromkeys(map(fold, around), _TEXT_WEIGHT)
    return Reading(
        document=document,
        language=setup.language,
        page=page,
        paragraph_before="".join(before[-1:]),
        paragraph_after="".join(after[:1]),
        nearness=nearness,
        focus={word: weight * idf(word) for word, weight in nearest.items()},
        topic={word: topic[word] for word in nearness},
        hypernyms={setup.language.normalise(w): x for w, x in hypernyms_of(nearest).items()},
        wording=wording | dict.fromkeys(map(fold, WORD.findall(document.caption)), 1.0),
    )


def hypernyms_of(weights: Weights) -> dict[str, float]:
    """Each word's weight, passed up its is-a links and summed. It fades with every link."""
    passed: dict[str, float] = {}
    for word, weight in weights.items():
        for place, hypernym in enumerate(meaning(word).hypernyms, 2):
            passed[hypernym] = passed.get(hypernym, 0) + weight / math.log2(place)
    return passed


def _nearness(word: str, page: Candidates) -> float:
    least = _TITLE_WEIGHT if word in page.title else 0.0
    if word not in page.words:
        return least
    found = page.words[word]
    if any(place in page.caption_places for place in found.places):
        return 1.0
    return max(least, 0.6 / (1 + found.distance / _HALF_WEIGHT_DISTANCE))
