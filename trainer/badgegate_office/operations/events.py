"""Reading what happened at the doors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from badgegate_office.registry import events
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.holders import find
from badgegate_office.registry.site import Site
from badgegate_office.sync.delivery import Sync, synchronise
from badgegate_office.sync.reports import report_files


@dataclass(frozen=True)
class Log:
    entries: Iterator[events.Entry]
    lost: dict[str, int]
    """How many events are missing from each door's record."""
    empty_sticks: list[Path]
    sync: Sync


def read_events(
    site: Site,
    sticks: Sequence[Path] = (),
    door: str | None = None,
    identifier: str | None = None,
    since: date | None = None,
    until: date | None = None,
    routine: bool = False,
) -> Log:
    """Take in what the doors have reported, and return the events that match, oldest first."""
    sync = synchronise(site, sticks)
    if door and not events.has_door(site, door):  # A door that has been removed keeps its events.
        find_door(site, door)
    holder = find(site, identifier).number if identifier else None
    start = site.midnight(since) if since else None
    end = site.midnight(until, days_later=1) if until else None
    entries = events.entries(site, events.Selection(door, holder, start, end, routine))
    return Log(entries, events.lost_events(site), [stick for stick in sticks if not report_files(stick)], sync)
