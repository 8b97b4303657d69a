"""The commands that show what has happened."""

import sys
from datetime import date, datetime
from pathlib import Path

import click

from badgegate_office.cli.output import count, print_sync, table
from badgegate_office.cli.prompts import DAY, csv_option, site_argument
from badgegate_office.operations.events import read_events
from badgegate_office.registry.site import Site


@click.command()
@site_argument
@click.argument("sticks", metavar="[STICK]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--door", help="Show only this door.")
@click.option("--id", "identifier", help="Show only this person.")
@click.option("--since", type=DAY, help="The first day to show.")
@click.option("--until", type=DAY, help="The last day to show.")
@click.option("--all", "routine", is_flag=True, help="Also show the lock, the door contact and the exit button.")
@csv_option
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
    from badgegate_office.cli.spreadsheet import write_csv

    found, zone = read_events(site, sticks, door, identifier, since, until, routine), site.zone
    print_sync(site, found.sync)
    for stick in found.empty_sticks:
        click.echo(f"No door has left a report on {stick}.", err=True)
    rows = (
        (
            f"{datetime.fromtimestamp(each.time, zone):%Y-%m-%d %H:%M:%S}{'' if each.clock_trusted else '?'}",
            *(each.door, each.kind, each.reason, each.id, each.name, each.detail),
        )
        for each in found.entries
    )
    (write_csv if as_csv else table)(("TIME", "DOOR", "EVENT", "REASON", "ID", "NAME", "DETAIL"), rows)
    for name, lost in found.lost.items():
        click.echo(f"The log of {name} has gaps: {count(lost, 'event')} lost.", err=True)
    sys.exit(0 if found.sync.ok else 1)


COMMANDS: list[click.Command] = [log]
