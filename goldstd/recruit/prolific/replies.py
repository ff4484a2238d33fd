"""The parts of Prolific's replies that are read. The rest, such as IP addresses, is dropped."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, AliasPath, BaseModel, Field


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
