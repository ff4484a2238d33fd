"""The options that `release` and `share_version` share."""

from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from goldstd.errors import Refusal
from goldstd.models import Study, Version
from goldstd.release.details import Details
from goldstd.results.versions.freezing import clean_name
from goldstd.wording import listed


def add_release_options(parser: ArgumentParser) -> None:
    parser.add_argument("study")
    parser.add_argument("name", metavar="version", help="the name that it was frozen under")
    for each in fields(Details):
        flag, about = "--" + each.name.replace("_", "-"), each.metadata
        told = f"{about['label']}. {about['help_text']}"
        if each.name == "authors":
            told = "“Family name, Given names”; repeat it for each author"
            parser.add_argument("--author", action="append", default=[], metavar="NAME", help=told)
        elif each.name == "fields":
            told = "a column of the items to publish; repeat it for each (default: none)"
            parser.add_argument(
                "--field", dest="fields", action="append", default=[], metavar="NAME", help=told
            )
        elif "longest" in about:
            spellings = [flag] + ["--license"] * (each.name == "licence")
            parser.add_argument(*spellings, default="", metavar="TEXT", help=told)
        else:
            parser.add_argument(flag, action="store_true", help=told)


def details_in(options: dict[str, Any]) -> Details:
    given: dict[str, Any] = options | {"authors": "\n".join(options["author"])}
    return Details(**{each.name: given[each.name] for each in fields(Details)}).cleaned()


def find_version(study: Study, name: str) -> Version:
    if version := study.versions.filter(name=clean_name(name)).first():
        return version
    known = listed(study.versions.order_by("frozen").values_list("name", flat=True))
    hint = f"It has {known}." if known else f"`goldstd freeze {study.name} NAME` makes one."
    raise Refusal(f"This study has no frozen version called “{name}”. {hint}")
