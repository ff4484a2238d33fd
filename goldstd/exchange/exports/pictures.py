"""A picture's file without what is hidden in it: places, names, comments, previews and videos."""

import re
from io import BytesIO

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_JPEG_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
# These two say how colours are coded. At these lengths they have room for nothing else.
_JPEG_CODINGS = (b"\xff\xe0\x00\x10JFIF", b"\xff\xee\x00\x0eAdobe")


def without_metadata(data: bytes) -> tuple[bytes, str]:
    """The same picture at its full size, with the suffix for its file.

    A JPEG or PNG keeps its very pixels, unless its metadata turns it or changes its colours.
    """
    from annotator.vision.pixels import upright_rgb  # The other formats need no decoder.

    is_jpeg, picture = data.startswith(b"\xff\xd8"), upright_rgb(data)
    if is_jpeg or data.startswith(_PNG):
        bare = _bare_jpeg(data) if is_jpeg else _bare_png(data)
        if bare == data or upright_rgb(bare) == picture:
            return bare, ".jpg" if is_jpeg else ".png"
    out = BytesIO()
    if is_jpeg or data[4:8] == b"ftyp":  # HEIC and AVIF hold photos, which are huge as PNG.
        picture.save(out, "JPEG", quality=95, subsampling=0)
        return out.getvalue(), ".jpg"
    picture.save(out, "PNG")
    return out.getvalue(), ".png"


def _bare_jpeg(data: bytes) -> bytes:
    kept, end, in_scan = [data[:2]], 2, False
    while (found := _JPEG_SEGMENT.search(data, end)) and found[0] != b"\xff\xd9":
        start = found.start()
        if in_scan:
            kept.append(data[end:start])
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if found[0][1] < 0xE0 or data.startswith(_JPEG_CODINGS, start):
            kept.append(data[start:end])
        in_scan = found[0] == b"\xff\xda"
    if in_scan:
        kept.append(data[end : found.start() if found else None])
    return b"".join(kept) + b"\xff\xd9"


def _bare_png(data: bytes) -> bytes:
    kept, start, kind = [_PNG], len(_PNG), b""
    while start < len(data) and kind != b"IEND":
        end = start + 12 + int.from_bytes(data[start : start + 4])
        kind = data[start + 4 : start + 8]
        if kind in _PNG_PIXELS:
            kept.append(data[start:end])
        start = end
    return b"".join(kept)
