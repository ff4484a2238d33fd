"""Requests to Prolific. The token goes to one origin, and only a request that reads is repeated."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

import certifi
import urllib3
from django.conf import settings
from filelock import FileLock, Timeout
from pydantic import AfterValidator, AliasPath, BaseModel, Field, ValidationError
from urllib3.exceptions import ConnectTimeoutError, HTTPError, LocationValueError

from goldstd.core.errors import Conflict, Refusal, made_storable
from goldstd.recruit.prolific.returns import prolific_token


def tidy_status(status: str) -> str:
    """Prolific's documents and exports write them with spaces, hyphens or underscores."""
    return " ".join(re.findall("[A-Z]+", status.upper())).replace("TIMED OUT", "TIMED-OUT")[:40]


Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Status = Annotated[str, AfterValidator(tidy_status)]
Amount = Annotated[float, Field(ge=0, lt=2**31)]
Currency = Annotated[str, Field(pattern="^[A-Z]{3}$")]


class Page(BaseModel):
    results: list[Any]
    next: str | None = Field(None, validation_alias=AliasPath("_links", "next", "href"))


class Account(BaseModel):
    currency_code: Currency | None = None
    current_project_id: str | None = None


class Balance(BaseModel):
    currency_code: Currency | None = None
    available_balance: float | None = None


class Cost(BaseModel):
    total_cost: Amount


class Named(BaseModel):
    """A workspace, a project, or a study in a list."""

    id: Id
    title: str | None = None
    internal_name: str | None = None
    external_study_url: str | None = None


class RemoteStudy(Named):
    description: str | None = None
    status: Status
    total_available_places: Amount
    reward: Amount
    currency_code: Currency | None = None
    filters: list[dict[str, Any]] | None = None


class Bonuses(BaseModel):
    bonus_payments: list[Amount] | None = None


class RemoteSubmission(Bonuses):
    id: Id
    participant_id: str
    status: Status
    return_requested: str | None = None


SECONDS = 20
_READ_AGAIN = urllib3.Retry(
    2,
    redirect=False,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=0.5,
    raise_on_status=False,
    retry_after_max=60,
)

Reply = TypeVar("Reply", bound=BaseModel)


class NotDone(Refusal):
    """The request did not leave, or Prolific turned it down."""


class NotFound(NotDone):
    """There is no such thing, or it is another account's."""


class MayBeDone(Refusal):
    """The request left, and no clear reply came back."""


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """So the second half of a double click reads what the first did before it decides anything."""
    try:
        held = FileLock(settings.GOLDSTD_HOME / "prolific.lock").acquire(timeout=SECONDS)
    except Timeout:
        raise Conflict("Another request to Prolific is under way. Try again shortly.") from None
    with held:
        yield


def check_token() -> None:
    if not prolific_token():
        raise Refusal(
            "goldstd has no Prolific token. Set PROLIFIC_TOKEN where it runs, or upload "
            "Prolific's export to read the statuses."
        )
    if not (prolific_token().isascii() and prolific_token().isprintable()):
        raise Refusal("PROLIFIC_TOKEN holds characters that no token has. Copy it again.")


@contextmanager
def connected() -> Iterator["Prolific"]:
    check_token()
    with one_at_a_time(), urllib3.PoolManager(ca_certs=certifi.where(), timeout=SECONDS) as pool:
        yield Prolific(pool)


class Prolific:
    def __init__(self, pool: urllib3.PoolManager) -> None:
        self._pool = pool
        self._origin = (os.environ.get("PROLIFIC_URL") or "https://api.prolific.com").rstrip("/")

    def get(self, shape: type[Reply], path: str) -> Reply:
        return self.ask(shape, "GET", path)

    def get_all(self, shape: type[Reply], path: str, **query: str) -> list[Reply]:
        """Every page of a list. Of the next page's address, only the query is used."""
        page = self.get(Page, f"{path}?{urlencode(query)}")
        results, seen = page.results, set()
        while page.next and page.next not in seen:
            seen.add(page.next)
            further = query | dict(parse_qsl(urlsplit(page.next).query))
            try:
                page = self.get(Page, f"{path}?{urlencode(further)}")
            except NotFound:  # Past the end.
                break
            results += page.results
        return [_read(shape, json.dumps(result)) for result in results]

    def ask(self, shape: type[Reply], method: str, path: str, **fields: Any) -> Reply:
        return _read(shape, self.send(method, path, **fields))

    def send(self, method: str, path: str, **fields: Any) -> bytes:
        try:
            reply = self._pool.request(
                method,
                f"{self._origin}/api/v1/{path}",
                json=fields or None,
                # A connection that had gone stale would look like a lost reply.
                headers={"Authorization": f"Token {prolific_token()}", "Connection": "close"},
                retries=_READ_AGAIN if method == "GET" else False,
                redirect=False,
            )
        except LocationValueError:
            raise NotDone("PROLIFIC_URL is not a web address.") from None
        except ConnectTimeoutError:  # Also a refused connection, and an unknown host.
            raise NotDone("Prolific cannot be reached.") from None
        except HTTPError:
            raise MayBeDone("Prolific did not answer.") from None
        if reply.status < 300:
            return reply.data
        if reply.status == 401:
            raise NotDone("Prolific does not accept the token in PROLIFIC_TOKEN.")
        if 400 <= reply.status < 500:
            refusal = NotFound if reply.status in (403, 404) else NotDone
            raise refusal(f"Prolific refused, with error {reply.status}. {_reason(reply.data)}")
        raise MayBeDone(f"Prolific answered with error {reply.status}.")


def _read(shape: type[Reply], text: str | bytes) -> Reply:
    try:
        return shape.model_validate_json(text)
    except ValidationError:
        raise MayBeDone("Prolific's reply is not in the form that goldstd knows.") from None


def _reason(body: bytes) -> str:
    try:
        error = json.loads(body)["error"]
        detail = error.get("detail") or error["title"]
    except (ValueError, LookupError, TypeError, AttributeError):
        return "It gave no reason."
    text = detail if isinstance(detail, str) else json.dumps(detail, ensure_ascii=False)
    return f"It says: {made_storable(text.replace(prolific_token(), '[the token]')[:500])}"
