"""Building a knowledge base."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from annotator import Progress, quiet
from annotator.cache import build_if_absent
from annotator.knowledge.corpora import (
    SYNSETS,
    IdfTable,
    general_idf,
    gloss_articles,
    listed_idf,
    read_articles,
)
from annotator.knowledge.manifest import KnowledgeError, write_manifest
from annotator.knowledge.postings import PostingsWriter, hashed, term_counts

CONCEPTS_PER_TERM = 500
SHORTEST_PASSAGE = 50
"""In terms. A concept is a paragraph, joined to the next ones until it is this long."""


def build_knowledge(
    source: Path, folder: Path, progress: Progress | None = None, frequencies: Path | None = None
) -> None:
    """Make a knowledge base in `folder`, which appears only once it is complete.

    `source` is a Wikipedia dump or JSON Lines. The document counts in `frequencies`, if given,
    replace the default idf. A `source` that is itself such a list (.tsv) changes only the idf.
    """
    for path in filter(None, (source, frequencies)):
        if not path.is_file():
            raise KnowledgeError(f"There is no file at {path}.")
    is_list = source.suffix.lower() == ".tsv"
    if is_list and frequencies:
        raise KnowledgeError(f"{source.name} is already a frequency list. Give only one.")
    progress = progress or quiet

    def build(draft: Path) -> None:
        counts = source if is_list else frequencies
        idf = listed_idf(counts) if counts else None
        articles = () if is_list else read_articles(source, progress)
        if not _write(draft, articles, idf, progress) and not is_list:
            raise KnowledgeError(f"{source.name} holds no article with any words in it.")

    try:
        is_new = build_if_absent(folder, build)
    except OSError as error:
        raise KnowledgeError(f"Could not build the knowledge base in {folder}: {error}.") from error
    if not is_new:
        raise KnowledgeError(f"{folder} already exists. Choose another name, or delete it first.")


def write_default(folder: Path, report: Progress) -> None:
    report("Reading WordNet", 0, SYNSETS)
    _write(folder, gloss_articles(report), general_idf(), report)


def _write(folder: Path, texts: Iterable[str], idf: IdfTable | None, report: Progress) -> int:
    """Write the three indexes and the manifest. Returns the number of articles."""
    concepts = PostingsWriter(folder / "concepts", best=CONCEPTS_PER_TERM)
    articles = PostingsWriter(folder / "articles", weighted=False)
    rarities = PostingsWriter(folder / "idf")
    known, rarest = idf or ({}, None)
    if known:
        rarities.add({hashed(word): value for word, value in known.items()})
    for text in texts:
        terms: dict[int, float] = {}
        for counts in _passages(text):
            concepts.add(_weights(counts))
            terms |= counts
        if terms:
            articles.add(terms)
    for stage, writer in (("Sorting concepts", concepts), ("Sorting articles", articles)):
        for share in writer.finish():
            report(stage, round(100 * share), 100)
    list(rarities.finish())
    write_manifest(folder, articles.documents, concepts.documents, rarest)
    return articles.documents


def _passages(text: str) -> Iterator[Counter[int]]:
    passage: Counter[int] = Counter()
    for line in text.splitlines():
        passage.update(term_counts(line))
        if passage.total() >= SHORTEST_PASSAGE:
            yield passage
            passage = Counter()
    if passage:
        yield passage


def _weights(counts: Counter[int]) -> dict[int, float]:
    """ln(1 + tf), over the fourth root of the passage's Euclidean length.

    A term's idf would scale its whole ESA vector, which no cosine sees, so one pass is enough.
    """
    damped = [math.log1p(count) for count in counts.values()]
    length = math.hypot(*damped) ** 0.25
    return {term: weight / length for term, weight in zip(counts, damped, strict=True)}
