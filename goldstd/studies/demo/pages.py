"""The demo's pages, as a manifest that is imported like anyone else's."""

import json
import shutil
import tomllib
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_ONLY_FOR_THE_DEMO = ("photo", "pictured", "related")


def demo_pages() -> list[dict[str, Any]]:
    text = files(__package__).joinpath("pages.toml").read_text(encoding="utf-8")
    return list(tomllib.loads(text)["page"])


def write_manifest(folder: Path) -> Path:
    manifest = folder / "items.jsonl"
    with manifest.open("w", encoding="utf-8") as rows:
        for page in demo_pages():
            photo = _photo(page["photo"])
            image = page["id"] + photo.suffix
            shutil.copyfile(photo, folder / image)
            row = {name: value for name, value in page.items() if name not in _ONLY_FOR_THE_DEMO}
            print(json.dumps({**row, "image": image}), file=rows)
    return manifest


def _photo(reference: str) -> Path:
    package, _, path = reference.partition(":")
    found = find_spec(package)  # Finding it is instant; importing it takes seconds.
    assert found
    assert found.origin
    return Path(found.origin).parent / path
