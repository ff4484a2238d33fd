"""An item's image files in storage."""

from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from goldstd.corpus.images import prepare_image
from goldstd.models import Study


def store_image(study: Study, data: bytes, name: str) -> dict[str, Any]:
    """Check an image, store it with its copies, and give the `Item` fields that describe it."""
    image = prepare_image(data, name)
    stem = f"{study.folder}/images/{image.sha256[:2]}/{image.sha256}"
    return {
        "image": _save(stem + image.extension, data),
        "shown_image": _save(f"{stem}-shown.jpg", image.shown),
        "thumbnail": _save(f"{stem}-small.jpg", image.thumbnail),
        "image_name": name.replace("\\", "/").rpartition("/")[2][-255:],
        "image_sha256": image.sha256,
        "fingerprint": image.fingerprint,
        "width": image.width,
        "height": image.height,
    }


def _save(path: str, content: bytes) -> str:
    # A file of another size was cut short by a crash. Storage gives the new one another name.
    if default_storage.exists(path) and default_storage.size(path) == len(content):
        return path
    return default_storage.save(path, ContentFile(content))
