"""The one reader of what a model wrote (rule 19). It never reads people.

It knows a few forms that cannot be misread, and refuses all else.
"""

import ast
import json
import re
from contextlib import suppress

from annotator.document import WordClasses
from annotator.text.extraction import alt_keywords
from annotator.text.normaliser import normalise, split_keywords

LONGEST_REPLY = 100_000

_THOUGHT = r"(?:think|thinking|thought|reasoning|analysis)"
# By its end alone, since some servers leave out the opening tag.
_REASONING = re.compile(
    rf"(?is)\A.*(?:[<\[◁]/{_THOUGHT}[>\]▷]|<channel\|>|<\|channel\|>final<\|message\|>)"
)
_DRESS = re.compile(
    r"</?(?:answer|b|i|em|strong)>|<\|(?:im_end|end|return|eot_id|(?:begin|end)_of_box)\|>"
    r"|<end_of_turn>|```[a-z]*(?=\s)|`+|\*\*+|__+"
)
_MARKUP = re.compile(rf"(?i)<[^<>\n]*>|[◁▷]|\[{_THOUGHT}\]")
_REFUSAL = re.compile(
    r"(?i)\b(?:sorry|unfortunately|apologi[sz]e|unable to|as an ai|please \w+"
    r"|i(?: am|['’]m)? (?:not|do not|cannot|can not|could not|\w+n['’]t)|cannot|can['’]t"
    r"|no (?:image|picture|photo|keyword)s?|(?:image|picture|photo) (?:not|missing|unavailable)"
    r"|not (?:available|found|provided|attached|supported))\b"
)
_LEAD_IN = re.compile(
    r"(?im)\b(?:key ?words|tags|here (?:are|you go|they are)|here(?: is|['’]s) \w+ list)\b"
    r"[^:\n]{0,80}:|^#* ?(?:keywords|tags)$"
)
_SECTION = r"^#* ?(?:title|description|caption|summary|note|explanation|alt text)(?::|$)"
_FAREWELL = r"(?:^|(?<=[.!] ))(?:(?:i )?hope th|let me know|would you like|feel free|note:|---$).*"
_MARKER = re.compile(r"^(?:[-+*–—]\s|[•·‣◦▪●]|\(?\d{1,3}[.)](?!\d))\s*")
_ARTICLE = re.compile(r"(?i)^(?:an?|the) (?!(?:cappella|la|priori|posteriori|hague)\b)(?=\W*\w)")
_NO_KEYWORD = re.compile(
    r"(?i)[!?。！？|{}\[\]()=→]|(?<!\d):|:(?!\d)|\s[-–—]\s|^#+\s|\w{3}\.\s|\s\d+[.)]\s|\s0\.\d+$"
    r"|^(?:i|you|we|it|they|he|she|this|there|with|but|which|while|because)(?:\s|['’])"
    r"|\s(?:is|are|was|were|shows|depicts)\s"
    r"|^(?:none|null|n/a|error|sure|okay|certainly|hmm|yes|no|maybe|perhaps)$"
)
_KEYS = re.compile(r"(?i)(?:key_?)?words?|tags?|labels?")


class NotUnderstood(ValueError):
    def __init__(self, reply: str, why: str = "is not a plain list of keywords") -> None:
        shown = " ".join(reply[:2000].split())
        super().__init__(f"The reply {why}: “{shown[:300]}{'…' if shown[300:] else ''}”")


def listed_keywords(reply: str, *, cut_off: bool = False) -> list[str]:
    """The distinct keywords of JSON or a plain list, in order and in normal form.

    >>> listed_keywords("Here you go:\\n1. **A dog**\\n2. 3D printers")
    ['dog', '3d printer']
    """
    text = _said(reply)
    if not text.startswith(("{", "[")):
        if _REFUSAL.search(text):
            raise NotUnderstood(reply)
        if lead_in := _LEAD_IN.search(text):
            text = re.sub(rf"(?ims){_SECTION}.*", "", text[lead_in.end() :])
        text = re.sub(rf"(?ims){_FAREWELL}", "", text).strip()
    is_json = text.startswith(("{", "["))
    if cut_off:  # Its last keyword may be half a word.
        text = text[: max(0, *map(text.rfind, "," if is_json else ",;\n"))]
        text += {"{": "]}", "[": "]"}.get(text[:1], "")
    entries = _in_json(text) if is_json else _in_plain_list(text)
    if entries is None:
        raise NotUnderstood(reply)
    return list(dict.fromkeys(filter(None, map(one_keyword, entries))))


def described_keywords(reply: str, word_classes: WordClasses) -> list[str]:
    """The keywords of a description, extracted as an alt text's are."""
    text = re.sub(
        rf"(?im){_FAREWELL}|{_SECTION}|^.{{0,40}}\bhere(?: is|['’]s) .{{0,80}}:", "", _said(reply)
    )
    if _REFUSAL.search(text) or not (words := alt_keywords(text, word_classes)):
        raise NotUnderstood(reply, "describes nothing")
    return words


def one_keyword(entry: str) -> str:
    """An entry that stands alone is one keyword, less its number, emphasis and article."""
    text = _DRESS.sub("", entry).strip()
    if _MARKUP.search(text) or "\n" in text:
        raise NotUnderstood(entry, "has an entry that is not one keyword")
    bare = _ARTICLE.sub("", _MARKER.sub("", text).lstrip("*_'\"“‘"))
    return "" if text.endswith(":") else normalise(bare) or normalise(text)


def word_in(entry: object) -> str:
    """A word, alone or with its score as KeyBERT and YAKE give it. All else is a TypeError."""
    if isinstance(entry, dict):
        entry = [entry[key] for key in entry if _KEYS.fullmatch(key)]
    parts = entry if isinstance(entry, tuple | list) else [entry]
    if len(words := [part for part in parts if isinstance(part, str)]) != 1:
        raise TypeError(f"It returned {entry!r:.80} among its words.")
    return words[0]


def _said(reply: str) -> str:
    if len(reply) > LONGEST_REPLY:
        raise NotUnderstood(reply, f"is longer than the limit of {LONGEST_REPLY:,} characters")
    text = _DRESS.sub("", _REASONING.sub("", reply)).replace("\r", "").strip()
    if _MARKUP.search(text):
        raise NotUnderstood(reply, "holds unfinished reasoning or unknown markup")
    return text


def _in_json(text: str) -> list[str] | None:
    """Or as Python prints it, or NumPy, which leaves out the commas."""
    text = re.sub(r"""(?<=[^\s,\[]['"])\s+(?=['"]\w)""", ", ", text)
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = parse(text)
            if isinstance(value, dict):
                [value] = [value[key] for key in value if _KEYS.fullmatch(key)]
            entries = list(map(word_in, value if isinstance(value, list) else [value]))
            # A model that is held to a schema puts its refusal, or its whole list, in one string.
            if len(entries) == 1:
                return _in_plain_list(f"- {entries[0]}")
            unlikely = [entry for entry in entries if not _is_keyword(entry, 6)]
            return None if 2 * len(unlikely) >= len(entries) > 0 else entries
    return None


def _in_plain_list(text: str) -> list[str] | None:
    """Lines that differ in shape may be headings or remarks, so they must all be alike."""
    lines = re.sub(r",[ \t]*\n", ", ", text).splitlines()
    entries, shapes = [], set()
    for line in filter(str.strip, lines):
        marker = _MARKER.match(line.strip())
        body = re.sub(r"(?<=\w) \([^(),]*\)", "", _MARKER.sub("", line.strip()))
        parts = split_keywords(re.sub(r"،|(?<!\S)#(?=\w)|, and | and (?=(?:an?|the) )", ";", body))
        kind = ("marked", len(marker[0].strip()) > 1) if marker else ("bare", len(parts) > 1)
        shapes.add((kind, line.startswith(("  ", "\t"))))
        # Where there are signs of a sentence, an entry must be short.
        stop, lone = body.endswith("."), not marker and len(parts) == len(lines) == 1
        wordy = len(parts) > 1 and (_ARTICLE.match(body) or len(body.split()) > 3 * len(parts))
        most_words = 2 if stop and lone else 3 if stop or lone or wordy else 6
        if not all(_is_keyword(part, most_words) for part in parts):
            return None
        entries += [part for part in parts if part != "etc."]
    return entries if entries and len(shapes) == 1 else None


def _is_keyword(entry: str, most_words: int) -> bool:
    is_short = len(entry.split()) <= most_words and len(entry) <= 100
    return is_short and not _NO_KEYWORD.search(entry) and not _REFUSAL.search(entry)
