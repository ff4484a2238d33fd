"""HTML in; the title, the main text and the content images out."""

import re
import warnings
from dataclasses import dataclass, replace

import ftfy
from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from annotator.pages.figures import PageImage, find_figures
from annotator.pages.layout import Layout, erase_boxes, teaser_cards
from annotator.pages.markup import ancestors, attribute, erase_text, letters, text_of, tidy

_LONGEST_TITLE = 2000
_SEPARATOR = re.compile(r" (?:[|\-–—·•»«/]|::) ")


def find_title(tree: LexborHTMLParser) -> tuple[str, LexborNode | None]:
    """The title, and the heading that shows it, if one does."""
    shared, site = _meta(tree, "og:title"), _meta(tree, "og:site_name")
    if letters(shared) == letters(site):
        shared = ""
    tag = tree.css_first("title:not(svg title)")
    declared = shared or (text_of(tag) if tag else "")
    headings = [node for node in tree.css("h1, h2") if _may_be_headline(node, site)]
    first = next((node for node in headings if node.tag == "h1"), None)
    if not declared:
        return (text_of(first) if first else ""), first

    cuts = list(_SEPARATOR.finditer(declared))
    starts = [declared[: cut.start()] for cut in cuts]
    ends = [declared[cut.end() :] for cut in cuts]
    # A site's name comes last more often than first, so a heading that starts the title wins.
    for parts in ([declared, *starts], ends):
        wanted = set(map(letters, parts))
        if matches := [node for node in headings if letters(text_of(node)) in wanted]:
            headline = max(matches, key=lambda node: len(text_of(node)))
            if parts is not ends or 2 * len(text_of(headline)) > len(declared):
                return text_of(headline), headline

    for cut, start, end in zip(cuts, starts, ends, strict=True):
        if letters(start) == letters(site):
            return end, first
        # A title written for sharing has no site's name, so a dash in it is the author's own.
        is_suffix = "|" in cut[0] or (not shared and cut is cuts[-1])
        if letters(end) == letters(site) or (is_suffix and 2 * len(start) > len(end)):
            return start, first
    return declared, first


def _meta(tree: LexborHTMLParser, name: str) -> str:
    node = tree.css_first(f'meta[property="{name}"], meta[name="{name}"]')
    return tidy(attribute(node, "content"))[:_LONGEST_TITLE]


def _may_be_headline(heading: LexborNode, site: str) -> bool:
    link = attribute(heading.css_first("a[href]"), "href")
    leads_home = re.fullmatch(r"((https?:)?//[^/]+/?|/)", link)
    return not leads_home and letters(text_of(heading)) not in ("", letters(site))


# Its downloader, which is not used here, warns on import that SOCKS proxies are unavailable.
with warnings.catch_warnings(action="ignore"):
    import trafilatura

_BLOCKS = {"p", "head", "item", "cell", "quote", "list", "table", "div", "lb"}
# The labels under which a post is filed are not its prose.
_FILING = "a[rel~=tag], a[rel~=category], .tags, .categories"
_LONGEST_FILING = 200
_LONGEST_PREAMBLE = 200


def main_paragraphs(tree: LexborHTMLParser) -> list[str]:
    erase_text(
        node
        for node in tree.css(_FILING)
        if len(text_of(node)) <= _LONGEST_FILING and node.parent and node.parent.tag != "p"
    )
    # A page saved as one file holds megabytes of pictures and fonts, which would be copied often.
    erase_text(tree.css("style"))
    for node in tree.css('[src^="data:"]'):
        del node.attrs["src"]
    found = trafilatura.bare_extraction(tree.html or "", include_comments=False)
    if found is None or isinstance(found, dict):
        return []
    _drop_fact_boxes(found.body)
    paragraphs = [""]
    for event, element in etree.iterwalk(found.body, events=("start", "end")):
        if element.tag in _BLOCKS or element.getparent() is found.body:
            paragraphs.append("")
        paragraphs[-1] += (element.text if event == "start" else element.tail) or ""
    return [text for text in map(tidy, paragraphs) if text]


def _drop_fact_boxes(body: etree._Element) -> None:
    """A table of facts above the prose would put its labels nearest to the lead image."""
    lengths = [(block, len("".join(map(str, block.itertext())))) for block in body]
    prose = sum(length for block, length in lengths if block.tag != "table")
    for block, length in lengths:
        if block.tag == "table" and length < prose:
            block.clear(keep_tail=True)
        elif length > _LONGEST_PREAMBLE:
            return


# Extraction takes time that grows faster than the page does.
MAX_ELEMENTS = 100_000
_TEXT_OR_VALUE = re.compile(r'[^<"]{2,}')


class UnreadablePage(ValueError):
    """The message says why, as a clause about the page."""


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    """Paragraphs, apart by a blank line, without the title, captions or alt texts."""
    images: tuple[PageImage, ...]
    """In the page's order."""
    base: str
    """The page's own `<base>` for relative addresses, if it has one."""
    canonical: str
    """The address that the page gives for itself, if any."""


def read_page(html: bytes, content_type: str | None = None) -> Page:
    """Read a page. `content_type` is the HTTP header that came with it, if any."""
    encoding, tree = _parse(html, content_type)
    title, headline = find_title(tree)
    figures = find_figures(tree)
    cards = teaser_cards(tree)
    erase_boxes(tree, cards.values())
    not_text = {"", letters(title), *(letters(image.alt) for _, image in figures)}
    paragraphs = [text for text in main_paragraphs(tree) if letters(text) not in not_text]
    layout = Layout(tree, paragraphs, headline)
    images = tuple(
        replace(image, paragraphs_before=layout.paragraphs_before(node))
        for node, image in figures
        if layout.is_content(node) and not any(each.mem_id in cards for each in ancestors(node))
    )

    kept = "".join([title, *paragraphs, *(image.caption + image.alt for image in images)])
    if "\ufffd" in kept and html.decode(encoding, "replace") != html.decode(encoding, "ignore"):
        raise UnreadablePage(
            f"it declares the encoding {encoding} but is saved in another. Save it as UTF-8"
        )
    return Page(
        title=title,
        text="\n\n".join(paragraphs),
        images=images,
        base=attribute(tree.css_first("base[href]"), "href"),
        canonical=attribute(tree.css_first("link[rel=canonical]"), "href"),
    )


def _parse(html: bytes, content_type: str | None) -> tuple[str, LexborHTMLParser]:
    encoding, markup = html_to_unicode(content_type, html)
    if markup.count("<") - markup.count("</") > MAX_ELEMENTS:
        raise UnreadablePage(f"it has more than the limit of {MAX_ELEMENTS:,} elements")
    if "\0" in markup[:100]:
        raise UnreadablePage("it is not HTML, or is UTF-16 without a byte-order mark")
    # "cafÃ©" is repaired piece by piece, since a page may be garbled only in part.
    markup = _TEXT_OR_VALUE.sub(
        lambda piece: piece[0] if piece[0].isascii() else ftfy.fix_encoding(piece[0]), markup
    )
    return encoding, LexborHTMLParser(markup)
