"""A page's headline, without the site's or the author's name."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from annotator.pages.markup import attribute, letters, text_of, tidy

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
