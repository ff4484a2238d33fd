"""From the settings of `vlm` or a judge to questions, to whoever answers them, and to keywords."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from annotator.document import Document, WordClasses
from annotator.text import Language
from annotator.text.replies import (
    NotUnderstood,
    described_keywords,
    is_other_script,
    listed_keywords,
)
from annotator.text.tokens import around_image
from annotator.vlm import Fault, GoOn, Outcomes, Question, address, local

CAPTION_PROMPT = "Describe this photo in one short sentence."
LIST_PROMPT = (
    "List up to 20 keywords for the image, the most important first. "
    "Reply with the keywords alone, separated by commas."
)
NAME_PROMPT = "Give one keyword for the image. Reply with the keyword alone."
JUDGE_PROMPT = (
    "For each word below, say whether it is a good keyword for this image. The words are in "
    "{language} and in random order. Any number of them may fit, or none. Reply with a JSON "
    "object alone, which has each word exactly as it is written here, with true or false."
)
PACE = ("concurrency", "timeout")
"""The settings that change no reply."""
LOCAL_TOKENS = 32

_KEYWORDS = {"keywords": {"type": "array", "items": {"type": "string"}}}
_ASKS_FOR_PROSE = re.compile(
    r"(?is)(?!.*\b(keyword|tag|list|comma|json|words?\b)).*\b(describe|caption)\b"
)


def completed(settings: Mapping[str, Any], language: Language) -> dict[str, Any]:
    """With each default that depends on the others spelt out, as a run records it."""
    where = settings["endpoint"].strip() and address(settings["endpoint"])
    model = settings["model"].strip() or ("" if where else local.MODELS[0])
    if not language.is_english and not where and model in local.MODELS:
        raise ValueError(
            f"{model} knows only English, and this study is in {language.name}. "
            "Give an endpoint, or another model."
        )
    if not where and (fault := local.missing()):
        raise ValueError(fault)
    prompt = settings["prompt"].replace("\r\n", "\n").strip()
    form = settings["reply"]
    if form == "auto":
        can_list = where or not language.is_english
        form = "list" if can_list and not _ASKS_FOR_PROSE.match(prompt) else "description"
    prompt = prompt or {"description": CAPTION_PROMPT, "keyword": NAME_PROMPT}.get(
        form, LIST_PROMPT
    )
    if not language.is_english:
        if form == "description":
            raise ValueError(
                "Keywords can be extracted from a description only in English, and this study is "
                f"in {language.name}. Ask the model for a list of keywords."
            )
        if language.name not in prompt:
            prompt += f" Write every keyword in {language.name}."
    return {
        **settings,
        "endpoint": where,
        "model": model,
        "prompt": prompt,
        "reply": form,
        "max_tokens": settings["max_tokens"] or (0 if where else LOCAL_TOKENS),
    }


def question_about(document: Document, settings: Mapping[str, Any], seed: int) -> Question:
    sees, text = settings["sees"], settings["prompt"]
    if sees != "image" and (document.title or document.text or document.caption):
        page = _page_text(document, settings["text_words"])
        text = f"This is the page that the image is on.\n\n<page>\n{page}\n</page>\n\n{text}"
    return Question(
        settings["endpoint"],
        settings["model"],
        text,
        None if sees == "page" else document.picture,
        settings["max_tokens"],
        float(settings["temperature"]),
        seed if settings["temperature"] else 0,
        _schema(_KEYWORDS) if settings["endpoint"] and settings["reply"] != "description" else "",
    )


def question_on(words: Sequence[str], document: Document, settings: Mapping[str, Any]) -> Question:
    """For a judge: whether each of the words fits."""
    question = replace(question_about(document, settings, 0), words=tuple(words))
    if not question.endpoint:
        return question
    text = f"{question.text}\n\n{json.dumps(words, ensure_ascii=False)}"
    return replace(question, text=text, schema=_schema({w: {"type": "boolean"} for w in words}))


def _schema(properties: Mapping[str, Any]) -> str:
    strict = {"required": list(properties), "additionalProperties": False}
    return json.dumps({"type": "object", "properties": properties, **strict})


def _page_text(document: Document, most_words: int) -> str:
    """The title, the caption and the words nearest to the image, with its place marked."""
    before, after = ("\n\n".join(side).split(" ") for side in around_image(document))
    kept_before = min(len(before), max(most_words // 2, most_words - len(after)))
    lines = [
        document.title and f"Title: {document.title}",
        " ".join(before[len(before) - kept_before :]),
        "[The image stands here.]",
        document.caption and f"Caption: {document.caption}",
        " ".join(after[: most_words - kept_before]),
    ]
    return "\n\n".join(filter(None, lines))


def keywords_of(
    text: str, cut_off: bool, form: str, word_classes: WordClasses, language: Language
) -> list[str]:
    """It raises `NotUnderstood` (rule 19)."""
    if form == "description":
        return described_keywords(text, word_classes, language)
    words = listed_keywords(text, language, cut_off=cut_off, several=form == "list")
    if is_other_script(words, language):
        raise NotUnderstood(text, f"is in another script than {language.name}")
    return words


def ask(
    questions: Iterable[Question],
    settings: Mapping[str, Any],
    go_on: GoOn = lambda: True,
    fault: Fault = lambda *_: "",
    *,
    is_proven: bool = False,
    key: str = "",
) -> Outcomes:
    if where := settings["endpoint"]:
        from annotator.vlm.endpoint import Client  # urllib3 is slow to import

        client = Client(where, key, **{name: settings[name] for name in PACE})
        return client.ask(questions, go_on, fault, is_proven=is_proven)
    # Other models give images of different shapes different numbers of tokens.
    is_regular = settings["sees"] == "image" and settings["model"] in local.MODELS
    return local.ask(questions, go_on, in_batches=is_regular and not settings["temperature"])
