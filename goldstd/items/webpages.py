"""A saved or fetched web page, with the means to load its images, as an item."""

import email
import hashlib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePosixPath
from urllib.parse import unquote, urljoin

from django.utils.text import slugify
from w3lib.url import parse_data_uri

from annotator.pages import Page, PageImage
from annotator.pages.figures import SMALLEST_SIDE
from goldstd.core.errors import Refusal
from goldstd.files.fetching import Fetcher
from goldstd.files.folders import Folder, leaves_folder
from goldstd.files.parsing import parse_page
from goldstd.items.contents import MAX_PAGE_BYTES, WEB_ARCHIVES, is_kind, is_web_address, saved_file
from goldstd.items.images import MAX_IMAGE_BYTES, image_size, is_nearly_plain
from goldstd.items.manifests import check_papers_size
from goldstd.items.storage import Draft
from goldstd.models import Item

_MAX_BYTES_OF_ALL_IMAGES = 200_000_000
_MOST_IMAGES_TRIED = 10
_MOST_VERSIONS_FETCHED = 3


class Decoration(Refusal):
    """The file proved to be no illustration: too small, or a plain stand-in."""


@dataclass(frozen=True)
class Version:
    """One of the files that a page offers for an image."""

    address: str
    data: bytes = field(repr=False)

    @property
    def name(self) -> str:
        return _short(self.address)


@dataclass(frozen=True)
class PageDrafts:
    drafts: tuple[Draft, ...]
    """At least one."""
    passed_over: int = 0
    """Further pictures, which `all_images` would have tried."""
    problems: tuple[str, ...] = ()
    """With `all_images`, why each picture that has no draft could not be loaded."""


@dataclass(frozen=True)
class WebPage:
    page: Page
    url: str = ""
    """Where it was fetched or archived from."""
    fetcher: Fetcher | None = None
    """For images on the web, if they may be downloaded."""
    folder: Folder | None = None
    name: str = ""
    """Of its file in the folder."""
    embedded: dict[str, bytes] = field(default_factory=dict, repr=False)
    """The files in a web archive, by their addresses."""

    def drafts(self, paper_filter: bool, all_images: bool) -> PageDrafts:
        if not self.page.text:
            raise Refusal("it has no main text. If a script writes it, save the page in a browser")
        if paper_filter:
            return PageDrafts((self._draft(*self._only_image()),))
        return self._all_drafts() if all_images else self._first_draft()

    def first_image(self) -> tuple[PageImage, Version, list[str]]:
        """The first content image that can be loaded, and why those before it cannot."""
        problems: list[str] = []
        for image, loaded in islice(self._illustrations(), _MOST_IMAGES_TRIED):
            if isinstance(loaded, Version):
                return image, loaded, problems
            problems.append(loaded)
        raise Refusal(problems[0] if problems else "it has no content image")

    def _first_draft(self) -> PageDrafts:
        image, version, problems = self.first_image()
        draft = self._draft(image, version)
        if problems:
            remark = f"its first picture is missing, so {version.name} was taken: {problems[0]}"
            draft = replace(draft, remark=remark, doubts=(Item.Doubt.NOT_FIRST.value,))
        later = self.page.images[self.page.images.index(image) + 1 :]
        without_downloads = replace(self, fetcher=None)
        return PageDrafts((draft,), sum(not without_downloads._is_decoration(i) for i in later))

    def _all_drafts(self) -> PageDrafts:
        drafts: list[Draft] = []
        problems: list[str] = []
        room = _MAX_BYTES_OF_ALL_IMAGES
        for number, (image, loaded) in enumerate(self._illustrations(), start=1):
            if isinstance(loaded, str):
                problems.append(loaded)
            elif (room := room - len(loaded.data)) < 0:
                limit = f"the limit of {_MAX_BYTES_OF_ALL_IMAGES // 10**6} MB for one page's images"
                problems.append(f"its image {loaded.name} is past {limit}. List it in a manifest")
            else:
                drafts.append(self._draft(image, loaded, number))
        if not drafts:
            raise Refusal(problems[0] if problems else "it has no content image")
        return PageDrafts(tuple(drafts), problems=tuple(problems))

    def _draft(self, image: PageImage, version: Version, number: int = 1) -> Draft:
        source = self.url or self.page.canonical
        remark = f"{version.name} may be only a preview of {_short(image.addresses[0])}"
        return Draft(
            key=f"{self._key()}-{number}" if number > 1 else self._key(),
            key_is_given=False,
            image_path=version.name,
            image=version.data,
            fields={
                "title": self.page.title,
                "text": self.page.text,
                "caption": image.caption,
                "alt": image.alt,
                "paragraphs_before_image": image.paragraphs_before,
                "source_url": source if is_web_address(source) else "",
            },
            remark=remark if version.address == image.preview else "",
            # Not its address or its bytes: those depend on how, and how wholly, it was saved.
            page=hashlib.sha256(f"{self.page.title}\n{self.page.text}".encode()).hexdigest(),
        )

    def _illustrations(self) -> Iterator[tuple[PageImage, Version | str]]:
        """Each with its best version, or why none can be loaded."""
        for image in self.page.images:
            try:
                yield image, next(self._versions(image))
            except Decoration:
                continue
            except Refusal as refusal:
                yield image, str(refusal)

    def _only_image(self) -> tuple[PageImage, Version]:
        """The paper's filter."""
        illustrations = (each for each in self.page.images if not self._is_decoration(each))
        if not (image := next(illustrations, None)):
            raise Refusal("it has no content image")
        if next(illustrations, None):
            raise Refusal("it has several content images, and the paper's filter keeps one")
        misfits = []
        for version in self._versions(image):
            try:
                check_papers_size(version.data, version.name)
            except Refusal as refusal:
                misfits.append(refusal)
            else:
                return image, version
        raise misfits[0]

    def _is_decoration(self, image: PageImage) -> bool:
        try:
            next(self._versions(image))
        except Refusal as refusal:
            return isinstance(refusal, Decoration)
        return False

    def _versions(self, image: PageImage) -> Iterator[Version]:
        """Those that load, the page's own copies first. With none, it refuses."""
        real = [address for address in image.addresses if address != image.preview]
        at_hand = [
            address
            for address in real
            if address.startswith("data:")
            or self._absolute(address) in self.embedded
            or (self.folder and saved_file(self.folder, self.name, address))
        ]
        elsewhere = [address for address in real if address not in at_hand]
        problems: list[Refusal] = []
        tried = at_hand + elsewhere[:_MOST_VERSIONS_FETCHED]
        tried += [image.preview] if image.preview else []
        for address in tried:
            try:
                version = Version(address, self._load(address))
                if min(image_size(version.data, version.name)) < SMALLEST_SIDE:
                    raise Decoration
                if address == image.preview and is_nearly_plain(version.data, version.name):
                    raise Decoration
            except Refusal as refusal:
                problems.append(refusal)
            else:
                yield version
        if len(problems) == len(tried):
            # A stand-in beside a missing file means a missing illustration.
            raise min(problems, key=lambda problem: isinstance(problem, Decoration))

    def _load(self, address: str) -> bytes:
        if address.startswith("data:"):
            try:
                return parse_data_uri(unquote(address)).data
            except ValueError:
                raise Refusal("the image written into it is damaged") from None
        if self.folder and (name := saved_file(self.folder, self.name, address)):
            return self.folder.read(name, MAX_IMAGE_BYTES)
        url = self._absolute(address)
        if url in self.embedded:
            return self.embedded[url]
        if is_web_address(url) and self.fetcher:
            return self.fetcher.fetch(url, MAX_IMAGE_BYTES).content
        if leaves_folder(posixpath.join(posixpath.dirname(self.name), address)) and ".." in address:
            raise Refusal(
                f"its image {_short(address)} is outside the folder that was imported. "
                "Import a folder or zip that holds both"
            )
        hint = ", or import with “download images”" if is_web_address(url) else ""
        raise Refusal(
            f"its image {_short(address)} was not saved with it. "
            f"Save the complete page and import it with its folder{hint}"
        )

    def _absolute(self, address: str) -> str:
        try:
            base = urljoin(self.url or self.page.canonical, self.page.base)
            return urljoin(base or ("https:" if address.startswith("//") else ""), address)
        except ValueError:
            return address

    def _key(self) -> str:
        path = PurePosixPath(self.name or unquote(re.split(r"[?#]", self.url)[0]))
        name = path.parent.name if path.stem.lower() == "index" else path.stem
        return slugify(name or self.page.title, allow_unicode=True)[:80] or "page"


def saved_page(folder: Folder, name: str, fetcher: Fetcher | None = None) -> WebPage:
    content = folder.read(name, MAX_PAGE_BYTES)
    if not is_kind(name, WEB_ARCHIVES):
        return WebPage(parse_page(content), fetcher=fetcher, folder=folder, name=name)
    files = [
        (part, data)
        for part in email.message_from_bytes(content).walk()
        if isinstance(data := part.get_payload(decode=True), bytes)
    ]
    embedded = {"".join(str(part["Content-Location"]).split()): data for part, data in files}
    for part, data in files:
        if part.get_content_type() == "text/html":
            url = "".join(str(part.get("Content-Location", "")).split())
            page = parse_page(data, str(part["Content-Type"]))
            return WebPage(page, url, fetcher, name=name, embedded=embedded)
    raise Refusal("it is not a web archive with a page in it. Save the page again")


def fetched_page(url: str, fetcher: Fetcher) -> WebPage:
    download = fetcher.fetch(url, MAX_PAGE_BYTES)
    kind = download.content_type.partition(";")[0]
    if kind and "html" not in kind.lower():
        raise Refusal(f"it is {kind}, not a web page")
    return WebPage(parse_page(download.content, download.content_type), download.url, fetcher)


def _short(address: str) -> str:
    if address.startswith("data:"):
        return "inline-image"
    return unquote(re.split(r"[?#]", address)[0]).replace("\0", "")
