import json
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import requests

from tests.installation import Installation
from tests.site.helpers import import_study

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"
FURNISH = "import json; from tests.site.furnished import furnish; print(json.dumps(furnish()))"


def test_the_schema_is_valid_and_complete(command):
    schema = command("spectacular", "--validate", "--fail-on-warn").stdout
    assert "/api/v1/assignments/{id}/answer/" in schema


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("furnished")).migrated() as site:
        # With no worker, so that no address in a generated import is ever fetched.
        site.serve("--no-worker")
        values = json.loads(site.python(FURNISH))
        as_participant = {"Authorization": f"Bearer {values['participant_token']}"}
        their_own = requests.post(f"{site.url}/api/v1/assignments/", headers=as_participant)
        yield site, values | {"assignments": their_own.json()["id"]}


def real_address(path, values):
    """The setting that points an operation at rows that exist, so that it gets past "not found"."""
    values = values | {"tasks": "intuition", "{name}": "intuition", "files": "scores.csv"}
    if "invitations" in path:
        values["links"] = values["personal_link"]
    known = [
        f'"path.{part.strip("{}")}" = {json.dumps(values[before])}'
        for before, part in pairwise(path.split("/"))
        if part.startswith("{") and before in values
    ]
    return f'[[operations]]\ninclude-path = "{path}"\nparameters = {{{", ".join(known)}}}\n'


@pytest.mark.parametrize(
    ("token", "part"),
    [
        ("participant_token", ["--include-tag=taking part"]),
        # Deleting comes last, or the other operations would find nothing.
        ("token", ["--exclude-tag=taking part", "--exclude-method=DELETE"]),
        ("token", ["--include-method=DELETE", "--exclude-path=/api/v1/studies/{study}/"]),
    ],
)
def test_schemathesis_finds_no_server_error(furnished, token, part):
    site, values = furnished
    paths = requests.get(f"{site.url}/api/v1/schema/", {"format": "json"}).json()["paths"]
    settings = "".join(real_address(path, values) for path in paths)
    (site.folder / "schemathesis.toml").write_text(settings)
    options = [
        "--checks=not_a_server_error",
        "--phases=examples,coverage,fuzzing",
        "--max-examples=10",
        "--generation-deterministic",
        "--suppress-health-check=all",
        "--max-redirects=0",
        f"--header=Authorization: Bearer {values[token]}",
    ]
    program = Path(sys.executable).with_name("schemathesis")
    command = [program, "run", f"{site.url}/api/v1/schema/", *options, *part]
    done = subprocess.run(command, cwd=site.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + site.log.read_text()[-4000:]
    assert int(re.search(r"(\d+) generated", done.stdout)[1]) > 20


def test_the_manuals_script_scores_a_new_system(live, tmp_path):
    site = live
    site.serve("--workers=1")
    account = site.researcher().post(f"{site.url}/account/", {"action": "token", "name": "script"})
    import_study(site, "pets", 3)
    script = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1]
    environment = site.env | {"GOLDSTD_TOKEN": re.search(r"gs_[\w-]+", account.text)[0]}
    printed = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert printed.returncode == 0, printed.stderr
    # A made-up page has 13 different words, and its alt text is made of them: recall at 20 is 1.
    assert re.search(r"^word-count 20 0\.\d+ 1\.000 0\.\d+$", printed.stdout, re.M), printed.stdout
