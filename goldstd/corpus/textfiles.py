"""The one place where a file's bytes become text."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

import ftfy
import ijson
from ftfy.badness import is_bad

from goldstd.errors import Refusal
from goldstd.wording import listed

MAX_LINE_CHARACTERS = 5_000_000
MAX_JSON_BYTES = 500_000_000
_BLOCK_BYTES = 32_000_000
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|.+")
_ACCENTED_WORD = re.compile(r"[A-Za-z]{0,20}[^\0-\x7f][^\s,;\"]{0,20}")

Note = Callable[[str], object]
"""Told a sentence about a guess that could be wrong."""


def read_lines(stream: IO[bytes], name: str, note: Note | None = None) -> Iterator[str]:
    """Lines with their endings, from the start of a seekable stream, which is left open."""
    blocks = (_text(block, name, note) for block in _whole_lines(stream, name))
    lines = (line[0] for block in blocks for line in _LINE.finditer(block))
    for number, line in enumerate(lines, start=1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise Refusal(
                f"{name}, line {number}: longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters. Put each row on a line of its own."
            )
        # Files that were joined end to end have a byte-order mark at each seam.
        yield line.removeprefix("\ufeff")


def json_values(stream: IO[bytes], name: str, path: str, note: Note | None = None) -> Iterator[Any]:
    """What one JSON document holds at a path: "item" is each entry of a list, as in ijson."""
    if stream.seek(0, io.SEEK_END) > MAX_JSON_BYTES:
        raise Refusal(f"{name} is larger than the limit of {MAX_JSON_BYTES // 10**6} MB for JSON.")
    found = ijson.sendable_list()
    parser = ijson.items_coro(found, path, use_float=True)
    try:
        for block in (_text(each, name, note) for each in _whole_characters(stream)):
            for start in range(0, len(block), io.DEFAULT_BUFFER_SIZE):
                parser.send(block[start : start + io.DEFAULT_BUFFER_SIZE].encode())
                yield from found
                found.clear()
        parser.close()
        yield from found
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).splitlines()[0].rstrip(". ")
        raise Refusal(f"{name} is not valid JSON ({cause}). Export it again.") from None


def opening(stream: IO[bytes]) -> bytes:
    """The ASCII among a file's first bytes, which tells JSON from a table in any encoding."""
    stream.seek(0)
    return re.sub(rb"[^\1-\x7f]", b"", stream.read(4000)).lstrip()


def _whole_lines(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Nearly every file is one block."""
    longest = 4 * MAX_LINE_CHARACTERS
    stream.seek(0)
    while block := stream.read(_BLOCK_BYTES):
        if len(rest := stream.readline(longest)) == longest:
            raise Refusal(f"{name} has a line of more than the limit of {longest:,} bytes.")
        yield block + rest


def _whole_characters(stream: IO[bytes]) -> Iterator[bytes]:
    """Each block ends in ASCII, since a JSON document may be one line."""
    stream.seek(0)
    while block := stream.read(_BLOCK_BYTES):
        rest = bytearray(stream.read(1))
        while not rest[-1:].isascii() and (byte := stream.read(1)):
            rest += byte
        yield block + rest


def _text(data: bytes, name: str, note: Note | None) -> str:
    advice = "Save it again as UTF-8 (in Excel, “CSV UTF-8”)."
    not_text = Refusal(
        f"{name} is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark "
        f"(up to {_BLOCK_BYTES // 10**6} MB). {advice}"
    )
    try:
        # Statistical detectors take short UTF-8 files for Windows-1252. This one does not.
        text, encoding = ftfy.guess_bytes(data)
    except UnicodeError:
        raise not_text from None
    if "\0" in text[:4]:
        raise not_text
    if not encoding.startswith("utf"):
        words = dict.fromkeys(word[0] for word in islice(_ACCENTED_WORD.finditer(text), 1000))
        if garbled := next(filter(is_bad, words), None):
            raise Refusal(
                f"{name} mixes encodings, or is in one that cannot be read here: "
                f"a word comes out as “{garbled}”. {advice}"
            )
        if note:
            examples = listed(f"“{word}”" for word in islice(words, 3))
            note(
                f"{name} is not in UTF-8, so its encoding was guessed, which gives {examples}. "
                "If that is wrong, save it again as UTF-8."
            )
    return text.removeprefix("\ufeff")
