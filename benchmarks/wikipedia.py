"""The captioned images of a Wikipedia dump, as items without pictures."""

import bz2
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import mwparserfromhell

from annotator.document import Document
from annotator.knowledge.build import _prose
from benchmarks.manifest import Item

_IMAGES_PER_ARTICLE = 5
_LINES_AFTER = 6
_IMAGE = re.compile(r"\[\[(?:File|Image):.*\|thumb\|.*\]\]")
_OPTION = re.compile(r"\w+ ?=.*|\d*x?\d+ ?px|left|right|cent(er|re)|upright.*|thumb")


def read_dump(path: Path) -> list[Item]:
    """Each has the prose that follows it. Its article's title puts it in dev or in test."""
    items = []
    with bz2.open(path) as dump:
        for page in ElementTree.parse(dump).iterfind("{*}page"):
            title = page.findtext("{*}title", "")
            split = ("dev", "test")[zlib.crc32(title.encode()) % 2]
            images = _images(page.findtext("{*}revision/{*}text", "").splitlines())
            for number, (caption, text) in enumerate(islice(images, _IMAGES_PER_ARTICLE)):
                items.append(Item(f"{title} {number}", split, Document(title, text, caption), ""))
    return items


def _images(lines: list[str]) -> Iterator[tuple[str, str]]:
    for at, line in enumerate(lines):
        if _IMAGE.fullmatch(line.strip()):
            link = mwparserfromhell.parse(line).filter_wikilinks()[0]
            parts = [part.strip() for part in _plain(str(link.text)).split("|")]
            captions = [part for part in parts if not _OPTION.fullmatch(part)]
            following = map(_plain, lines[at + 1 : at + 1 + _LINES_AFTER])
            text = "\n\n".join(one for one in following if one.endswith("."))
            if captions and text:
                yield captions[-1], text


def _plain(markup: str) -> str:
    return re.sub("''+", "", _prose(markup)).strip()
