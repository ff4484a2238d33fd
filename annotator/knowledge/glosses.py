"""WordNet as a corpus: the default knowledge base has an article for each synset."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from annotator import Progress
from annotator.text.sources import wordnet_folder

SYNSETS = 117_659

_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_ADJECTIVE_POSITION = re.compile(r"\(\w+\)")


class _Synset(NamedTuple):
    meaning: str
    """Its names and definition."""
    examples: str
    related: str
    """The keys of the synsets that it points to, apart by spaces."""


def gloss_articles(progress: Progress) -> Iterator[str]:
    """A synset's meaning, counted twice, its examples, and the meanings of its relatives."""
    synsets = dict(_synsets())
    for done, synset in enumerate(synsets.values(), 1):
        if done % 2000 == 0 or done == SYNSETS:
            progress("Reading WordNet", done, SYNSETS)
        relatives = (synsets[key].meaning for key in dict.fromkeys(synset.related.split()))
        yield " ".join((synset.meaning, synset.meaning, synset.examples, *relatives))


def _synsets() -> Iterator[tuple[str, _Synset]]:
    # The format is wndb(5). nltk's reader would hold every synset as an object, at many times the
    # time and memory.
    for letter, name in _FILES.items():
        with (wordnet_folder() / f"data.{name}").open(encoding="utf-8") as lines:
            for line in lines:
                if not line.startswith(" "):
                    yield letter + line[:8], _synset(line)


def _synset(line: str) -> _Synset:
    record, _, gloss = line.partition("|")
    fields = record.split()
    names_end = 4 + 2 * int(fields[3], 16)
    names = _ADJECTIVE_POSITION.sub("", " ".join(fields[4:names_end:2]))
    pointers = fields[names_end + 1 :][: 4 * int(fields[names_end])]
    related = (
        letter + offset for offset, letter in zip(pointers[1::4], pointers[2::4], strict=True)
    )
    definition, _, examples = gloss.strip().partition('"')
    return _Synset(f"{names} {definition}", examples, " ".join(related))
