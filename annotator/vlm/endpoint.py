"""A model behind an OpenAI-compatible endpoint (rule 17)."""

import base64
import io
import json
import os
import re
import socket
import ssl
import threading
import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader

from annotator.vision.embeddings import ModelUnavailable
from annotator.vlm import Fault, GoOn, NoReply, Outcomes, Question, Reply, address

_OPENAI = "https://api.openai.com/v1"
_ON_TRIAL = 8
"""If so many questions fail before any succeeds, the fault is not theirs."""
_TRIES = {402: 8, 429: 8, 500: 3, 502: 3, 503: 5, 529: 5}
_LONGEST_WAIT = 600
_MOST_BYTES = 2_000_000
_NO_CREDIT = re.compile(r"insufficient_quota|budget_exceeded|credit balance|API usage limits")
_UNFINISHED = re.compile(r"filter|error|abort|safety|refus|recitation|insufficient|prohibited")
_OPTIONAL = {
    "response_format": r"response.format|schema|json.mode|structured|grammar",
    "max_tokens": "max_tokens",
    "seed": "seed",
    "temperature": "temperature",
}
"""The parameters that a server may refuse, and how its error would name each."""


def _key_for(endpoint: str) -> str:
    """The environment's key goes only to the address that it was given for."""
    with suppress(ValueError):
        if endpoint == address(os.environ.get("OPENAI_BASE_URL") or _OPENAI):
            key = os.environ.get("OPENAI_API_KEY", "").strip()
            if not (key.isascii() and key.isprintable()):
                raise ModelUnavailable("OPENAI_API_KEY holds a character that no key has.")
            return key
    return ""


class Client:
    """For one round of questions. A request that may have been paid for is never sent again."""

    def __init__(self, endpoint: str, key: str, *, concurrency: int, timeout: float) -> None:
        self._endpoint, self._key = endpoint, key or _key_for(endpoint)
        self._concurrency, self._timeout = concurrency, timeout
        self._stopped = threading.Event()
        self._not_before = self._last_reply = 0.0
        self._refused: frozenset[str] = frozenset()
        self._tls = ssl.create_default_context()
        self._tls.load_verify_locations(certifi.where())

    def ask(
        self, questions: Iterable[Question], go_on: GoOn, fault: Fault, *, is_proven: bool
    ) -> Outcomes:
        """Outcomes as they come. `is_proven` says that it has answered such questions well before.

        Whatever ends the round, the replies that were on their way come first: they are paid for.
        """
        waiting, sent = iter(questions), 0
        flying: dict[Future[Reply | None], Question] = {}
        failed: list[tuple[Question, NoReply]] = []
        fatal, useless = None, ""
        with ThreadPoolExecutor(self._concurrency) as threads:
            try:
                while True:
                    if fatal or not go_on():
                        self._stopped.set()
                    while (
                        not self._stopped.is_set()
                        and len(flying) < self._concurrency
                        and (is_proven or sent < max(self._concurrency, _ON_TRIAL))
                        and (question := next(waiting, None))
                    ):
                        flying[threads.submit(self._reply_to, question)] = question
                        sent += 1
                    if not flying:
                        break
                    for future in wait(flying, 0.5, FIRST_COMPLETED).done:
                        asked = flying.pop(future)
                        try:
                            if reply := future.result():
                                yield asked, reply
                                useless = (
                                    "" if is_proven else fault(asked, reply.text, reply.cut_off)
                                )
                                is_proven = not useless
                        except NoReply as error:
                            failed.append((asked, error))
                        except ModelUnavailable as error:
                            fatal = fatal or error
                    while is_proven and failed:
                        yield failed.pop()
            finally:
                self._stopped.set()
        if fatal:
            raise fatal
        if not is_proven and sent >= _ON_TRIAL and go_on():
            raise ModelUnavailable(f"The first {sent} requests failed. {useless or failed[0][1]}")
        yield from failed

    def greet(self, model: str) -> None:
        """One short request, which is not repeated. It raises `NoReply` with the reason."""
        question = Question(self._endpoint, model, "Reply with the word OK.", None, 0, 0, 0)
        request = _request(question)
        del request["temperature"]  # Some models refuse it.
        status, _, body = self._post(request)
        status, reason = _status_of(status, body)
        if status != 200:
            raise self._fault(f"answered {status}:", reason)
        self._read(body, question, [])

    def _reply_to(self, question: Question) -> Reply | None:
        """None if it was stopped while it waited its turn."""
        whole, refused, tries = _request(question), self._refused, 0
        while self._has_waited():
            request = {name: value for name, value in whole.items() if name not in refused}
            if "max_tokens" in refused & whole.keys():
                request["max_completion_tokens"] = question.max_tokens
            status, retry_after, body = self._post(request)
            status, reason = _status_of(status, body)
            if status == 200:
                self._refused |= refused  # Only now is it known that they were the cause.
                self._last_reply = time.monotonic()
                return self._read(body, question, sorted(refused & whole.keys()))
            named = [n for n in _OPTIONAL if n in request and re.search(_OPTIONAL[n], body, re.I)]
            if named and status in (400, 422, 500, 501):
                refused |= {named[0]}
            else:
                tries += 1
                self._wait_or_fail(status, reason, body, retry_after, tries)
        return None

    def _has_waited(self) -> bool:
        while (pause := self._not_before - time.monotonic()) > 0 and not self._stopped.wait(pause):
            pass
        return not self._stopped.is_set()

    def _post(self, request: dict[str, Any]) -> tuple[int, float, str]:
        """The status, the seconds that it asks to wait, and the body."""
        url, done, late = f"{self._endpoint}/chat/completions", threading.Event(), threading.Event()
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        watch = self._hang_up_when_late
        try:
            with self._manager() as manager:
                pool: Any = manager.connection_from_url(url)

                class Watched(pool.ConnectionCls):  # type: ignore[misc]
                    def getresponse(self) -> Any:
                        threading.Thread(target=watch, args=(self.sock, done, late)).start()
                        return super().getresponse()

                pool.ConnectionCls = Watched
                with manager.request(
                    "POST",
                    url,
                    json=request,
                    headers=headers,
                    timeout=urllib3.Timeout(connect=self._timeout, read=None),
                    retries=False,
                    redirect=False,
                    preload_content=False,
                ) as response:
                    body = response.read(_MOST_BYTES + 1)
        except (HTTPError, HTTPException, OSError) as error:
            if not late.is_set():
                raise self._fault("could not be reached, or hung up:", str(error)) from None
        finally:
            done.set()
        if late.is_set():
            raise self._fault(f"gave no reply within {self._timeout:g} seconds.")
        if len(body) > _MOST_BYTES:
            raise self._fault(f"sent more than the limit of {_MOST_BYTES // 10**6} MB.")
        asked = _retry_after(response.headers.get("retry-after"))
        return response.status, asked, body.decode(errors="replace")

    def _manager(self) -> urllib3.PoolManager:
        parts = urlsplit(self._endpoint)
        if not (proxy := getproxies().get(parts.scheme)) or proxy_bypass(parts.netloc):
            return urllib3.PoolManager(ssl_context=self._tls)
        via = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        headers = urllib3.make_headers(proxy_basic_auth=via.auth and unquote(via.auth))
        return urllib3.ProxyManager(via.url, proxy_headers=headers, ssl_context=self._tls)

    def _hang_up_when_late(
        self, connected: socket.socket, done: threading.Event, late: threading.Event
    ) -> None:
        """A socket's own timeout starts again with every byte, so a trickle would never end.

        A server such as Ollama takes requests one at a time, so the time runs from its last reply.
        """
        sent = time.monotonic()
        latest_turn = sent + self._timeout * (self._concurrency - 1)
        while not done.wait(0.1):
            if time.monotonic() > min(max(sent, self._last_reply), latest_turn) + self._timeout:
                late.set()
                with suppress(OSError):
                    connected.shutdown(socket.SHUT_RDWR)
                return

    def _wait_or_fail(self, status: int, reason: str, body: str, asked: float, tries: int) -> None:
        fault = self._fault(f"answered {status}:", reason)
        if status in (401, 403) and not self._key:
            fault = NoReply(
                f"{fault} No key was sent: the Endpoints page has none for this address, and "
                "OPENAI_API_KEY goes only to the address in OPENAI_BASE_URL."
            )
        if status in (401, 404) or (status == 402 and not asked) or _NO_CREDIT.search(body):
            raise ModelUnavailable(str(fault))
        if asked > _LONGEST_WAIT:
            raise ModelUnavailable(f"{fault} It asks to wait {asked:,.0f} seconds.")
        pause = asked or min(0.5 * 2 ** (tries - 1), 30)
        if asked or status == 429:  # A limit is the account's, so every request waits.
            self._not_before = max(self._not_before, time.monotonic() + pause)
        if tries >= _TRIES.get(status, 1):
            raise fault
        self._stopped.wait(pause)

    def _read(self, body: str, question: Question, refused: list[str]) -> Reply:
        try:
            whole = json.loads(body)
            choice = whole["choices"][0]
            finish, message = str(choice.get("finish_reason")).lower(), choice["message"]
            text = message.get("content") or ""
            if isinstance(text, list):
                text = "".join(part["text"] for part in text if part["type"] == "text")
            text = text.strip()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._fault("sent something that is not a chat completion:", body) from None
        cut_off = finish in ("length", "model_length", "max_tokens")
        if message.get("refusal"):
            raise self._fault("refused:", str(message["refusal"]))
        if _UNFINISHED.search(finish) or choice.get("error"):
            ending = self._without_key(finish)[:40]
            raise self._fault(f"ended its reply with “{ending}”.", str(choice.get("error") or text))
        if not text:
            raise self._fault("sent an empty reply." + (" Raise max_tokens." if cut_off else ""))
        usage = whole["usage"] if isinstance(whole.get("usage"), dict) else {}
        prompt_tokens, reply_tokens = (
            count if type(count := usage.get(name)) is int and 0 <= count < 2**31 else None
            for name in ("prompt_tokens", "completion_tokens")
        )
        model = self._without_key(str(whole.get("model") or question.model))[:200]
        return Reply(self._without_key(text), model, prompt_tokens, reply_tokens, cut_off, refused)

    def _fault(self, what: str, quoted: str = "") -> NoReply:
        if self._key:  # An error may well repeat even a short one.
            quoted = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "[key]", quoted)
        quoted = " ".join(self._without_key(quoted).split())[:400]
        return NoReply(f"{self._endpoint} {what}" + (f" “{quoted}”" if quoted else ""))

    def _without_key(self, text: str) -> str:
        """Also where JSON or an address has escaped some of its characters."""
        spelt = "".join(rf"(?:\\{{0,4}}{re.escape(c)}|(?:\\u00|%){ord(c):x})" for c in self._key)
        # Anything shorter is a stand-in such as "ollama" or "x", and may well be a word.
        return re.sub(spelt, "[key]", text, flags=re.I) if len(self._key) >= 8 else text


def _status_of(status: int, body: str) -> tuple[int, str]:
    """With the error's message. A router that has sent 200 already gives the status in the body."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        error = json.loads(body)["error"]
        if status == 200 and re.fullmatch(r"[45]\d\d", str(error.get("code"))):
            status = int(error["code"])
        elif status == 200 and error:
            status = 429 if "rate_limit" in str(error) else 400
        return status, str(error["message"])
    return status, body


def _retry_after(header: str | None) -> float:
    with suppress(ValueError):
        return max(0, float(header or 0))
    with suppress(InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(header or "")
    return 0


def _request(question: Question) -> dict[str, Any]:
    content: Any = question.text
    if question.picture:
        file = io.BytesIO()
        try:
            question.image().save(file, "JPEG", quality=90)
        except (OSError, ValueError) as error:
            raise NoReply(f"Its image cannot be read: {error}") from None
        url = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
        content = [
            {"type": "image_url", "image_url": {"url": url}},
            {"type": "text", "text": question.text},
        ]
    request = {
        "messages": [{"role": "user", "content": content}],
        "temperature": question.temperature,
    }
    optional = {"model": question.model, "max_tokens": question.max_tokens}
    request |= {name: value for name, value in optional.items() if value}
    if question.temperature:
        request["seed"] = question.seed
    if question.schema:
        schema = {"name": "reply", "strict": True, "schema": json.loads(question.schema)}
        request["response_format"] = {"type": "json_schema", "json_schema": schema}
    return request
