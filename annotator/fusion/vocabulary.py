"""Everyday nouns for things that a picture can show, drawn from WordNet and wordfreq."""

from functools import cache
from pathlib import Path

from wordfreq import top_n_list, word_frequency

from annotator.fusion.meanings import meaning
from annotator.fusion.parameters import MOST_NOUNS
from annotator.knowledge import PICTURE_WORDS
from annotator.text import NORMALISER_VERSION, alt_keywords, normalise
from annotator.text.building import built_once

_VERSION = 1
_WORDS_CONSIDERED = 13_000
_LEAST_SHARE = 0.4
_MOST_COARSE = 0.08


@cache
def picturable_nouns() -> tuple[str, ...]:
    """Ogden's picture words, then other nouns by how often they name something visible."""
    folder = built_once(f"picturable-nouns-{_VERSION}-{NORMALISER_VERSION}", _write)
    return tuple((folder / "nouns.txt").read_text(encoding="utf-8").splitlines())


def _write(folder: Path) -> None:
    use = {word: _visible_use(word) for word in top_n_list("en", _WORDS_CONSIDERED)}
    common = sorted((word for word in use if use[word]), key=lambda word: -use[word])
    nouns = list(dict.fromkeys([*sorted(map(normalise, PICTURE_WORDS)), *common]))
    (folder / "nouns.txt").write_text("\n".join(nouns[:MOST_NOUNS]), encoding="utf-8")


def _visible_use(word: str) -> float:
    # Reading the word as a keyword leaves out plurals, pronouns and names for the medium.
    if len(word) < 3 or alt_keywords(f"with {word}") != [word]:
        return 0
    found = meaning(word)
    if min(found.concreteness, found.noun_share, 1 - found.name_share) < _LEAST_SHARE:
        return 0
    # These words end up on participants' ballots.
    if found.coarse_share > _MOST_COARSE:
        return 0
    return word_frequency(word, "en") * found.concreteness * found.noun_share
