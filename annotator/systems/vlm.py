"""The keywords of a vision-language model's reply to a prompt."""

from collections.abc import Mapping
from typing import Any

from annotator.document import Document, Ranking
from annotator.systems.base import ANY_TEXT, Parameter, Setup, System, best_first
from annotator.vlm import NoReply, prompts
from annotator.vlm.local import MODELS, missing


class _Vlm(System):
    def text_needed(self, parameters: Mapping[str, Any]) -> tuple[str, ...]:
        return ANY_TEXT if parameters.get("sees") == "page" else ()


def rank(document: Document, setup: Setup) -> Ranking:
    """One request, of which nothing is kept. A study asks side by side, and stores the replies."""
    settings = prompts.completed(SYSTEM.settings(setup.parameters), setup.language)
    if document.picture is None and settings["sees"] == "image":
        return Ranking(())
    [(_, reply)] = prompts.ask([prompts.question_about(document, settings, setup.seed)], settings)
    if isinstance(reply, NoReply):
        raise reply
    words = prompts.keywords_of(
        reply.text, reply.cut_off, settings["reply"], setup.word_classes, setup.language
    )
    return best_first({word: 1 / place for place, word in enumerate(words, 1)})


SYSTEM: System = _Vlm(
    name="vlm",
    summary="A vision-language model with your prompt, on this machine or behind an endpoint.",
    rank=rank,
    version=2,
    parameters={
        "endpoint": Parameter("", "An OpenAI-compatible address. With none, the model runs here."),
        "model": Parameter(
            "", f"Its name at the endpoint. On this machine the default is {MODELS[0]}."
        ),
        "prompt": Parameter("", "By default it asks for a caption or for keywords, to suit."),
        "sees": Parameter(
            "image", "The page is the title, text and caption.", ("image", "page", "both")
        ),
        "reply": Parameter(
            "auto",
            "A description has its keywords extracted. “auto” expects one from a model that runs "
            "here or is asked to describe, and otherwise a list. Choose “keyword” if your "
            "prompt asks for only one or two.",
            ("auto", "list", "keyword", "description"),
        ),
        "max_tokens": Parameter(
            0, "The longest reply. 0 means 32 here, and an endpoint's own limit.", (), 0, 100_000
        ),
        "temperature": Parameter(0.0, "0 takes the likeliest word each time.", (), 0, 2),
        "text_words": Parameter(
            1000, "How many words of the text it sees, nearest to the image.", (), 0, 100_000
        ),
        "concurrency": Parameter(8, "How many requests an endpoint gets at once.", (), 1, 64),
        "timeout": Parameter(120.0, "Seconds to wait for an endpoint's next reply.", (), 0.1, 3600),
    },
    slow=True,
    any_language=True,
    missing=missing,
)
