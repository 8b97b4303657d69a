"""Where alarms and events are sent, and how far each destination has got."""

from dataclasses import dataclass, field
from typing import Literal

from badgegate_office.registry import events
from badgegate_office.registry.site import Site

Kind = Literal["alerts", "webhook"]


@dataclass(frozen=True)
class Destination:
    number: int
    kind: Kind
    address: str = field(repr=False)
    """This may hold a password."""
    secret: str = field(repr=False)
    position: int | None
    """That of the last event that has been dealt with, or None while nothing is to be sent."""
    failure: str


def all_destinations(site: Site) -> list[Destination]:
    return [Destination(*row) for row in site.db.execute("SELECT * FROM destinations ORDER BY number")]


def add(site: Site, kind: Kind, address: str, secret: str) -> None:
    """Add a destination for whatever happens from now on."""
    row = [kind, address, secret, events.last_position(site)]
    site.db.execute("INSERT INTO destinations (kind, address, secret, position) VALUES (?, ?, ?, ?)", row)


def remove(site: Site, number: int) -> None:
    site.db.execute("DELETE FROM destinations WHERE number = ?", [number])


def advance(site: Site, number: int, position: int) -> None:
    query = "UPDATE destinations SET position = max(coalesce(position, 0), ?), failure = '' WHERE number = ?"
    site.db.execute(query, [position, number])


def set_failure(site: Site, number: int, failure: str) -> None:
    site.db.execute("UPDATE destinations SET failure = ? WHERE number = ?", [failure, number])
