"""Commands about doors."""

import sys
from datetime import date
from pathlib import Path

import click

from badgegate_trainer.cli import asking
from badgegate_trainer.cli.asking import DAY, PATH, site_argument, yes_option
from badgegate_trainer.cli.news import take_news, update_logins
from badgegate_trainer.cli.telling import count, table, tell_doors
from badgegate_trainer.site import bundles, doors, passages, reports
from badgegate_trainer.site.holders import find
from badgegate_trainer.site.site import Site


@click.command("add-door")
@site_argument
@click.argument("name")
@click.option("--replace", is_flag=True, help="A new key for a door whose SD card has died or been lost.")
def add_door(site: Site, name: str, replace: bool) -> None:
    """Make the folder for another door."""
    with bundles.changing(site):
        (doors.replace_door if replace else doors.add_door)(site, name)
    name = doors.find_door(site, name).name
    click.echo(f"Set up its hardware in {site.door_folder(name).config_file}, and copy that folder to the door.")
    if replace and (reported := doors.save_reported_config(site, name)):
        click.echo(f"The old unit last reported other settings, which are in {reported}.")
    click.echo(_rules(site, name))
    update_logins(site, new_door=None if replace else name)


@click.command("remove-door")
@site_argument
@click.argument("name")
@yes_option
def remove_door(site: Site, name: str, yes: bool) -> None:
    """Retire a door. Its events stay in the log."""
    name = doors.find_door(site, name).name
    asking.confirm(f"Remove {name}? It will get no more bundles", yes)
    take_news(site)
    with bundles.changing(site):
        doors.remove_door(site, name)
    doors.delete_folder(site, name)
    click.echo(f"Removed {name}. The unit obeys its last bundle until it is switched off; destroy its SD card.")
    update_logins(site)


@click.command()
@site_argument
def policy(site: Site) -> None:
    """Check policy.toml, put it in the bundles, and show what each door will do."""
    bundles.publish(site)
    click.echo("\n".join(_rules(site, door.name) for door in doors.all_doors(site)))
    tell_doors(site)


@click.command()
@site_argument
@click.option("--end", is_flag=True)
def lockdown(site: Site, end: bool) -> None:
    """Shut every door to all but the policy's lockdown_groups. Exit buttons still work."""
    with bundles.changing(site):
        site.db.execute("UPDATE site SET lockdown = ?", [not end])
    passing = ", ".join(site.policy.lockdown_groups) or "no one"
    click.echo("The lockdown is over." if end else f"Lockdown: a door that has its new bundle admits {passing}.")
    tell_doors(site)


@click.command()
@site_argument
@click.argument("folder", metavar="DIR", type=PATH)
def export(site: Site, folder: Path) -> None:
    """Write every door's bundle to DIR, such as a USB stick. Reports that doors left there are read first."""
    take_news(site, *[folder] if folder.is_dir() else [])
    paths = bundles.export(site, folder)
    click.echo(f"Wrote {', '.join(path.name for path in paths) or 'nothing'} to {folder}.")
    if behind := [door.name for door in doors.all_doors(site) if door.behind]:
        click.echo(f"Plug it into: {', '.join(behind)}. Then `badgegate log {site.path} {folder}` confirms them.")


@click.command()
@site_argument
@click.argument("sticks", metavar="[STICK]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--door", help="Only at this door.")
@click.option("--id", "identifier", help="Only this person.")
@click.option("--since", type=DAY, help="The first day.")
@click.option("--until", type=DAY, help="The last day.")
@click.option("--all", "routine", is_flag=True, help="Also the lock, the door's leaf and the exit button.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
def log(
    site: Site,
    sticks: tuple[Path, ...],
    door: str | None,
    identifier: str | None,
    since: date | None,
    until: date | None,
    routine: bool,
    as_csv: bool,
) -> None:
    """Show who came through where and when.

    The doors' reports on any STICK are taken in first. A time that ends in ? is from a door that did not trust
    its clock.
    """
    from badgegate_trainer.cli.spreadsheet import write_csv

    _, sound = take_news(site, *sticks)
    for stick in sticks:
        if not reports.report_files(stick):
            click.echo(f"No door has left a report on {stick}.", err=True)
    if door and not site.value("SELECT 1 FROM events WHERE door = ? COLLATE NOCASE", door):
        doors.find_door(site, door)
    holder = find(site, identifier).number if identifier else None
    start = site.midnight(since) if since else None
    end = site.midnight(until, days_later=1) if until else None
    rows = (
        (
            f"{site.local(each.time):%Y-%m-%d %H:%M:%S}{'' if each.clock_trusted else '?'}",
            *(each.door, each.kind, each.reason, each.id, each.name, each.detail),
        )
        for each in passages.entries(site, passages.Selection(door, holder, start, end, routine))
    )
    (write_csv if as_csv else table)(("TIME", "DOOR", "EVENT", "REASON", "ID", "NAME", "DETAIL"), rows)
    for name, lost in passages.lost_events(site).items():
        click.echo(f"The log of {name} has gaps: {count(lost, 'event')} lost.", err=True)
    sys.exit(0 if sound else 1)


def _rules(site: Site, door: str) -> str:
    own = site.policy.rules_of(door)
    lines = [
        f"{', '.join(rule.groups)}: {', '.join(rule.hours or ['round the clock'])}"
        for rule in site.policy.allow
        if rule.covers(door)
    ] or ["no one"]
    if own.pin:
        lines.append(f"with a PIN, except {', '.join(own.pin_free_hours)}" if own.pin_free_hours else "with a PIN")
    if own.unlocked_hours:
        lines.append(f"and stays unlocked after the first card in {', '.join(own.unlocked_hours)}")
    lines += [f"unlocking for at least {each.seconds:g} s for {', '.join(each.groups)}" for each in site.policy.strike]
    return "\n  ".join([f"{door} opens to", *lines])
