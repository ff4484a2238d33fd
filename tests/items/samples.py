"""Manifests, pages and zips for tests."""

import io
import json
import zipfile

from tests.items.pictures import jpeg

TEXT = "The cat sleeps on the warm windowsill all afternoon.\n\nA dog barks at the postman."


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def row(number, **fields):
    return {"id": f"i{number}", "image": f"img/{number}.jpg", "text": TEXT} | fields


def manifest_files(rows, images=4):
    lines = "".join(json.dumps(each) + "\n" for each in rows)
    return {"items.jsonl": lines} | {f"img/{n}.jpg": jpeg(n) for n in range(images)}


def manifest(folder, rows, images=4):
    return write(folder, manifest_files(rows, images)) / "items.jsonl"


def page(*sources, title="Pets"):
    figures = "".join(
        f'<figure><img src="{source}" alt="Whiskers"><figcaption>At rest</figcaption></figure>'
        for source in sources
    )
    first, second = TEXT.split("\n\n")
    body = f"<article><h1>{title}</h1><p>{first}</p>{figures}<p>{second}</p></article>"
    return f"<html><head><title>{title}</title></head><body>{body}</body></html>".encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def notes(job):
    return [note.message for note in job.notes.order_by("pk")]
