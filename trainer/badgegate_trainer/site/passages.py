"""The site's log: who came through where, and when."""

from collections.abc import Iterator
from dataclasses import dataclass

from badgegate.events import Kind
from badgegate_trainer.site.site import Site

ROUTINE = (Kind.UNLOCK, Kind.LOCK, Kind.PIN_WANTED, Kind.DOOR_OPENED, Kind.DOOR_CLOSED, Kind.EXIT_REQUEST)
"""What follows from every passage, and would bury the rest."""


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


def entries(site: Site, selection: Selection) -> Iterator[Entry]:
    """Oldest first."""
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
