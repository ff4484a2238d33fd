"""WordNet 3.0, through nltk's reader."""

import warnings
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from annotator.text.building import built_once
from annotator.text.normaliser import normalise
from annotator.text.sources import sense_counts, wordnet_folder


@cache
def wordnet() -> Any:
    """nltk's `WordNetCorpusReader`. The first call takes a few seconds."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishWordNet(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages need this map, and it would ask for nltk's own download."""

    folder = str(built_once("wordnet-3.0", _copy_with_unix_line_ends))
    nltk.data.path.append(folder)  # nltk reads nothing outside this path
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return EnglishWordNet(folder, None)


def _copy_with_unix_line_ends(folder: Path) -> None:
    # A synset is found by its byte offset, which the package's CR LF line ends have shifted.
    for source in wordnet_folder().iterdir():
        (folder / source.name).write_bytes(source.read_bytes().replace(b"\r\n", b"\n"))


@lru_cache(maxsize=100_000)
def synonyms(keyword: str) -> frozenset[str]:
    """The other keywords whose commonest sense is a usual sense of this one, or the reverse.

    Sharing just any sense would make "cat" a synonym of "guy". The relation is symmetric.
    """
    keyword = normalise(keyword)
    own = _senses(keyword)
    others = {normalise(name) for sense in own for name in sense.lemma_names()} - {keyword}
    return frozenset(
        other
        for other in others
        if (theirs := _senses(other)) and (own[0] in theirs or theirs[0] in own)
    )


def _senses(keyword: str) -> list[Any]:
    """Those in ordinary use, commonest first; as a noun if it can be one."""
    for word_class in "nva":
        if found := wordnet().lemmas(keyword.replace(" ", "_"), word_class):
            # nltk's own `lemma.count()` searches a file each time, at 20 times the cost.
            counted = [lemma for lemma in found if sense_counts().get(lemma.key())]
            return [lemma.synset() for lemma in counted or found[:2]]
    return []
