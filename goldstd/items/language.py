"""Reasons to look at an item before paying people to."""

import math
import re
from collections.abc import Iterable

from goldstd.models import Item, Study

_CHARACTERS_READ = 1000
_FEWEST_WORDS = 4
_LATIN = re.compile(r"[a-zß-ɏḀ-ỿ]")
_OTHER_LANGUAGES = ("de", "es", "fr", "id", "it", "nl", "pl", "pt", "sv", "tr")
# The lists end at once in a million words.
_UNLISTED = 1e-7
# Names and technical terms are as rare in English as anywhere, so a near tie is no doubt.
_LEAST_ODDS = 1000
_LEAST_LISTED_SHARE = 0.3


def doubts_of(item: Item, others: Iterable[str]) -> list[str]:
    """`Item.doubts`: those of its picture and its page, and what its words give."""
    doubts = set(others) - {Item.Doubt.NOT_ENGLISH.value}
    words = f"{item.text} {item.caption} {item.title}"
    if item.study.language.is_english and not is_english(words):
        doubts.add(Item.Doubt.NOT_ENGLISH.value)
    return sorted(doubts)


def update_doubts(study: Study) -> None:
    """After its language has changed."""
    for item in study.items.only("study", "doubts", "title", "caption", "text"):
        if (doubts := doubts_of(item, item.doubts)) != item.doubts:
            study.items.filter(pk=item.pk).update(doubts=doubts)


def is_english(text: str) -> bool:
    """Unless it is in another script, has few English words, or is likelier in another language."""
    words = re.findall(r"[^\W\d_]+", text[:_CHARACTERS_READ].lower())
    letters = "".join(words)
    if 2 * len(_LATIN.findall(letters)) < len(letters):
        return False
    if len(words) < _FEWEST_WORDS:
        return True
    from wordfreq import get_frequency_dict

    lists = [get_frequency_dict(language, "small") for language in ("en", *_OTHER_LANGUAGES)]
    if sum(word in lists[0] for word in words) < _LEAST_LISTED_SHARE * len(words):
        return False
    english, *others = (sum(math.log(of.get(word, _UNLISTED)) for word in words) for of in lists)
    return max(others) - english < math.log(_LEAST_ODDS)
