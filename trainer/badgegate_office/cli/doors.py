"""The commands about doors and their policy."""

from pathlib import Path

import click

from badgegate_office.cli import prompts
from badgegate_office.cli.output import print_delivery, print_new_logins, print_sync
from badgegate_office.cli.prompts import PATH, site_argument, yes_option
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.operations import doors
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.site import Site


@click.command("add-door")
@site_argument
@click.argument("name")
@click.option("--replace", is_flag=True, help="Make a new key for a door whose SD card has failed.")
def add_door(site: Site, name: str, replace: bool) -> None:
    """Make the folder for another door."""
    change = doors.replace_door(site, name) if replace else doors.add_door(site, name)
    click.echo(f"Set up its hardware in {change.folder.config_file}, and copy that folder to the door.")
    if isinstance(change, doors.DoorReplaced) and change.reported_config:
        click.echo(f"The old unit last reported other settings, which are in {change.reported_config}.")
    click.echo(_rules(site.policy, change.name))
    print_new_logins(site, change)


@click.command("remove-door")
@site_argument
@click.argument("name")
@yes_option
def remove_door(site: Site, name: str, yes: bool) -> None:
    """Remove a door. Its events stay in the log."""
    prompts.confirm(f"Remove {find_door(site, name).name}? It will get no more bundles", yes)
    change = doors.remove_door(site, name)
    print_sync(site, change.sync)
    click.echo(f"Removed {change.name}. The unit obeys its last bundle until it is switched off; destroy its SD card.")
    print_new_logins(site, change)


@click.command()
@site_argument
def policy(site: Site) -> None:
    """Apply policy.toml, and show what each door will do."""
    change = doors.apply_policy(site)
    click.echo("\n".join(_rules(change.policy, door) for door in change.doors))
    print_delivery(site, change.delivery)


@click.command()
@site_argument
@click.option("--end", is_flag=True, help="End the lockdown.")
def lockdown(site: Site, end: bool) -> None:
    """Shut every door to all but the policy's lockdown_groups. Exit buttons still work."""
    change = doors.set_lockdown(site, on=not end)
    passing = ", ".join(change.policy.lockdown_groups) or "no one"
    click.echo("The lockdown is over." if end else f"Lockdown: a door that has its new bundle admits {passing}.")
    print_delivery(site, change.delivery)


@click.command()
@site_argument
@click.argument("folder", metavar="DIR", type=PATH)
def export(site: Site, folder: Path) -> None:
    """Write every door's bundle to DIR, such as a USB stick. Reports that doors left there are read first."""
    exported = doors.export_bundles(site, folder)
    print_sync(site, exported.sync)
    click.echo(f"Wrote {', '.join(path.name for path in exported.paths) or 'nothing'} to {folder}.")
    if behind := ", ".join(exported.behind):
        click.echo(f"Plug it into: {behind}. Then `badgegate log {site.path} {folder}` confirms them.")


def _rules(policy: PolicyFile, door: str) -> str:
    own = policy.rules_of(door)
    lines = [
        f"{', '.join(rule.groups)}: {', '.join(rule.hours or ['round the clock'])}"
        for rule in policy.allow
        if rule.covers(door)
    ] or ["no one"]
    if own.pin:
        lines.append(f"with a PIN, except {', '.join(own.pin_free_hours)}" if own.pin_free_hours else "with a PIN")
    if own.unlocked_hours:
        lines.append(f"and stays unlocked after the first card in {', '.join(own.unlocked_hours)}")
    lines += [f"unlocking for at least {each.seconds:g} s for {', '.join(each.groups)}" for each in policy.strike]
    return "\n  ".join([f"{door} opens to", *lines])
