"""The site's doors, and what each is known to hold."""

import secrets
from dataclasses import dataclass
from enum import IntEnum

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats import cose
from badgegate.formats.doorkey import DoorKey
from badgegate.formats.history import unpack
from badgegate_office.registry import history, state
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site

NEW = -1
"""A new door's `confirmed`, until it has a bundle."""
_REPORTS_REMEMBERED = 5000


class Removal(IntEnum):
    NONE = 0
    PENDING = 1
    """The door has yet to confirm its last bundle, which admits no one."""
    DONE = 2


@dataclass(frozen=True)
class Door:
    key: DoorKey
    changed: int
    """The first position whose bundle said what the latest does."""
    confirmed: int
    """The position up to which the door is known to have every change."""
    heard: float | None
    logged: float | None
    """The time up to which the site has the door's whole log."""
    digest: bytes | None
    """A digest of what its latest bundle says, or None if it needs a new one whatever that would say."""
    created: int
    """The date of its latest bundle."""
    removal: int
    stamp: int
    follows_sequence: int
    inherited_policy: bytes | None
    """A policy from a bundle of release 0.1.0, which stays in force until a person replaces it."""
    version: str | None
    unknown: tuple[int, ...]
    """The ids of bundles that it has had, and that this registry knows nothing of."""
    faults: tuple[str, ...]
    """The codes of the faults in its last report."""

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def behind(self) -> bool:
        return self.digest is None or self.confirmed < self.changed or bool(self.unknown)

    def lacks(self, position: int) -> bool:
        """Return whether the door may lack the change that has this stamp."""
        return self.confirmed < position

    def still_accepts(self, holder: Holder) -> bool:
        return self.lacks(holder.restricted_at)


def all_doors(site: Site, removed: bool = False) -> list[Door]:
    """Return the doors that get bundles, and if `removed` also those that are gone."""
    return _select(site, "? OR removal != ?", removed, Removal.DONE)


def names_in_service(site: Site) -> list[str]:
    """Return the names of the doors that are not being removed."""
    return [door.name for door in all_doors(site) if not door.removal]


def look_up(site: Site, name: str) -> Door | None:
    """Return the door of this name, in any letter case."""
    return next(iter(_select(site, "name = ? AND removal != ?", name, Removal.DONE)), None)


def find_door(site: Site, name: str) -> Door:
    if name.isascii() and (door := look_up(site, name)):
        return door
    names = ", ".join(door.name for door in all_doors(site)) or "none"
    raise SiteError(f"there is no door {name!r}; the doors are: {names}", ErrorCode.NO_SUCH_DOOR)


def add(site: Site, name: str) -> None:
    """Add a door, in place of any of that name that has been removed."""
    site.db.execute(
        "REPLACE INTO doors (name, id, secret, stamp, sequence, changed, confirmed) VALUES (?, ?, ?, ?, 0, 0, ?)",
        [name, secrets.token_bytes(8), cose.new_key(), history.next_position(site), NEW],
    )


def replace_key(site: Site, name: str, key: tuple[bytes, bytes] | None = None) -> None:
    """Give the door a new id and secret. The old ones open no later bundle, and their reports are not believed."""
    identity, secret = key or (secrets.token_bytes(8), cose.new_key())
    change(site, name, id=identity, secret=secret, heard=None, version=None, unknown=b"", faults="")


def change(site: Site, name: str, **columns: object) -> None:
    """Make a change that the door needs a new bundle for, and that other copies of the site must learn of."""
    update(site, name, stamp=history.next_position(site), digest=None, **columns)


def update(site: Site, name: str, **columns: object) -> None:
    site.assign("doors", columns, "name = ?", name)


def reported_config(site: Site, name: str) -> str | None:
    """Return the text of door.toml as the door last reported it."""
    text: str | None = site.value("SELECT config FROM doors WHERE name = ?", name)
    return text


def has_seen_report(site: Site, digest: bytes) -> bool:
    return bool(site.value("SELECT 1 FROM reports_seen WHERE digest = ?", digest))


def note_report(site: Site, digest: bytes) -> None:
    row = site.db.execute("REPLACE INTO reports_seen VALUES (?)", [digest]).lastrowid or 0
    site.db.execute("DELETE FROM reports_seen WHERE rowid <= ?", [row - _REPORTS_REMEMBERED])


def _select(site: Site, condition: str, *parameters: object) -> list[Door]:
    root = state.root_key(site)
    query = f"""SELECT id, name, secret, changed, confirmed, heard, logged, digest, created, removal, stamp,
        follows_sequence, inherited_policy, version, unknown, faults FROM doors WHERE {condition} ORDER BY name"""
    return [
        Door(DoorKey(door, name, secret, root), *rest, unpack(unknown), tuple(faults.split()))  # type: ignore[call-arg]
        for door, name, secret, *rest, unknown, faults in site.db.execute(query, parameters)
    ]
