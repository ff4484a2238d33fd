"""Cutting text into paragraphs, sentences and words."""

import re

from annotator.document import Document

WORD = re.compile(
    r"(?:[A-Za-z]\.){2,}"  # U.S.
    r"|[^\W_](?:[^\W_]|[\u0300-\u036f\u00ad]|[-‐‑'’&](?=[^\W_])|(?<=\d)[.,](?=\d))*"
)
_TOKEN = re.compile(rf"(?:https?://|www\.)\S+|{WORD.pattern}|\S")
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
    ends = [
        end.end()
        for end in _SENTENCE_END.finditer(paragraph)
        if not _ABBREVIATION.fullmatch(end[1])
    ]
    pieces = (paragraph[a:b] for a, b in zip([0, *ends], [*ends, None], strict=True))
    return [piece.strip() for piece in pieces if piece.strip()]


def tokens(sentence: str) -> list[str]:
    """Words, web addresses and punctuation marks."""
    return _TOKEN.findall(sentence)
