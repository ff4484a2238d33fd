"""Features of a word that need no training keywords. Each function gives a column for each."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from annotator.document import Document, WordClasses
from annotator.fusion.pages import KINDS, Reading, Weights, meaning
from annotator.knowledge import Knowledge
from annotator.systems import get_system
from annotator.systems.base import Setup, strongest
from annotator.text import Language, text_keywords
from annotator.text.extraction import MEDIUM_WORDS, Candidate
from annotator.text.normaliser import head, normalise
from annotator.text.tagging import Token, tag
from annotator.text.tokens import sentences

Columns = dict[str, ArrayLike]

SYSTEMS = ("sem", "lex", "sal", "pic", "tfidf")
"""`combined` and `doctitle` follow from these and from the title cue."""

_ABSENT = Candidate(places=(), distance=100_000, word_class="noun", is_name=False)
_BRACKETED = re.compile(r"\([^()]*\)")
_RELATED_WORDS = 15


def column(words: Sequence[str], weights: Weights) -> list[float]:
    return [weights.get(word, 0.0) for word in words]


def count_cues(words: Sequence[str], reading: Reading, setup: Setup) -> Columns:
    page = reading.page
    counts = np.array([page.words.get(word, _ABSENT).count for word in words])
    return {
        "on page": [word in reading.nearness for word in words],
        "count": np.log1p(counts),
        "share of top count": counts / max(1, counts.max()),
        "idf": [setup.knowledge.idf(word) for word in words],
        "words in keyword": [word.count(" ") for word in words],
        "page length": np.full(len(words), math.log1p(page.length)),
    }


def system_cues(words: Sequence[str], reading: Reading, setup: Setup) -> Columns:
    """The 2009 systems' verdicts, and ESA's on the words that they cannot propose."""
    document = replace(reading.document, picture=None)
    ranks = _system_ranks(document, setup.knowledge, setup.word_classes, setup.seed, setup.language)
    columns: Columns = {name: column(words, ranks[name]) for name in SYSTEMS}
    for name, weights in (("focus", reading.focus), ("topic", reading.topic)):
        chosen = strongest(weights, _RELATED_WORDS)
        related = setup.knowledge.relatedness(list(words), list(chosen))
        related = related * (np.array(words)[:, np.newaxis] != np.array(list(chosen), dtype=str))
        columns[f"related to {name}"] = np.sqrt(related @ _shares(list(chosen.values())))
        columns[f"most related to {name}"] = related.max(axis=1, initial=0)
    return columns


def position_cues(words: Sequence[str], reading: Reading, setup: Setup) -> Columns:
    page, document = reading.page, reading.document
    found = [page.words.get(word, _ABSENT) for word in words]
    offsets = [[place - page.image_place for place in one.places] for one in found]
    caption_length = len(page.caption_places)
    before, after = reading.paragraph_before, reading.paragraph_after
    passages = {
        "title": document.title,
        "caption": document.caption,
        "caption's first sentence": "".join(sentences(document.caption)[:1]),
        "caption's brackets": " ".join(_BRACKETED.findall(document.caption)),
        "paragraph before": before,
        "sentence before": "".join(sentences(before)[-1:]),
        "paragraph after": after,
        "sentence after": "".join(sentences(after)[:1]),
    }
    columns: Columns = {
        "nearness": column(words, reading.nearness),
        "nearness rank": column(words, by_rank(reading.nearness)),
        "closeness before": [_closeness([-at for at in each if at < 0]) for each in offsets],
        "closeness after": [
            _closeness([max(0, at - caption_length) for at in each if at >= 0]) for each in offsets
        ],
        "mentions nearby": [sum(30 / (30 + abs(at)) for at in each) ** 0.5 for each in offsets],
        "earliness": [_closeness(one.places) for one in found],
        "caption length": np.full(len(words), math.log1p(caption_length)),
        "image place": np.full(len(words), page.image_place / max(1, page.length)),
    }
    for name, passage in passages.items():
        found_there = _keywords(passage, setup.word_classes, setup.language)
        columns[name] = column(words, by_rank(found_there))
    return columns


def meaning_cues(words: Sequence[str], reading: Reading, setup: Setup) -> Columns:
    meanings = [meaning(word) for word in words]
    found = [reading.page.words.get(word, _ABSENT) for word in words]
    kinds = np.array([one.kinds for one in meanings])
    focus_kinds = np.array([meaning(word).kinds for word in reading.focus]).reshape(-1, len(KINDS))
    phrases = [word for word in reversed(list(reading.nearness)) if " " in word]
    heads = {head(one, setup.language.version): reading.nearness[one] for one in phrases}
    starts = {one.split()[0]: reading.nearness[one] for one in phrases}
    names = [word for word in reading.focus if reading.page.words.get(word, _ABSENT).is_name]
    return {
        **{f"kind: {kind}": kinds[:, index] for index, kind in enumerate(KINDS)},
        "concreteness": [one.concreteness for one in meanings],
        "senses": [math.log1p(one.senses) for one in meanings],
        "noun share": [one.noun_share for one in meanings],
        "name share": [one.name_share for one in meanings],
        "depth": [one.depth for one in meanings],
        "is name": [one.is_name for one in found],
        "is noun": [one.word_class == "noun" for one in found],
        "is verb": [one.word_class == "verb" for one in found],
        "hypernym of focus": column(words, reading.hypernyms),
        "hyponym of page word": [
            max(column(one.hypernyms, reading.nearness), default=0) for one in meanings
        ],
        "same kind as focus": kinds @ (_shares(list(reading.focus.values())) @ focus_kinds),
        "head of phrase": column(words, heads),
        "start of phrase": column(words, starts),
        "names in focus": np.full(len(words), sum(column(names, reading.nearness)) ** 0.5),
    }


@lru_cache(maxsize=2500)
def _system_ranks(
    document: Document,
    knowledge: Knowledge,
    word_classes: WordClasses,
    seed: int,
    language: Language,
) -> Mapping[str, Weights]:
    # Kept because a study teaches several models on the same pages, and this is the slow part.
    setup = Setup(knowledge, word_classes, seed, language=language)
    return {name: by_rank(get_system(name).rank(document, setup).words) for name in SYSTEMS}


_keywords = lru_cache(maxsize=20_000)(text_keywords)


def by_rank(words: Iterable[str]) -> dict[str, float]:
    """Ranks compare across pages and systems, where scores do not."""
    return {word: 5 / (5 + place) for place, word in enumerate(words)}


def _closeness(distances: Sequence[int]) -> float:
    return 20 / (20 + min(distances)) if distances else 0.0


def _shares(weights: list[float]) -> np.ndarray:
    return np.divide(weights, sum(weights) or 1)


USES = (
    *("after this", "after a", "after the", "after of", "after in", "modifier", "subject"),
    *("plural", "first noun", "in a name", "in a pointing sentence"),
)
_OPENERS = {
    **dict.fromkeys(("this", "these"), "after this"),
    **dict.fromkeys(("a", "an"), "after a"),
    **dict.fromkeys(("in", "on", "at"), "after in"),
    "the": "after the",
    "of": "after of",
}
_POINTERS = MEDIUM_WORDS | {"figure", "shown", "shows", "pictured", "depicts", "here", "below"}
_TEXT_WEIGHT = 0.5


def grammar_cues(words: Sequence[str], reading: Reading, setup: Setup) -> Columns:
    weights: dict[str, dict[str, float]] = {use: {} for use in USES}
    passages = (
        (reading.paragraph_before, _TEXT_WEIGHT),
        (reading.paragraph_after, _TEXT_WEIGHT),
        (reading.document.caption, 1.0),
    )
    for passage, weight in passages:
        for word, use in _uses_in(passage):
            weights[use][word] = weight
    heads = [head(word, 1) if word in reading.nearness else "" for word in words]
    return {use: column(heads, weights[use]) for use in USES}


@lru_cache(maxsize=8000)
def _uses_in(passage: str) -> frozenset[tuple[str, str]]:
    return frozenset(pair for sentence in sentences(passage) for pair in _uses(tag(sentence)))


def _uses(sentence: list[Token]) -> Iterator[tuple[str, str]]:
    edge = Token("", ".", is_word=False, is_name=False)
    points = any(token.text in _POINTERS for token in sentence)
    opener, phrases = "", 0
    padded = [edge, *sentence, edge]
    for previous, token, following in zip(padded, sentence, padded[2:], strict=False):
        if token.tag.startswith("NN"):
            holds = {
                opener: bool(opener),
                "modifier": following.tag.startswith("NN"),
                "subject": following.tag.startswith(("VB", "MD")),
                "plural": token.tag.endswith("S"),
                "first noun": phrases == 0,
                "in a name": token.is_name and (previous.is_name or following.is_name),
                "in a pointing sentence": points,
            }
            yield from ((normalise(token.text, 1), use) for use, found in holds.items() if found)
            phrases += not holds["modifier"]
        elif not token.tag.startswith(("JJ", "CD")):
            opener = _OPENERS.get(token.text, "")
