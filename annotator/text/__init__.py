"""Words: the one keyword normaliser, and the candidates of a page.

Importing this package is cheap. The tagger and WordNet load when they are first needed.
"""

from annotator.text.captions import repeats, withhold_caption
from annotator.text.extraction import alt_keywords, candidates, text_keywords
from annotator.text.languages import ENGLISH, Language, UnknownLanguage, get_language, normalise
from annotator.text.normaliser import NORMALISER_VERSION, split_keywords
from annotator.text.wordnet import conveyed, conveys, synonyms

__all__ = [
    "ENGLISH",
    "NORMALISER_VERSION",
    "Language",
    "UnknownLanguage",
    "alt_keywords",
    "candidates",
    "conveyed",
    "conveys",
    "get_language",
    "normalise",
    "repeats",
    "split_keywords",
    "synonyms",
    "text_keywords",
    "withhold_caption",
]
