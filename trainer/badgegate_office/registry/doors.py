"""The site's doors, and the broker that links them."""

import secrets
from dataclasses import astuple, dataclass, field

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats import cose
from badgegate.formats.doorkey import DoorKey
from badgegate_office.registry import state
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site


@dataclass(frozen=True)
class Door:
    key: DoorKey
    sequence: int
    """The sequence number of its latest bundle."""
    changed: int
    """The first sequence whose bundle said what the latest does."""
    confirmed: int
    """The sequence number of the bundle that it is known to have."""
    heard: float | None
    digest: bytes | None
    written: bool

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def behind(self) -> bool:
        return self.confirmed < self.changed

    def still_accepts(self, holder: Holder) -> bool:
        """Return whether the door may lack the holder's latest restriction."""
        return self.confirmed < holder.restricted_at


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    files_at: str
    """The folder, on the broker's computer, that holds its files."""
    certificate: str
    key: str = field(repr=False)
    password: str = field(repr=False)


def all_doors(site: Site) -> list[Door]:
    root = state.root_key(site)
    query = "SELECT id, name, secret, sequence, changed, confirmed, heard, digest, written FROM doors ORDER BY name"
    return [Door(DoorKey(door, name, secret, root), *rest) for door, name, secret, *rest in site.db.execute(query)]


def look_up(site: Site, name: str) -> Door | None:
    """Return the door of this name, in any letter case."""
    return next((door for door in all_doors(site) if door.name.lower() == name.lower()), None)


def find_door(site: Site, name: str) -> Door:
    if door := look_up(site, name):
        return door
    names = ", ".join(door.name for door in all_doors(site)) or "none"
    raise SiteError(f"there is no door {name!r}; the doors are: {names}", ErrorCode.NO_SUCH_DOOR)


def add(site: Site, name: str) -> None:
    columns = "name, id, secret, sequence, changed, confirmed"
    site.db.execute(f"INSERT INTO doors ({columns}) VALUES (?, ?, ?, 0, 0, 0)", [name, *_new_identity()])


def replace_key(site: Site, name: str) -> None:
    """Give the door a new key. The old one opens no later bundle, and reports under it are no longer believed."""
    identity, secret = _new_identity()
    update(site, name, id=identity, secret=secret, sequence=0, changed=0, confirmed=0, heard=None, digest=None)


def remove(site: Site, name: str) -> None:
    site.db.execute("DELETE FROM doors WHERE name = ?", [name])


def update(site: Site, name: str, **columns: object) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    site.db.execute(f"UPDATE doors SET {assignments} WHERE name = ?", [*columns.values(), name])


def reported_config(site: Site, name: str) -> str | None:
    """Return the text of door.toml as the door last reported it."""
    text: str | None = site.value("SELECT config FROM doors WHERE name = ?", name)
    return text


def broker_of(site: Site) -> Broker | None:
    row = site.db.execute("SELECT host, port, files_at, certificate, key, password FROM broker").fetchone()
    return Broker(*row) if row else None


def set_broker(site: Site, broker: Broker | None) -> None:
    site.db.execute("DELETE FROM broker")
    if broker:
        site.db.execute("INSERT INTO broker VALUES (?, ?, ?, ?, ?, ?)", astuple(broker))


def _new_identity() -> tuple[bytes, bytes]:
    return secrets.token_bytes(8), cose.new_key()
