"""Linking doors to an MQTT broker, to Home Assistant, or to an access panel by OSDP."""

import ipaddress
import re
import secrets
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import PurePosixPath

from msgspec.structs import replace

from badgegate.errors import ConfigError, ErrorCode, SiteError
from badgegate_host.config import OsdpConfig
from badgegate_host.extras import needing
from badgegate_host.logins import channel_key
from badgegate_office.config.settings import DEFAULT_FILES_AT, DEFAULT_PORT
from badgegate_office.registry import audit, doors, preferences
from badgegate_office.registry.broker import Broker, broker_of, set_broker
from badgegate_office.registry.preferences import HomeAssistant
from badgegate_office.registry.site import Site
from badgegate_office.sync import broker as brokers
from badgegate_office.sync.bundles import publish


@dataclass(frozen=True)
class PanelSettings:
    config: OsdpConfig
    key: bytes = field(repr=False)


def link_broker(
    site: Site,
    host: str,
    port: int | None = None,
    files_at: str | None = None,
    renew: bool = False,
    built_in: bool | None = None,
) -> Broker:
    """Link the doors to a broker, and make its files. `renew` replaces its certificate and passwords.

    By default the kind of broker stays as it is, and a first one is built in. A folder for its files means Mosquitto.
    """
    from badgegate_office.sync.certificate import new_certificate

    with needing("mqtt"):  # It is better to find the library missing now than at the first revocation.
        import_module("badgegate_office.sync.exchange")
    host, former = _host(host), broker_of(site)
    if built_in is None:
        built_in = not files_at and (not former or bool(former.built_in))
    files_at = _folder(files_at or (former.files_at if former else DEFAULT_FILES_AT))
    publish(site)
    if former and former.host == host and not renew:
        credentials = former.certificate, former.key, former.password
    else:
        credentials = *new_certificate(host), secrets.token_hex(32)
    broker = Broker(host, port or (former.port if former else DEFAULT_PORT), files_at, *credentials, built_in)
    _replace_broker(site, broker)
    brokers.write_files(site)
    return broker


def unlink_broker(site: Site) -> None:
    """Go back to USB sticks alone. The files that may hold a person's own logins are kept."""
    if _replace_broker(site, None):
        for path in set(brokers.folder_of(site).glob("*")) - set(brokers.editable_files(site)):
            path.unlink()


def link_home_assistant(site: Site, wanted: HomeAssistant | None) -> None:
    """Show the doors on the user's own broker, or with None stop. At the same host, a blank password stays as it is."""
    former = preferences.read(site).home_assistant
    if wanted:
        wanted = replace(wanted, host=_host(wanted.host))
        if former and not wanted.password and (wanted.host, wanted.user) == (former.host, former.user):
            wanted = replace(wanted, password=former.password)
    with site.transaction():
        preferences.update(site, home_assistant=wanted)
        allowed = f"{wanted.host}; names: {wanted.names}; unlock: {wanted.unlock}" if wanted else "off"
        audit.record(site, "link-home-assistant", allowed)


def panel_settings(site: Site, door: str) -> PanelSettings:
    """Return what must be entered in the access panel whose reader is `door`."""
    found = doors.find_door(site, door)
    folder = site.door_folder(found.name)
    if not (config := folder.config().osdp):
        raise ConfigError(f"{folder.config_file} has no [osdp] table; put one in place of [relay]")
    return PanelSettings(config, channel_key(found.key))


def _replace_broker(site: Site, broker: Broker | None) -> Broker | None:
    """Return the former broker. A first broker gets every door, and a later one gets those that the last had."""
    with site.transaction():
        former = broker_of(site)
        set_broker(site, broker)
        audit.record(
            site, "link-broker" if broker else "unlink-broker", f"{broker.host}:{broker.port}" if broker else ""
        )
        for folder in (site.door_folder(door.name) for door in doors.all_doors(site)):
            if not former or brokers.is_linked(folder):
                brokers.point_at(folder, broker)
            if not broker:
                folder.certificate_file.unlink(missing_ok=True)
    return former


def _host(text: str) -> str:
    host = text.strip().lower().removesuffix(".")
    if len(host) <= 253 and re.fullmatch(r"([a-z0-9][a-z0-9-]{0,62}\.)*[a-z][a-z0-9-]{0,62}", host):
        return host
    try:
        return str(ipaddress.ip_address(host.replace("%", " ")))  # A scope would mean nothing at a door.
    except ValueError:
        problem = f"{text[:80]!r} is not a host's name or address, such as broker.example.org"
        raise SiteError(problem, ErrorCode.BAD_HOST) from None


def _folder(text: str) -> str:
    if not re.fullmatch(r"/[\w./@+-]+", text):
        raise SiteError(
            f"the folder for the broker's files needs a full path with no spaces, such as {DEFAULT_FILES_AT}"
        )
    return str(PurePosixPath(text))
