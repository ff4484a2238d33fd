"""What a knowledge base is built from: WordNet, a Wikipedia dump or JSON Lines, and word counts."""

import bz2
import gzip
import json
import math
import re
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from xml.etree import ElementTree

from annotator import Progress
from annotator.knowledge.manifest import KnowledgeError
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
    try:
        with source.open("rb") as raw, _unpacked(raw, name) as stream:
            for article in read(stream, source.name):
                progress("Reading articles", raw.tell(), size)
                yield article
    except EOFError as error:
        raise KnowledgeError(f"{source.name} is cut short. Download or copy it again.") from error
    except (OSError, zlib.error) as error:
        raise KnowledgeError(f"{source.name} cannot be read: {error}.") from error
    progress("Reading articles", size, size)


def _unpacked(raw: BufferedIOBase, name: str) -> BufferedIOBase:
    if name.endswith(".bz2"):
        return bz2.BZ2File(raw)
    return gzip.GzipFile(fileobj=raw) if name.endswith(".gz") else raw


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
        if _tag(root) != "mediawiki":
            raise KnowledgeError(
                f"{name} is not a Wikipedia dump: it starts with <{_tag(root)}>, not <mediawiki>."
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

    shares: dict[str, float] = {}
    for form, share in get_frequency_dict("en").items():
        word = normalise(form, 1)
        shares[word] = shares.get(word, 0) + share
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
