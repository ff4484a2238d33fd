"""The images of a page that could be illustrations, with their captions."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from annotator.pages import markup
from annotator.pages.markup import addresses_of, ancestors, attribute, labels, text_of, tidy, words

SMALLEST_SIDE = 60
_LONGEST_CAPTION = 1000
_LONGEST_UNMARKED_CAPTION = 250
_WRAPPER_DEPTH = 6
_MOST_FIGURES = 300
_LARGE_SIDE = 200
_SUBJECTS_TOO = {"icon", "sprite", "badge", "button", "smiley"}
_EMBLEMS = {"logo", "logos", "avatar", "gravatar", "headshot", "favicon", "btn", "emoji"}
_CAPTION = "figcaption, [class*=caption i], [itemprop~=caption], .gallerytext"
_NOT_CAPTION = (
    "[class*=credit i], [class*=copyright i], [itemprop~=copyrightHolder], [hidden], svg, "
    ".sr-only, [class*=visually i], [class*=screen-reader i], .off-screen, .offscreen"
)


@dataclass(frozen=True)
class PageImage:
    addresses: tuple[str, ...]
    """Every version that the page offers, best first, as written: relative, absolute or data:."""
    caption: str
    alt: str
    paragraphs_before: int = 0
    preview: str = ""
    """The one of the addresses that may only stand in until a script loads the picture."""


Figure = tuple[LexborNode, PageImage]


def find_figures(tree: LexborHTMLParser) -> list[Figure]:
    """Collect the figures, and take their captions and all alt texts out of the tree."""
    # A page saved while scripts ran holds its `<noscript>` images as text, alt text and all.
    for noscript in tree.css("noscript:not(noscript noscript)"):
        if "<img" in (escaped := noscript.text()):
            noscript.inner_html = escaped
    figures: list[Figure] = []
    captions: dict[int, LexborNode] = {}
    for image in tree.css("img, amp-img"):
        alt = tidy(attribute(image, "alt"))
        image.attrs["alt"] = ""
        is_passed_over = len(figures) == _MOST_FIGURES or _is_small(image)
        if is_passed_over or not (addresses := addresses_of(image)):
            continue
        caption = _caption_of(image)
        if caption is not None:
            captions[caption.mem_id] = caption
        elif _is_emblem(image, addresses[0], alt):
            continue
        text = _caption_text(caption) if caption else ""
        _add(figures, image, PageImage(addresses, text, alt, preview=markup.preview_of(image)))
    markup.erase_text(captions.values())
    # What stands in for several pictures is a version of none.
    uses = Counter(each.preview for _, each in figures if each.preview)
    for index, (node, each) in enumerate(figures):
        if uses[each.preview] > 1:
            others = tuple(address for address in each.addresses if address != each.preview)
            figures[index] = node, replace(each, addresses=others, preview="")
    return figures


def _add(figures: list[Figure], node: LexborNode, new: PageImage) -> None:
    """A picture that the page repeats, as in a `<noscript>`, is one figure."""
    for index, (first, known) in enumerate(figures):
        if set(known.addresses) & set(new.addresses) - {known.preview, new.preview}:
            addresses = tuple(dict.fromkeys(known.addresses + new.addresses))
            caption, alt = known.caption or new.caption, known.alt or new.alt
            joined = PageImage(addresses, caption, alt, preview=known.preview or new.preview)
            figures[index] = first if caption == known.caption else node, joined
            return
    figures.append((node, new))


def declared_sides(image: LexborNode) -> list[int]:
    sides = [attribute(image, side).removesuffix("px") for side in ("width", "height")]
    sides += re.findall(r"(?<![\w-])(?:width|height):\s*(\d+)px", attribute(image, "style"))
    return [int(side) for side in sides if re.fullmatch(r"\d{1,6}", side)]


def _is_small(image: LexborNode) -> bool:
    pixels = declared_sides(image)
    # Pages write 0 for a side that the browser should work out, and 1 for a lazy stand-in.
    is_lazy = any(re.match(r"data-.*src", name) for name in image.attributes)
    if pixels and max(pixels) <= 1:
        return not is_lazy
    return any(0 < side < SMALLEST_SIDE for side in pixels)


def _is_emblem(image: LexborNode, address: str, alt: str) -> bool:
    *folders, name = markup.path_of(address).split("/")
    # A long file name describes a photograph ("tennis-icon-wins-her-last-match.jpg").
    name_words = words(name) if len(words(name)) <= 4 else set()
    folder_words = {folder.removesuffix("s") for folder in folders[-2:]}
    alt_words = words(alt) & {"logo", "avatar"} if len(alt.split()) <= 4 else set()
    # A button may be a mushroom: such a name counts only if nothing else suggests a photograph.
    if (
        min(declared_sides(image), default=0) >= _LARGE_SIDE
        or len(alt.split()) > 4
        or re.search(rf"({'|'.join(_SUBJECTS_TOO)})[-_ ][a-z]{{4}}.*\.jpe?g$", name.lower())
    ):
        name_words -= _SUBJECTS_TOO
    names = labels(image) | name_words | folder_words | alt_words
    return not names.isdisjoint(_EMBLEMS | _SUBJECTS_TOO)


def _caption_of(image: LexborNode) -> LexborNode | None:
    wrappers = list(islice(ancestors(image), _WRAPPER_DEPTH))
    holders = {node.mem_id for node in wrappers}
    figure = next((node for node in wrappers if node.tag == "figure"), None)
    if figure and (caption := _figcaption_of(image, figure)):
        return caption
    for wrapper in wrappers:
        text = text_of(wrapper)
        if len(text) > _LONGEST_CAPTION or _has_other_images(wrapper):
            break
        for node in wrapper.css(_CAPTION):
            if node.mem_id not in holders and text_of(node):
                return node
        if text:
            is_frame = wrapper.tag in ("td", "figure") or "caption" in labels(wrapper)
            if is_frame and len(text) <= _LONGEST_UNMARKED_CAPTION:
                return wrapper
            break
    return _caption_after(image, wrappers)


def _figcaption_of(image: LexborNode, figure: LexborNode) -> LexborNode | None:
    """In a figure with several, the one after the image, or before it if they all come first."""
    parts = figure.css("img, amp-img, figcaption")
    if parts[0].tag == "figcaption" != parts[-1].tag:
        parts.reverse()
    place = [part.mem_id for part in parts].index(image.mem_id)
    return next((part for part in parts[place:] + parts if part.tag == "figcaption"), None)


def _caption_after(image: LexborNode, wrappers: list[LexborNode]) -> LexborNode | None:
    """A caption, or a line in italics or small print, that stands alone just after the image."""
    outermost = [image, *(node for node in wrappers if not text_of(node))][-1]
    after = _next_with_text(outermost)
    if after is None or after.is_text_node or after.css_first("img"):
        return None
    text = text_of(after)
    marked = after.css_first(f"em, i, small, {_CAPTION}")
    if marked is None or text_of(marked) != text or len(text) > _LONGEST_UNMARKED_CAPTION:
        return None
    is_inline = after.tag in ("em", "i", "small")
    return None if is_inline and (rest := _next_with_text(after)) and rest.is_text_node else after


def _next_with_text(node: LexborNode) -> LexborNode | None:
    after = node.next
    while after is not None and not text_of(after) and after.tag != "img":
        after = after.next
    return after


def _has_other_images(wrapper: LexborNode) -> bool:
    images = wrapper.css("img:not(noscript img)")
    real = (image for image in images if not _is_small(image) and addresses_of(image))
    return len(list(islice(real, 2))) > 1


def _caption_text(caption: LexborNode) -> str:
    """Without the photographer's credit and the labels meant for screen readers."""
    text = text_of(caption)
    for node in caption.css(_NOT_CAPTION):
        if node.mem_id != caption.mem_id and (unwanted := text_of(node)):
            text = text.replace(unwanted, " ", 1)
    return tidy(text)
