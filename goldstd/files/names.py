"""How systems, words and items are named in a file, and finding the item that a name means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from goldstd.core.errors import Refusal
from goldstd.core.wording import listed
from goldstd.files.folders import folded, last_name
from goldstd.files.text import quoted

LONGEST_NAME = 60
_NOT_IN_A_TREC_FIELD = re.compile(r"[\s%\x00-\x1f\ufeff]|^#")
SKIP_ADVICE = "Correct it, or choose to skip items that are not in the study"
# Label Studio puts this before the name of a file that is uploaded to it.
_UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}-")
IMAGE_FILE = re.compile(r"\.(jpe?g|png|webp|gif|tiff?|avif|hei[cf])(?![a-z0-9])", re.I)
_SERVED = re.compile(r"\w+://|/data/(upload|local-files)/")


def check_system_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Refusal(f"A system's name is 1 to {LONGEST_NAME} printable characters.")
    return name


def image_stem(sha256: str) -> str:
    """An exported image's name. It tells nothing of the picture, and spells no split's name."""
    return sha256[:16]


def trec_field(text: str) -> str:
    """Percent-encoded where TREC's readers would split it, or take it for a comment."""
    return _NOT_IN_A_TREC_FIELD.sub(lambda found: quote(found[0]), text)


class KnownItem(NamedTuple):
    key: str
    blind_key: str
    image_name: str
    image_sha256: str
    source_url: str = ""
    folder: str = ""


class ItemNames:
    """By id, or else by an image's file name or address, if only one item has it."""

    def __init__(self, items: Iterable[tuple[int, KnownItem]], *, skip_unknown: bool) -> None:
        """Each item comes with the number, from 1, that stands for it."""
        self._skip_unknown = skip_unknown
        self._ids: dict[str, int] = {}
        self.keys: dict[int, str] = {}
        self._by_image: dict[str, list[int]] = defaultdict(list)
        self._by_upload: dict[str, list[int]] = defaultdict(list)
        self._by_source: dict[str, list[int]] = defaultdict(list)
        self._by_number: dict[str, list[int]] = defaultdict(list)
        self._folders: dict[int, str] = {}
        self._paths: dict[int, str] = {}
        for number, item in items:
            self.keys[number] = item.key
            self._ids[item.key] = number
            for other in (_composed(item.key), item.blind_key):
                self._ids.setdefault(other, number)
            exported = f"{image_stem(item.image_sha256)}.jpg"
            for name in set(map(last_name, (item.image_name, unquote(item.image_name), exported))):
                self._by_image[name].append(number)
            self._by_upload[_as_uploaded(last_name(item.image_name))].append(number)
            self._by_source[item.source_url].append(number)
            if item.folder:
                self._folders[number] = item.folder
            if digits := _number(item.key):
                self._by_number[digits].append(number)
        self.with_image = lru_cache(1000)(self._with_image)

    def with_id(self, name: str) -> int | None:
        # A data frame writes 7 as 7.0 once its column has a gap.
        whole = re.sub(r"^(\d+)\.0$", r"\1", name)
        return self._ids.get(name) or self._ids.get(_composed(name)) or self._ids.get(whole)

    def _with_image(self, name: str) -> list[int]:
        # As a path, then as a web address, then as in Label Studio's `/local-files/?d=cat.jpg`.
        path, _, query = name[:4000].partition("#")[0].partition("?")
        in_query = [value for _, value in parse_qsl(query) if "." in value]
        plain = [] if query and "://" in path else [name]
        files = list(filter(None, map(last_name, [*plain, unquote(path), *in_query])))
        uploads = (file[9:] for file in files if _UPLOAD_PREFIX.match(file))
        found = [
            *map(self._by_image.get, files),
            *(self._by_upload.get(_as_uploaded(file)) for file in uploads),
            self._by_source.get(name) if name else None,
        ]
        named = next(filter(None, found), [])
        folder = _folders_of(name)[-1:]
        there = [each for each in named if [last_name(self._folders.get(each, ""))] == folder]
        if not folder or _SERVED.match(name):  # A server may have folders of its own.
            return there or named
        return there or [each for each in named if each not in self._folders]

    def matching(self, name: str) -> list[int]:
        if item_id := self.with_id(name):
            return [item_id]
        return self.with_image(name) or self._by_number.get(_number(name), [])

    def find(self, where: str, name: str) -> int | None:
        """None if there is no such item, and that is allowed."""
        return self.one_of(where, name, self.matching(name))

    def one_of(self, where: str, name: str, found: list[int]) -> int | None:
        if len(found) > 1:
            sharing = "have the number" if _number(name) else "have an image named"
            raise Refusal(
                f"{where}: {len(found)} items {sharing} {quoted(name)}, such as "
                f"{self.key(found[0])} and {self.key(found[1])}. Give the item's id instead"
            )
        if not name:
            raise Refusal(f"{where}: names no item")
        if not found and not self._skip_unknown:
            ids = listed(map(self.key, islice(self.keys, 2)))
            raise Refusal(f"{where}: {unknown_item(name)}. Ids here include {ids}. {SKIP_ADVICE}")
        if found and _folders_of(name) and not _SERVED.match(name):
            first = self._paths.setdefault(found[0], name)
            pairs = zip(reversed(_folders_of(first)), reversed(_folders_of(name)), strict=False)
            if any(one != other for one, other in pairs):
                raise Refusal(
                    f"{where}: {quoted(name)} and {quoted(first)} are in different folders, but "
                    f"only the item {self.key(found[0])} has that file name. Give the item's id"
                )
        return found[0] if found else None

    def key(self, item_id: int) -> str:
        """For messages."""
        return quoted(self.keys[item_id])


def unknown_item(name: str) -> str:
    shown = name if len(name) <= 80 else name.partition("?")[0].rpartition("/")[2]
    return f"no item has the id or image name {quoted(shown or name)}"


def _number(name: str) -> str:
    """Without the leading zeros, which a spreadsheet drops. Empty if it is no whole number."""
    number = re.fullmatch(r"([0-9]+)(\.0)?", name)
    return (number[1].lstrip("0") or "0") if number else ""


def _folders_of(path: str) -> list[str]:
    *folders, _ = folded(unquote(path)).replace("\\", "/").split("/")
    return [folder for folder in folders if folder not in ("", ".", "..")]


def _as_uploaded(name: str) -> str:
    """Label Studio stores "brown dog (1).jpg" as "brown_dog_1.jpg", by Django's rule."""
    return re.sub(r"[^-\w.]", "", name.strip().replace(" ", "_"))


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
