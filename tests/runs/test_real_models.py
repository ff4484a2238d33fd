"""The small SmolVLM: here, and behind a real server."""

import hashlib
import io
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec

import pytest
import requests
from django.core.management import CommandError
from PIL import Image
from skimage import data

from annotator.document import Picture
from annotator.vlm import Question, local
from goldstd.items.storage import store_image
from tests.installation import eventually, free_port
from tests.outside import missing

pytestmark = pytest.mark.slow
SMALL = local.MODELS[1]


@pytest.fixture(autouse=True)
def extra(monkeypatch):
    if reason := local.missing():
        missing(reason)
    monkeypatch.setattr(local, "BATCH", 2)


def jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG")
    return file.getvalue()


def add_photo(study, key, pixels):
    study.items.create(key=key, **store_image(study, jpeg(pixels), f"{key}.jpg"))


def test_it_describes_photos_here_and_a_reply_does_not_depend_on_its_batch(study, run_systems):
    add_photo(study, "cat", data.chelsea())
    add_photo(study, "cup", data.coffee())
    assert run_systems("vlm", parameters={"model": SMALL}).error == ""
    run = study.runs.get()
    cat, cup = run.outputs.order_by("item")
    assert "cat" in cat.words
    assert "cup" in cup.words
    assert (run.parameters["reply"], run.usage["models"]) == ("description", [SMALL])
    photo = jpeg(data.coffee())
    picture = Picture(hashlib.sha256(photo).hexdigest(), lambda: photo)
    alone = Question("", SMALL, run.parameters["prompt"], picture, 32, 0, 0)
    [(_, reply)] = local.ask([alone], lambda: True, in_batches=True)
    assert reply.text == cup.raw


def test_a_folder_that_holds_no_model_fails_at_once(study, command, tmp_path):
    add_photo(study, "cat", data.chelsea())
    with pytest.raises(CommandError, match="could not be loaded"):
        command("run_systems", "--system=vlm", f"--set=model={tmp_path}")


@pytest.fixture
def real_server(tmp_path):
    if not all(map(find_spec, ("accelerate", "fastapi", "uvicorn"))):
        missing('needs: pip install "transformers[serving]"')
    port, log = free_port(), tmp_path / "server.log"
    serve = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL]
    with log.open("w") as out:
        process = subprocess.Popen(
            [*serve, "--host", "127.0.0.1", "--port", str(port)],
            stdout=out,
            stderr=out,
            env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"},
        )

    def is_up():
        assert process.poll() is None, log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health").ok

    try:
        eventually(is_up, 600)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def test_it_runs_against_transformers_serve(study, command, real_server):
    # The server cuts an image into tiles, and a strip has the fewest.
    add_photo(study, "cat", data.chelsea()[70:180])
    options = ["--system=vlm", f"--set=endpoint={real_server}", "--set=timeout=600"]
    asked = ["prompt=What animal is this?", "reply=description", "max_tokens=12", f"model={SMALL}"]
    command("run_systems", *options, *(f"--set={setting}" for setting in asked))
    run = study.runs.get()
    assert "cat" in run.outputs.get().words
    assert run.usage["prompt_tokens"] > run.usage["reply_tokens"] > 0
    with pytest.raises(CommandError, match="answered 400"):
        command("run_systems", *options, "--set=model=another")
