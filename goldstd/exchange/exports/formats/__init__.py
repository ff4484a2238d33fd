"""The registry. A new format is a module that defines `FORMAT`, and its name in `NAMES`."""

from importlib import import_module

from goldstd.exchange.exports.format import Format

NAMES = (
    "csv",
    "answers",
    "runs",
    "json",
    "inputs",
    "trec",
    "imagefolder",
    "crowd-kit",
    "bundle",
)


def get_format(name: str) -> Format:
    found: Format = import_module(f"{__name__}.{name.replace('-', '_')}").FORMAT
    return found
