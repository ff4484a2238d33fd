import gzip
import shutil
import socket
import ssl
import subprocess
import sys
import time
from ipaddress import ip_network

import pytest

from goldstd.core.errors import Refusal
from goldstd.files import fetching
from goldstd.files.fetching import Fetcher, configured_fetcher, may_connect
from tests.items.website import website
from tests.outside import missing

OUR_SITE = [ip_network("127.0.0.1/32")]


@pytest.fixture
def site():
    with website() as server:
        yield server


def get(url, seconds=10):
    return Fetcher(OUR_SITE, seconds).fetch(url, max_bytes=1000)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.7.7"),
        *("100.64.0.1", "192.0.0.100", "224.0.0.1", "255.255.255.255"),
        *("::1", "::", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1", "::10.0.0.1"),
        *("::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:0a00:0001::"),
    ],
)
def test_a_non_public_address_is_refused(address):
    assert not may_connect(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"])
def test_a_public_address_is_accepted(address):
    assert may_connect(address)


def test_a_setting_allows_only_its_own_networks():
    allowed = [ip_network("10.1.0.0/16")]
    assert [may_connect(ip, allowed) for ip in ("10.1.2.3", "10.2.2.3", "::1")] == [1, 0, 0]


def test_by_default_a_private_site_gets_no_request(site):
    with pytest.raises(Refusal, match="not a public address"):
        Fetcher().fetch(site.url, 1000)
    assert site.asked == []


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has one loopback address")
def test_the_address_rule_holds_after_a_redirect(site):
    with website("127.0.0.2") as private:
        site.pages["/"] = (302, {"Location": private.url}, b"")
        with pytest.raises(Refusal, match=r"127\.0\.0\.2 is not a public address"):
            get(site.url)
        assert private.asked == []


@pytest.fixture
def named(monkeypatch):
    """Makes site.test the name of our own server, and lists the look-ups of that name."""
    real, lookups = socket.getaddrinfo, []

    def getaddrinfo(host, *args, **kwargs):
        lookups.extend([host] if host != "127.0.0.1" else [])
        return real("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return lookups


def test_the_connection_goes_to_the_address_that_was_checked(site, named):
    site.pages["/"] = b"page"
    assert get(f"http://site.test:{site.server_port}/").content == b"page"
    assert len(named) == len(site.asked)


def test_https_checks_the_certificate_against_the_name(tmp_path, named, monkeypatch):
    if not shutil.which("openssl"):
        missing("needs openssl")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key "
        "-out cert -subj /CN=site.test -addext subjectAltName=DNS:site.test"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with website(tls=tls) as site:
        site.pages["/"] = b"page"
        with pytest.raises(Refusal, match="certificate verify failed"):
            get(f"https://site.test:{site.server_port}/")
        trusting = ssl.create_default_context(cafile=tmp_path / "cert")
        monkeypatch.setattr(fetching, "_tls", lambda: trusting)
        assert get(f"https://site.test:{site.server_port}/").content == b"page"
        with pytest.raises(Refusal, match="mismatch"):
            get(f"https://other.test:{site.server_port}/")


@pytest.mark.parametrize(
    ("location", "path"),
    [
        ("new café".encode(), "/new%20caf%C3%A9"),
        ("Åland/voilà".encode(), "/%C3%85land/voil%C3%A0"),
        (b"caf%C3%A9?a=%26", "/caf%C3%A9?a=%26"),
        ("café".encode("latin-1"), "/caf%E9"),
    ],
)
def test_redirects_are_followed_and_gzip_unpacked(site, location, path):
    site.pages["/old"] = (301, {"Location": location.decode("latin-1")}, b"")
    site.pages[path] = (200, {"Content-Encoding": "gzip"}, gzip.compress(b"page"))
    download = get(f"{site.url}/old#top")
    assert (download.url, download.content) == (site.url + path, b"page")


def endless(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while True:
        handler.wfile.write(bytes(1000))


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((404, {}, b""), "answered 404"),
        ((302, {"Location": "/"}, b""), "redirects more than 5"),
        ((302, {"Location": "mailto:someone"}, b""), "not a web address"),
        ((200, {"Content-Length": 10**12}, b""), "larger than the limit"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(100_000))), "larger than"),
        (endless, "larger than the limit"),
        ((200, {"Content-Length": 900}, b"half"), "broke off"),
        ((429, {"Retry-After": 3600}, b""), "asks for a pause of 3600 s"),
        ((503, {"Retry-After": "soon"}, b""), "answered 503"),
    ],
)
def test_a_bad_reply_is_refused_with_its_cause(site, page, cause):
    site.pages["/"] = page
    with pytest.raises(Refusal, match=cause):
        get(site.url)


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_trickle_meets_the_time_limit(site, start):
    def trickle(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"a")
            time.sleep(0.05)

    site.pages["/"] = trickle
    with pytest.raises(Refusal, match="took longer"):
        get(site.url, seconds=0.5)


def test_robots_txt_is_read_once_and_obeyed_after_redirects(site):
    site.pages["/robots.txt"] = b"User-agent: *\nDisallow: /*/private"
    site.pages |= {"/open": b"page", "/moved": (302, {"Location": "/a/private"}, b"")}
    fetcher = Fetcher(OUR_SITE)
    assert fetcher.fetch(f"{site.url}/open", 1000).content == b"page"
    with pytest.raises(Refusal, match=r"robots\.txt forbids"):
        fetcher.fetch(f"{site.url}/moved", 1000)
    assert site.asked == ["/robots.txt", "/open", "/moved"]


def test_a_failing_robots_txt_allows_nothing(site):
    site.pages |= {"/robots.txt": (500, {}, b""), "/": b"page"}
    with pytest.raises(Refusal, match="rules are unknown"):
        get(site.url)


def test_retry_after_is_waited_for(site):
    site.pages["/"] = [(429, {"Retry-After": 1}, b""), b"page"]
    start = time.monotonic()
    assert get(site.url).content == b"page"
    assert time.monotonic() - start >= 1


def test_a_429_without_retry_after_gets_longer_and_longer_pauses(site, monkeypatch):
    monkeypatch.setattr(fetching, "_FIRST_PAUSE_SECONDS", 0.1)
    site.pages["/"] = [(429, {}, b""), (429, {}, b""), b"page"]
    start = time.monotonic()
    assert get(site.url).content == b"page"
    assert time.monotonic() - start >= 0.1 + 0.2


def test_an_international_host_name_is_looked_up_in_its_ascii_form(site, named):
    address = f"http://Bücher.test:{site.server_port}"
    site.pages["/"] = (302, {"Location": f"{address}/a".encode().decode("latin-1")}, b"")
    site.pages["/a"] = b"page"
    assert get(address).content == b"page"
    assert set(named) == {"xn--bcher-kva.test"}


@pytest.mark.parametrize(
    ("contact", "url", "agent"),
    [
        ("lab@site.test", "https://site.test", "goldstd (+lab@site.test)"),
        ("", "https://site.test", "goldstd (+https://site.test)"),
        ("", "http://127.0.0.1:8000", "goldstd"),
        ("é\nX: y", "https://site.test", "goldstd (+%C3%A9%0AX: y)"),
    ],
)
def test_a_site_is_told_whom_to_contact(site, settings, contact, url, agent):
    settings.GOLDSTD_FETCH_PRIVATE = True
    settings.GOLDSTD_CONTACT, settings.GOLDSTD_URL = contact, url
    site.pages["/"] = (403, {}, b"")
    with pytest.raises(Refusal, match="answered 403") as refusal:
        configured_fetcher().fetch(site.url, 1000)
    assert site.agents == {agent}
    assert ("GOLDSTD_CONTACT" in str(refusal.value)) == (agent == "goldstd")
