"""What only the researcher can say about a release. The form, API and command are made from it."""

import re
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from goldstd.errors import Refusal
from goldstd.storable import check_storable

LINE, PARAGRAPHS = 300, 5000
_OTHERS = "Any other release has them."
_SPDX = (
    "CC-BY-4.0 CC-BY-SA-4.0 CC-BY-NC-4.0 CC-BY-NC-SA-4.0 CC-BY-ND-4.0 CC-BY-NC-ND-4.0 CC0-1.0 "
    "ODbL-1.0 ODC-By-1.0 PDDL-1.0 CDLA-Permissive-2.0 MIT Apache-2.0"
)
_DOI = re.compile(r"(?:https?://(?:dx\.)?doi\.org/|doi:\s*)?(10\.\d{4,9}/[-\w.:;()/]+)", re.ASCII)
_WEB = re.compile(r"https?://[\w.-]+(:\d+)?(/[-\w.~:/?#@!$&'()*+,;=%]*)?", re.ASCII)


def _text(label: str, help_text: str, longest: int = PARAGRAPHS) -> Any:
    return field(default="", metadata={"label": label, "help_text": help_text, "longest": longest})


def _option(label: str, help_text: str) -> Any:
    return field(default=False, metadata={"label": label, "help_text": help_text})


class Author(NamedTuple):
    family: str
    given: str
    """Empty where the name was not parted by a comma, as an organisation's is not."""

    def __str__(self) -> str:
        return f"{self.given} {self.family}".strip()


@dataclass(frozen=True)
class Details:
    title: str = _text("Title", "By default, the study's.", LINE)
    authors: str = _text("Authors", "One a line, as “Family name, Given names”.")
    licence: str = _text(
        "Licence", "Of the golds and runs, such as CC BY 4.0. Each image keeps its own.", LINE
    )
    purpose: str = _text("Purpose", "What it was made for.")
    address: str = _text("DOI or web address", "Where it will be published.", LINE)
    contact: str = _text("Contact", "Who looks after it, and how to reach them.", LINE)
    people: str = _text("Who answered", "Such as countries and languages. Name nobody.")
    consent: str = _text("Consent and ethical review", "What the study itself has not recorded.")
    pay: str = _text("Pay", "What the study itself has not recorded.")
    limitations: str = _text("Limitations", "What it lacks, and uses that it does not suit.")
    biases: str = _text("Biases", "Who or what its images and people under-represent.")
    impact: str = _text("Social impact", "The good and the harm that it could do.")
    fields: list[str] = field(
        default_factory=list,
        metadata={"label": "Columns", "help_text": "The items' own columns to publish."},
    )
    anonymous: bool = _option(
        "Leave out the authors, for blind review",
        "Also their contact and address, the study's name and title, and the parts below.",
    )
    keep_names: bool = _option("Keep the version's and systems' names in a blind review", _OTHERS)
    keep_settings: bool = _option("Keep the prompts and models in a blind review", _OTHERS)
    keep_consent: bool = _option("Keep the consent and instructions in a blind review", _OTHERS)
    no_images: bool = _option("Leave out the images", "The golds and scores stay.")
    no_texts: bool = _option(
        "Leave out the texts", "Titles, page texts, captions and alt texts. Their keywords stay."
    )
    licensed_only: bool = _option(
        "Leave out the image and texts of each item with no licence", "Its keywords stay."
    )

    def cleaned(self) -> Self:
        """The same however it was typed, and without what a blind review must not see."""
        texts: dict[str, Any] = {}
        for each in fields(self):
            if longest := each.metadata.get("longest"):
                typed, label = getattr(self, each.name), each.metadata["label"]
                check_storable(typed, f"“{label}”")
                if len(typed) > longest:
                    raise Refusal(f"“{label}” can have {longest:,} characters at most.")
                lines = [" ".join(line.split()) for line in typed.strip().splitlines()]
                texts[each.name] = (" " if longest == LINE else "\n").join(lines)
        clean = replace(self, **texts, fields=sorted(set(self.fields)))
        if clean.address and not clean.url:
            raise Refusal(
                f"“{clean.address[:80]}” is neither a DOI, such as 10.5281/zenodo.123, nor a web "
                "address that starts with https://."
            )
        if self.hides_consent:
            clean = replace(clean, consent="")
        return replace(clean, authors="", contact="", address="") if self.anonymous else clean

    @property
    def hides_consent(self) -> bool:
        return self.anonymous and not self.keep_consent

    @property
    def named(self) -> list[Author]:
        parts = (line.partition(",") for line in re.split(r"[\n;]", self.authors))
        authors = (Author(family.strip(), given.strip()) for family, _, given in parts)
        return list(dict.fromkeys(author for author in authors if author.family))

    @property
    def spdx(self) -> str | None:
        """The licence's standard name, if it is a well-known one."""
        typed = _letters(self.licence)
        return next((name for name in _SPDX.split() if _letters(name) == typed), None)

    @property
    def licence_url(self) -> str | None:
        if self.spdx:
            return f"https://spdx.org/licenses/{self.spdx}.html"
        return self.licence if _WEB.fullmatch(self.licence) else None

    @property
    def doi(self) -> str | None:
        return found[1] if (found := _DOI.fullmatch(self.address)) else None

    @property
    def url(self) -> str | None:
        if self.doi:
            return f"https://doi.org/{self.doi}"
        return self.address if _WEB.fullmatch(self.address) else None


def _letters(name: str) -> str:
    return re.sub(r"\W", "", name).casefold()
