"""A web page's title, main text and content images."""

from annotator.pages.page import Page, PageImage, UnreadablePage, read_page

__all__ = ["Page", "PageImage", "UnreadablePage", "read_page"]
