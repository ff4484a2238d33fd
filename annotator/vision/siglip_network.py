"""SigLIP's two encoders (Zhai et al. 2023). Only this module imports PyTorch.

A matrix product rounds differently for different shapes, so each encoder is always given the
same shape. A vector then does not depend on what else was asked for with it (rule 9).
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from transformers import SiglipModel
from transformers.utils import logging

from annotator.vision.vector_store import Vectors

PROMPT = "a photo showing {}"
_WORDS_PER_BATCH = 4
_PADDING = "</s>"


class Network:
    def __init__(self, folder: Path) -> None:
        # The library would warn of settings that SigLIP does not use, and draw a progress bar.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._model: Any = SiglipModel.from_pretrained(folder, use_safetensors=True).eval()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # The model works out the meaning in the padding, so a shorter row gives another vector.
        length = self._model.config.text_config.max_position_embeddings
        self._tokenizer.enable_truncation(length)
        self._tokenizer.enable_padding(length=length, pad_id=self._tokenizer.token_to_id(_PADDING))

    def encode_image(self, image: Image.Image) -> Vectors:
        """One row, for an RGB image."""
        side = self._model.config.vision_config.image_size
        resized = image.resize((side, side), Image.Resampling.BICUBIC)
        pixels = torch.from_numpy(np.asarray(resized, dtype=np.float32) / 127.5 - 1)
        return _encode(self._model.vision_model, pixels.permute(2, 0, 1)[None])

    def encode_words(self, words: Sequence[str]) -> Vectors:
        filled = [*words, *[""] * (-len(words) % _WORDS_PER_BATCH)]
        tokens = torch.tensor([self._tokenizer.encode(PROMPT.format(word)).ids for word in filled])
        batches = tokens.split(_WORDS_PER_BATCH)
        return np.vstack([_encode(self._model.text_model, rows) for rows in batches])[: len(words)]


def _encode(encoder: Any, inputs: torch.Tensor) -> Vectors:
    with torch.inference_mode():
        vectors: Vectors = torch.nn.functional.normalize(encoder(inputs).pooler_output).numpy()
    return vectors
