"""Building a knowledge base from WordNet, a Wikipedia dump or JSON Lines, and word counts."""

import bz2
import gzip
import json
import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from annotator import Progress, quiet
from annotator.cache import build_if_absent
from annotator.knowledge import postings
from annotator.knowledge.postings import KnowledgeError, PostingsWriter, hashed, term_counts
from annotator.text.normaliser import normalise
from annotator.text.sources import all_synsets

SYNSETS = 117_659


def gloss_articles(progress: Progress) -> Iterator[str]:
    """A synset's meaning, counted twice, its examples, and the meanings of its relatives."""
    meanings = {
        one.key: " ".join([*one.names, one.gloss.strip().partition('"')[0]])
        for one in all_synsets("nvar")
    }
    for done, one in enumerate(all_synsets("nvar"), 1):
        if done % 2000 == 0 or done == SYNSETS:
            progress("Reading WordNet", done, SYNSETS)
        relatives = map(meanings.__getitem__, dict.fromkeys(key for _, key in one.links))
        examples = one.gloss.strip().partition('"')[2]
        yield " ".join((meanings[one.key], meanings[one.key], examples, *relatives))


LONGEST_LINE = 10_000_000
"""In bytes. Wikipedia allows an article a fifth of this."""

_UNPACKERS: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open}
_NOT_PROSE_TAGS = ("ref", "table", "gallery")
_NOT_PROSE_LINK = re.compile(r"(?i)\s*(file|image|category):")
_EXAMPLE = '{"title": "Tiger", "text": "The tiger is..."}'


def read_articles(source: Path, progress: Progress) -> Iterator[str]:
    """Each article's text, with a line per paragraph."""
    name, size = source.name.lower(), source.stat().st_size
    if ".xml" in name:
        read = _dump_articles
    elif ".json" in name or ".ndjson" in name:
        read = _json_articles
    else:
        raise KnowledgeError(
            f"{source.name}: cannot tell what this is from its name. Give a Wikipedia dump (.xml) "
            "or JSON Lines (.jsonl), either also as .bz2 or .gz, or word frequencies (.tsv)."
        )
    unpack = _UNPACKERS.get(source.suffix.lower(), nullcontext)
    try:
        with source.open("rb") as raw, unpack(raw) as stream:
            for article in read(stream, source.name):
                progress("Reading articles", raw.tell(), size)
                yield article
    except EOFError as error:
        raise KnowledgeError(f"{source.name} is cut short. Download or copy it again.") from error
    except (OSError, zlib.error) as error:
        raise KnowledgeError(f"{source.name} cannot be read: {error}.") from error
    progress("Reading articles", size, size)


def _json_articles(stream: BufferedIOBase, name: str) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE + 1), b""), 1):
        where = f"{name}, line {number}"
        if len(line) > LONGEST_LINE:
            raise KnowledgeError(
                f"{where}: longer than {LONGEST_LINE:,} bytes. Put each article on its own line."
            )
        if not line.strip():
            continue
        try:
            record = json.loads(line.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise KnowledgeError(f"{where}: not UTF-8. Save the file as UTF-8.") from error
        except ValueError as error:
            raise KnowledgeError(
                f"{where}: not JSON, or cut short. Each line must be like {_EXAMPLE}"
            ) from error
        if not isinstance(record, dict) or not isinstance(record.get("text"), str):
            raise KnowledgeError(f'{where}: no "text". Each line must be like {_EXAMPLE}')
        yield f"{record.get('title') or ''}\n{record['text']}"


def _dump_articles(stream: BufferedIOBase, name: str) -> Iterator[str]:
    try:
        events = ElementTree.iterparse(stream, ("start", "end"))
        _, root = next(events)
        if (top := _tag(root)) != "mediawiki":
            raise KnowledgeError(
                f"{name} is not a Wikipedia dump: it starts with <{top}>, not <mediawiki>."
            )
        markup = ""
        for event, element in events:
            if event == "end" and _tag(element) == "revision":
                markup = element.findtext("{*}text", "")
                element.clear()
            elif event == "end" and _tag(element) == "page":
                if element.findtext("{*}ns", "0") == "0" and element.find("{*}redirect") is None:
                    yield f"{element.findtext('{*}title', '')}\n{_prose(markup)}"
                markup = ""
                root.clear()
    except ElementTree.ParseError as error:
        raise KnowledgeError(
            f"{name} is not XML, or is cut short ({error}). Download or copy it again."
        ) from error


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _prose(markup: str) -> str:
    """Wikitext without its templates, tables, footnotes, pictures and categories."""
    try:
        import mwparserfromhell
    except ImportError:
        raise KnowledgeError(
            "Reading a Wikipedia dump needs `pip install mwparserfromhell`. On this Python that "
            "takes a C compiler, or WITH_EXTENSION=0 in the environment."
        ) from None
    text = mwparserfromhell.parse(markup, skip_style_tags=True)
    # At any depth: a footnote is often inside a quotation, a heading or a link.
    for tag in text.filter_tags():
        if str(tag.tag).lower() in _NOT_PROSE_TAGS:
            tag.contents = ""
    for link in text.filter_wikilinks():
        if _NOT_PROSE_LINK.match(str(link.title)):
            link.title, link.text = "", None
    return str(text.strip_code())


_LAYOUT = "Each line needs a word, a tab and, in the last column, how many documents have the word."


IdfTable = tuple[dict[str, float], float]
"""That of each known word, and that of any other."""


def general_idf() -> IdfTable:
    """-ln of each word's share of running English, its forms added up, according to wordfreq."""
    from wordfreq import get_frequency_dict  # needed only to build the default base

    shares = defaultdict[str, float](float)
    for form, share in get_frequency_dict("en").items():
        shares[normalise(form, 1)] += share
    known = {word: -math.log(share) for word, share in shares.items()}
    return known, round(max(known.values()), 4)


def listed_idf(source: Path) -> IdfTable:
    """ln(N / n) from a file of document counts n, where N is the largest count."""
    counts: dict[str, int] = {}
    for form, count in _document_counts(source):
        # A document may have both "dog" and "dogs", so their counts cannot be added.
        word = normalise(form, 1)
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


CONCEPTS_PER_TERM = 500
SHORTEST_PASSAGE = 50
"""In terms. A concept is a paragraph, joined to the next ones until it is this long."""


def build_knowledge(
    source: Path, folder: Path, progress: Progress = quiet, frequencies: Path | None = None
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
    postings.write_manifest(folder, articles.documents, concepts.documents, rarest)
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
