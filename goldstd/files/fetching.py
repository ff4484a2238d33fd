"""Fetching from the web: limited in time and size, polite, and kept to public addresses."""

import re
import socket
import ssl
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from http.client import HTTPException
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from string import punctuation
from urllib.parse import quote, urljoin, urlsplit

import certifi
from django.conf import settings
from protego import Protego
from urllib3 import BaseHTTPResponse, Retry
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Url, parse_url

from goldstd.core.addresses import LOCAL_HOSTS
from goldstd.core.errors import Refusal

Network = IPv4Network | IPv6Network

USER_AGENT = "goldstd"
MAX_SECONDS = 30.0
MAX_REDIRECTS = 5
MAX_WAIT_SECONDS = 60.0
_TRIES = 3
_FIRST_PAUSE_SECONDS = 2.0
_BUSY = (429, 503)
_MAX_ROBOTS_BYTES = 512_000
_PORTS = {"http": 80, "https": 443}
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Python before 3.11.10 takes most of this reserved block for public.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def may_connect(address: str, allowed: Iterable[Network] = ()) -> bool:
    """Whether an IP address is on the public internet, or in one of the allowed networks."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):  # It may stand for an IPv4 address.
        ip = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour or ip
    if any(ip in network for network in allowed):
        return True
    if isinstance(ip, IPv6Address):
        return ip.is_global and ip in _GLOBAL_UNICAST
    return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS


@dataclass(frozen=True)
class Download:
    url: str
    """After redirects."""
    content_type: str
    content: bytes = field(repr=False)


@dataclass
class _Site:
    robots: Protego | str | None = None
    """Its rules, or why they could not be read; None until they are asked for."""
    delay: float = 0
    not_before: float = 0


class Fetcher:
    """Remembers each site's rules and pace, so use one for a whole import."""

    def __init__(
        self, allowed: Sequence[Network] = (), seconds: float = MAX_SECONDS, contact: str = ""
    ) -> None:
        """`allowed` are non-public networks that may be reached; `seconds` limits each request."""
        self._allowed = allowed
        self._seconds = seconds
        contact = quote(contact, safe=punctuation + " ")
        self._agent = f"{USER_AGENT} (+{contact})" if contact else USER_AGENT
        self._sites: dict[str, _Site] = {}

    def fetch(self, address: str, max_bytes: int) -> Download:
        url, response, content = self._follow(address, max_bytes, obey_robots=True)
        if response.status != 200:
            problem = f"{url} answered {response.status} {response.reason}"
            if response.status in (403, 429) and self._agent == USER_AGENT:
                problem += ". Some sites want to know who asks: set GOLDSTD_CONTACT to your email"
            raise Refusal(problem)
        if content is None or len(content) > max_bytes:
            raise Refusal(f"{url} is larger than the limit of {max_bytes / 10**6:g} MB")
        return Download(url.url, response.headers.get("Content-Type", ""), content)

    def _follow(
        self, address: str, max_bytes: int, *, obey_robots: bool
    ) -> tuple[Url, BaseHTTPResponse, bytes | None]:
        url = _parse(address)
        for _ in range(MAX_REDIRECTS + 1):
            if obey_robots:
                self._check_robots(url)
            response, content = self._request_patiently(url, max_bytes, whole=obey_robots)
            if not (location := response.get_redirect_location()):
                return url, response, content
            url = _parse(_as_sent(location), base=url.url)
        raise Refusal(f"{address} redirects more than {MAX_REDIRECTS} times")

    def _site(self, url: Url) -> _Site:
        return self._sites.setdefault(_origin(url), _Site())

    def _check_robots(self, url: Url) -> None:
        site = self._site(url)
        if site.robots is None:
            try:
                site.robots = self._read_robots(url)
                site.delay = site.robots.crawl_delay(USER_AGENT) or 0
            except Refusal as refusal:
                site.robots = str(refusal)
        if isinstance(site.robots, str):
            raise Refusal(site.robots)
        if not site.robots.can_fetch(url.url, USER_AGENT):
            raise Refusal(f"the site's robots.txt forbids fetching {url}")

    def _read_robots(self, url: Url) -> Protego:
        """By RFC 9309: no file allows everything, and a server's error allows nothing."""
        address = f"{_origin(url)}/robots.txt"
        _, response, content = self._follow(address, _MAX_ROBOTS_BYTES, obey_robots=False)
        if response.status >= 500 or response.status in _BUSY:
            raise Refusal(f"{address} answered {response.status}, so the site's rules are unknown")
        return Protego.parse((content or b"").decode("utf-8-sig", "replace"))

    def _request_patiently(
        self, url: Url, max_bytes: int, *, whole: bool
    ) -> tuple[BaseHTTPResponse, bytes | None]:
        site = self._site(url)
        for attempt in range(_TRIES):
            wait = site.not_before - time.monotonic()
            if wait > MAX_WAIT_SECONDS:
                raise Refusal(f"{url.host} asks for a pause of {wait:.0f} s. Import it again later")
            time.sleep(max(wait, 0))
            response, content = self._request(url, max_bytes, whole=whole)
            pause = _retry_after(response)
            if pause is None and response.status == 429:
                pause = _FIRST_PAUSE_SECONDS * 2**attempt
            site.not_before = time.monotonic() + max(site.delay, pause or 0)
            if pause is None:
                break
        return response, content

    def _request(
        self, url: Url, max_bytes: int, *, whole: bool
    ) -> tuple[BaseHTTPResponse, bytes | None]:
        """At most one byte past the limit is read; none if `whole` and it is declared too long."""
        deadline = time.monotonic() + self._seconds
        connection = HTTPConnection(url.host or "", timeout=self._seconds)
        headers = {"Host": url.netloc or "", "User-Agent": self._agent, "Accept-Encoding": "gzip"}
        content = problem = None
        try:
            with self._connect(url, deadline) as plain, _cut_off(plain, deadline):
                plain.settimeout(MAX_SECONDS)
                # Given a socket, the connection does not look the name up a second time.
                connection.sock = plain
                if url.scheme == "https":
                    connection.sock = _tls().wrap_socket(plain, server_hostname=_host(url))
                connection.request("GET", url.request_uri, headers=headers, preload_content=False)
                with connection.getresponse() as response:
                    too_long = whole and (response.length_remaining or 0) > max_bytes
                    if response.status == 200 and not too_long:
                        content = _read(response, max_bytes + 1)
        except (OSError, HTTPError, HTTPException, ValueError) as error:
            problem = f"{_origin(url)} could not be reached, or broke off ({error})"
        finally:
            connection.close()
        # A reply that was cut off can look complete, so the clock decides.
        if time.monotonic() >= deadline:
            raise Refusal(f"{url} took longer than the limit of {self._seconds:g} s")
        if problem:
            raise Refusal(problem)
        return response, content

    def _connect(self, url: Url, deadline: float) -> socket.socket:
        port = url.port or _PORTS[url.scheme or ""]
        found = socket.getaddrinfo(_host(url), port, type=socket.SOCK_STREAM)
        *others, last = ips = [str(each[4][0]) for each in found]
        if not all(may_connect(ip, self._allowed) for ip in ips):
            raise Refusal(
                f"{url.host} is not a public address. To fetch from a private network, "
                "start goldstd with GOLDSTD_FETCH_PRIVATE=1"
            )
        share = max(deadline - time.monotonic(), 0.001) / len(ips)
        for ip in others:
            with suppress(OSError):
                return socket.create_connection((ip, port), share)
        return socket.create_connection((last, port), share)


def configured_fetcher() -> Fetcher:
    everywhere = [ip_network("0.0.0.0/0"), ip_network("::/0")]
    is_local = urlsplit(settings.GOLDSTD_URL).hostname in LOCAL_HOSTS
    contact = settings.GOLDSTD_CONTACT.strip() or ("" if is_local else settings.GOLDSTD_URL)
    return Fetcher(everywhere if settings.GOLDSTD_FETCH_PRIVATE else [], contact=contact)


@contextmanager
def _cut_off(connected: socket.socket, deadline: float) -> Iterator[None]:
    """A socket's own timeout starts again with every byte, so a trickle would never end."""

    def shut() -> None:
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    with connected.dup() as handle:
        timer = threading.Timer(deadline - time.monotonic(), shut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _read(response: BaseHTTPResponse, limit: int) -> bytes:
    content = bytearray()
    while len(content) < limit and (block := response.read(min(65536, limit - len(content)))):
        content += block
    return bytes(content)


def _parse(address: str, base: str = "") -> Url:
    try:
        url = parse_url(urljoin(base, address.strip()))
    except ValueError:
        url = Url()
    if url.scheme not in _PORTS or not url.host:
        raise Refusal(f"{address[:200]} is not a web address starting with http:// or https://")
    return url._replace(auth=None, fragment=None)


def _as_sent(location: str) -> str:
    """Python reads headers as Latin-1. Sites send UTF-8, and expect other bytes back unchanged."""
    text = location.encode("latin-1").decode(errors="surrogateescape")
    return re.sub(r"[\udc80-\udcff]", lambda byte: quote(byte[0], errors="surrogateescape"), text)


def _host(url: Url) -> str:
    return (url.host or "").strip("[]")


def _origin(url: Url) -> str:
    return f"{url.scheme}://{url.netloc}"


def _retry_after(response: BaseHTTPResponse) -> float | None:
    try:
        return Retry().get_retry_after(response) if response.status in _BUSY else None
    except InvalidHeader:
        return None


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python's own installer for macOS brings no certificates.
    context.load_verify_locations(certifi.where())
    return context
