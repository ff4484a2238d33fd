"""Scripted participants, who take part through the API or the pages of a local server."""

import html
import json
import random
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode, urlsplit

WORDS = [f"word{n}" for n in range(600)]
Turn = tuple[int, list[str], str]
"""An assignment's id, its candidates, and the address that takes the answer."""


class Scripted:
    """One person, on one kept-alive connection. Subclasses say how to take part."""

    def __init__(
        self,
        link: str,
        name: str,
        *,
        patient: bool = False,
        pause: float = 0,
        words: Sequence[str] = WORDS[:40],
    ) -> None:
        address = urlsplit(link)
        self.link, self.name, self.pause = address.path, name, pause
        self.words = words
        self.patient = patient
        """Sends again when the server is away or says "try again", for two minutes at most."""
        self.connection = HTTPConnection(address.netloc, timeout=120)
        self.draw = random.Random(name)
        self.acknowledged: dict[int, list[str]] = {}
        self.cycles: list[float] = []
        """The seconds from each answer to the next image."""
        self.setbacks = 0

    def take_part(self, go_on: Callable[[], bool] = lambda: True) -> None:
        self.join()
        turn = self.next_turn()
        while turn and go_on():
            assignment, candidates, address = turn
            keywords = candidates[:5] or self.draw.sample(self.words, 5)
            began = time.perf_counter()
            self.answer(address, "tick" if candidates else "keyword", keywords)
            self.acknowledged[assignment] = keywords
            turn = self.next_turn()
            self.cycles.append(time.perf_counter() - began)
            time.sleep(self.pause)
        self.connection.close()

    def join(self) -> None:
        raise NotImplementedError

    def next_turn(self) -> Turn | None:
        raise NotImplementedError

    def answer(self, address: str, field: str, keywords: list[str]) -> None:
        raise NotImplementedError

    def send(self, method: str, path: str, body: str, headers: dict[str, str]) -> tuple[str, str]:
        """The reply's text, and where it redirects to."""
        for _ in range(600):
            try:
                self.connection.request(method, path, body.encode() or None, headers)
                reply = self.connection.getresponse()
                text = reply.read().decode()
                if reply.status < 400:
                    return text, reply.getheader("Location", "")
                assert self.patient, f"{method} {path}: {reply.status} {text[:300]}"
                assert reply.status == 503, f"{method} {path}: {reply.status} {text[:300]}"
            except (OSError, HTTPException):
                if not self.patient:
                    raise
                self.connection.close()
            self.setbacks += 1
            time.sleep(0.2)
        raise TimeoutError(f"{method} {path} never got through")


class ThroughApi(Scripted):
    token = ""

    def join(self) -> None:
        consent = {"participant": self.name, "consent": True}
        self.token = json.loads(self._call("POST", f"/api/v1{self.link}", consent))["token"]

    def next_turn(self) -> Turn | None:
        if not (text := self._call("POST", "/api/v1/assignments/")):
            return None
        given = json.loads(text)
        return given["id"], given["candidates"], f"/api/v1/assignments/{given['id']}/answer/"

    def answer(self, address: str, field: str, keywords: list[str]) -> None:
        self._call("PUT", address, {"keywords": keywords})

    def _call(self, method: str, path: str, body: object = None) -> str:
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        return self.send(method, path, json.dumps(body) if body else "", headers)[0]


class ThroughPages(Scripted):
    """As a browser without JavaScript does: post the form, then follow the redirect."""

    def join(self) -> None:
        consent, self.home = self.send("GET", f"{self.link}?participant={self.name}", "", {})
        if version := re.search(r'name="version" value="(\d+)"', consent):
            form = [("participant", self.name), ("consent", "yes"), ("version", version[1])]
            self.home = self._post(self.link, form)
            self.send("GET", self.home, "", {})
            self._post(f"{self.home}instructions/", [("start", "yes")])

    def next_turn(self) -> Turn | None:
        page, _ = self.send("GET", self.home, "", {})
        if not (form := re.search(r'action="([^"]*/answer/(\d+)/)"', page)):
            return None
        ticks = re.findall(r'name="tick" value="([^"]*)"', page)
        return int(form[2]), [html.unescape(tick) for tick in ticks], form[1]

    def answer(self, address: str, field: str, keywords: list[str]) -> None:
        self._post(address, [(field, keyword) for keyword in keywords])

    def _post(self, path: str, form: list[tuple[str, str]]) -> str:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.send("POST", path, urlencode(form), headers)[1]


def all_at_once(people: Sequence[Scripted], go_on: Callable[[], bool] = lambda: True) -> float:
    """The seconds that they took. Raises if anyone met an error."""
    began = time.perf_counter()
    with ThreadPoolExecutor(len(people)) as threads:
        list(threads.map(lambda person: person.take_part(go_on), people))
    return time.perf_counter() - began


def acknowledged(people: Sequence[Scripted]) -> dict[int, list[str]]:
    return {pk: words for person in people for pk, words in person.acknowledged.items()}
