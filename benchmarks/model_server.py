"""A stand-in for an OpenAI-compatible server, on loopback, for benchmarks and tests."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


@dataclass(frozen=True)
class Received:
    number: int
    """From 0, in order of arrival."""
    at: float
    path: str
    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def text(self) -> str:
        content = self.body["messages"][0]["content"]
        return str(content if isinstance(content, str) else content[-1]["text"])


@dataclass(frozen=True)
class Response:
    body: object
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    seconds: float = 0
    trickle: float = 0
    """Seconds between one byte of the body and the next."""


def completion(text: object, *, seconds: float = 0, finish: str = "stop") -> Response:
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return Response({"model": "seer-2025", "choices": [choice], "usage": usage}, seconds=seconds)


def refusal(status: int, message: str, code: str = "", **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response({"error": {"message": message, "code": code}}, status, named)


class ModelServer(ThreadingHTTPServer):
    """Set `answer` to say what each request gets. With a `key`, it refuses any other."""

    request_queue_size = 128

    def __init__(self, key: str = "") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.key = key
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer: Callable[[Received], Response] = lambda _: completion("1. A dog\n2. Balls")
        self.received: list[Received] = []
        self.at_once = self.most_at_once = 0
        self.lock, self.closing = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ModelServer

    def do_POST(self) -> None:
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with server.lock:
            request = Received(len(server.received), time.monotonic(), self.path, headers, body)
            server.received.append(request)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        sent = headers.get("authorization", "").removeprefix("Bearer ")
        if server.key and sent != server.key:
            response = refusal(401, f"Incorrect API key provided: {sent}", "invalid_api_key")
        else:
            response = server.answer(request)
        server.closing.wait(response.seconds)
        with server.lock:
            server.at_once -= 1
        data = response.body
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        with suppress(OSError):  # The client may have given up.
            self.send_response(response.status)
            usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
            for name, value in {**usual, **response.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            while response.trickle and data and not server.closing.wait(response.trickle):
                data = data[self.wfile.write(data[:1]) :]
            self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass
