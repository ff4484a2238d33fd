"""Counts, lists and sums of money in a sentence."""

from collections.abc import Iterable

_SYMBOLS = {"GBP": "£", "USD": "$"}


def plural(number: int, one: str, many: str = "") -> str:
    """The form that goes with a number: "answer" or "answers", "is" or "are"."""
    return one if number == 1 else many or f"{one}s"


def counted(number: int, one: str, many: str = "") -> str:
    """Such as "1 answer", "1,200 answers" or "5 people"."""
    return f"{number:,} {plural(number, one, many)}"


def listed(things: Iterable[object], last_word: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, last = [str(thing) for thing in things] or [""]
    return f"{', '.join(others)} {last_word} {last}" if others else last


def money(hundredths: float, currency: str = "") -> str:
    """Such as "£1,200.50", from pence or cents."""
    amount = f"{round(hundredths) / 100:,.2f}"
    return _SYMBOLS[currency] + amount if currency in _SYMBOLS else f"{amount} {currency}".strip()
