"""The one place where a file's bytes become text, or JSON."""

import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, Any

from goldstd.core.errors import Refusal, made_storable
from goldstd.core.wording import listed

MAX_TEXT_BYTES = 250_000_000
MAX_JSON_BYTES = 200_000_000
MOST_ROWS = 2_000_000
"""A row of answers takes about a kilobyte of memory until the file has been checked."""
MAX_LINE_CHARACTERS = 5_000_000
_ACCENTED_WORD = re.compile(r"[A-Za-z]{0,20}[^\0-\x7f][^\s,;\"]{0,20}")
_SAVE_AS_UTF8 = "Save it again as UTF-8 (in Excel, “CSV UTF-8”)."

Note = Callable[[str], object]
"""Told a sentence about a guess that could be wrong."""


def check_size(size: int, name: str, max_bytes: int) -> None:
    if size > max_bytes:
        limit = f"{max_bytes / 10**9:g} GB" if max_bytes >= 10**9 else f"{max_bytes / 10**6:g} MB"
        raise Refusal(f"{name} is larger than the limit of {limit}.")


def check_rows(count: int, name: str) -> None:
    if count > MOST_ROWS:
        raise Refusal(f"{name} has more than the limit of {MOST_ROWS:,} lines. Give it in parts.")


def read_lines(stream: IO[bytes], name: str, note: Note | None = None) -> list[str]:
    """With their endings."""
    text = _text(stream, name, note, MAX_TEXT_BYTES)
    check_rows(max(text.count("\n"), text.count("\r")), name)
    lines = re.findall(r"[^\r\n]*+(?:\r\n?|\n)|.+", text)
    for number, line in enumerate(lines, start=1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise Refusal(
                f"{name}, line {number}: longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters. Put each row on a line of its own."
            )
    # Files that were joined end to end have a byte-order mark at each seam.
    return [line.removeprefix("\ufeff") for line in lines]


def read_json(stream: IO[bytes], name: str, note: Note | None = None) -> Any:
    try:
        return parse_json(_text(stream, name, note, MAX_JSON_BYTES))
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{name} is not valid JSON ({error}). Export it again.") from None


def parse_json(text: str) -> Any:
    """NaN is how data frames write an empty cell."""
    return json.loads(text, parse_constant=lambda _: None)


def opening(stream: IO[bytes]) -> bytes:
    """The ASCII among a file's first bytes, which tells its format in any encoding."""
    stream.seek(0)
    return re.sub(rb"[^\1-\x7f]", b"", stream.read(65_536)).lstrip()


def is_coco(start: bytes) -> bool:
    """Whether a file's `opening` is that of COCO's JSON, or of Karpathy's."""
    has_list = re.search(rb'"(images|annotations|licenses)"\s*:\s*\[', start)
    names_images = re.search(rb'"(file_?name|image_id)"\s*:', start)
    is_json_lines = re.search(rb"\}[ \r]*\n\{", start)
    return bool(start.startswith(b"{") and has_list and names_images and not is_json_lines)


def quoted(text: str) -> str:
    """The start of something in a file, for a message."""
    return made_storable(f"“{text[:80]}…”" if len(text) > 80 else f"“{text}”")


def _text(stream: IO[bytes], name: str, note: Note | None, max_bytes: int) -> str:
    import ftfy.badness

    check_size(stream.seek(0, io.SEEK_END), name, max_bytes)
    stream.seek(0)
    try:
        text, encoding = ftfy.guess_bytes(stream.read())
    except UnicodeError:
        text, encoding = "", ""
    if not encoding or "\0" in text[:4]:
        known = "UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        raise Refusal(f"{name} is not text in {known}. {_SAVE_AS_UTF8}")
    if not encoding.startswith("utf"):
        words = list(dict.fromkeys(word[0] for word in islice(_ACCENTED_WORD.finditer(text), 1000)))
        suspects = chain(filter(ftfy.badness.is_bad, words), _foreign(words, encoding))
        if garbled := next(suspects, ""):
            line = len(text[: text.index(garbled) + 1].splitlines())
            raise Refusal(
                f"{name} mixes encodings, or is in one that cannot be read here: on line {line}, "
                f"a word comes out as “{garbled}”. {_SAVE_AS_UTF8}"
            )
        if note:
            note(
                f"{name} is not in UTF-8, so its encoding was guessed, which gives "
                f"{listed(map(quoted, words[:3]))}. If that is wrong, save it again as UTF-8."
            )
    return text.removeprefix("\ufeff")


def _foreign(words: list[str], encoding: str) -> Iterator[str]:
    """The words that a far likelier encoding spells otherwise.

    The detector only ever refuses: left to decode a short file, it makes "piñata" into "pińata".
    """
    from chardet import EncodingEra, detect_all

    sample = " ".join(words).encode(encoding)
    era = EncodingEra.ALL if encoding == "macroman" else EncodingEra.MODERN_WEB
    readings = [
        (sample.decode(each["encoding"] or encoding, "replace").split(" "), each["confidence"])
        for each in detect_all(sample, ignore_threshold=True, encoding_era=era)
    ]
    likeliest, most = readings[0]
    if max((sure for read, sure in readings if read == words), default=0) < 0.6 * most - 0.005:
        yield from (word for word in words if word not in likeliest)
