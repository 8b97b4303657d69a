"""The commands about doors."""

from pathlib import Path

import click

from badgegate_office.cli import prompts
from badgegate_office.cli.output import print_new_logins, print_sync
from badgegate_office.cli.prompts import PATH, changing_site_argument, yes_option
from badgegate_office.registry.site import Site


@click.command("add-door")
@changing_site_argument
@click.argument("name")
@click.option("--replace", is_flag=True, help="Make a new key for a door whose SD card has failed.")
@click.option("--anyway", is_flag=True, help="Go ahead at a restored site that has heard from no door yet.")
def add_door(site: Site, name: str, replace: bool, anyway: bool) -> None:
    """Make the folder for another door."""
    from badgegate_office.cli.rules import describe_door
    from badgegate_office.operations import doors

    change = doors.replace_door(site, name, anyway) if replace else doors.add_door(site, name, anyway)
    click.echo(f"Set up its hardware in {change.folder.config_file}, and copy that folder to the door.")
    if isinstance(change, doors.DoorReplaced) and change.reported_config:
        click.echo(f"The old unit last reported other settings, which are in {change.reported_config}.")
    click.echo(describe_door(site, change.name))
    print_new_logins(site, change.new_logins)


@click.command("remove-door")
@changing_site_argument
@click.argument("name")
@yes_option
def remove_door(site: Site, name: str, yes: bool) -> None:
    """Remove a door, and give it a last bundle that admits no one. Its events stay in the log.

    If the unit is gone already and cannot confirm that bundle, run this a second time.
    """
    from badgegate_office.operations import doors
    from badgegate_office.registry.doors import find_door

    door = find_door(site, name)
    again = "It has not confirmed its last bundle, and may still admit people"
    prompts.confirm(f"Remove {door.name}? {again if door.removal else 'It will admit no one'}", yes)
    change = doors.remove_door(site, name)
    print_sync(site, change.sync)
    if change.pending:
        click.echo(f"{change.name} still admits people until it has its last bundle. Update the doors to send it that.")
    else:
        click.echo(f"Removed {change.name}.")
    print_new_logins(site, change.new_logins)
    if change.pending and change.name in change.sync.health:
        raise SystemExit(1)


@click.command()
@changing_site_argument
@click.argument("folder", metavar="DIR", type=PATH)
def export(site: Site, folder: Path) -> None:
    """Write every door's bundle to DIR, such as a USB stick. Reports that doors left there are read first."""
    from badgegate_office.operations import doors

    exported = doors.export_bundles(site, folder)
    print_sync(site, exported.sync)
    click.echo(f"Wrote {', '.join(path.name for path in exported.paths) or 'nothing'} to {folder}.")
    if behind := ", ".join(exported.behind):
        click.echo(f"Plug it into: {behind}. Then `badgegate log {site.path} {folder}` confirms them.")
    if old := ", ".join(exported.to_upgrade):
        click.echo(f"First upgrade Badgegate at these doors, unless that has been done: {old}.")
