"""The one reader of what a model wrote (rule 19). It never reads people.

It knows a few forms that cannot be misread, and refuses all else.
"""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from annotator.document import WordClasses
from annotator.text.extraction import alt_keywords
from annotator.text.languages import ENGLISH, Language
from annotator.text.normaliser import split_keywords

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
    r"|not (?:available|found|provided|attached|supported)"
    r"|lo (?:siento|lamento)|no (?:puedo|veo|se puede)|je (?:ne|suis)|désolée?|tut mir leid"
    r"|ich (?:kann|sehe)|kann ich|mi (?:di)?spiace|non (?:posso|riesco|vedo)|desculpe|sinto muito"
    r"|não (?:posso|consigo|vejo)|przepraszam|nie (?:mogę|widzę)|извините|к сожалению"
    r"|не (?:могу|вижу)|üzgünüm|maalesef|عذر\W?ا|آسفة?|أعتذر|لا (?:أستطيع|يمكن\w*|أرى))\b"
    r"|抱歉|对不起|對不起|[无無]法|看不[清到]|申し訳|ません|죄송|없습니다"
)
_LEAD_IN = re.compile(
    r"(?im)\b(?:key ?words|tags|here (?:are|you go|they are)|here(?: is|['’]s) \w+ list)\b"
    r"[^:\n]{0,80}:|^#* ?(?:keywords|tags)$"
)
# In other languages, any first clause that ends in a colon.
_ANY_LEAD_IN = re.compile(r"\A(?:.{0,20}!\s*)?(?:[^:,\n]{0,20},)?[^:,;、\n]{1,120}(?<!\d):")
_SECTION = r"^#* ?(?:title|description|caption|summary|note|explanation|alt text)(?::|$)"
_FAREWELL = (
    r"(?:^|(?<=[.!] ))(?:(?:i )?hope th|let me know|would you like|feel free|note:|---$"
    r"|¡?espero que|j['’]espère|ich hoffe|spero che|希望(?:这|对你|对您|以上)).*"
)
_MARKER = re.compile(r"^(?:[-+*–—]\s|[•·・‣◦▪●①-⑳]|\(?\d{1,3}(?:[.)](?!\d)| ?-\s))\s*")
_WIDE = str.maketrans("：．（）！？，،", ":.()!?,,")
_HAN, _HIRAGANA, _KATAKANA = "\u3400-\u9fff", "\u3041-\u309f", "\u30a0-\u30ff"
_THAI_AND_KIN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# In a script with no spaces, a word is as many characters as words there usually have.
_WORD = re.compile(
    rf"(?:[{_HAN}]{{1,2}}|[{_KATAKANA}]{{1,8}})[{_HIRAGANA}]{{0,3}}|[{_HIRAGANA}]{{1,5}}"
    rf"|[{_THAI_AND_KIN}]{{1,8}}|[^\s{_HAN}{_HIRAGANA}{_KATAKANA}{_THAI_AND_KIN}]+"
)
_BETWEEN = re.compile(rf"(?<!\S)#(?=\w)|, and | and (?=(?:an?|the) )|(?<=[{_HAN}])\s(?=[{_HAN}])")
ARTICLE = re.compile(r"(?i)^(?:an?|the) (?!(?:cappella|la|priori|posteriori|hague)\b)(?=\W*\w)")
# "I" before a word in -i is the Italian article.
_NO_KEYWORD = re.compile(
    r"(?i)[!?。؟|{}\[\]()=→]|(?<!\d):|:(?!\d)|\s[-–—]\s|^#+\s|\w{3}\.\s|\s\d+[.)]\D|\s0\.\d+$"
    r"|^(?:i(?! \w{3,}i\b)|you|we|it|they|he|she|this|there|with|but|which|while|because)[\s'’]"
    r"|\s(?:is|are|was|were|shows|depicts)\s"
    r"|^(?:none|null|n/a|error|sure|okay|certainly|hmm|yes|no|maybe|perhaps)$"
)
_FOREIGN_SENTENCE = re.compile(
    r"(?i)(?:^|\s)(?:es|están?|hay|muestra|(?:c'|il |elle )est|sont|montre|ist|sind|zeigt|è|sono"
    r"|mostra|é|jest|są|przedstawia|это|هذه|هذا|تظهر|[يت]وجد)\s|^(?:con|avec|mit|com|mais|pero)\s"
    rf"|^[我这這]|[图圖]片?中|正在|[是有]一|です|ます|[てで]い[るた]|.[がは][{_HAN}{_KATAKANA}]"
)
_KEYS = re.compile(r"(?i)(?:key_?)?words?|tags?|labels?")
_VERDICTS = {"true": True, "yes": True, "false": False, "no": False}


class NotUnderstood(ValueError):
    def __init__(self, reply: str, why: str = "is not a plain list of keywords") -> None:
        shown = " ".join(reply[:2000].split())
        super().__init__(f"The reply {why}: “{shown[:300]}{'…' if shown[300:] else ''}”")


def listed_keywords(
    reply: str, language: Language = ENGLISH, *, cut_off: bool = False, several: bool = False
) -> list[str]:
    """The distinct keywords of JSON or a plain list, in order and in normal form.

    Where `several` were asked for, a reply that is too short to be a list may be a refusal.

    >>> listed_keywords("Here you go:\\n1. **A dog**\\n2. 3D printers")
    ['dog', '3d printer']
    """
    text = _said(reply)
    if not text.startswith(("{", "[")):
        if _REFUSAL.search(text):
            raise NotUnderstood(reply)
        text = re.sub(r"(?m)(?<![^\s,;:])(\d{1,2}|^[一二三四五六七八九十]+)、", "1. ", text)
        text = re.sub(r"(?m)[。।۔]$", ".", text.translate(_WIDE))
        if lead_in := _LEAD_IN.search(text):
            text = re.sub(rf"(?ims){_SECTION}.*", "", text[lead_in.end() :])
        elif not language.is_english and (lead_in := _ANY_LEAD_IN.match(text)):
            text, several = text[lead_in.end() :], True
        text = re.sub(rf"(?ims){_FAREWELL}", "", text).strip()
    is_json = text.startswith(("{", "["))
    if cut_off:  # Its last keyword may be half a word.
        text = text[: max(0, *map(text.rfind, "," if is_json else ",;；؛、\n"))]
        text += {"{": "]}", "[": "]"}.get(text[:1], "")
    entries = _in_json(text) if is_json else _in_plain_list(text)
    if entries is None or (not language.is_english and any(map(_FOREIGN_SENTENCE.search, entries))):
        raise NotUnderstood(reply)
    # The most words in an entry, by the number of entries: "Too blurry", "Sadly, it is dark".
    most_words = {1: 1 if is_json else 0, 2: 6 if is_json else 2}.get(len(entries))
    is_doubtful = several and not _MARKER.match(text)
    if is_doubtful and most_words is not None and max(map(_length, entries)) > most_words:
        raise NotUnderstood(reply, "may be a remark, being too short for a list of keywords")
    return list(dict.fromkeys(filter(None, (one_keyword(entry, language) for entry in entries))))


def described_keywords(
    reply: str, word_classes: WordClasses, language: Language = ENGLISH
) -> list[str]:
    """The keywords of an English description, extracted as an alt text's are."""
    text = re.sub(
        rf"(?im){_FAREWELL}|{_SECTION}|^.{{0,40}}\bhere(?: is|['’]s) .{{0,80}}:", "", _said(reply)
    )
    if _REFUSAL.search(text) or not (words := alt_keywords(text, word_classes, language)):
        raise NotUnderstood(reply, "describes nothing")
    return words


def verdicts(reply: str, words: Sequence[str], language: Language = ENGLISH) -> dict[str, bool]:
    """Whether each word fits, where a JSON object or a line plainly says so. Others are left out.

    >>> verdicts('{"Dogs": true, "cat": "no", "sky": "maybe", "car": true}', ["dog", "cat", "sky"])
    {'dog': True, 'cat': False}
    """
    try:
        text = _said(reply)
        if braced := re.search(r"(?s)\{.*\}", text):
            pairs, text = json.loads(braced[0], object_pairs_hook=list), text.replace(braced[0], "")
        else:
            pairs = re.findall(r"(?m)^(?:[-*•] |\d+\. )?([^\n:\"]+): *(\w+)\.? *$", text)
    except (ValueError, RecursionError):
        return {}
    said, asked = defaultdict(set), {language.normalise(word): word for word in words}
    for name, value in [] if _REFUSAL.search(text) else pairs:
        word = name if name in words else asked.get(language.normalise(name))
        said[word].add(_VERDICTS.get(str(value).lower()))
    return {word: True in said[word] for word in words if said[word] in ({True}, {False})}


def one_keyword(entry: str, language: Language = ENGLISH) -> str:
    """An entry that stands alone is one keyword, less its number and emphasis."""
    text = _DRESS.sub("", entry).strip()
    if _MARKUP.search(text) or "\n" in text:
        raise NotUnderstood(entry, "has an entry that is not one keyword")
    bare = _MARKER.sub("", text).lstrip("*_'\"“‘")
    if language.version == 1:  # Later normalisers drop an article, from people's words too.
        bare = ARTICLE.sub("", bare)
    return (
        "" if text.endswith((":", "：")) else language.normalise(bare) or language.normalise(text)
    )


def is_other_script(words: Iterable[str], language: Language) -> bool:
    """A study of normaliser 1 never chose its language, so its people may write in any script."""
    return language.version > 1 and language.is_other_script(" ".join(words))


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
        parts = split_keywords(_BETWEEN.sub(";", body))
        kind = ("marked", len(marker[0].strip()) > 1) if marker else ("bare", len(parts) > 1)
        shapes.add((kind, line.startswith(("  ", "\t"))))
        # Where there are signs of a sentence, an entry must be short.
        stop, lone = body.endswith("."), not marker and len(parts) == len(lines) == 1
        wordy = len(parts) > 1 and (ARTICLE.match(body) or _length(body) > 3 * len(parts))
        most_words = 2 if stop and lone else 3 if stop or lone or wordy else 6
        if not all(_is_keyword(part, most_words) for part in parts):
            return None
        entries += [part for part in parts if part != "etc."]
    return entries if entries and len(shapes) == 1 else None


def _length(text: str) -> int:
    return sum(any(map(str.isalnum, word)) for word in _WORD.findall(text))


def _is_keyword(entry: str, most_words: int) -> bool:
    is_short = _length(entry) <= most_words and len(entry) <= 100
    return is_short and not _NO_KEYWORD.search(entry) and not _REFUSAL.search(entry)
