"""The lines of a text file, in the encodings that editors and spreadsheets save."""

import io
from collections.abc import Iterator
from typing import IO

import ftfy

from goldstd.errors import Refusal

MAX_LINE_CHARACTERS = 5_000_000
_SAMPLE_BYTES = 4_000_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Lines with their endings, from a seekable stream, which is left open."""
    sample = _sample(stream)
    if sample.startswith(_WORKBOOK_SIGNATURES):
        raise Refusal(f"{name} is a workbook or a zip, not a text file. Save it as CSV UTF-8.")
    not_text = Refusal(
        f"{name} is not text in one encoding (UTF-8, Windows-1252, or UTF-16 with a byte-order "
        "mark). Save it again as UTF-8."
    )
    try:
        # Statistical detectors take short UTF-8 files for Windows-1252. This one does not guess.
        _, encoding = ftfy.guess_bytes(sample)
        text = io.TextIOWrapper(stream, encoding, newline="")
        try:
            lines = iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, start=1):
                if number == 1 and "\0" in line:
                    raise not_text
                if len(line) > MAX_LINE_CHARACTERS:
                    raise Refusal(
                        f"{name}, line {number}: longer than the limit of "
                        f"{MAX_LINE_CHARACTERS:,} characters. Put each row on a line of its own."
                    )
                # Files that were joined end to end have a byte-order mark at each seam.
                yield line.removeprefix("\ufeff")
        finally:
            if not stream.closed:
                text.detach()
    except UnicodeError:
        raise not_text from None


def _sample(stream: IO[bytes]) -> bytes:
    """The start of the file, ending on two ASCII bytes so that no character is cut in half."""
    stream.seek(0)
    sample = bytearray(stream.read(_SAMPLE_BYTES))
    while len(sample) < 2 * _SAMPLE_BYTES and not sample[-2:].isascii():
        if not (pair := stream.read(2)):
            break
        sample += pair
    stream.seek(0)
    return bytes(sample)
