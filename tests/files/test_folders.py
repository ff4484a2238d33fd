import io
import unicodedata
import zipfile

import pytest

from goldstd.core.errors import Refusal
from goldstd.files import folders
from goldstd.files.folders import DiskFolder, ZipFolder
from tests.items.samples import zipped

CAFE = unicodedata.normalize("NFD", "img/Café.jpg")
FILES = {CAFE: b"picture", "pages/a.html": b"page", "__MACOSX/._a": b"", ".DS_Store": b""}


def opened(data):
    return ZipFolder(io.BytesIO(data), "a.zip")


@pytest.fixture(params=["disk", "zip"])
def folder(request, tmp_path):
    if request.param == "zip":
        return opened(zipped({**FILES, "../outside.jpg": b"outside", "img/": b""}))
    (tmp_path / "outside.jpg").write_bytes(b"outside")
    for name, content in FILES.items():
        (tmp_path / "top" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "top" / name).write_bytes(content)
    (tmp_path / "top/link.jpg").symlink_to(tmp_path / "outside.jpg")
    (tmp_path / "top/up").symlink_to(tmp_path)
    return DiskFolder(tmp_path / "top")


def test_only_its_own_visible_files_are_listed(folder):
    assert folder.names() == [CAFE, "pages/a.html"]


def test_a_path_is_found_as_windows_and_macos_would(folder):
    assert folder.read(folder.find("..\\IMG\\café.JPG", "pages"), 100) == b"picture"


def test_nothing_outside_is_found(folder, tmp_path):
    paths = ["../outside.jpg", "img\\..\\..\\outside.jpg", str(tmp_path / "outside.jpg")]
    paths += ["link.jpg", "up/outside.jpg", "img", "", "a\0b", "x" * 5000]
    assert [folder.find(path) for path in paths] == [None] * len(paths)


def test_a_file_past_the_limit_is_not_read(folder):
    with pytest.raises(Refusal, match="larger than the limit"):
        folder.read(CAFE, 6)


def test_names_from_the_zip_tools_of_windows_and_macos_are_understood():
    data = zipped({"img\\cafXX.jpg": b""}).replace(b"XX", "é".encode())
    assert opened(data).names() == ["img/café.jpg"]


def test_a_zip_that_cannot_be_read_safely_is_refused(monkeypatch):
    with pytest.raises(Refusal, match="cut short"):
        opened(zipped(FILES)[:-30])
    with pytest.raises(Refusal, match="unusual compression"):
        opened(zipped(FILES, zipfile.ZIP_BZIP2))
    with pytest.raises(Refusal, match="damaged in the zip"):
        opened(zipped(FILES, zipfile.ZIP_STORED).replace(b"picture", b"damaged")).read(CAFE, 100)
    monkeypatch.setattr(folders, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(Refusal, match="Split it"):
        opened(zipped(FILES))
