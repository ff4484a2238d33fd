"""An action's form, route and flags give the same values, and refuse the same ones."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, CommandParser
from django.http import QueryDict
from rest_framework.test import APIRequestFactory, force_authenticate

from goldstd.core.errors import Refusal
from goldstd.core.options import add_flags, filled, option
from goldstd.web.forms import read
from goldstd.web.routes import Routes


@dataclass(frozen=True)
class Order:
    name: str = option(longest=5)
    places: int = option(3, least=1)
    seconds: float | None = None
    hourly: Decimal = option(Decimal(9), least=0, decimals=2)
    size: str = option("small", choices=["small", "large"])
    words: Sequence[str] = option((), key="word", most=2)


def by_form(query):
    return read(Order, QueryDict(query))


def by_flags(query):
    parser = CommandParser()
    add_flags(parser, Order)
    try:
        given = parser.parse_args(shlex.split("--" + query.replace("&", " --")))
    except CommandError as error:
        raise Refusal(error) from None
    return filled(Order, vars(given))


def by_route(query):
    api, orders = Routes("orders", prefix=""), []

    @api("GET")
    def order(given: Order) -> None:
        orders.append(given)

    request = APIRequestFactory().get(f"/?{query}")
    force_authenticate(request, User())
    if (reply := api.urls[0].callback(request)).status_code == 400:
        raise Refusal(reply.data)
    return orders[0]


every_way = pytest.mark.parametrize("way", [by_form, by_flags, by_route])


@every_way
def test_values_and_defaults_arrive_alike(way):
    assert way("name=a") == Order("a", 3, None, Decimal(9), "small", ())
    sent = "name=a&places=7&seconds=1.5&hourly=10.29&size=large&word=x&word=y"
    assert way(sent) == Order("a", 7, 1.5, Decimal("10.29"), "large", ("x", "y"))


@every_way
@pytest.mark.parametrize(
    "fault",
    [
        "name=abcdef",
        "places=0",
        f"places={2**63}",
        "seconds=nan",
        "seconds=inf",
        "hourly=x",
        "hourly=NaN",
        "hourly=-1",
        "hourly=1.234",
        "size=huge",
        "word=x&word=y&word=z",
    ],
)
def test_a_fault_is_refused_by_name(way, fault):
    with pytest.raises(Refusal, match=f"(?i){fault.partition('=')[0]}"):
        way(f"name=a&{fault}")
