"""The site's doors."""

import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from badgegate import cose
from badgegate.doorkey import DoorKey
from badgegate.errors import SiteError
from badgegate_door import files
from badgegate_trainer.site.names import door_name
from badgegate_trainer.site.site import Site


@dataclass(frozen=True)
class Door:
    key: DoorKey
    sequence: int
    """That of its latest bundle."""
    changed: int
    """The first sequence whose bundle said what the latest does."""
    confirmed: int
    """That of the bundle that it is known to have."""
    heard: float | None
    digest: bytes | None
    written: bool

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def behind(self) -> bool:
        return self.confirmed < self.changed


def all_doors(site: Site) -> list[Door]:
    root = site.value("SELECT root FROM site")
    query = "SELECT id, name, secret, sequence, changed, confirmed, heard, digest, written FROM doors ORDER BY name"
    return [Door(DoorKey(door, name, secret, root), *rest) for door, name, secret, *rest in site.db.execute(query)]


def find_door(site: Site, name: str) -> Door:
    doors = {door.name.lower(): door for door in all_doors(site)}
    if name.lower() not in doors:
        raise SiteError(f"there is no door {name!r}; the doors are: {', '.join(doors) or 'none'}")
    return doors[name.lower()]


def add_door(site: Site, name: str) -> None:
    if site.value("SELECT name FROM doors WHERE name = ?", door_name(name)):
        raise SiteError(f"there is a door {name} already; for a new unit in its place, add --replace")
    columns = "name, id, secret, sequence, changed, confirmed"
    site.db.execute(f"INSERT INTO doors ({columns}) VALUES (?, ?, ?, 0, 0, 0)", [name, *_new_identity()])


def replace_door(site: Site, name: str) -> None:
    """The old unit's key opens no later bundle, and its reports are no longer believed."""
    forgotten = "sequence = 0, changed = 0, confirmed = 0, heard = NULL, digest = NULL"
    row = [*_new_identity(), find_door(site, name).name]
    site.db.execute(f"UPDATE doors SET id = ?, secret = ?, {forgotten} WHERE name = ?", row)


def save_reported_config(site: Site, name: str) -> Path | None:
    """What was tuned at the door, if that differs from the site's copy. It goes beside that, for a person to adopt."""
    reported, own = site.value("SELECT config FROM doors WHERE name = ?", name), site.door_folder(name).config_file
    if not reported or reported == files.read_text(own):
        return None
    files.write_durably(path := own.with_name("door.toml.reported"), reported.encode())
    return path


def remove_door(site: Site, name: str) -> None:
    """Its events stay in the site's log."""
    if name.lower() in site.policy.named_doors:
        raise SiteError(f"policy.toml names the door {name}; take it out of there first")
    site.db.execute("DELETE FROM doors WHERE name = ?", [find_door(site, name).name])


def delete_folder(site: Site, name: str) -> None:
    if (folder := site.door_folder(name).path).exists():
        shutil.rmtree(folder)


def _new_identity() -> tuple[bytes, bytes]:
    return secrets.token_bytes(8), cose.new_key()
