"""The alarms that doors have reported, which stay open until someone acknowledges them."""

from dataclasses import dataclass

from badgegate.formats.events import Kind
from badgegate_office.registry.site import Site

KINDS = frozenset[str]({Kind.FORCED_OPEN, Kind.HELD_OPEN, Kind.TAMPER})


@dataclass(frozen=True)
class Alarm:
    """All the open alarms of one kind at one door. The time is that of the latest."""

    door: str
    kind: str
    time: float
    clock_trusted: bool
    count: int


def open_alarms(site: Site, through: int = 2**62) -> list[Alarm]:
    """Return the alarms that no one has acknowledged, by door and kind. Those of a removed door are among them."""
    query = """SELECT door, kind, max(time), clock_trusted, count(*) FROM events INDEXED BY open_alarms
        WHERE unacknowledged AND rowid <= ? GROUP BY door, kind ORDER BY door, kind"""
    rows = site.db.execute(query, [through]).fetchall()
    return [Alarm(door, kind, time, bool(trusted), count) for door, kind, time, trusted, count in rows]


def close(site: Site, alarm: Alarm, through: int) -> None:
    """Mark an alarm as acknowledged, in the transaction in which it was read."""
    site.db.execute(
        """UPDATE events INDEXED BY open_alarms SET unacknowledged = 0
           WHERE unacknowledged AND door = ? AND kind = ? AND rowid <= ?""",
        [alarm.door, alarm.kind, through],
    )
