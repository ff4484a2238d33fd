"""Where all that can be rebuilt is kept, and building a folder that nobody sees half of."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cache_folder(*parts: str) -> Path:
    """A folder under `GOLDSTD_CACHE`, or under the user's cache folder; made if need be."""
    folder = Path(os.environ.get("GOLDSTD_CACHE") or user_cache_path("goldstd"), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def built_once(name: str, build: Callable[[Path], None]) -> Path:
    """A folder in the cache. The first process to ask fills it, while the others wait."""
    folder = cache_folder() / name
    if not folder.exists():
        build_if_absent(folder, build)
    return folder


def build_if_absent(folder: Path, build: Callable[[Path], None]) -> bool:
    """Have `build` fill a draft, which then becomes `folder`. False if that is already in use."""
    folder = folder.resolve()
    lock = cache_folder("locks") / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    with FileLock(lock):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            return False
        draft = folder.with_name(f".{folder.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
        draft.mkdir(mode=0o755, parents=True)
        try:
            build(draft)
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return True
