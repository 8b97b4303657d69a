"""The days and times of day between which someone wants to see the records."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Self

from badgegate.errors import SiteError
from badgegate_office.registry.site import Site

_TIME_OF_DAY = re.compile(r"(?:(\S+?)(?: +|T))?([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?")


@dataclass(frozen=True)
class Moment:
    """A whole day, minute or second by the site's clocks, such as `Moment.parse("2030-05-17 14:05")`."""

    day: date | None = None
    """None means today."""
    time_of_day: time | None = None
    """None means the whole day."""
    seconds: int = 60
    """How long the time of day lasts."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a date, a time of day, or both. Raises SiteError."""
        with suppress(ValueError):
            if not (match := _TIME_OF_DAY.fullmatch(text.strip())):
                return cls(date.fromisoformat(text.strip()))
            day, hour, minute, second = match.groups()
            time_of_day = time(int(hour), int(minute), int(second or 0))
            return cls(date.fromisoformat(day) if day else None, time_of_day, 1 if second else 60)
        raise SiteError(f'{text!r} is not a date or a time such as 2030-05-17, "2030-05-17 14:05" or 14:05')

    def span(self, site: Site) -> tuple[float, float]:
        """Return when it starts and ends. A time that comes twice, as the clocks go back, covers both."""
        day = self.day or site.today()
        whole_day = site.midnight(day), site.midnight(day, days_later=1)  # This also refuses a year out of range.
        if self.time_of_day is None:
            return whole_day
        starts = [datetime.combine(day, self.time_of_day.replace(fold=fold), site.zone).timestamp() for fold in (0, 1)]
        return min(starts), max(starts) + self.seconds


def period(site: Site, since: Moment | None, until: Moment | None) -> tuple[float | None, float | None]:
    """Return the start of `since` and the end of `until`, in Unix time."""
    start, end = since.span(site)[0] if since else None, until.span(site)[1] if until else None
    if start is not None and end is not None and start >= end:
        raise SiteError(f"the period ends before it starts, which is at {site.local(start):%Y-%m-%d %H:%M}")
    return start, end
