"""The audit trail: who changed what, and when. A person appears by holder number, so erasing a name erases it here."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct

from badgegate_office.registry.paging import Query
from badgegate_office.registry.site import Site


class Change(Struct, frozen=True, gc=False):
    """A line of the audit trail. `id` and `name` are those of the person whom it concerns, and otherwise empty."""

    number: int
    time: float
    author: str
    action: str
    id: str
    name: str
    detail: str


@dataclass(frozen=True)
class Selection:
    holder: int | None = None
    author: str | None = None
    since: float | None = None
    until: float | None = None
    last: int | None = None
    """If this is given, only so many of the latest matches are wanted."""


def record(site: Site, action: str, detail: str = "", holder: int | None = None) -> None:
    """Add a line, in the transaction that makes the change."""
    row = [site.clock(), site.author, action, holder, detail]
    site.db.execute("INSERT INTO audit (time, author, action, holder, detail) VALUES (?, ?, ?, ?, ?)", row)


def changes(site: Site, selection: Selection) -> Iterator[Change]:
    """Return the changes that match in the order in which they were made, whatever the clock said."""
    query = Query(
        key=("audit.number",),
        columns="time, author, action, coalesce(id, holder || '', ''), coalesce(name, ''), detail",
        source="audit LEFT JOIN holders ON holders.number = holder",
        tests={
            "holder = ?": selection.holder,
            "author = ? COLLATE NOCASE": selection.author,
            "time >= ?": selection.since,
            "time < ?": selection.until,
        },
    )
    return (Change(*row) for row in query.rows(site, selection.last))


def authors(site: Site) -> list[str]:
    """Return everyone who has made a change, in alphabetical order."""
    return [author for (author,) in site.db.execute("SELECT DISTINCT author FROM audit ORDER BY author").fetchall()]
