"""The commands about MQTT, remote orders and OSDP."""

from datetime import datetime

import click

from badgegate_office.cli.prompts import site_argument
from badgegate_office.config.settings import DEFAULT_FILES_AT, DEFAULT_PORT
from badgegate_office.registry.site import Site


@click.command()
@site_argument
@click.argument("host", required=False)
@click.option("--built-in/--mosquitto", default=None, help="The kind of broker. A first one is built in by default.")
@click.option("--port", type=click.IntRange(1, 65535), help=f"The broker's port. The default is {DEFAULT_PORT}.")
@click.option(
    "--files-at", metavar="DIR", help=f"Where Mosquitto will keep its files. The default is {DEFAULT_FILES_AT}."
)
@click.option("--renew", is_flag=True, help="Make a new certificate and new passwords, as after a break-in.")
@click.option("--off", is_flag=True, help="Go back to USB sticks alone.")
def mqtt(
    site: Site, host: str | None, port: int | None, files_at: str | None, renew: bool, off: bool, built_in: bool | None
) -> None:
    """Link the doors to a broker at HOST. The built-in broker runs in `badgegate serve`, so HOST is this computer."""
    from badgegate_office.operations import links
    from badgegate_office.sync.broker import folder_of

    if off == (host is not None):
        raise click.UsageError("Give the broker's HOST, or --off.")
    if host is None:
        links.unlink_broker(site)
        click.echo("The site has no broker. Give each door its folder again, so that it stops trying to connect.")
        return
    broker = links.link_broker(site, host, port, files_at, renew, built_in)
    if broker.built_in:
        click.echo(f"1. Keep `badgegate serve {site.path}` running. It is the broker, on port {broker.port}.")
        click.echo("2. Give each door its folder again, and run the installer there.\n3. Make a new backup.")
        return
    lines = [
        f"1. Copy the folder {folder_of(site)} to {broker.host}, and in it run:",
        f"     sudo install -D -o mosquitto -m 600 -t {broker.files_at} broker.crt broker.key passwords access",
        "     sudo install -m 644 badgegate.conf /etc/mosquitto/conf.d/",
        "     sudo systemctl restart mosquitto",
        "2. Give each door its folder again, and run the installer there.",
        f"3. badgegate status {site.path}",
        "4. Make a new backup.",
    ]
    click.echo("\n".join(lines))


@click.command()
@site_argument
@click.argument("door")
@click.option("--until", type=click.DateTime(["%H:%M"]), metavar="HH:MM", help="Hold it open until this time today.")
@click.option("--lock", is_flag=True, help="Lock it now, which ends a hold.")
def unlock(site: Site, door: str, until: datetime | None, lock: bool) -> None:
    """Unlock a linked door for a moment. Its table in policy.toml must say `remote = true`."""
    from badgegate_office.operations import remote

    if lock and until:
        raise click.UsageError("Give --until or --lock, but not both.")
    if until:
        remote.hold_open(site, door, until.time())
    else:
        (remote.lock if lock else remote.unlock)(site, door)
    click.echo(f"{door} {'is locked' if lock else f'is open until {until:%H:%M}' if until else 'has unlocked'}.")


@click.command()
@site_argument
@click.argument("door")
def osdp(site: Site, door: str) -> None:
    """Show what to enter in the access panel whose reader is DOOR. That includes a secret key."""
    from badgegate_office.operations import links

    panel = links.panel_settings(site, door)
    lines = [
        f"Address:             {panel.config.address}",
        f"Speed:               {panel.config.baud} baud",
        f"Secure channel key:  {panel.key.hex().upper()}",
        "Card format:         32 bits, with no facility code and no parity",
        f"Card numbers:        NUMBER in `badgegate list {site.path}`",
    ]
    click.echo("\n".join(lines))
