"""Inverse document frequencies, by keyword, from a list of how common words are."""

import math
from collections.abc import Iterator
from pathlib import Path

from annotator.knowledge.errors import KnowledgeError
from annotator.text import normalise

_LAYOUT = "Each line needs a word, a tab and, in the last column, how many documents have the word."


IdfTable = tuple[dict[str, float], float]
"""That of each known word, and that of any other."""


def general_idf() -> IdfTable:
    """-ln of each word's share of running English, its forms added up, according to wordfreq."""
    from wordfreq import get_frequency_dict  # needed only to build the default base

    shares: dict[str, float] = {}
    for form, share in get_frequency_dict("en").items():
        word = normalise(form)
        shares[word] = shares.get(word, 0) + share
    known = {word: -math.log(share) for word, share in shares.items()}
    return known, round(max(known.values()), 4)


def listed_idf(source: Path) -> IdfTable:
    """ln(N / n) from a file of document counts n, where N is the largest count."""
    counts: dict[str, int] = {}
    for form, count in _document_counts(source):
        # A document may have both "dog" and "dogs", so their counts cannot be added.
        word = normalise(form)
        counts[word] = max(counts.get(word, 1), count)
    if not counts:
        raise KnowledgeError(f"{source.name} lists no words. {_LAYOUT}")
    documents = max(counts.values())
    known = {word: math.log(documents / count) for word, count in counts.items()}
    return known, round(math.log(documents), 4)


def _document_counts(source: Path) -> Iterator[tuple[str, int]]:
    try:
        with source.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                form, *columns = line.rstrip().split("\t")
                if columns and columns[-1].strip().isdecimal():
                    yield form, int(columns[-1])
                elif line.strip() and not (number == 1 and columns):  # line 1 may be a header
                    raise KnowledgeError(f"{source.name}, line {number}: no count. {_LAYOUT}")
    except UnicodeDecodeError as error:
        raise KnowledgeError(f"{source.name} is not UTF-8. Save it as UTF-8 text.") from error
