"""Where a page's main text lies, apart from boxes and teasers, and so which images belong."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import islice, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from annotator.pages import markup
from annotator.pages.figures import declared_sides
from annotator.pages.markup import ancestors, attribute, is_visible_text, labels, letters, text_of

_CONTAINERS = "div, section, article, aside, nav, table, ul, ol, li"
_BOX_LABELS = {
    *("navigation", "navbox", "navbar", "succession", "catlinks", "breadcrumb", "breadcrumbs"),
    *("mbox", "ambox", "hatnote", "sistersitebox"),
    *("gallery", "slideshow", "carousel"),
    *("teaser", "teasers", "related", "recommended", "trending", "promo"),
}
_HEADINGS = "h2, h3, h4, h5, h6"
_PICTURE_FILE = re.compile(r"\.(jpe?g|png|gif|webp|avif|tiff?)$", re.IGNORECASE)
_SHORTEST_ARTICLE = 100
_LONGEST_CARD = 300
_CARD_DEPTH = 4


def erase_boxes(tree: LexborHTMLParser, cards: Iterable[LexborNode]) -> None:
    """Take out their text, unless that is what the page is made of. Their images stay."""
    if tree.body is None:
        return
    prose = _prose([tree.body])
    named = (node for node in tree.css(_CONTAINERS) if _is_named_as_box(node))
    # A wrapper of the whole story may bear such a name too.
    boxes = [box for box in named if not box.css_first("h1") and 2 * _prose([box]) <= prose]
    boxes += cards
    if prose - _prose(boxes) >= min(_SHORTEST_ARTICLE, prose / 2):
        markup.erase_text(boxes)


def teaser_cards(tree: LexborHTMLParser) -> dict[int, LexborNode]:
    """Short blocks whose image and heading both lead to one other page, by their `mem_id`."""
    cards = {}
    for image in tree.css("a[href] img"):
        around = list(islice(ancestors(image), _CARD_DEPTH))
        link = next(filter(leads_elsewhere, around), None)
        for block in around if link else ():
            if len(text_of(block)) > _LONGEST_CARD or block.css_first("h1"):
                break
            if any(_target(each) == attribute(link, "href") for each in block.css(_HEADINGS)):
                cards[block.mem_id] = block
                break
    return cards


def leads_elsewhere(node: LexborNode) -> bool:
    """A link to another page, which makes the image in it a teaser for that page."""
    path = markup.path_of(attribute(node, "href")) if node.tag == "a" else ""
    return bool(path) and not _PICTURE_FILE.search(path)


def _target(heading: LexborNode) -> str:
    around = (node for node in ancestors(heading) if node.tag == "a")
    return attribute(heading.css_first("a[href]") or next(around, None), "href")


def _is_named_as_box(node: LexborNode) -> bool:
    if node.tag == "nav":
        return True
    if not (names := labels(node) & _BOX_LABELS):
        return False
    # A section's id is often made from its heading, such as "Related work".
    heading, name = node.css_first(_HEADINGS), attribute(node, "id")
    is_section = heading is not None and letters(text_of(heading)).endswith(letters(name))
    return bool(names - markup.words(name)) or not is_section


def _prose(elements: list[LexborNode]) -> int:
    """The length of their text outside links."""
    lengths = {
        node.mem_id: len((node.text_content or "").strip())
        for element in elements
        for node in element.traverse(include_text=True)
        if is_visible_text(node) and not any(each.tag == "a" for each in islice(ancestors(node), 3))
    }
    return sum(lengths.values())


# A paragraph of this many letters is unlikely to occur in the page by chance.
_ANCHOR_LETTERS = 40
_ARTICLE_SHARE = 0.8
_FURNITURE_TAGS = {"nav", "aside", "footer", "button"}
_FURNITURE_LABELS = {
    *("nav", "navigation", "navbar", "navbox", "menu", "sidebar", "footer", "masthead", "logo"),
    *("related", "recommended", "trending", "popular", "promo", "teaser", "newsletter"),
    *("ad", "ads", "advert", "advertisement", "sponsor", "sponsored"),
    *("author", "byline", "avatar", "bio", "comment", "comments", "social"),
}
_LEAD_LABELS = {"hero", "lead", "lede", "featured", "cover"}
_MOST_LETTERS_AFTER_LEAD = 200
_LEAST_LEAD_SIDE = 300
_WIDEST_LEAD = 2.5


class Layout:
    """Places are counted in letters from the start of the page's visible text."""

    def __init__(
        self, tree: LexborHTMLParser, paragraphs: list[str], headline: LexborNode | None
    ) -> None:
        self._places: dict[int, int] = {}
        self._order: dict[int, int] = {}
        texts: list[tuple[int, LexborNode]] = []
        pieces: list[str] = []
        place = 0
        for node in tree.body.traverse(include_text=True) if tree.body else ():
            self._order[node.mem_id] = len(self._order)
            self._places[node.mem_id] = place
            if is_visible_text(node) and (piece := letters(node.text_content or "")):
                texts.append((place, node))
                pieces.append(piece)
                place += len(piece)

        self._spans = _find_paragraphs("".join(pieces), [letters(text) for text in paragraphs])
        self._headline = headline
        self._article = _article(texts, self._spans) or tree.body
        around = [self._article, *ancestors(self._article)] if self._article else []
        self._around_article = {node.mem_id for node in around}

    def paragraphs_before(self, image: LexborNode) -> int:
        place = self._places.get(image.mem_id, 0)
        # An image inside a paragraph counts as being at its nearer end.
        return sum(start + end < 2 * place for start, end in self._spans)

    def is_content(self, image: LexborNode) -> bool:
        if image.mem_id not in self._places or self._article is None:
            return False
        around = list(ancestors(image))
        own = list(takewhile(lambda node: node.mem_id not in self._around_article, around))
        if any(node.tag in _FURNITURE_TAGS or labels(node) & _FURNITURE_LABELS for node in own):
            return False
        shared = around[len(own)]
        before = self.paragraphs_before(image)
        if 0 < before < len(self._spans) and shared.mem_id == self._article.mem_id:
            return True
        if any(map(leads_elsewhere, own)) and not any(node.tag in ("figure", "p") for node in own):
            return False
        follows_headline = self._headline is not None and (
            self._order.get(self._headline.mem_id, 0) < self._order[image.mem_id]
        )
        if before == 0 and self._is_lead(image, own):
            return True
        if shared.tag == "body" and not follows_headline and any(n.tag == "header" for n in own):
            return False
        if shared.mem_id == self._article.mem_id:
            return True
        # A lead image often stands outside the element that holds the paragraphs.
        in_same_story = any(node.tag in ("article", "main") for node in around[len(own) :])
        if self._order[image.mem_id] < self._order[self._article.mem_id]:
            return follows_headline or in_same_story
        return before < len(self._spans) and in_same_story

    def _is_lead(self, image: LexborNode, own: list[LexborNode]) -> bool:
        """Just above the story, and marked or shaped as its picture, not as the site's banner."""
        start = self._headline or self._article
        distance = self._places.get(start.mem_id if start else 0, 0) - self._places[image.mem_id]
        if not 0 <= distance <= _MOST_LETTERS_AFTER_LEAD:
            return False
        if any(map(leads_elsewhere, own)) or "background" in labels(image):
            return False
        if any(node.tag == "figure" or labels(node) & _LEAD_LABELS for node in [image, *own]):
            return True
        sides = declared_sides(image)
        return (
            not any(node.tag == "header" for node in own)
            and len(sides) > 1
            and min(sides) >= max(_LEAST_LEAD_SIDE, max(sides) / _WIDEST_LEAD)
        )


def _find_paragraphs(page: str, paragraphs: list[str]) -> list[tuple[int, int]]:
    """Each paragraph's start and end. One that cannot be found follows the one before it."""
    anchors: dict[int, int] = {}
    cursor = 0
    for index, text in enumerate(paragraphs):
        if len(text) >= _ANCHOR_LETTERS:
            key = text[: 2 * _ANCHOR_LETTERS]
            start = page.find(key, cursor)
            if start >= 0 or (start := page.find(key)) >= 0:
                anchors[index] = start
                cursor = start + len(key)

    anchored = list(anchors)
    spans = []
    cursor = 0
    for index, text in enumerate(paragraphs):
        following = bisect_right(anchored, index)
        limit = anchors[anchored[following]] if following < len(anchored) else len(page)
        # Before the first anchor, the match nearest to it is likelier than one in a menu.
        search = page.rfind if anchored and not following else page.find
        start = anchors[index] if index in anchors else search(text, cursor, limit)
        spans.append((start, start + len(text)) if start >= 0 else (cursor, cursor))
        cursor = spans[-1][1]
    return spans


def _article(
    texts: list[tuple[int, LexborNode]], spans: list[tuple[int, int]]
) -> LexborNode | None:
    """The innermost element that holds most of the main text, and more than one paragraph."""
    places = [place for place, _ in texts]
    held: Counter[int] = Counter()
    chains = []
    for start, end in spans:
        if start < end:
            chains.append(list(ancestors(texts[bisect_right(places, start) - 1][1])))
            held.update({node.mem_id: end - start for node in chains[-1]})
    enough = _ARTICLE_SHARE * max(held.values(), default=0)
    holders = (
        (len(chain) - height, node)
        for chain in chains
        for height, node in enumerate(chain)
        if held[node.mem_id] >= enough and node.tag in ("div", "section", "article", "main", "body")
    )
    return max(holders, key=lambda holder: holder[0], default=(0, None))[1]
