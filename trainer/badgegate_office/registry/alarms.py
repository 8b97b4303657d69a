"""The events that someone must be told of. Each stays open until it is acknowledged."""

from dataclasses import dataclass

from badgegate.formats.events import Kind
from badgegate.reasons import Reason
from badgegate_office.registry.site import Site

KINDS = frozenset[str](
    {Kind.FORCED_OPEN, Kind.HELD_OPEN, Kind.TAMPER, Kind.SILENT, Kind.POSSIBLE_COPY, Kind.BACKUP_FAILED}
)
_OF_REFUSALS: dict[str | None, str] = {
    Reason.PHOTO_MISMATCH: "forged-card",
    Reason.BAD_SIGNATURE: "forged-card",
    Reason.PIN_LOCKED: "wrong-pins",
}


@dataclass(frozen=True)
class Alarm:
    """Several alarms of one kind at one door, which is empty for the office itself. The time is that of the latest."""

    door: str
    kind: str
    time: float
    clock_trusted: bool
    count: int

    def __str__(self) -> str:
        where = f" at {self.door}" if self.door else ""
        repeats = f", {self.count:,} times" if self.count > 1 else ""
        return f"{self.kind.replace('-', ' ')}{where}{repeats}"


def raised_by(kind: str, reason: str | None) -> str:
    """Return the kind of alarm that an event raises, which for most is empty."""
    if kind == Kind.REFUSED:
        return _OF_REFUSALS.get(reason, "")
    return str(kind) if kind in KINDS else ""


def open_alarms(site: Site, through: int = 2**62) -> list[Alarm]:
    """Return the alarms that no one has acknowledged, by door and kind. Those of a removed door are among them."""
    return _grouped(site, "INDEXED BY open_alarms WHERE unacknowledged AND rowid <= ?", through)


def raised_between(site: Site, after: int, through: int) -> list[Alarm]:
    """Return the alarms between two positions, acknowledged or not."""
    return _grouped(site, "NOT INDEXED WHERE rowid > ? AND rowid <= ? AND alarm IS NOT NULL", after, through)


def raised_since(site: Site, door: str, kind: Kind, time: float) -> bool:
    query = "SELECT 1 FROM events INDEXED BY events_by_door WHERE door = ? COLLATE NOCASE AND time >= ? AND alarm = ?"
    return bool(site.value(query, door, time, str(kind)))


def close(site: Site, alarm: Alarm, through: int) -> None:
    """Mark an alarm as acknowledged, in the transaction in which it was read."""
    site.db.execute(
        """UPDATE events INDEXED BY open_alarms SET unacknowledged = 0
           WHERE unacknowledged AND door = ? AND alarm = ? AND rowid <= ?""",
        [alarm.door, alarm.kind, through],
    )


def _grouped(site: Site, condition: str, *parameters: object) -> list[Alarm]:
    query = (
        f"SELECT door, alarm, max(time), clock_trusted, count(*) FROM events {condition} GROUP BY 1, 2 ORDER BY 1, 2"
    )
    rows = site.db.execute(query, parameters).fetchall()
    return [Alarm(door, kind, time, bool(trusted), count) for door, kind, time, trusted, count in rows]
