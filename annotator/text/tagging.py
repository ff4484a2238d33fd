"""Parts of speech, as TextBlob's pattern tagger gives them, with repairs; and WordNet's lemmas."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from annotator.text.normaliser import normalise
from annotator.text.sources import WordClass, entries, stems, use_counts, usual_tags
from annotator.text.tokens import TOKEN, WORD, fold_word


@cache
def collocation_starts() -> frozenset[str]:
    """Every proper beginning of a noun collocation, so that a search can stop early."""
    phrases = (noun.split() for noun in entries("noun") if " " in noun)
    return frozenset(" ".join(words[:end]) for words in phrases for end in range(1, len(words)))


def is_noun(phrase: str) -> bool:
    """By normaliser 1 in every study, so that a text's tags never change."""
    return phrase in entries("noun") or normalise(phrase, 1) in entries("noun")


def lemma(word: str, word_class: WordClass) -> str:
    """The most used of the verbs or adjectives that this may be a form of; else the word."""
    known = [stem for stem in (*stems(word, word_class), word) if stem in entries(word_class)]
    return max(known, key=use_counts(word_class).__getitem__, default=word)


_CLITICS = ("n't", "'s", "'re", "'ve", "'ll", "'d", "'m")
_CLITIC = re.compile(rf"(?i)(?<=\w)({'|'.join(_CLITICS)})$")
_BEFORE_A_NOUN = frozenset(("a", "an", "the", "its", "their", "his", "my", "your", "our"))
_BEFORE_A_VERB = frozenset(("i", "we", "they", "he", "she", "who", "n't"))
_NEGATED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_TAG_OF_SHAPE = {
    "CD": r"[0-9,.:/%$-]+",
    "VBP": r".*(ate|ify|ise|ize)",
    "VBN": r".*ed",
    "JJ": r".*(-.*|able|al|ful|ible|ient|ish|ive|less|tic|ous)",
    "NNS": r".*(?<![is])s",
    "RB": r".*ly",
    "VBG": r".*ing",
    "NN": r".*",
}
"""For a word that the lexicon lacks, the first that fits."""


class Token(NamedTuple):
    text: str
    """Folded: lower case, without accents."""
    tag: str
    """Penn Treebank."""
    is_word: bool
    is_name: bool


def tag(sentence: str) -> list[Token]:
    lexicon = usual_tags()
    plain_text = unicodedata.normalize("NFC", sentence).replace("’", "'")
    written = _split_clitics(TOKEN.findall(plain_text))
    folded = [fold_word(word) for word in written]
    # Where every word would have a capital anyway, a capital is no sign of a name.
    is_heading = not any(word.islower() and len(word) > 4 for word in written) and (
        sum(word[0].isupper() for word in written) > sum(word[0].islower() for word in written)
    )
    first = next((place for place, word in enumerate(written) if word[0].isalnum()), 0)
    read = [
        plain if (is_heading or place == first) and plain in lexicon else word
        for place, (word, plain) in enumerate(zip(written, folded, strict=True))
    ]
    tags = [usual_tag(word, is_first=not place) for place, word in enumerate(read)]
    tagged: list[Token] = []
    for place, (word, plain) in enumerate(zip(read, folded, strict=True)):
        following = tags[place + 1] if place + 1 < len(tags) else "."
        label = _repair(plain, tags[place], tagged[-1] if tagged else None, following)
        is_name = label.startswith("NN") and word[0].isupper()
        is_word = word.isalnum() or bool(WORD.fullmatch(word))
        tagged.append(Token(plain, label, is_word, is_name))
    return tagged


@lru_cache(maxsize=100_000)
def usual_tag(word: str, *, is_first: bool) -> str:
    """The tag that TextBlob would give. Importing that takes longer than tagging 100 pages."""
    if label := usual_tags().get(word) or (is_first and usual_tags().get(word.lower())):
        return label.partition("|")[0]
    if word.istitle():
        return "NNP"
    return next(label for label, shape in _TAG_OF_SHAPE.items() if re.fullmatch(shape, word))


def _split_clitics(words: list[str]) -> list[str]:
    split = []
    for word in words:
        if "'" in word and (clitic := _CLITIC.search(word)):
            stem, ending = word[: clitic.start()], clitic[0].lower()
            split += [_NEGATED.get(stem.lower(), stem) if ending == "n't" else stem, ending]
        else:
            split.append(word)
    return split


def _repair(word: str, label: str, previous: Token | None, following: str) -> str:
    """The tagger ignores context, so mend the cases that one neighbour settles."""
    if word in _CLITICS:
        return "POS" if word == "'s" else "RP"
    if label == "JJ" and "-" in word and is_noun(word) and word not in entries("adj"):
        return "NN"  # it takes every unknown word with a hyphen for an adjective
    if label == "NNS" and not is_noun(word) and lemma(word, "verb") in entries("verb"):
        return "VBZ"  # and every unknown word in -s for a plural
    if previous is None:
        return label
    ends_phrase = not following.startswith(("NN", "JJ"))
    could_be_noun = label in ("VB", "VBP", "VBZ") or (label == "VBG" and ends_phrase)
    if previous.text in _BEFORE_A_NOUN and could_be_noun and is_noun(word):
        return "NN"  # "a walk"
    after_subject = previous.tag == "MD" or previous.text in _BEFORE_A_VERB
    if label in ("NN", "NNS") and after_subject and lemma(word, "verb") in entries("verb"):
        return "VB"  # "they work"
    return label
