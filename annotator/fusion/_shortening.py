"""Pages far shorter than those that a model learns from.

A long page has ten words worth giving. A sentence or two has not, and the rest would be guesses
from another collection's keywords.
"""

from collections.abc import Sequence
from dataclasses import replace

from annotator.document import Document, Keyword
from annotator.text.tokens import around_image, sentences

SHORT_SHARE = 0.25
SHORT_PAGE_CHANCE = 0.08
MOST_SENTENCES = 3


def likely(keywords: Sequence[Keyword], least_chance: float) -> tuple[Keyword, ...]:
    """Those with at least this chance, or else the best."""
    return tuple(one for one in keywords if one.score >= min(least_chance, keywords[0].score))


def shortened(document: Document, count: int) -> Document:
    """With only the `count` sentences nearest to the image, taken before and after it in turn."""
    before, after = (
        [sentence for paragraph in part for sentence in sentences(paragraph)]
        for part in around_image(document)
    )
    earlier = min(len(before), max((count + 1) // 2, count - len(after)))
    kept = " ".join(before[len(before) - earlier :]), " ".join(after[: count - earlier])
    return replace(
        document, text="\n\n".join(filter(None, kept)), paragraphs_before_image=min(1, earlier)
    )
