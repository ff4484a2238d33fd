"""`index.json`, which says what a knowledge base's folder holds."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path


class KnowledgeError(Exception):
    """A knowledge base cannot be built or read. The message says why, and is meant for the user."""


FORMAT = "1.1"
"""The layout and the way of indexing, then the normaliser that made the terms."""

_NAME = "index.json"


@dataclass(frozen=True)
class Manifest:
    format: str
    articles: int
    concepts: int
    rarest_idf: float | None
    """The idf of a word that the base's frequency list lacks; None if it has no list."""
    sizes: dict[str, int]
    """Of each array's file, in bytes."""
    sha256: str
    """Of all the arrays."""


def write_manifest(folder: Path, articles: int, concepts: int, rarest_idf: float | None) -> None:
    digest, sizes = hashlib.sha256(f"{FORMAT} {rarest_idf}".encode()), {}
    for path in sorted(folder.iterdir()):
        sizes[path.name] = path.stat().st_size
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    manifest = Manifest(FORMAT, articles, concepts, rarest_idf, sizes, digest.hexdigest())
    (folder / _NAME).write_text(json.dumps(asdict(manifest), indent=2), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    if not (folder / _NAME).is_file():
        raise KnowledgeError(f"{folder} is not a knowledge base: it has no {_NAME}.")
    advice = "Delete the folder and build it again."
    try:
        fields = json.loads((folder / _NAME).read_bytes())
        if fields["format"] != FORMAT:
            raise KnowledgeError(
                f"The knowledge base in {folder} has format {fields['format']}, "
                f"and this version reads format {FORMAT}. {advice}"
            )
        manifest = Manifest(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise KnowledgeError(f"{folder / _NAME} is damaged. {advice}") from error
    for name, size in manifest.sizes.items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise KnowledgeError(f"{folder / name} is missing or incomplete. {advice}")
    return manifest
