"""Where everything that can be rebuilt is kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(*parts: str) -> Path:
    """A folder under `GOLDSTD_CACHE`, or under the user's cache folder; made if need be."""
    folder = Path(os.environ.get("GOLDSTD_CACHE") or user_cache_path("goldstd"), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
