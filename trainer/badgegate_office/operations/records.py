"""Reading the records of a site, and acknowledging its alarms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from badgegate.errors import SiteError
from badgegate_office.formatting import shown_time
from badgegate_office.operations.periods import Moment, period
from badgegate_office.registry import alarms, audit, events, spans
from badgegate_office.registry.doors import all_doors, find_door
from badgegate_office.registry.holders import find
from badgegate_office.registry.site import Site
from badgegate_office.sync.delivery import Sync, synchronise
from badgegate_office.sync.reports import ReportReader, report_files


@dataclass(frozen=True)
class Reach:
    """How far a door's record goes. Nothing is known of what happened there later."""

    door: str
    time: float | None
    """That of its last whole report, or failing that of its last event. It is None if the door has never reported."""
    clock_trusted: bool = True


@dataclass(frozen=True)
class Log:
    entries: Iterator[events.Entry]
    reaches: list[Reach]
    lost: dict[str, int]
    """How many events are missing from each door's record."""
    purged_before: float | None
    """The time before which events have been purged, if the period starts earlier."""
    empty_sticks: list[Path]
    sync: Sync


def read_events(
    site: Site,
    sticks: Sequence[Path] = (),
    door: str | None = None,
    identifier: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    routine: bool = False,
    refused: bool = False,
    last: int | None = None,
) -> Log:
    """Take in what the doors have reported, and return the events that match, oldest first."""
    sync = synchronise(site, sticks)
    _check_door(site, door := door or None)
    start, end = period(site, since, until)
    selection = events.Selection(door, _holder_number(site, identifier), start, end, routine, refused, last)
    horizon = events.purged_before(site)
    return Log(
        events.entries(site, selection),
        _reaches(site, door),
        {name: lost for name, lost in spans.lost_events(site).items() if _is_chosen(name, door)},
        horizon if horizon and (start or 0) < horizon else None,
        [stick for stick in sticks if not report_files(stick)],
        sync,
    )


def take_local_reports(site: Site) -> None:
    """Take in the logs of the doors that are being tried in the site's own folders."""
    ReportReader(site).take_local()


def take_reports(site: Site, folder: Path) -> tuple[int, Sync]:
    """Take in the reports in a folder, and return how many there were."""
    return len(report_files(folder)), synchronise(site, [folder])


def read_audit(
    site: Site,
    identifier: str | None = None,
    author: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    last: int | None = None,
) -> Iterator[audit.Change]:
    """Return the changes that match, in the order in which they were made."""
    if author:
        _check_author(site, author)
    start, end = period(site, since, until)
    return audit.changes(site, audit.Selection(_holder_number(site, identifier), author or None, start, end, last))


def acknowledge(site: Site, door: str | None = None) -> list[alarms.Alarm]:
    """Acknowledge the open alarms of one door or of all, and return them.

    No door is asked for news first, since that would close alarms that no one has seen.
    """
    _check_door(site, door)
    with site.transaction():
        chosen = [alarm for alarm in alarms.open_alarms(site) if _is_chosen(alarm.door, door)]
        for alarm in chosen:
            _close(site, alarm, events.last_position(site))
    return chosen


def acknowledge_seen(site: Site, door: str, kind: str, through: int) -> None:
    """Acknowledge one kind of alarm at a door, up to the position of the last event that its reader has been shown."""
    with site.transaction():
        for alarm in alarms.open_alarms(site, through):
            if (alarm.door, alarm.kind) == (door, kind):
                _close(site, alarm, through)


def _close(site: Site, alarm: alarms.Alarm, through: int) -> None:
    alarms.close(site, alarm, through)
    latest = shown_time(alarm.time, site.zone, alarm.clock_trusted)
    audit.record(site, "acknowledge", f"{alarm.kind} at {alarm.door}; alarms: {alarm.count}; latest: {latest}")


def _check_door(site: Site, door: str | None) -> None:
    if door is not None and not spans.has_door(site, door):  # A door that has been removed keeps its events.
        find_door(site, door)


def _check_author(site: Site, author: str) -> None:
    """Refuse an unknown author, since an empty list would suggest that a misspelt one had changed nothing."""
    known = audit.authors(site)
    if author.lower() not in map(str.lower, known):
        names = ", ".join(map(repr, known)) or "none"
        raise SiteError(f"no change is recorded under the name {author!r}; the authors are: {names}")


def _holder_number(site: Site, identifier: str | None) -> int | None:
    return find(site, identifier).number if identifier else None


def _is_chosen(name: str, door: str | None) -> bool:
    return door is None or name.lower() == door.lower()


def _reaches(site: Site, door: str | None) -> list[Reach]:
    logged = {each.name: each.logged for each in all_doors(site) if _is_chosen(each.name, door)}
    if door and not logged:
        return [_reach_of_events(site, door)]
    return [
        _reach_of_events(site, name) if time is None else Reach(name, min(time, site.clock()))
        for name, time in logged.items()
    ]


def _reach_of_events(site: Site, door: str) -> Reach:
    """Return the reach of a door that has no report on record, as when it has been removed or replaced."""
    if latest := next(events.entries(site, events.Selection(door, routine=True, last=1)), None):
        return Reach(door, latest.time, latest.clock_trusted)
    return Reach(door, events.purged_before(site) if spans.has_door(site, door) else None)
