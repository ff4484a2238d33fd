"""The learnt ranker behind `fusion` and `fusion-vision`. Only its settings load at first."""

from collections.abc import Mapping
from typing import Any

from annotator.document import Document, Ranking
from annotator.model import Model
from annotator.systems.base import Lesson, Parameter, Setup

Settings = Mapping[str, Any]

MOST_NOUNS = 1600

TEXT = {
    "systems": Parameter(True, "Use the 2009 systems' ranks, and ESA."),
    "position": Parameter(True, "Use where a word stands: by the image, in the title or caption."),
    "grammar": Parameter(True, "Use the part that a word plays in the sentences by the image."),
    "wordnet": Parameter(True, "Use WordNet's is-a links and concreteness, and names."),
    "memory": Parameter(True, "Use the keywords that training pages pair with this page's words."),
    "beyond_page": Parameter(True, "Propose words that are not on the page."),
}

ENDING = {
    "least_chance": Parameter(
        0.0,
        "Leave out words that are less likely than this to be in the gold that it learnt from. "
        "0.1 raises F against that gold, and lowers recall.",
        least=0,
        most=1,
    ),
}

WORDS_TO_MATCH = {
    "vocabulary": Parameter(
        1000, "Picturable nouns to try on every image.", least=0, most=MOST_NOUNS
    ),
    "page_words": Parameter(
        10,
        "The page's picturable words to try, by tf·idf and nearness to the image. "
        "Each new word is slow, once.",
        least=0,
        most=300,
    ),
}

VISION = {
    "siglip": Parameter(True, "Use how well each word matches the image."),
    "neighbours": Parameter(True, "Use the keywords of training images that look alike."),
    "vlm": Parameter(
        False, "Use the local vlm's description of each image. It scores higher, and is slow."
    ),
    **WORDS_TO_MATCH,
}


def learn(name: str, lesson: Lesson, setup: Setup) -> Model:
    from annotator.fusion import learner  # scipy is too slow to import for a list of names

    return learner.learn(name, lesson, setup)


def rank(name: str, document: Document, setup: Setup) -> Ranking:
    from annotator.fusion import learner

    return learner.rank(name, document, setup)
