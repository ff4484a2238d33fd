import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.installation import Installation

ROOT = Path(__file__).parents[2]


def test_requirements_pin_what_the_project_declares():
    lines = (ROOT / "requirements.txt").read_text()
    pins = {canonicalize_name(n): v for n, v in re.findall(r"^([\w.-]+)==(\S+)", lines, re.M)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for declared in map(Requirement, project["dependencies"]):
        assert pins[canonicalize_name(declared.name)] in declared.specifier


def wheel(folder):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_works_when_installed_outside_the_checkout(tmp_path, monkeypatch, source):
    target = tmp_path / "installed"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", target, source(tmp_path)], check=True)
    monkeypatch.chdir(tmp_path)
    with Installation(tmp_path, PYTHONPATH=str(target)) as site:
        site.program = [site.program[0], str(target / "bin" / "goldstd")]
        site.serve("--no-worker" if source is git_url else "--workers=1", command="demo")
        folders = "settings.TEMPLATES[0]['DIRS'][0], settings.STATICFILES_DIRS[0], sep='\\n'"
        used = site.python(f"from django.conf import settings; print({folders})").splitlines()
        assert [Path(folder).parent for folder in used] == [target.resolve() / "goldstd"] * 2
        assert "Demo: a finished study" in site.researcher().get(site.url).text
        assert requests.get(f"{site.url}/static/site.css").ok
        # The catalogues come compiled: installing runs no gettext, and serving needs none.
        found = site.python("from django.conf import settings; print(*settings.LOCALE_PATHS)")
        assert Path(found.strip()) == target.resolve() / "goldstd" / "locale"
        assert len(list(target.glob("goldstd/locale/*/LC_MESSAGES/django.mo"))) >= 11
        assert "Enlace desconocido" in requests.get(f"{site.url}/join/unknown/").text
