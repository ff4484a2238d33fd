"""The product's settings, with a `tfidf` that raises on the text in the file `$POISON`."""

import os
from dataclasses import replace
from pathlib import Path

from annotator.systems import tfidf
from goldstd.site.settings import *  # noqa: F403


def choking(document, setup):
    if document.text == Path(os.environ["POISON"]).read_text():
        raise MemoryError("poisoned")
    return tfidf.rank(document, setup)


tfidf.SYSTEM = replace(tfidf.SYSTEM, rank=choking)
