"""The commands that serve the console and let people into it."""

import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from badgegate_office.cli.prompts import PASSPHRASE, PATH, site_argument
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import Site

if TYPE_CHECKING:
    from badgegate_office.web.server import Listening

LOOPBACK, PORT = "127.0.0.1", 8750
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=PORT, show_default=True, help="The console's port."
)


@click.command()
@click.argument("site", type=PATH)
@click.option("--host", default=LOOPBACK, show_default=True, help="The address to listen on. Any other needs TLS.")
@port_option
@click.option("--name", "names", multiple=True, help="A name or address by which browsers will reach this computer.")
@click.option("--certificate", type=_FILE, help="A TLS certificate. The default is one that the site makes.")
@click.option("--key", type=_FILE, help="That certificate's private key.")
def serve(site: Path, host: str, port: int, names: tuple[str, ...], certificate: Path | None, key: Path | None) -> None:
    """Run the office in a browser. If SITE does not exist yet, the browser sets it up.

    The commands keep working beside it. Ctrl-C stops it.
    """
    from badgegate_office.web.server import listen

    if bool(certificate) != bool(key):
        raise click.UsageError("Give --certificate and --key together.")
    with listen(site, host, port, names, (certificate, key) if certificate and key else None) as listening:
        if listening.console.is_set_up and (passphrase := os.environ.get(PASSPHRASE)):
            listening.console.site.unlock(passphrase)
        _run(listening, listening.console.first_link())


@click.command()
@site_argument
@click.argument("name")
@click.option("--role", type=click.Choice([*map(str, Role)]), help="The default is the role that they have, or viewer.")
def invite(site: Site, name: str, role: str | None) -> None:
    """Print a one-time link with which someone sets their password for the console.

    This also helps whoever has forgotten theirs, which then stops working.
    """
    from badgegate_office.operations import operators
    from badgegate_office.registry import preferences
    from badgegate_office.registry.operators import look_up

    known = look_up(site, name)
    secret = operators.invite(site, name, Role(role) if role else known.role if known else Role.VIEWER)
    click.echo(f"This link works once, for {operators.LINK_DAYS} days:")
    click.echo(f"{preferences.read(site).address or f'http://{LOOPBACK}:{PORT}'}/join/{secret}")


def serve_demo(path: Path, photo: Path | None, port: int) -> None:
    from badgegate_office.demo.console import make_site
    from badgegate_office.web.server import listen

    doors = make_site(path, photo)
    with listen(path, LOOPBACK, port) as listening:
        listening.console.demonstration = doors
        doors.start(listening.console.office)
        _run(listening, f"{listening.console.address}/demo/{doors.secret}")


def _run(listening: "Listening", link: str | None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A service manager then gets the same orderly stop.
    click.echo(f"The console is at {listening.console.address}. Ctrl-C stops it.")
    if listening.fingerprint:
        click.echo(f"Browsers will query its certificate once. The SHA-256 fingerprint is {listening.fingerprint}.")
    if link:
        click.echo(f"Open this link to come in:\n  {link}")
    listening.run()
