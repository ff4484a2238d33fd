"""Keeping a system from seeing the text that it is scored against (rule 8)."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

from annotator.document import Document
from annotator.text.tokens import WORD, around_image, fold_word, paragraphs, sentences

_SHORTEST_QUOTATION = 3
"""Fewer words than this turn up in running text without being a copy of anything."""

_LABEL_OR_CREDIT = re.compile(r"(?i)^\s*fig(ure|\.)?\s*\d[\d.]*\W*|\([^()]*\)\W*$")


def withhold_caption(document: Document) -> Document:
    """The page without its caption, and without the caption's copies in the text and title."""
    # The caption; the same without a label or credit; and any sentence that is most of it.
    bare = _LABEL_OR_CREDIT.sub("", document.caption)
    main = [words for words in map(_words, sentences(bare)) if 2 * len(words) > len(_words(bare))]
    copies = [words for words in (_words(document.caption), _words(bare), *main) if words]
    if not copies:
        return replace(document, caption="")
    before, after = (_remove(part, copies) for part in around_image(document))
    withheld = replace(document, title="".join(_remove([document.title], copies)), caption="")
    if before + after == paragraphs(document.text):
        return withheld
    return replace(withheld, text="\n\n".join(before + after), paragraphs_before_image=len(before))


def repeats(caption: str, alt: str) -> bool:
    """Whether the caption holds two thirds of the alt text, word for word."""
    shown, hidden = _words(caption), _words(alt)
    shared = SequenceMatcher(None, shown, hidden, autojunk=False).find_longest_match().size
    is_copy = shared >= _SHORTEST_QUOTATION or 3 * shared >= 2 * len(shown) > 0
    return is_copy and 3 * shared >= 2 * len(hidden) > 0


def _words(text: str) -> list[str]:
    return [fold_word(word) for word in WORD.findall(text)]


def _remove(text: list[str], copies: list[list[str]]) -> list[str]:
    for copy in copies:
        remove = _remove_runs if len(copy) >= _SHORTEST_QUOTATION else _remove_sentences
        # Cutting one copy out can join the two halves of another.
        while (rest := remove(text, copy)) != text:
            text = rest
    return text


def _remove_sentences(text: list[str], copy: list[str]) -> list[str]:
    kept = []
    for paragraph in text:
        every = sentences(paragraph)
        others = [sentence for sentence in every if _words(sentence) != copy]
        if others:
            kept.append(paragraph if others == every else " ".join(others))
    return kept


def _remove_runs(text: list[str], copy: list[str]) -> list[str]:
    """Cut the words wherever they stand in a row, even across paragraphs."""
    joined = "\n\n".join(text)
    found = list(WORD.finditer(joined))
    words = [fold_word(word[0]) for word in found]
    kept, resume = [], 0
    for first, word in enumerate(words):
        start = found[first].start()
        if word == copy[0] and start >= resume and words[first : first + len(copy)] == copy:
            resume_at = found[first + len(copy) - 1].end()
            kept += [joined[resume:start], "\n\n" if "\n\n" in joined[start:resume_at] else ""]
            resume = resume_at
    if not kept:
        return text
    return [part for part in paragraphs("".join(kept) + joined[resume:]) if WORD.search(part)]
