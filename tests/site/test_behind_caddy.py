"""What compose.yaml starts, as far as that goes without Docker.

The Dockerfile's files are installed and its command is run, behind Caddy with our Caddyfile.
"""

import json
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import requests
import yaml

from benchmarks.installation import PASSWORD
from tests.installation import Installation, eventually, free_port
from tests.outside import missing

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
# A certificate of Caddy's own making, one port, and no change to this machine.
ON_LOOPBACK = """{
admin off
local_certs
skip_install_trust
auto_https disable_redirects
default_bind 127.0.0.1
"""


def test_every_variable_of_the_env_file_reaches_the_site():
    assert SERVICES["goldstd"]["env_file"] == ".env"


def steps(instruction):
    return re.findall(rf"^{instruction} (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)


def install_the_images_files(folder):
    source, target = folder / "source", folder / "installed"
    source.mkdir()
    for *names, place in map(str.split, steps("COPY")):
        for name in names:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
                ROOT / name, source / place
            )
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--no-compile", "--target", target, source], check=True)
    return target


@pytest.fixture
def site(tmp_path, monkeypatch):
    if not shutil.which("caddy"):
        missing("needs caddy on the PATH")
    domain, target = f"localhost:{free_port()}", install_the_images_files(tmp_path)
    public = re.sub(r"\${DOMAIN.*}", domain, SERVICES["goldstd"]["environment"]["GOLDSTD_URL"])
    monkeypatch.chdir(tmp_path)
    with Installation(tmp_path, GOLDSTD_URL=public, PYTHONPATH=str(target)) as site:
        program, command, *options = json.loads(*steps("CMD"))
        site.program, site.public = [sys.executable, str(target / "bin" / program)], public
        here = ["--host=127.0.0.1", f"--port={site.port}", "--no-worker"]
        site.server = site.serve(*options, *here, command=command)

        ours = ROOT / SERVICES["caddy"]["volumes"][0].split(":")[0]
        text = ours.read_text().replace("{\n", ON_LOOPBACK, 1)
        upstream = f"goldstd:{options[options.index('--port') + 1]}"
        assert upstream in text
        (tmp_path / "Caddyfile").write_text(text.replace(upstream, f"127.0.0.1:{site.port}"))
        site.caddy_log = tmp_path / "caddy.log"
        env = {"DOMAIN": domain, "HOME": str(tmp_path)}
        run = [shutil.which("caddy"), "run", "--config", tmp_path / "Caddyfile"]
        with site.caddy_log.open("w") as log, subprocess.Popen(run, env=env, stderr=log) as caddy:
            try:
                yield site
            finally:
                caddy.kill()


def test_a_study_runs_over_https_and_caddy_logs_no_participant(site, tmp_path):
    web = requests.Session()
    web.trust_env = False
    web.verify = str(tmp_path / ".local/share/caddy/pki/authorities/local/root.crt")

    def is_up():
        with suppress(OSError):
            return web.get(f"{site.public}/healthz").ok

    assert eventually(is_up, seconds=60)
    _, *check = json.loads(
        steps("HEALTHCHECK")[0].split(" CMD ")[1].replace("8000", str(site.port))
    )
    subprocess.run([sys.executable, *check], check=True)

    def post(address, **fields):
        fields["csrfmiddlewaretoken"] = web.cookies["goldstd_csrf"]
        return web.post(address, fields, headers={"Origin": site.public})

    web.get(site.sign_up_link())
    post(site.sign_up_link(), username="me", password1=PASSWORD, password2=PASSWORD)
    assert post(f"{site.public}/", title="s").url == f"{site.public}/studies/s/"
    assert all(cookie.secure for cookie in web.cookies)
    new_link = f"{site.public}/studies/s/collect/intuition/new-link/"
    page = post(new_link, attention_checks=0, failures_to_stop=2)
    address = re.search(rf"{site.public}/join/\w+/", page.text)[0]
    assert "not open at the moment" in web.get(f"{address}?participant=p1").text
    assert web.get(f"{site.public}/static/site.css").headers["Content-Encoding"] == "gzip"
    # No browser would trust this certificate either.
    assert "not trusted" in web.get(f"{site.public}/studies/s/collect/address/").text

    site.kill(site.server)
    assert web.get(f"{address}?participant=secret-id").status_code == 502
    assert not re.search("secret-id|remote_ip", site.caddy_log.read_text())


def test_all_that_is_stored_lies_on_the_volume():
    [volume] = [mount.split(":")[1] for mount in SERVICES["goldstd"]["volumes"]]
    variables = dict(pair.split("=") for pair in steps("ENV")[0].split())
    assert all(Path(variables[f"GOLDSTD_{n}"]).is_relative_to(volume) for n in ("HOME", "CACHE"))
