"""SigLIP vectors of images and words. Each is computed once, then kept for every study."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from annotator.cache import cache_folder
from annotator.document import Picture
from annotator.vision.pixels import LARGEST_SIDE, PIXELS_VERSION, upright_rgb
from annotator.vision.vector_store import Vectors, stored_vectors

PROMPT = "a photo showing {}"
_WORDS_PER_BATCH = 4
_PADDING = "</s>"
"""SigLIP 1's. SigLIP 2's tokenizer names its own."""


class Network:
    """SigLIP's two encoders (Zhai et al. 2023). PyTorch is optional, so it is imported late.

    A matrix product rounds differently for different shapes, so each encoder always gets the same
    shape. A vector then does not depend on what else was asked for with it (rule 9). For that rule
    it also stays in float32: bfloat16 is faster, but a CPU without it would get other vectors.
    """

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer
        from transformers import SiglipModel
        from transformers.utils import logging

        # The library would warn of settings that SigLIP does not use, and draw a progress bar.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._model: Any = SiglipModel.from_pretrained(folder, use_safetensors=True).eval()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # The model works out the meaning in the padding, so a shorter row gives another vector.
        length = self._model.config.text_config.max_position_embeddings
        self._tokenizer.enable_truncation(length)
        padding = self._tokenizer.padding or {"pad_id": self._tokenizer.token_to_id(_PADDING)}
        self._tokenizer.enable_padding(length=length, pad_id=padding["pad_id"])

    def encode_image(self, image: Image.Image) -> Vectors:
        """One row, for an RGB image."""
        side = self._model.config.vision_config.image_size
        resized = image.resize((side, side), Image.Resampling.BICUBIC)
        pixels = np.asarray(resized, dtype=np.float32) / 127.5 - 1
        return _encode(self._model.get_image_features, pixels.transpose(2, 0, 1)[None])

    def encode_words(self, words: Sequence[str]) -> Vectors:
        vectors: list[Vectors] = []
        for start in range(0, len(words), _WORDS_PER_BATCH):
            filled = [*words[start : start + _WORDS_PER_BATCH], *[""] * _WORDS_PER_BATCH]
            rows = [self._tokenizer.encode(PROMPT.format(w)).ids for w in filled[:_WORDS_PER_BATCH]]
            vectors += list(_encode(self._model.get_text_features, rows))
        return np.array(vectors[: len(words)])


def _encode(encoder: Any, inputs: Any) -> Vectors:
    import torch

    with torch.inference_mode():
        encoded = encoder(torch.as_tensor(inputs)).pooler_output
        vectors: Vectors = torch.nn.functional.normalize(encoded).numpy()
    return vectors


DEFAULT_MODEL = "google/siglip-base-patch16-224"
MODEL_VARIABLE = "GOLDSTD_SIGLIP"

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", "tokenizer.json", _WEIGHTS)
_VERSION = 1
"""Raised whenever the same weights would give other vectors."""


class ModelUnavailable(Exception):
    """A model cannot be used for any item. The message says what to do."""


def missing() -> str:
    """What must be installed or put right before SigLIP can run; empty if nothing."""
    if not (find_spec("torch") and find_spec("transformers")):
        return 'The vision extra is missing. In your clone, run: pip install ".[vision]"'
    source = _source()
    folder = Path(source).expanduser()
    means_a_folder = folder.is_dir() or folder.is_absolute() or source.startswith(".")
    lacking = [name for name in _FILES if not (folder / name).is_file()]
    if means_a_folder and lacking:
        return (
            f"{MODEL_VARIABLE} names the folder {source}, which has no {', '.join(lacking)}. "
            f"Copy the files of {DEFAULT_MODEL} there, or unset the variable to download them."
        )
    return ""


class Embeddings:
    """Unit vectors, whose dot product says how well a word or an image matches an image."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with (folder / _WEIGHTS).open("rb") as weights:
            digest = hashlib.file_digest(weights, "sha256").hexdigest()
        self.fingerprint = f"{digest[:16]}-{_VERSION}"
        """The same for the same weights, whether they came by name or from a folder."""

    def of_picture(self, picture: Picture) -> Vectors:
        vector: Vectors = stored_vectors(
            self._store(f"images-{PIXELS_VERSION}"),
            [picture.sha256],
            lambda _: self._network.encode_image(upright_rgb(picture.read(), LARGEST_SIDE)),
        )[0]
        return vector

    def of_words(self, words: Sequence[str]) -> Vectors:
        return stored_vectors(
            self._store("words"), words, lambda new: self._network.encode_words(new)
        )

    def _store(self, kind: str) -> Path:
        return cache_folder("siglip", self.fingerprint) / f"{kind}.sqlite3"

    @cached_property
    def _network(self) -> Network:
        # PyTorch takes seconds to import, and is not needed if every vector is on disk.
        return Network(self._folder)


def load_embeddings() -> Embeddings:
    """Those of the model that `GOLDSTD_SIGLIP` names: a folder, or a name on Hugging Face."""
    if fault := missing():
        raise ModelUnavailable(f"SigLIP cannot run. {fault}")
    return _load(_source())


def embed_picture(picture: Picture) -> Vectors:
    return load_embeddings().of_picture(picture)


def _source() -> str:
    return os.environ.get(MODEL_VARIABLE, "").strip() or DEFAULT_MODEL


@cache
def _load(source: str) -> Embeddings:
    folder = Path(source).expanduser()
    return Embeddings(folder if folder.is_dir() else _download(source))


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # A copy that is here already needs no network, and cannot change in the middle of a study.
    copies = [try_to_load_from_cache(name, file) for file in _FILES]
    if all(isinstance(copy, str) for copy in copies):
        return Path(str(copies[0])).parent
    try:
        # By name, as a mirror may not list a repository. All must be of one revision.
        [folder] = {Path(hf_hub_download(name, file)).parent for file in _FILES}
    except (OSError, ValueError) as error:
        raise ModelUnavailable(
            f"The model “{name}” could not be downloaded from Hugging Face. Check its name and "
            f"the connection, or set {MODEL_VARIABLE} to a folder with its {', '.join(_FILES)}."
        ) from error
    return folder
