"""Dates as spreadsheets write them."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from badgegate.errors import ConfigError

_DAY_ZERO = date(1899, 12, 30)
"""From which Excel counts."""
_FIRST_YEAR = 2026
"""No card ends before it, which rules out some readings of a two-digit year. It is fixed, so a reading never flips."""

_TIME = re.compile(r"[T, ]+\d\d?:\d\d.*")
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=sep)t\b", re.IGNORECASE)
_YEAR_FIRST = ("%Y %m %d", "%y %m %d", "%Y %b %d", "%Y %B %d")
_DAY_FIRST = tuple(f"%d {month} {year}" for month in ("%m", "%b", "%B") for year in ("%Y", "%y"))
_MONTH_FIRST = tuple(f"{month} %d {year}" for month in ("%m", "%b", "%B") for year in ("%Y", "%y"))


def parse_date(text: str) -> date:
    """Raises ConfigError if it is no date, or could be more than one."""
    readings = sorted(_readings(text)) if len(text) < 60 else []
    if not readings:
        raise ConfigError(f"{text[:60]!r} is not a date; write it as year-month-day, such as 2030-05-17")
    plausible = [day for day in readings if day.year >= _FIRST_YEAR] or readings[-1:]
    if len(plausible) > 1:
        either = " or ".join(f"{day.day} {day:%B %Y}" for day in plausible)
        raise ConfigError(f"the date {text} is ambiguous: {either}; write it as year-month-day, such as {plausible[0]}")
    return plausible[0]


def _readings(text: str) -> set[date]:
    if serial := re.fullmatch(r"([4-7][0-9]{4})([.,][0-9]+)?", text):
        return {_DAY_ZERO + timedelta(int(serial[1]))}
    bare = _FILLER.sub("", _TIME.sub("", text))
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", bare)
    parts = " ".join(compact.groups() if compact else re.findall(r"[^\s,./\-年月日]+", bare))
    # No country that writes 03.04.2030 puts the month first.
    dotted = re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d{4}\.?", bare)
    readings = set()
    for form in _DAY_FIRST if dotted else (*_YEAR_FIRST, *_DAY_FIRST, *_MONTH_FIRST):
        with suppress(ValueError):
            readings.add(datetime.strptime(parts, form).date())  # noqa: DTZ007 - only the day is kept
    return readings
