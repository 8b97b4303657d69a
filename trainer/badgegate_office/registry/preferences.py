"""What the service has been told to do by itself, and what came of it."""

import msgspec

from badgegate_office.registry.site import Site


class HomeAssistant(msgspec.Struct, frozen=True):
    """The user's own broker, and what may pass through it."""

    host: str
    port: int = 1883
    user: str = ""
    password: str = ""
    tls: bool = False
    names: bool = False
    unlock: bool = False


class Preferences(msgspec.Struct, frozen=True, omit_defaults=True):
    event_days: int | None = None
    visitor_days: int | None = None
    backup_folder: str = ""
    backup_passphrase: str = ""
    backups_kept: int = 14
    last_backup: int = 0
    backup_failure: str = ""
    """Why the last automatic backup failed, if it did."""
    home_assistant: HomeAssistant | None = None
    address: str = ""
    """Where the console was last served."""

    def __repr__(self) -> str:
        return "<preferences>"


def read(site: Site) -> Preferences:
    return msgspec.json.decode(site.value("SELECT json FROM preferences"), type=Preferences)


def update(site: Site, **changes: object) -> None:
    with site.transaction():
        changed = msgspec.structs.replace(read(site), **changes)
        site.db.execute("UPDATE preferences SET json = ?", [msgspec.json.encode(changed)])
