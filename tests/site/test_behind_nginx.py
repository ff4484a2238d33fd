"""The manual's own nginx configuration, with HTTPS and a sub-path, in a real browser."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.installation import Installation, eventually, free_port
from tests.outside import missing
from tests.site.helpers import import_study, stored

pytestmark = pytest.mark.slow
MANUALS_CONFIGURATION = Path(__file__).parents[2] / "docs" / "nginx.conf"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not (shutil.which("nginx") and shutil.which("openssl")):
        missing("needs nginx and openssl on the PATH")
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    public = f"https://localhost:{port}/goldstd"
    with Installation(folder, GOLDSTD_URL=public).migrated() as site:
        site.public = public
        site.serve("--workers=1")
        certify = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem"
        subprocess.run(
            ["openssl", *certify.split(), "-subj", "/CN=localhost"],
            cwd=folder,
            check=True,
            capture_output=True,
        )
        server = (
            MANUALS_CONFIGURATION.read_text()
            .replace("listen 443", f"listen 127.0.0.1:{port}")
            .replace("/etc/letsencrypt/live/example.org", str(folder))
            .replace("127.0.0.1:8000", f"127.0.0.1:{site.port}")
        )
        paths = " ".join(f"{name}_temp_path {folder / name};" for name in TEMPORARY)
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
            f"http {{ access_log off; {paths}\n{server} }}"
        )
        with subprocess.Popen(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"]) as nginx:
            try:
                eventually(lambda: is_listening(port))
                yield site
            finally:
                nginx.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_deployment_check_is_clean(site):
    assert "no issues" in site.run("check", "--deploy", "--fail-level=WARNING").stdout


def test_a_study_runs_under_a_sub_path(site, browser):
    page = browser.new_context(ignore_https_errors=True).new_page()
    page.set_default_timeout(60_000)
    replies, complaints = [], []
    page.on("response", lambda reply: replies.append(reply))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))

    site.sign_up(page)
    page.get_by_label("Title of the new study").fill("s")
    page.get_by_role("button", name="Create study").click()
    import_study(site, "s", 2)
    site.run("run_systems", "s", "--system=tfidf")
    link = site.open_task("s", "intuition")
    assert link.startswith(f"{site.public}/join/")
    for tab in page.locator(".tabs a").all_inner_texts():
        page.locator(".tabs").get_by_role("link", name=tab).click()
        page.wait_for_load_state()
        addresses = page.eval_on_selector_all(
            "a[href], form[action]", "all => all.map(e => e.href || e.getAttribute('action'))"
        )
        assert all(address.startswith((site.public, "/goldstd/")) for address in addresses)
    page.goto(f"{site.public}/api/v1/docs/")
    page.get_by_text("/api/v1/assignments/", exact=True).wait_for()

    page.goto(f"{link}?participant=p1")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    page.get_by_role("heading", name="Image 1").wait_for()
    for box, word in zip(page.locator("[name=keyword]").all(), "a b c d e".split(), strict=True):  # noqa: SIM905
        box.fill(word * 3)
    page.get_by_role("button", name="Send").click()
    page.get_by_role("heading", name="Image 2").wait_for()
    assert list(stored(site, "s").values()) == [["aaa", "bbb", "ccc", "ddd", "eee"]]

    assert complaints == []
    fetched = [reply for reply in replies if not reply.url.startswith("data:")]
    assert [r.url for r in fetched if r.status >= 400 or not r.url.startswith(site.public)] == []
    assert any(reply.url.endswith("/static/site.css") for reply in fetched)
    for reply in fetched:
        assert "default-src 'none'; script-src 'self'" in reply.headers["content-security-policy"]
    assert {(c["path"], c["secure"]) for c in page.context.cookies()} == {("/goldstd", True)}

    forged = page.request.post(f"{site.public}/", form={"title": "forged"})
    assert forged.status == 403
