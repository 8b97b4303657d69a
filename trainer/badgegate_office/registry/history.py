"""The ids of all the bundles that this registry has made, or has learnt of from the doors."""

from collections.abc import Iterable

from badgegate.formats.history import FIRST_RANDOM_ID, new_id
from badgegate_office.registry.site import Site


def ids(site: Site) -> tuple[int, ...]:
    return tuple(each for (each,) in site.db.execute("SELECT id FROM history ORDER BY position"))


def next_position(site: Site) -> int:
    """Return the stamp for what is being changed now. Every bundle from this position on will carry it."""
    return int(site.value("SELECT coalesce(max(position) + 1, 0) FROM history"))


def advance(site: Site) -> int:
    """Give a new id to all that has been changed so far, and return its position."""
    position = next_position(site)
    site.db.execute("INSERT INTO history VALUES (?, ?, ?)", [position, new_id(), position])
    return position


def has_unnamed_change(site: Site) -> bool:
    """Return whether a PIN or a policy that altered no bundle still lacks an id.

    Each copy of the site would give it a different one, and then take it for a change that the other did not know of.
    """
    query = "SELECT ? IN (SELECT policy_stamp FROM site UNION ALL SELECT max(pin_stamp) FROM holders)"
    return bool(site.value(query, next_position(site)))


def adopt(site: Site, bundle_ids: Iterable[int], reach: int = 0) -> None:
    """Add those of another copy's ids that are new."""
    rows = ((each, reach) for each in bundle_ids)
    site.db.executemany("INSERT OR IGNORE INTO history (id, reach) VALUES (?, ?)", rows)


def reach_of(site: Site, bundle_id: int) -> int | None:
    """Return the position up to which a bundle has every change, or None if the bundle is unknown."""
    reach: int | None = site.value("SELECT reach FROM history WHERE id = ?", bundle_id)
    return reach


def last_sequence(site: Site) -> int:
    """Return the sequence number at which the site left release 0.1.0, or 0 if it was made later."""
    return int(site.value("SELECT coalesce(max(id), 0) FROM history WHERE id < ?", FIRST_RANDOM_ID))
