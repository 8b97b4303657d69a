"""Weekly schedules as people write them: "mon-fri 07:30-18:00", "sat,sun 22:00-06:00", "daily 00:00-24:00"."""

import re

from badgegate.policy import DAY_MINUTES, Schedule, Span

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FORM = re.compile(r"([a-z ,-]+?):? +(\d\d?)[:.](\d\d) *- *(\d\d?)[:.](\d\d)")
_ONE_PM = 13 * 60
_DASHES = str.maketrans("\u2013\u2014", "--")


def parse_schedule(text: str) -> Schedule:
    """Return a span for each day that the text names. An end before the start is on the next day. Raises ValueError."""
    if len(text) > 200 or not (parts := _FORM.fullmatch(" ".join(text.lower().translate(_DASHES).split()))):
        raise ValueError(f'expected days and 24-hour times such as "mon-fri 07:30-18:00", not {text[:200]!r}')
    start, end = _minutes(parts[2], parts[3]), _minutes(parts[4], parts[5])
    if start in (end, DAY_MINUTES):
        raise ValueError(f"expected a start and a different end in {text!r}; a whole day is 00:00-24:00")
    if end < start < _ONE_PM and len(parts[4]) == 1:
        # Read as overnight, 9:00-5:00 would leave a door unlocked for twenty hours.
        raise ValueError(
            f"expected 24-hour times in {text!r}: end at {int(parts[4]) + 12}:{parts[5]} for the afternoon, or at "
            f"{int(parts[4]):02}:{parts[5]} for the next morning"
        )
    days = sorted({day for run in parts[1].split(",") for day in _run_of_days(run)})
    return tuple(Span(day, start, end if end > start else end + DAY_MINUTES) for day in days)


def _minutes(hour: str, minute: str) -> int:
    if int(minute) >= 60 or (total := 60 * int(hour) + int(minute)) > DAY_MINUTES:
        raise ValueError(f"expected a time from 00:00 to 24:00, not {hour}:{minute}")
    return total


def _run_of_days(text: str) -> list[int]:
    if text.strip() == "daily":
        return list(range(7))
    first, dash, last = text.partition("-")
    start = _day(first)
    return [(start + step) % 7 for step in range((_day(last) - start) % 7 + 1)] if dash else [start]


def _day(text: str) -> int:
    word = text.strip()
    for number, name in enumerate(_DAYS):
        if len(word) >= 3 and name.startswith(word):
            return number
    raise ValueError(f"expected mon, tue, wed, thu, fri, sat, sun or daily, not {word!r}")
