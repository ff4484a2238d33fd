"""SigLIP's two encoders (Zhai et al. 2023). PyTorch is optional and slow, so it is imported late.

A matrix product rounds differently for different shapes, so each encoder is always given the
same shape. A vector then does not depend on what else was asked for with it (rule 9). For the same
rule it stays in float32: bfloat16 is faster, but a CPU without it would get other vectors.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from annotator.vision.vector_store import Vectors

PROMPT = "a photo showing {}"
_WORDS_PER_BATCH = 4
_PADDING = "</s>"
"""SigLIP 1's. SigLIP 2's tokenizer names its own."""


class Network:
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
