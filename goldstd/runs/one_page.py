"""The systems' keywords for one page, with no study."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from annotator.document import Document, Picture, WordClasses
from annotator.systems.base import Progress, Setup, System
from annotator.vision.embeddings import ModelUnavailable
from goldstd.core.errors import Refusal
from goldstd.files.fetching import configured_fetcher
from goldstd.files.folders import DiskFolder
from goldstd.items.contents import is_web_address
from goldstd.items.images import prepare_image
from goldstd.items.webpages import WebPage, fetched_page, saved_page
from goldstd.runs.request import knowledge_named, system_named

PAPERS_SYSTEMS = ("sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf")


def annotate_page(
    source: str, names: Sequence[str], word_classes: WordClasses, progress: Progress
) -> dict[str, Any]:
    """The page's `title`, `image`, `caption` and `text`, and each system's `keywords`."""
    systems = [_runnable(name) for name in dict.fromkeys(names or PAPERS_SYSTEMS)]
    web_page = _open(source)
    page = web_page.page
    if not page.text:
        raise Refusal(f"{source} has no main text.")

    # Most systems need only the image's place, so a page saved without its images will do.
    image = page.images[0] if page.images else None
    address, picture = image.addresses[0] if image else None, None
    with suppress(Refusal):
        image, version, _ = web_page.first_image()
        address = version.address
        picture = Picture(prepare_image(version.data, version.name).sha256, lambda: version.data)
    caption, place = (image.caption, image.paragraphs_before) if image else ("", 0)
    document = Document(page.title, page.text, caption, place, picture)

    setup = Setup(knowledge_named("", progress), word_classes)
    try:
        keywords = {system.name: system.rank(document, setup).words for system in systems}
    except ModelUnavailable as error:
        raise Refusal(str(error)) from None
    about = {"title": page.title, "image": address, "caption": caption, "text": page.text}
    return {**about, "keywords": keywords}


def _runnable(name: str) -> System:
    system = system_named(name)
    if system.learn:
        raise Refusal(f"{name} learns from a study's items, so it runs only with `run_systems`.")
    if missing := system.missing():
        raise Refusal(missing)
    return system


def _open(source: str) -> WebPage:
    path = Path(source)
    if not is_web_address(source) and not path.is_file():
        raise Refusal(f"There is no file at {source}.")
    try:
        if is_web_address(source):
            return fetched_page(source, configured_fetcher())
        return saved_page(DiskFolder(path.parent), path.name)
    except Refusal as refusal:
        raise Refusal(f"{source}: {refusal}") from None
