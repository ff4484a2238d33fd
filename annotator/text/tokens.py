"""Folding differences that a reader does not see, and cutting text into sentences and words."""

import re
import unicodedata
from functools import lru_cache

from annotator.document import Document

PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’‛ʼ`´′", "'") | dict.fromkeys("‐‑‒–−", "-") | {"™": "", "_": " "}
)
# Unicode gives these letters no decomposition into a plain letter and an accent.
_PLAIN = PUNCTUATION | str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})
# In other scripts a combining mark makes another letter, so only Latin letters lose theirs.
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


def fold(text: str) -> str:
    """Lower case, with plain letters, apostrophes and hyphens, and nothing invisible."""
    text = text.translate(_PLAIN)
    if not text.isprintable():
        text = "".join(map(visible, text))
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", text.translate(_PLAIN)))


fold_word = lru_cache(maxsize=50_000)(fold)


def visible(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Cf", "Cs"):
        return ""
    return " " if category == "Cc" else character


WORD = re.compile(
    r"(?:[A-Za-z]\.){2,}"  # U.S.
    r"|[^\W_](?:[^\W_]|[\u0300-\u036f\u00ad]|[-‐‑'’&](?=[^\W_])|(?<=\d)[.,](?=\d))*"
)
TOKEN = re.compile(rf"(?:https?://|www\.)\S+|{WORD.pattern}|\S")
"""A word, a web address or a punctuation mark."""
_BLANK_LINE = re.compile(r"\n\s*\n")
_SENTENCE_END = re.compile(r"""(?<![\w.])([\w.]*)[.!?]["'”’)\]]*\s+(?=["'“‘(\[]?[A-Z0-9À-Þ])""")
_ABBREVIATION = re.compile(r"(?:[A-Za-z]\.)*[A-Z]|Mrs?|Ms|Dr|Prof|St|Mt|Fig|No|vs|e\.g|i\.e")


def paragraphs(text: str) -> list[str]:
    return [paragraph.strip() for paragraph in _BLANK_LINE.split(text) if paragraph.strip()]


def around_image(document: Document) -> tuple[list[str], list[str]]:
    """The paragraphs before the image, and those after it."""
    text, split = paragraphs(document.text), max(0, document.paragraphs_before_image)
    return text[:split], text[split:]


def sentences(paragraph: str) -> list[str]:
    stops = _SENTENCE_END.finditer(paragraph)
    ends = [stop.end() for stop in stops if not _ABBREVIATION.fullmatch(stop[1])]
    pieces = (paragraph[a:b] for a, b in zip([0, *ends], [*ends, None], strict=True))
    return [piece.strip() for piece in pieces if piece.strip()]
