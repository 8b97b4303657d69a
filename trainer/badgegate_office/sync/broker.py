"""The files that follow from the site's broker: Mosquitto's own, and each door's certificate and [mqtt] table."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from badgegate.formats.doorkey import DoorKey
from badgegate_host import files
from badgegate_host.config import DoorConfig, MqttConfig
from badgegate_host.folder import DoorFolder
from badgegate_host.logins import Login
from badgegate_host.terminal import EXPECTED_ERRORS
from badgegate_host.toml_files import parse_toml
from badgegate_office.registry.broker import Broker, broker_of
from badgegate_office.registry.doors import Door, all_doors
from badgegate_office.registry.site import Site
from badgegate_office.sync import mosquitto


def address_of(broker: Broker) -> MqttConfig:
    return MqttConfig(broker.host, broker.port)


def site_login(broker: Broker) -> Login:
    return Login(mosquitto.SITE_USER, broker.password)


def logins(broker: Broker, keys: Iterable[DoorKey]) -> list[Login]:
    return [site_login(broker), *(Login.of_door(key, broker.certificate) for key in keys)]


def folder_of(site: Site) -> Path:
    return site.path / "broker"


def editable_files(site: Site) -> list[Path]:
    """Return the broker's files that may hold a person's own logins and rules, which cannot be made again."""
    return [path for name in ("passwords", "access") if (path := folder_of(site) / name).is_file()]


def is_linked(folder: DoorFolder) -> bool:
    """Return whether a door uses the broker. One whose door.toml cannot be read must still get its revocations."""
    try:
        return _has_link(folder.config_text())
    except EXPECTED_ERRORS:
        return True


@lru_cache(maxsize=2048)
def _has_link(config_text: str) -> bool:
    """Return whether a door.toml has [mqtt]. The service asks this of every door, every few seconds."""
    return parse_toml(config_text, DoorConfig, "door.toml").mqtt is not None


def linked_doors(site: Site) -> list[Door]:
    return [door for door in all_doors(site) if is_linked(site.door_folder(door.name))]


def point_at(folder: DoorFolder, broker: Broker | None) -> None:
    folder.edit_config("mqtt", {"host": broker.host, "port": broker.port} if broker else None)


def write_files(site: Site) -> Broker | None:
    """Bring the files up to date. Return the broker if Mosquitto's have changed, and so must be installed there."""
    with site.transaction():
        if not (broker := broker_of(site)):
            return None
        doors = all_doors(site)
        for door in doors:
            (folder := site.door_folder(door.name)).path.mkdir(0o700, parents=True, exist_ok=True)
            files.write_if_changed(folder.certificate_file, broker.certificate.encode())
        former = {path.name: _read(path) for path in editable_files(site)}
        texts = {
            "badgegate.conf": mosquitto.configuration(broker),
            "broker.crt": broker.certificate,
            "broker.key": broker.key,
            "passwords": mosquitto.passwords(logins(broker, (door.key for door in doors)), former.get("passwords", "")),
            "access": mosquitto.access(former.get("access", "")),
        }
        (own := folder_of(site)).mkdir(0o700, exist_ok=True)
        changes = [
            files.write_if_changed(own / name, text.encode(errors="surrogateescape"), private=True)
            for name, text in texts.items()
        ]
        return broker if any(changes) and not broker.built_in else None


def _read(path: Path) -> str:
    """Bytes that are not UTF-8 are kept as they are, so that an odd comment cannot hold up a door's removal."""
    return path.read_text("utf-8-sig", errors="surrogateescape")
