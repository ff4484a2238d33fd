"""What a model is asked, and what it answers, whatever the question is about."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from PIL import Image

from annotator.document import Picture
from annotator.vision.pixels import upright_rgb

_LONGEST_SIDE = 1024


def address(typed: str) -> str:
    """An endpoint's base address in one spelling. The error never repeats a possible secret."""
    try:
        parts = urlsplit(typed.strip())
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not typed.strip().isprintable() or " " in typed.strip():
        raise ValueError("An endpoint is an address such as http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            "An endpoint's address is stored with the run, so it cannot hold a password or a "
            "query. Give the key apart from it, on the Endpoints page or in OPENAI_API_KEY."
        )
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/chat/completions')}"


@dataclass(frozen=True)
class Question:
    """All that decides a reply."""

    endpoint: str
    model: str
    text: str
    picture: Picture | None
    max_tokens: int
    temperature: float
    seed: int
    schema: str = ""
    """A JSON schema for the reply, which a server may refuse or ignore."""
    words: tuple[str, ...] = ()
    """Words to judge. The local model is asked `text` about each, in place of `{word}`."""

    @property
    def key(self) -> str:
        decisive = {**vars(self), "picture": self.picture and self.picture.sha256}
        for later in ("schema", "words"):
            if not decisive[later]:  # Stored replies have their keys without it.
                del decisive[later]
        return hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()

    def image(self) -> Image.Image:
        """Pixels alone: the file's name and metadata may hold the alt text (rule 8)."""
        assert self.picture
        return upright_rgb(self.picture.read(), _LONGEST_SIDE)


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    """As the server names it, which is often more exact than what was asked for."""
    prompt_tokens: int | None
    reply_tokens: int | None
    cut_off: bool
    refused: Sequence[str] = ()
    """The parameters that the server would not take."""


class NoReply(Exception):
    """One question failed, and others may not."""


Outcomes = Iterator[tuple[Question, Reply | NoReply]]
GoOn = Callable[[], bool]
"""Asked often. After a no, only the replies that are already on their way still come."""
Fault = Callable[[Question, str, bool], str]
"""Why a reply's text, cut off or not, is of no use; empty if it is of use."""
