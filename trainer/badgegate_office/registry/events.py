"""The events that doors have reported: who came through where, and when."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from msgspec import Struct

from badgegate.formats import legacy
from badgegate.formats.events import Event, Kind
from badgegate_office.formatting import shown_time
from badgegate_office.registry import alarms, spans
from badgegate_office.registry.paging import Query
from badgegate_office.registry.site import Site

ROUTINE = (Kind.UNLOCK, Kind.LOCK, Kind.PIN_WANTED, Kind.DOOR_OPENED, Kind.DOOR_CLOSED, Kind.EXIT_REQUEST)
"""These follow from every entry, and would bury the rest."""

HEADER = ("TIME", "DOOR", "EVENT", "REASON", "ID", "NAME", "DETAIL")

_COLUMNS = """clock_trusted, door, kind, coalesce(id, holder || '', ''), coalesce(name, ''),
    coalesce(nullif(reason, 'ok'), ''), coalesce(detail, ''), code, holder, coalesce(alarm, '')"""
_NAMES = "LEFT JOIN holders ON holders.number = holder"
_PURGEABLE = "coalesce(arrived, time) < ? AND NOT unacknowledged"


class Entry(Struct, frozen=True, gc=False):
    """An event as people see it. Its kind, reason and code may be ones that this release does not know."""

    time: float
    clock_trusted: bool
    door: str
    kind: str
    id: str
    name: str
    reason: str
    detail: str
    code: str
    position: int = 0
    """This rises in the order in which events were stored."""
    holder: int | None = None
    alarm: str = ""
    """The kind of alarm that it raised, if any."""

    def row(self, zone: tzinfo) -> tuple[str, ...]:
        time = shown_time(self.time, zone, self.clock_trusted)
        return time, self.door, self.kind, self.reason, self.id, self.name, self.detail or self.code


@dataclass(frozen=True)
class Selection:
    door: str | None = None
    holder: int | None = None
    since: float | None = None
    until: float | None = None
    routine: bool = False
    refused: bool = False
    last: int | None = None
    """If this is given, only so many of the latest matches are wanted."""


def add(site: Site, door: str, log: str, events: Iterable[Event]) -> None:
    """Store each event once, however often it comes, and never again after it has been purged."""
    by_number = {event.number: event for event in events}
    with site.transaction():
        _insert(site, door, log, [by_number[each] for each in spans.claim(site, door, log, by_number)])


def raise_alarm(site: Site, door: str, kind: Kind, detail: str, holder: int | None = None) -> None:
    """Record something that the office has noticed. Its log is one of its own, numbered by position."""
    with site.transaction():
        _insert(
            site, door, "the office", [Event(kind, site.clock(), True, last_position(site) + 1, holder, detail=detail)]
        )


def _insert(site: Site, door: str, log: str, new: Sequence[Event]) -> None:
    if not new:
        return
    now, last = site.now(), last_position(site)
    # sqlite3 binds exact ints and strings several times as fast as it binds bools, enums and None.
    site.db.executemany(
        """INSERT OR IGNORE INTO events (door, log, kind, time, clock_trusted, number, holder, issued, reason,
           distance, detail, code, arrived, alarm, unacknowledged, rowid)
           VALUES (?, ?, ?, ?, ?5, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''),
           nullif(?, ''), CASE WHEN NOT ?5 THEN ? END, nullif(?14, ''), ?14 != '', ?)""",
        ((*_row(door, log, event, now), position) for position, event in enumerate(new, last + 1)),
    )
    site.db.execute("UPDATE site SET last_event = ?", [last + len(new)])


def received(site: Site, door: str) -> dict[str, int]:
    """Return, for each of a door's latest few logs, the number up to which it need send nothing again."""
    return dict(site.db.execute("SELECT log, through FROM received WHERE door = ? ORDER BY rowid DESC LIMIT 8", [door]))


def set_received(site: Site, door: str, log: str, through: int) -> None:
    site.db.execute("REPLACE INTO received VALUES (?, ?, ?)", [door, log, through])


def last_seen(site: Site, holder: int) -> Entry | None:
    return next(entries(site, Selection(holder=holder, last=1)), None)


def entries(site: Site, selection: Selection) -> Iterator[Entry]:
    """Return the events that match, oldest first. They are read a page at a time, as they are asked for."""
    return map(_entry, _query(selection).rows(site, selection.last))


def latest(site: Site, selection: Selection, most: int, before: tuple[float, int] | None = None) -> list[Entry]:
    """Return one page of the events that match, newest first. `before` is the time and position of a later one."""
    return list(map(_entry, _query(selection).latest(site, before, most)))


def last_position(site: Site) -> int:
    return int(site.value("SELECT last_event FROM site"))


def stored_after(site: Site, position: int, most: int = 500) -> list[Entry]:
    """Return the next events in the order in which they were stored, whatever their times."""
    query = f"SELECT time, events.rowid, {_COLUMNS} FROM events {_NAMES} WHERE events.rowid > ? ORDER BY 2 LIMIT ?"
    return list(map(_entry, site.db.execute(query, [position, most]).fetchall()))


def count_older(site: Site, horizon: float) -> int:
    """Return how many events a purge up to `horizon` would delete."""
    return int(site.value(f"SELECT count(*) FROM events WHERE {_PURGEABLE}", horizon))


def batches_older(site: Site, horizon: float, size: int) -> Iterator[tuple[int, int]]:
    """Yield the first and last row of each batch of events that a purge up to `horizon` would delete."""
    query = f"""SELECT min(rowid), max(rowid) FROM
        (SELECT rowid FROM events WHERE rowid > ? AND {_PURGEABLE} ORDER BY rowid LIMIT ?)"""
    last = 0
    while (batch := site.db.execute(query, [last, horizon, size]).fetchall()[0])[0] is not None:
        yield batch
        last = batch[1]


def delete_older(site: Site, horizon: float, batch: tuple[int, int]) -> int:
    """Delete a batch's events from before `horizon`, and return how many. Open alarms stay."""
    site.db.execute("INSERT OR IGNORE INTO purges VALUES (?)", [horizon])
    site.db.execute("DELETE FROM presence WHERE time < ?", [horizon])
    site.db.execute("DELETE FROM reentries WHERE second < ?", [horizon])
    query = f"DELETE FROM events WHERE rowid BETWEEN ? AND ? AND {_PURGEABLE}"
    return site.db.execute(query, [*batch, horizon]).rowcount


def purged_before(site: Site) -> float | None:
    """Return the time before which events have been purged, or None if none has been."""
    horizon: float | None = site.value("SELECT max(horizon) FROM purges")
    return horizon and min(horizon, site.clock())


def _row(door: str, log: str, event: Event, now: int) -> tuple[object, ...]:
    return (
        door,
        log,
        str(event.kind),
        event.time,
        int(event.clock_trusted),
        event.number,
        "" if event.holder is None else event.holder,
        "" if event.issued is None else event.issued,
        str(event.reason or ""),
        "" if event.distance is None else event.distance,
        event.detail or "",
        str(event.code or ""),
        now,
        alarms.raised_by(event.kind, event.reason),
    )


def _query(selection: Selection) -> Query:
    return Query(
        key=("time", "events.rowid"),
        columns=_COLUMNS,
        source=f"events INDEXED BY {_best_index(selection)} {_NAMES}",
        tests={
            "door = ? COLLATE NOCASE": selection.door,
            "holder = ?": selection.holder,
            "time >= ?": selection.since,
            "time < ?": selection.until,
        },
        always=_test_of_kind(selection),
    )


def _best_index(selection: Selection) -> str:
    """Return the index that passes over the fewest events. SQLite has no statistics here, and may guess badly."""
    if selection.holder is not None:
        return "events_by_holder"
    return f"{'refusals' if selection.refused else 'events'}_by_{'time' if selection.door is None else 'door'}"


def _test_of_kind(selection: Selection) -> str:
    if selection.refused:
        return f"kind = '{Kind.REFUSED}'"
    return "1" if selection.routine else f"kind NOT IN {tuple(map(str, ROUTINE))}"


def _entry(row: tuple[Any, ...]) -> Entry:
    time, position, trusted, door, kind, identifier, name, reason, detail, code, holder, alarm = row
    code = code or (detail and legacy.event_code(kind, detail))  # Release 0.1.0 stored no codes.
    return Entry(time, bool(trusted), door, kind, identifier, name, reason, detail, code or "", position, holder, alarm)
