"""Making a folder so that no process ever sees half of it."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from annotator.cache import cache_folder


@contextmanager
def whole_or_nothing(folder: Path) -> Iterator[Path]:
    """Yield a draft folder, which becomes `folder` only if the block finishes."""
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}.draft")
    draft.mkdir(mode=0o755, parents=True)
    try:
        yield draft
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def built_once(name: str, build: Callable[[Path], None]) -> Path:
    """A folder in the cache. The first process to ask fills it, while the others wait."""
    folder = cache_folder() / name
    if not folder.exists():
        with FileLock(cache_folder() / f"{name}.lock"):
            if not folder.exists():
                with whole_or_nothing(folder) as draft:
                    build(draft)
    return folder
