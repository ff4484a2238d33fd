"""A loaded knowledge base. Its arithmetic uses no threads, so it repeats exactly (rule 9)."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator import Progress, quiet
from annotator.cache import built_once
from annotator.knowledge.build import write_default
from annotator.knowledge.postings import FORMAT, Postings, hashed, read_manifest, term_counts
from annotator.text.normaliser import normalise

_WORDS = """
    angle ant apple arch arm army baby bag ball band basin basket bath bed bee bell berry bird
    blade board boat bone book boot bottle box boy brain brake branch brick bridge brush bucket
    bulb button cake camera card cart carriage cat chain cheese chest chin church circle clock
    cloud coat collar comb cord cow cup curtain cushion dog door drain drawer dress drop ear egg
    engine eye face farm feather finger fish flag floor fly foot fork fowl frame garden girl glove
    goat gun hair hammer hand hat head heart hook horn horse hospital house island jewel kettle key
    knee knife knot leaf leg library line lip lock map match monkey moon mouth muscle nail neck
    needle nerve net nose nut office orange oven parcel pen pencil picture pig pin pipe plane plate
    plough pocket pot potato prison pump rail rat receipt ring rod roof root sail school scissors
    screw seed sheep shelf ship shirt shoe skin skirt snake sock spade sponge spoon spring square
    stamp star station stem stick stocking stomach store street sun table tail thread throat thumb
    ticket toe tongue tooth town train tray tree trousers umbrella wall watch wheel whip whistle
    window wing wire worm
"""
PICTURE_WORDS = tuple(_WORDS.split())

Matrix = NDArray[np.float64]
Ids = NDArray[np.uint32]
"""Distinct and ascending."""

IDS_SAMPLED = 2000
"""`shared_counts` is exact for a list this long or shorter, and samples a longer one evenly."""


class Vector(NamedTuple):
    ids: Ids
    weights: NDArray[np.float64]


def common(one: Ids, other: Ids) -> Ids:
    """The ids in both, at a cost that follows the shorter."""
    short, long = sorted((one, other), key=len)
    return short.compress(long.take(long.searchsorted(short), mode="clip") == short)


def dot_products(rows: Sequence[Vector], columns: Sequence[Vector]) -> Matrix:
    ids = np.concatenate([vector.ids for vector in (*rows, *columns)])
    # Transposing takes memory for every possible id, and Wikipedia has tens of millions.
    if ids.max(initial=0) > max(10 * len(ids), 1_000_000):
        ids = np.unique(ids, return_inverse=True)[1].astype(np.uint32)
    split, width = sum(len(row.ids) for row in rows), int(ids.max(initial=0)) + 1
    left, right = _stacked(rows, ids[:split], width), _stacked(columns, ids[split:], width)
    products: Matrix = (left @ right.T).toarray()
    return products


def shared_counts(lists: Sequence[Ids]) -> Matrix:
    """How many ids each two lists share. Sampling bounds the work on a corpus of any size."""
    samples = [ids[:: 1 + max(len(ids) - 1, 0) // IDS_SAMPLED] for ids in lists]
    scales = [len(ids) / max(len(sample), 1) for ids, sample in zip(lists, samples, strict=True)]
    if sum(map(len, lists)) > 10 * sum(map(len, samples)):
        sampled = np.unique(np.concatenate(samples))
        lists = [common(ids, sampled) for ids in lists]
    rows, columns = ([Vector(ids, np.ones(len(ids))) for ids in side] for side in (samples, lists))
    counts: Matrix = dot_products(rows, columns) * np.array(scales)[:, None]
    return counts


def _stacked(vectors: Sequence[Vector], ids: Ids, width: int) -> Any:
    from scipy.sparse import csr_array  # slow to import, and only ESA needs it

    weights = np.concatenate([vector.weights for vector in vectors])
    starts = np.cumsum([0, *(len(vector.ids) for vector in vectors)], dtype=np.int32)
    return csr_array((weights, ids.astype(np.int32), starts), shape=(len(vectors), width))


class Index:
    """One folder's postings, looked up by keyword."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        self._concepts = Postings(folder / "concepts")
        self._articles = Postings(folder / "articles")
        self._idf = Postings(folder / "idf")
        self.vector = lru_cache(maxsize=4096)(self._vector)
        self.articles = lru_cache(maxsize=4096)(self._articles_with)

    def idf(self, keyword: str) -> float | None:
        listed = self._idf.weights(hashed(keyword))
        return float(listed[0]) if len(listed) else None

    def _articles_with(self, keyword: str) -> Ids:
        """Those that have every word of the keyword."""
        lists = [self._articles.documents(term) for term in term_counts(keyword)]
        return reduce(common, lists) if lists else np.empty(0, np.uint32)

    def _vector(self, keyword: str) -> Vector:
        """Its concepts and their weights, of length 1.

        A phrase is the sum of its words, on the concepts that they share if there are any: a
        control room is not like every room.
        """
        terms = term_counts(keyword)
        if not terms:
            return Vector(np.empty(0, np.uint32), np.empty(0))
        every = np.concatenate([self._concepts.documents(term) for term in terms])
        weights = np.concatenate([_unit(self._concepts.weights(term)) for term in terms])
        if len(terms) == 1:
            return Vector(every, weights)
        concepts, places, words = np.unique(every, return_inverse=True, return_counts=True)
        shared = words == len(terms)
        kept = shared if shared.any() else slice(None)
        return Vector(concepts[kept], _unit(np.bincount(places, weights)[kept]))


def _unit(weights: NDArray[np.number]) -> NDArray[np.float64]:
    exact = weights.astype(np.float64)
    unit: NDArray[np.float64] = exact / np.sqrt(np.square(exact).sum())
    return unit


_WORD_BREAK = re.compile(r"[ -]")


class Knowledge:
    """One or more built folders, read as one. Every method takes keywords in normal form."""

    def __init__(self, *folders: Path) -> None:
        self._indexes = [Index(folder) for folder in folders]
        contents = " ".join(index.manifest.sha256 for index in self._indexes)
        self.fingerprint = hashlib.sha256(contents.encode()).hexdigest()[:12]
        """The same for the same content, wherever and whenever it was built."""
        # The frequency lists are in normaliser 1's forms.
        self.idf = lru_cache(maxsize=100_000)(lambda keyword: self._idf(normalise(keyword, 1)))

    def relatedness(self, keywords: Sequence[str], others: Sequence[str] | None = None) -> Matrix:
        """The ESA cosine of each keyword (rows) with each of `others`, or else with each keyword.

        The folders' vectors stand side by side, so for words that all of them know this is the mean
        of their cosines. A word that none knows has 0 with every word, itself included.
        """
        others = keywords if others is None else others
        products = np.zeros((len(keywords), len(others)))
        if not products.size:
            return products
        # Each folder that knows a word adds 1 to the squared length of its vector.
        row_squares, column_squares = np.zeros(len(keywords)), np.zeros(len(others))
        for index in self._indexes:
            rows, columns = list(map(index.vector, keywords)), list(map(index.vector, others))
            products += dot_products(rows, columns)
            row_squares += [len(row.ids) > 0 for row in rows]
            column_squares += [len(column.ids) > 0 for column in columns]
        cosines: Matrix = products / np.sqrt(np.outer(row_squares, column_squares).clip(min=1))
        return cosines

    def inference(self, keywords: Sequence[str]) -> Matrix:
        """Cij / Ci: the share of the articles with keyword i (rows) that also have keyword j."""
        together, alone = np.zeros((len(keywords), len(keywords))), np.zeros(len(keywords))
        if not keywords:
            return together
        for index in self._indexes:
            lists = [index.articles(keyword) for keyword in keywords]
            together += shared_counts(lists)
            alone += [len(ids) for ids in lists]
        return together / np.maximum(alone, 1)[:, None]

    def _idf(self, keyword: str) -> float:
        """From the last folder that has a frequency list. A phrase has its rarest word's."""
        for index in reversed(self._indexes):
            if (rarest := index.manifest.rarest_idf) is not None:
                if (listed := index.idf(keyword)) is not None:
                    return listed
                words = [word for word in _WORD_BREAK.split(keyword) if word and word != keyword]
                return max(map(self._idf, words), default=rarest)
        raise LookupError("None of these knowledge bases has a frequency list.")


def load_knowledge(folder: Path | None = None, progress: Progress | None = None) -> Knowledge:
    """The default knowledge base, joined with the one in `folder` if that is given.

    The default builds itself on first use, and tells `progress` how far it is.
    """
    default = built_once(f"knowledge-{FORMAT}", partial(write_default, report=progress or quiet))
    return _default(default) if folder is None else Knowledge(default, folder)


_default = lru_cache(maxsize=1)(Knowledge)
