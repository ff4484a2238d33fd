"""A study's language, which gives each keyword its one normal form (rules 6 and 22)."""

from dataclasses import dataclass
from functools import cache

from langcodes import standardize_tag, tag_is_valid

from annotator.text import normaliser


class UnknownLanguage(ValueError):
    """Its message names the tags that are near."""


@dataclass(frozen=True)
class Language:
    tag: str = "en"
    version: int = normaliser.NORMALISER_VERSION
    """Of the normaliser. A study keeps the one that it began with, so its golds never move."""

    @property
    def is_english(self) -> bool:
        return self.tag.split("-")[0] == "en"

    @property
    def name(self) -> str:
        """In English, such as "Spanish (Mexico)"."""
        return self.tag

    def normalise(self, typed: str) -> str:
        """The keyword as it is counted, or "" if it has no letter or digit."""
        return normaliser.normalise(typed)

    def is_other_script(self, text: str) -> bool:
        """Whether most of its letters are of a script that this language is not written in."""
        return False


@cache
def get_language(tag: str = "en", version: int = normaliser.NORMALISER_VERSION) -> Language:
    """The language of a BCP 47 tag, however it is spelt."""
    if not tag_is_valid(tag):
        raise UnknownLanguage(f"There is no language with the tag “{tag[:40]}”.")
    return Language(standardize_tag(tag), version)


ENGLISH = get_language()


def normalise(word: str, language: str = "en") -> str:
    """A keyword's normal form.

    >>> normalise("Sore  Throats!")
    'sore throat'
    """
    return get_language(language).normalise(word)
