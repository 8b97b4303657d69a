"""The site's broker. The registry holds it; Mosquitto's files, and the doors' share, are derived from that."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from badgegate_door import files
from badgegate_door.config import MqttConfig
from badgegate_door.folder import DoorFolder
from badgegate_door.links.logins import Login
from badgegate_door.terminal import TROUBLE
from badgegate_trainer.links import mosquitto
from badgegate_trainer.site.doors import all_doors
from badgegate_trainer.site.site import Site

_TABLE = re.compile(r"""^\n?[ \t]*\[[ \t]*["']?mqtt["']?[ \t]*\].*\n(?:(?![ \t]*#?[ \t]*\[).*\n)*""", re.MULTILINE)
"""Up to the next heading, even one that is commented out."""


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    files_at: str
    """The folder, on the broker's computer, that holds its files."""
    certificate: str
    key: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def address(self) -> MqttConfig:
        return MqttConfig(self.host, self.port)

    @property
    def login(self) -> Login:
        return Login(mosquitto.SITE_USER, self.password)


def broker_of(site: Site) -> Broker | None:
    row = site.db.execute("SELECT host, port, files_at, certificate, key, password FROM broker").fetchone()
    return Broker(*row) if row else None


def folder_of(site: Site) -> Path:
    return site.path / "broker"


def set_broker(site: Site, broker: Broker | None) -> None:
    """A first broker gets every door. One that replaces it gets those that the last had."""
    with site.transaction():
        former = broker_of(site)
        site.db.execute("DELETE FROM broker")
        if broker:
            site.db.execute("INSERT INTO broker VALUES (?, ?, ?, ?, ?, ?)", list(vars(broker).values()))
        for folder in (site.door_folder(door.name) for door in all_doors(site)):
            if not former or is_linked(folder):
                point_at(folder, broker)
            if not broker:
                folder.certificate_file.unlink(missing_ok=True)
    if former and not broker:
        shutil.rmtree(folder_of(site), ignore_errors=True)
    write_files(site)


def is_linked(folder: DoorFolder) -> bool:
    """A door whose door.toml cannot be read must still get its revocations."""
    try:
        return folder.config().mqtt is not None
    except TROUBLE:
        return True


def point_at(folder: DoorFolder, broker: Broker | None) -> None:
    """Rewrites the [mqtt] table, and leaves the rest of door.toml as it was typed."""
    others = _TABLE.sub("", folder.config_text())
    table = f'\n[mqtt]\nhost = "{broker.host}"\nport = {broker.port}\n' if broker else ""
    _write(folder.config_file, others + table)


def write_files(site: Site) -> bool:
    """True if Mosquitto's have changed."""
    with site.transaction():
        if not (broker := broker_of(site)):
            return False
        doors = all_doors(site)
        for door in doors:
            _write(site.door_folder(door.name).certificate_file, broker.certificate)
        logins = [broker.login, *(Login.of_door(door.key, broker.certificate) for door in doors)]
        texts = {
            "badgegate.conf": mosquitto.configuration(broker.address, broker.files_at),
            "broker.crt": broker.certificate,
            "broker.key": broker.key,
            "passwords": mosquitto.passwords(logins),
            "access": mosquitto.ACCESS,
        }
        folder_of(site).mkdir(0o700, exist_ok=True)
        changes = [_write(folder_of(site) / name, text, private=True) for name, text in texts.items()]
        return any(changes)


def _write(path: Path, text: str, private: bool = False) -> bool:
    if changed := not path.exists() or path.read_bytes() != text.encode():
        files.write_durably(path, text.encode(), private)
    return changed
