"""Commands about MQTT and OSDP."""

import ipaddress
import re
import secrets
from pathlib import PurePosixPath

import click

from badgegate.errors import ConfigError, SiteError
from badgegate_door.links import needing
from badgegate_door.links.logins import channel_key
from badgegate_trainer.cli.asking import site_argument
from badgegate_trainer.links import broker as brokers
from badgegate_trainer.site import bundles, doors
from badgegate_trainer.site.site import Site

_FILES_AT = "/etc/mosquitto/badgegate"


@click.command()
@site_argument
@click.argument("host", required=False)
@click.option("--port", type=click.IntRange(1, 65535), help="By default 8883.")
@click.option("--files-at", metavar="DIR", help=f"Where the broker will keep its files. By default {_FILES_AT}.")
@click.option("--renew", is_flag=True, help="A new certificate and new passwords, after a broker was broken into.")
@click.option("--off", is_flag=True, help="Go back to USB sticks alone.")
def mqtt(site: Site, host: str | None, port: int | None, files_at: str | None, renew: bool, off: bool) -> None:
    """Link the doors to a Mosquitto broker at HOST, and make all its files."""
    from badgegate_trainer.links.certificate import new_certificate

    if off == (host is not None):
        raise click.UsageError("Give the broker's HOST, or --off.")
    if host is None:
        brokers.set_broker(site, None)
        click.echo("The site has no broker. Give each door its folder afresh, so that it stops calling.")
        return
    with needing("mqtt"):
        import badgegate_trainer.links.calling  # noqa: F401 - better missed now than at the first revocation
    host, former = _host(host), brokers.broker_of(site)
    files_at = _folder(files_at or (former.files_at if former else _FILES_AT))
    bundles.publish(site)
    if former and former.host == host and not renew:
        made = former.certificate, former.key, former.password
    else:
        made = *new_certificate(host), secrets.token_hex(32)
    brokers.set_broker(site, brokers.Broker(host, port or (former.port if former else 8883), files_at, *made))
    lines = [
        f"1. Copy the folder {brokers.folder_of(site)} to {host}, and in it run:",
        f"     sudo install -D -o mosquitto -m 600 -t {files_at} broker.crt broker.key passwords access",
        "     sudo install -m 644 badgegate.conf /etc/mosquitto/conf.d/",
        "     sudo systemctl restart mosquitto",
        "2. Give each door its folder afresh, and run the installer there.",
        f"3. badgegate status {site.path}",
        "4. Make a new backup.",
    ]
    click.echo("\n".join(lines))


@click.command()
@site_argument
@click.argument("door")
def osdp(site: Site, door: str) -> None:
    """Show what to enter in the access panel whose reader is DOOR. That includes a secret key."""
    found = doors.find_door(site, door)
    folder = site.door_folder(found.name)
    if not (config := folder.config().osdp):
        raise ConfigError(f"{folder.config_file} has no [osdp] table; put one in place of [relay]")
    lines = [
        f"Address:             {config.address}",
        f"Speed:               {config.baud} baud",
        f"Secure channel key:  {channel_key(found.key).hex().upper()}",
        "Card format:         32 bits, with no facility code and no parity",
        f"Card numbers:        NUMBER in `badgegate list {site.path}`",
    ]
    click.echo("\n".join(lines))


def _host(text: str) -> str:
    host = text.strip().lower().removesuffix(".")
    if len(host) <= 253 and re.fullmatch(r"([a-z0-9][a-z0-9-]{0,62}\.)*[a-z][a-z0-9-]{0,62}", host):
        return host
    try:
        return str(ipaddress.ip_address(host.replace("%", " ")))  # A scope would mean nothing at a door.
    except ValueError:
        raise SiteError(
            f"{text[:80]!r} is not a host's name or address, such as broker.example.org; a port goes in --port"
        ) from None


def _folder(text: str) -> str:
    if not re.fullmatch(r"/[\w./@+-]+", text):
        raise SiteError(f"--files-at needs a full path with no spaces, such as {_FILES_AT}")
    return str(PurePosixPath(text))
