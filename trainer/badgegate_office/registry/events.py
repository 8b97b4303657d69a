"""The events that doors have reported: who came through where, and when."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import astuple

from badgegate.formats.events import Event, Kind
from badgegate_office.registry.site import Site

ROUTINE = (Kind.UNLOCK, Kind.LOCK, Kind.PIN_WANTED, Kind.DOOR_OPENED, Kind.DOOR_CLOSED, Kind.EXIT_REQUEST)
"""These follow from every entry, and would bury the rest."""


@dataclass(frozen=True)
class Entry:
    time: float
    clock_trusted: bool
    door: str
    kind: str
    id: str
    name: str
    reason: str
    detail: str


@dataclass(frozen=True)
class Selection:
    door: str | None = None
    holder: int | None = None
    since: float | None = None
    until: float | None = None
    routine: bool = False


def add(site: Site, door: str, log: str, events: Iterable[Event]) -> None:
    """Store each event once, however often it comes."""
    rows = ((door, log, *astuple(event)) for event in events)
    site.db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def received(site: Site, door: str) -> dict[str, int]:
    """Return, for each of a door's latest few logs, the number up to which it need send nothing again."""
    return dict(site.db.execute("SELECT log, through FROM received WHERE door = ? ORDER BY rowid DESC LIMIT 8", [door]))


def set_received(site: Site, door: str, log: str, through: int) -> None:
    site.db.execute("REPLACE INTO received VALUES (?, ?, ?)", [door, log, through])


def has_door(site: Site, door: str) -> bool:
    return bool(site.value("SELECT 1 FROM events WHERE door = ? COLLATE NOCASE", door))


def last_seen(site: Site, holder: int) -> Entry | None:
    return max(entries(site, Selection(holder=holder)), key=lambda entry: entry.time, default=None)


def entries(site: Site, selection: Selection) -> Iterator[Entry]:
    """Return the events that match, oldest first."""
    tests = {
        "door = ? COLLATE NOCASE": selection.door,
        "holder = ?": selection.holder,
        "time >= ?": selection.since,
        "time < ?": selection.until,
    }
    wanted = {test: value for test, value in tests.items() if value is not None}
    hidden = () if selection.routine else ROUTINE
    query = f"""SELECT time, clock_trusted, door, kind, coalesce(id, holder || '', ''), coalesce(name, ''),
        coalesce(nullif(reason, 'ok'), ''), coalesce(detail, '')
        FROM events LEFT JOIN holders ON holders.number = holder
        WHERE {" AND ".join([*wanted, f"kind NOT IN ({', '.join('?' * len(hidden))})"])}
        ORDER BY time, events.rowid"""
    return (Entry(*row) for row in site.db.execute(query, [*wanted.values(), *hidden]))


def lost_events(site: Site) -> dict[str, int]:
    """By door, how many events are missing between those that it has reported."""
    query = """SELECT door, sum(lost) FROM (SELECT door, max(number) - min(number) + 1 - count(*) AS lost
        FROM events GROUP BY door, log) GROUP BY door HAVING sum(lost)"""
    return dict(site.db.execute(query))
