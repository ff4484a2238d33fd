"""A web page's title, main text and content images."""

from annotator.pages.figures import PageImage
from annotator.pages.page import Page, UnreadablePage, read_page

__all__ = ["Page", "PageImage", "UnreadablePage", "read_page"]
