"""Finding the item that a file means."""

import unicodedata
from collections import defaultdict
from pathlib import PurePosixPath

from goldstd.errors import Refusal
from goldstd.exchange.imports.findings import Findings, quoted
from goldstd.exchange.names import image_stem
from goldstd.models import Study


class ItemFinder:
    """By id, or else by an image's file name, if only one item has it."""

    def __init__(self, study: Study, findings: Findings, *, skip_unknown: bool) -> None:
        self._findings = findings
        self._skip_unknown = skip_unknown
        self._ids: dict[str, int] = {}
        self._by_image: dict[str, list[str]] = defaultdict(list)
        items = study.items.order_by("pk").values_list("pk", "key", "image_name", "image_sha256")
        for pk, key, image_name, sha256 in items:
            self._ids[key] = pk
            self._ids.setdefault(_composed(key), pk)
            for name in {_file_name(image_name), f"{image_stem(sha256)}.jpg"}:
                self._by_image[name].append(key)
        if not self._ids:
            raise Refusal("This study has no items yet. Import them first.")

    def find(self, where: str, *names: str) -> int | None:
        """The item that the first known name means. None if there is none, and that is allowed."""
        for name in filter(None, names):
            if item_id := self._ids.get(name) or self._ids.get(_composed(name)):
                return item_id
            keys = self._by_image.get(_file_name(name), [])
            if len(keys) == 1:
                return self._ids[keys[0]]
            if keys:
                raise Refusal(
                    f"{where}: {len(keys)} items have an image named {quoted(name)}, such as "
                    f"{quoted(keys[0])} and {quoted(keys[1])}. Give the item's id instead"
                )
        if not any(names):
            raise Refusal(f"{where}: names no item")
        unknown = f"no item has the id or image name {quoted(next(filter(None, names)))}"
        if not self._skip_unknown:
            raise Refusal(
                f"{where}: {unknown}. Correct it, or choose to skip unknown items (--skip-unknown)"
            )
        self._findings.warn("rows skipped for an unknown item", where, f"skipped, since {unknown}")
        return None


def _file_name(path: str) -> str:
    """As on Windows and macOS, backslashes, letter case and Unicode form do not matter."""
    return _composed(PurePosixPath(path.replace("\\", "/")).name).casefold()


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
