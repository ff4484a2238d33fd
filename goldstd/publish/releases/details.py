"""What only the researcher can say about a release. The form, API and command are made from it."""

import re
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from goldstd.core.errors import Refusal
from goldstd.core.options import add_flags, filled, option, options_of

_SPDX = (
    "CC-BY-4.0 CC-BY-SA-4.0 CC-BY-NC-4.0 CC-BY-NC-SA-4.0 CC-BY-ND-4.0 CC-BY-NC-ND-4.0 CC0-1.0 "
    "ODbL-1.0 ODC-By-1.0 PDDL-1.0 CDLA-Permissive-2.0 MIT Apache-2.0"
)
_DOI = re.compile(r"(?:https?://(?:dx\.)?doi\.org/|doi:\s*)?(10\.\d{4,9}/[-\w.:;()/]+)", re.ASCII)
_WEB = re.compile(r"https?://[\w.-]+(:\d+)?(/[-\w.~:/?#@!$&'()*+,;=%]*)?", re.ASCII)


def _line(label: str, help_text: str, **about: Any) -> Any:
    return option("", help_text, label=label, longest=300, metavar="TEXT", **about)


def _text(label: str, help_text: str) -> Any:
    return option("", help_text, label=label, longest=5000, metavar="TEXT", rows=3)


def _option(label: str, help_text: str = "Any other release has them.") -> Any:
    return option(False, help_text, label=label)


class Author(NamedTuple):
    family: str
    given: str
    """Empty where the name was not parted by a comma, as an organisation's is not."""

    def __str__(self) -> str:
        return f"{self.given} {self.family}".strip()


@dataclass(frozen=True)
class Details:
    title: str = _line("Title", "By default, the study's.")
    authors: str = _text("Authors", "One a line, as “Family name, Given names”.")
    licence: str = _line(
        "Licence",
        "Of the golds and runs, such as CC BY 4.0. Each image keeps its own.",
        flags=["--licence", "--license"],
    )
    purpose: str = _text("Purpose", "What it was made for.")
    address: str = _line("DOI or web address", "Where it will be published.")
    contact: str = _line("Contact", "Who looks after it, and how to reach them.")
    people: str = _text("Who answered", "Such as countries and languages. Name nobody.")
    consent: str = _text("Consent and ethical review", "What the study itself has not recorded.")
    pay: str = _text("Pay", "What the study itself has not recorded.")
    limitations: str = _text("Limitations", "What it lacks, and uses that it does not suit.")
    biases: str = _text("Biases", "Who or what its images and people under-represent.")
    impact: str = _text("Social impact", "The good and the harm that it could do.")
    fields: Sequence[str] = option(
        (), "One of the items' own columns to publish.", flags=["--field"], metavar="NAME"
    )
    anonymous: bool = _option(
        "Leave out the authors, for blind review",
        "Also their contact and address, the study's name and title, and the parts below.",
    )
    keep_names: bool = _option("Keep the version's and systems' names in a blind review")
    keep_settings: bool = _option("Keep the prompts and models in a blind review")
    keep_consent: bool = _option("Keep the consent and instructions in a blind review")
    no_images: bool = _option("Leave out the images", "The golds and scores stay.")
    no_texts: bool = _option(
        "Leave out the texts", "Titles, page texts, captions and alt texts. Their keywords stay."
    )
    licensed_only: bool = _option(
        "Leave out the image and texts of each item with no licence", "Its keywords stay."
    )

    def cleaned(self) -> "Details":
        """The same however it was typed, and without what a blind review must not see."""
        given: dict[str, Any] = {}
        for each in options_of(Details):
            given[each.name] = typed = getattr(self, each.name)
            if each.longest:
                lines = [" ".join(line.split()) for line in typed.strip().splitlines()]
                given[each.name] = ("\n" if each.rows else " ").join(lines)
        clean = replace(Details(**given), fields=sorted(set(self.fields)))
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
    def hides_names(self) -> bool:
        return self.anonymous and not self.keep_names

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


@dataclass(frozen=True)
class NewLink(Details):
    name: str = option("", "Only researchers see this.", label="Whom the link is for", longest=100)


def _letters(name: str) -> str:
    return re.sub(r"\W", "", name).casefold()


def add_release_flags(parser: ArgumentParser) -> None:
    """Those that `release` and `share_version` share."""
    parser.add_argument("study")
    parser.add_argument("name", metavar="version", help="the name that it was frozen under")
    told = "“Family name, Given names”; repeat it for each author"
    parser.add_argument("--author", action="append", default=[], metavar="NAME", help=told)
    add_flags(parser, Details, without=["authors"])


def details_in(options: dict[str, Any]) -> Details:
    return filled(Details, options | {"authors": "\n".join(options["author"])}).cleaned()
