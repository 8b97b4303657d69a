"""The audit trail: who changed what, and when. A person appears by holder number, so erasing a name erases it here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo

from msgspec import Struct

from badgegate_office.formatting import shown_time
from badgegate_office.registry.paging import Query
from badgegate_office.registry.site import Site

HEADER = ("TIME", "AUTHOR", "ACTION", "ID", "NAME", "DETAIL")


class Change(Struct, frozen=True, gc=False):
    """A line of the audit trail. `id` and `name` are those of the person whom it concerns, and otherwise empty."""

    number: int
    time: float
    author: str
    action: str
    id: str
    name: str
    detail: str
    holder: int | None = None

    def row(self, zone: tzinfo) -> tuple[str, ...]:
        return shown_time(self.time, zone), self.author, self.action, self.id, self.name, self.detail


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
    return (Change(*row) for row in _query(selection).rows(site, selection.last))


def latest(site: Site, selection: Selection, most: int, before: int | None = None) -> list[Change]:
    """Return one page of the changes that match, newest first. `before` is the number of a later one."""
    return [Change(*row) for row in _query(selection).latest(site, (before,) if before else None, most)]


def _query(selection: Selection) -> Query:
    return Query(
        key=("audit.number",),
        columns="time, author, action, coalesce(id, holder || '', ''), coalesce(name, ''), detail, holder",
        source="audit LEFT JOIN holders ON holders.number = holder",
        tests={
            "holder = ?": selection.holder,
            "author = ? COLLATE NOCASE": selection.author,
            "time >= ?": selection.since,
            "time < ?": selection.until,
        },
    )


def erased_since(site: Site, time: float) -> bool:
    """Return whether anyone's name has been erased since this time."""
    return bool(site.value("SELECT 1 FROM audit WHERE action IN ('forget', 'purge-visitor') AND time >= ?", time))


def authors(site: Site) -> list[str]:
    """Return everyone who has made a change, in alphabetical order."""
    return [author for (author,) in site.db.execute("SELECT DISTINCT author FROM audit ORDER BY author").fetchall()]
