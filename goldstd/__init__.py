"""Gold standards for image keywords. `load` opens a release; the folders below are the app."""

import os as _os
import typing as _typing

if _typing.TYPE_CHECKING:
    from goldstd.publish.releases.notebook import Release

__all__ = ["load"]
__version__ = "0.1.0"


def load(path: str | _os.PathLike[str]) -> "Release":
    """Open a release's folder or zip, or a frozen version's file. It needs no Django set-up."""
    from goldstd.publish.releases.notebook import Release

    return Release(path)
