"""Small questions about HTML elements, and the addresses at which an `<img>` offers its picture."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import PurePosixPath
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

_NOT_TEXT = {"script", "style", "noscript", "template", "button"}
_BREAKS = {"br", "p", "div", "li", "cite", "small", "figcaption"}
# Hexadecimal with a digit, or a letter after a digit other than the x of a size.
_CODE = re.compile(r"(?=.*\d)[\da-f]{4,}|.*\d[a-wyz].*", re.IGNORECASE)
# "has-sidebar" is no sidebar, and "tag-navigation" says what a post is about.
_QUALIFIER = re.compile(r"(has|with|no|tag|category|format)[-_]")
_MOST_NODES_READ = 1000
_MOST_CHARACTERS_READ = 2000


def attribute(node: LexborNode | None, name: str) -> str:
    return (node.attributes.get(name) or "").strip() if node else ""


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """The enclosing elements, nearest first."""
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def labels(node: LexborNode) -> set[str]:
    """The words in an element's class, id and roles: "authorBio" is author and bio."""
    names = " ".join(attribute(node, name) for name in ("class", "id", "role", "itemprop"))
    return words(" ".join(name for name in names.split() if not _QUALIFIER.match(name)))


def words(name: str) -> set[str]:
    """Without generated codes, such as "b9ad" or "bxAdKq", which spell words by chance."""
    found = set()
    for part in re.findall(r"[A-Za-z\d]+", name):
        pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", re.sub(r"\d[\dx]*$", "", part))
        if not _CODE.fullmatch(part) and sum(len(piece) <= 2 for piece in pieces) < 2:
            found |= {piece.lower() for piece in pieces}
    return found


def is_visible_text(node: LexborNode) -> bool:
    return node.is_text_node and node.parent is not None and node.parent.tag not in _NOT_TEXT


def text_of(node: LexborNode) -> str:
    """Of a long element, only the start: titles and captions are short, and pages can be huge."""
    parts, length = [], 0
    for each in islice(node.traverse(include_text=True), _MOST_NODES_READ):
        if is_visible_text(each):
            parts.append(each.text_content or "")
            length += len(parts[-1].strip())
        elif each.tag in _BREAKS:
            parts.append(" ")
        if length > _MOST_CHARACTERS_READ:
            break
    return tidy("".join(parts))[:_MOST_CHARACTERS_READ]


def erase_text(elements: Iterable[LexborNode]) -> None:
    """Empty the elements of their text. They stay in the tree, where others may refer to them."""
    # The parser crashes on a node that is removed twice, or while it is being walked.
    texts = {
        node.mem_id: node
        for element in elements
        for node in element.traverse(include_text=True)
        if node.is_text_node
    }
    for node in texts.values():
        node.decompose()


def tidy(text: str) -> str:
    """One line, without soft hyphens and other invisible marks that would split a word."""
    visible = re.sub(r"[\0-\x08\xad\u200b\u2060\ufeff]", "", text)
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def letters(text: str) -> str:
    """Text as it is compared: no spacing, punctuation or case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text)).casefold()


# Scripts that load images late keep the real address in an attribute of their own naming.
_LAZY = re.compile(r"data-?(.*-)?(src|original|lazy|lazyload)")
_LOW_QUALITY = re.compile(r"low|thumb|placeholder|fallback")
_SRCSET_ENTRY = re.compile(r"([^\s,]\S*?)(?:,+(?:\s|$)|\s+([^,]*)|$)")
_STAND_IN = re.compile(
    r"(^|[/_.-])(placeholder|spacer|blank|transparent|pixel|1x1|lazy|loading|spinner)"
    r"([_-]?[\dx]+)?\.(gif|png|jpe?g)$|\.svg$",
    re.IGNORECASE,
)
_SHORTEST_DATA_URI = 300


def addresses_of(image: LexborNode) -> tuple[str, ...]:
    """Best first, without drawings (SVG) and the stand-ins that are known by their names."""
    picture = next((node for node in ancestors(image) if node.tag == "picture"), None)
    sources = [image, *(picture.css("source") if picture else [])]
    found = [*_largest_first(sources), *_lazy(image), attribute(image, "src")]
    return tuple(dict.fromkeys(filter(_is_picture, found)))


def preview_of(image: LexborNode) -> str:
    """The `src`, if a script is to replace it and it is not named like what replaces it."""
    source = attribute(image, "src")
    is_lazy = any(re.fullmatch(r"data-.*srcset", name) for name in image.attributes)
    others = [_stem(address) for address in addresses_of(image) if address != source]
    if not (_is_picture(source) and others and (is_lazy or any(map(_is_picture, _lazy(image))))):
        return ""
    stem = _stem(source)
    is_loaded = source in _lazy(image) or not labels(image).isdisjoint({"loaded", "lazyloaded"})
    is_alike = stem and any(other and (stem in other or other in stem) for other in others)
    return "" if is_loaded or is_alike else source


def _lazy(image: LexborNode) -> list[str]:
    return [
        attribute(image, name)
        for name in image.attributes
        if _LAZY.fullmatch(name) and not _LOW_QUALITY.search(name)
    ]


def _stem(address: str) -> str:
    return letters(PurePosixPath(unquote(path_of(address))).stem)


def path_of(address: str) -> str:
    return "" if address.startswith("data:") else re.split(r"[?#]", address)[0]


def _largest_first(sources: list[LexborNode]) -> list[str]:
    entries = [
        entry
        for source in sources
        for name in source.attributes
        if name.endswith("srcset")
        for entry in _SRCSET_ENTRY.findall(attribute(source, name))
    ]
    return [address for address, _ in sorted(entries, key=lambda entry: -_size(entry[1]))]


def _size(descriptor: str) -> float:
    number = re.match(r"\d+(\.\d+)?", descriptor)
    return float(number[0]) if number else 1


def _is_picture(address: str) -> bool:
    if address.startswith("data:"):
        return len(address) >= _SHORTEST_DATA_URI and not address.startswith("data:image/svg")
    # Some lazy attributes hold a flag ("true") or a script's template ("{width}").
    is_address = bool(re.search(r"[./]", address)) and "{" not in address
    return is_address and not _STAND_IN.search(path_of(address))
