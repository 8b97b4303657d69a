"""Dates as spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from enum import Enum
from functools import lru_cache

from badgegate.errors import ConfigError

_DAY_ZERO = date(1899, 12, 30)
"""From which Excel counts."""

_TIME = re.compile(r"[T, ]+\d\d?:\d\d.*")
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=sep)t\b", re.IGNORECASE)
_SLASHED = re.compile(r"(\d\d?)/(\d\d?)/(\d\d|\d{4})\b")
_YEAR_FIRST = ("%Y %m %d", "%Y %b %d", "%Y %B %d")
_DAY_FIRST = tuple(f"%d {month} {year}" for month in ("%m", "%b", "%B") for year in ("%Y", "%y"))
_MONTH_FIRST = tuple(f"{month} %d {year}" for month in ("%m", "%b", "%B") for year in ("%Y", "%y"))


class Order(Enum):
    DAY_FIRST = _DAY_FIRST
    MONTH_FIRST = _MONTH_FIRST


def order_of(texts: Iterable[str]) -> Order | None:
    """Return the order that some of a file's dates with slashes prove, unless others contradict it."""
    pairs = [(int(found[1]), int(found[2])) for text in texts if (found := _SLASHED.match(text))]
    proved = {
        Order.DAY_FIRST if first > 12 else Order.MONTH_FIRST for first, second in pairs if (first > 12) != (second > 12)
    }
    return proved.pop() if len(proved) == 1 else None


def parse_date(text: str, order: Order | None = None, today: date = date.min) -> date:
    """Raises ConfigError if it is no date, or could be several. It does not matter which, if all are before `today`."""
    if not (found := readings(text, order)):
        raise ConfigError(f"{text[:60]!r} is not a date; write it as year-month-day, such as 2030-05-17")
    if len(found) > 1 and found[-1] >= today:
        either = " or ".join(f"{day.day} {day:%B %Y}" for day in found)
        raise ConfigError(f"the date {text} is ambiguous: {either}; write it as year-month-day, such as {found[-1]}")
    return found[-1]


@lru_cache(maxsize=20_000)
def readings(text: str, order: Order | None = None) -> tuple[date, ...]:
    """Return every day that a text may mean, the earliest first."""
    if len(text) >= 60:
        return ()
    if serial := re.fullmatch(r"([2-7][0-9]{4})([.,][0-9]+)?", text):
        return (_DAY_ZERO + timedelta(int(serial[1])),)
    bare = _FILLER.sub("", _TIME.sub("", text))
    with suppress(ValueError):
        return (date.fromisoformat(bare),)
    parts, found = " ".join(re.findall(r"[^\s,./\-年月日]+", bare)), set()
    for form in _forms(bare, order):
        with suppress(ValueError):
            found.add(datetime.strptime(parts, form).date())  # noqa: DTZ007 - only the day is kept
    return tuple(sorted(found))


def _forms(bare: str, order: Order | None) -> tuple[str, ...]:
    if re.fullmatch(r"\d\d?\. ?\d\d?\. ?(\d\d|\d{4})\.?", bare):  # No country that writes dots puts the month first.
        return _DAY_FIRST
    if _SLASHED.match(bare):
        return order.value if order else _DAY_FIRST + _MONTH_FIRST
    return (*_YEAR_FIRST, "%y %m %d", *_DAY_FIRST, *_MONTH_FIRST)
