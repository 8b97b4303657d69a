"""The commands about MQTT and OSDP."""

import click

from badgegate_office.cli.prompts import site_argument
from badgegate_office.config.settings import DEFAULT_FILES_AT, DEFAULT_PORT
from badgegate_office.registry.site import Site


@click.command()
@site_argument
@click.argument("host", required=False)
@click.option("--port", type=click.IntRange(1, 65535), help=f"The broker's port. The default is {DEFAULT_PORT}.")
@click.option(
    "--files-at", metavar="DIR", help=f"Where the broker will keep its files. The default is {DEFAULT_FILES_AT}."
)
@click.option("--renew", is_flag=True, help="Make a new certificate and new passwords, as after a break-in.")
@click.option("--off", is_flag=True, help="Go back to USB sticks alone.")
def mqtt(site: Site, host: str | None, port: int | None, files_at: str | None, renew: bool, off: bool) -> None:
    """Link the doors to a Mosquitto broker at HOST, and make all its files."""
    from badgegate_office.operations import links
    from badgegate_office.sync.broker import folder_of

    if off == (host is not None):
        raise click.UsageError("Give the broker's HOST, or --off.")
    if host is None:
        links.unlink_broker(site)
        click.echo("The site has no broker. Give each door its folder again, so that it stops trying to connect.")
        return
    broker = links.link_broker(site, host, port, files_at, renew)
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
