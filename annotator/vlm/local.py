"""An open model on this machine's processor. Only here is PyTorch imported, and late."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from annotator.vision.embeddings import ModelUnavailable
from annotator.vlm import GoOn, NoReply, Outcomes, Question, Reply

MODELS = ("HuggingFaceTB/SmolVLM-500M-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct")
JUDGE_PROMPT = "Answer yes or no. Is this a correct keyword for something in the image: {word}?"
_LEAST_LOG_ODDS = -1.5
"""Of yes against no, for a word to fit. It and the prompt were chosen on COCO's train2017."""
BATCH = 16
_IMAGES_KEPT = 500
# SmolVLM would otherwise enlarge each image, and look at up to 17 tiles of it.
_ONE_TILE = {"do_image_splitting": False, "size": {"longest_edge": 512}}


def missing() -> str:
    if find_spec("torch") and find_spec("transformers"):
        return ""
    return (
        "Without an endpoint, vlm needs the vision extra. "
        'In your clone of goldstd, run: pip install ".[vision]"'
    )


def ask(questions: Iterable[Question], go_on: GoOn, *, in_batches: bool) -> Outcomes:
    """Questions to SmolVLM that differ only in their pictures may go `in_batches`, for speed.

    A matrix product rounds differently for different shapes. So a batch is always filled to the
    same size and never padded, and a reply does not depend on its neighbours (rule 9).
    """
    rows, wording = BATCH if in_batches else 1, attrgetter("model", "text")
    for (name, _), alike in groupby(sorted(questions, key=wording), wording):
        network = _load(name)
        prepare = network.embed if in_batches else network.encode
        while go_on() and (batch := list(islice(alike, rows))):
            encoded = {}
            for question in batch:
                try:
                    if not question.words:
                        encoded[question] = prepare(question)
                    elif go_on():
                        yield question, network.judge(question)
                except (OSError, ValueError, RuntimeError) as error:
                    yield question, NoReply(f"{type(error).__name__}: {error}")
            if encoded:
                replies = network.generate(batch[0], list(encoded.values()), rows)
                yield from zip(encoded, replies, strict=False)
        if not go_on():
            return


class _Network:
    def __init__(self, name: str, *, download: bool) -> None:
        import torch
        from transformers import AutoModelForImageTextToText, AutoProcessor
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        # A processor without bfloat16 instructions emulates them, many times more slowly.
        has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
        self._name = name
        self._tiling = _ONE_TILE if name in MODELS else {"do_image_splitting": False}
        self._seen: dict[str, Any] = {}
        self._processor: Any = AutoProcessor.from_pretrained(name, local_files_only=not download)
        self._model: Any = AutoModelForImageTextToText.from_pretrained(
            name,
            dtype=torch.bfloat16 if has_bfloat16 else torch.float32,
            use_safetensors=True,
            local_files_only=not download,
        ).eval()

    def encode(self, question: Question) -> Any:
        picture = [{"type": "image", "image": question.image()}] if question.picture else []
        return self._processor.apply_chat_template(
            [{"role": "user", "content": [*picture, {"type": "text", "text": question.text}]}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs=dict(self._tiling),
        ).to(self._model.dtype)

    def embed(self, question: Question) -> Any:
        """With the image already looked at, which is most of the work and serves every prompt."""
        import torch

        assert question.picture
        given, model, image = self.encode(question), self._model, question.picture.sha256
        tokens = given["input_ids"]
        with torch.inference_mode():
            if image not in self._seen:
                seen = model.get_image_features(given["pixel_values"]).pooler_output
                self._seen = dict([*self._seen.items(), (image, seen[0])][-_IMAGES_KEPT:])
            embedded = model.get_input_embeddings()(tokens)
            embedded[tokens == model.config.image_token_id] = self._seen[image]
        mask = given["attention_mask"]
        return {"input_ids": tokens, "inputs_embeds": embedded, "attention_mask": mask}

    def judge(self, question: Question) -> Reply:
        """Which words fit, as a JSON object."""
        verdicts = {word: odds > _LEAST_LOG_ODDS for word, odds in self.log_odds(question).items()}
        return Reply(json.dumps(verdicts), self._name, None, None, cut_off=False)

    def log_odds(self, question: Question) -> dict[str, float]:
        """The image is read once. Each word goes on from there, alone (rule 9)."""
        import torch
        from transformers import DynamicCache

        model, processor = self._model, self._processor
        if model.config.model_type != "idefics3":
            raise ModelUnavailable(
                f"The model “{self._name}” cannot judge on this machine: only SmolVLM can. "
                "Serve it at an endpoint, or leave the model out."
            )
        content = [{"type": "image"}, {"type": "text", "text": question.text}]
        before, after = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        ).split(" {word}")
        opening = processor(question.image(), before, return_tensors="pt", **self._tiling)
        tokens = partial(processor.tokenizer.encode, add_special_tokens=False)
        (yes,), (no,) = tokens(" Yes"), tokens(" No")
        cache, odds = DynamicCache(), {}
        # The cache goes by its place, since versions of transformers differ on its name.
        with torch.inference_mode():
            model.model(opening["input_ids"], None, None, cache, None, opening["pixel_values"])
            for word in question.words:
                rest = tokens(f" {word}", split_special_tokens=True) + tokens(after)
                logits = model(torch.tensor([rest]), None, None, cache, logits_to_keep=1).logits
                cache.crop(-len(rest))
                odds[word] = float(logits[0, -1, yes] - logits[0, -1, no])
        return odds

    def generate(self, asked: Question, inputs: Sequence[Any], rows: int) -> list[Reply]:
        import torch

        filled = [*inputs, *[inputs[0]] * (rows - len(inputs))]
        batch = {name: torch.cat([each[name] for each in filled]) for name in inputs[0]}
        drawn = {"do_sample": True, "temperature": asked.temperature}
        torch.manual_seed(asked.seed)
        with torch.inference_mode():
            made = self._model.generate(
                **batch,
                **(drawn if asked.temperature else {"do_sample": False}),
                max_new_tokens=asked.max_tokens,
            )
        length = batch["input_ids"].shape[1]
        return [self._reply(row[length:], length) for row in made.tolist()]

    def _reply(self, tokens: list[int], prompt_tokens: int) -> Reply:
        ends = self._model.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        length = next((place for place, token in enumerate(tokens, 1) if token in ends), None)
        text = self._processor.decode(tokens[:length], skip_special_tokens=True).strip()
        return Reply(text, self._name, prompt_tokens, len(tokens[:length]), cut_off=not length)


@lru_cache(maxsize=1)
def _load(name: str) -> _Network:
    if fault := missing():
        raise ModelUnavailable(fault)
    try:
        try:
            # A copy that is here already needs no network, and cannot change during a study.
            return _Network(name, download=False)
        except OSError:
            return _Network(name, download=True)
    except (OSError, ValueError, ImportError) as error:
        raise ModelUnavailable(
            f"The model “{name}” could not be loaded. It must be a vision-language model on "
            f"Hugging Face, or a folder that holds one. {str(error).strip().splitlines()[0]}"
        ) from error
