"""Streaming the articles of a Wikipedia dump or a JSON Lines file."""

import bz2
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from xml.etree import ElementTree

from annotator import Progress
from annotator.knowledge.errors import KnowledgeError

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
