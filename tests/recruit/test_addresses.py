"""A link's QR code, and the check of the public address. Each server here is the test's own."""

import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.test import Client

from goldstd.recruit import links
from goldstd.recruit.links import join_url
from tests.outside import missing
from tests.recruit.scripted import Visitor, opened


def scanned(reply, folder):
    if not shutil.which("zbarimg"):
        missing("needs zbarimg on the PATH")
    (folder / "code.png").write_bytes(reply.content)
    read = ["zbarimg", "--quiet", "--raw", "--nodbus", folder / "code.png"]
    return subprocess.run(read, capture_output=True, text=True, check=True).stdout.strip()


def test_a_scanner_reads_the_links_address_from_its_code(study, user, api, tmp_path):
    link = opened(study, kind="open")
    page = Visitor(user=user).open(f"/studies/pets/collect/links/{link.pk}/")
    image = page.client.get(page.page.css_first(".qr img").attributes["src"])
    assert scanned(image, tmp_path) == join_url(link)
    assert api.get(f"/api/v1/studies/pets/links/{link.pk}/qr/").content == image.content


def test_each_invitation_has_a_code_of_its_own(study, researcher, tmp_path):
    link = opened(study, kind="personal")
    links.invite(study, ["Ada"])
    invited = study.invitations.get()
    image = researcher.get(f"/studies/pets/collect/links/{link.pk}/invite/{invited.pk}/qr.png")
    assert scanned(image, tmp_path) == join_url(link, invited.code)


@contextmanager
def public(settings, respond, scheme="http"):
    """The public address is that of a server which replies with `respond(path)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if reply := respond(self.path):
                status, body, location = reply
                self.send_response(status)
                self.send_header("Location", location)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        settings.GOLDSTD_URL = f"{scheme}://127.0.0.1:{server.server_port}"
        settings.GOLDSTD_URL_IS_SET = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield
        server.shutdown()


@pytest.mark.django_db(transaction=True)
def test_an_address_that_leads_here_passes_and_its_proof_is_gone_afterwards(study, user, settings):
    asked = []

    def proxy(path):
        asked.append(path)
        return 200, Client().get(path).content, ""

    with public(settings, proxy):
        page = Visitor(user=user).open("/studies/pets/collect/address/")
    assert "it leads to this site" in page.text
    assert Client().get(*asked).status_code == 404


@pytest.mark.parametrize(
    ("respond", "problem"),
    [
        (lambda path: (200, b"ok\n", ""), "Another site"),
        (lambda path: (404, b"Not found", ""), "another installation"),
        (lambda path: (502, b"", ""), "error 502"),
        (lambda path: (302, b"", "/sign-on/"), "redirects to /sign-on/"),
        (lambda path: None, "Nothing answers"),
    ],
)
def test_an_address_that_leads_elsewhere_is_named(study, api, settings, respond, problem):
    with public(settings, respond):
        assert problem in api.get("/api/v1/studies/pets/address/").json()["problem"]


def test_a_proxy_that_hides_https_is_named(settings):
    with public(settings, lambda path: (301, b"", settings.GOLDSTD_URL + path)):
        assert "X-Forwarded-Proto" in links.why_unreachable()


def test_a_link_on_a_laptop_says_that_only_the_laptop_can_open_it(study, user):
    page = Visitor(user=user).open(f"/studies/pets/collect/links/{opened(study).pk}/")
    assert "works only on this computer" in page.text
    assert "--" not in page.text
