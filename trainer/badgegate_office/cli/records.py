"""The commands that show and look after the records of what has happened."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from badgegate.errors import SiteError
from badgegate_office.cli.listing import stream_json, table, until_pipe_closes, write_csv
from badgegate_office.cli.output import describe_alarm, print_sync
from badgegate_office.cli.prompts import changing_site_argument, confirm, csv_option, site_argument, yes_option
from badgegate_office.formatting import count, shown_time
from badgegate_office.operations.periods import Moment
from badgegate_office.registry.audit import HEADER as AUDIT_HEADER
from badgegate_office.registry.audit import Change
from badgegate_office.registry.events import HEADER as EVENT_HEADER
from badgegate_office.registry.events import Entry
from badgegate_office.registry.site import Site

if TYPE_CHECKING:
    from badgegate_office.operations.records import Log


def _moment(text: str) -> Moment:
    try:
        return Moment.parse(text)
    except SiteError as error:
        raise click.BadParameter(str(error)) from None


_WHEN = click.types.FuncParamType(_moment)
_WHEN.name = "WHEN"
_id_option = click.option("--id", "identifier", help="Show only this person.")
_since_option = click.option(
    "--since", type=_WHEN, help='Start at this day or time: 2030-05-17, "2030-05-17 14:05", or 14:05 for today.'
)
_until_option = click.option("--until", type=_WHEN, help="End with this day or time, which is included.")
_last_option = click.option(
    "--last", type=click.IntRange(1, 10**9), metavar="N", help="Show only the latest N that match."
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, for a program.")


@click.command()
@site_argument
@click.argument("sticks", metavar="[STICK]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--door", help="Show only this door.")
@_id_option
@_since_option
@_until_option
@click.option("--refused", is_flag=True, help="Show only the cards that were refused.")
@click.option("--all", "routine", is_flag=True, help="Also show the lock, the door contact and the exit button.")
@_last_option
@csv_option
@_json_option
def log(
    site: Site,
    sticks: tuple[Path, ...],
    door: str | None,
    identifier: str | None,
    since: Moment | None,
    until: Moment | None,
    refused: bool,
    routine: bool,
    last: int | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Show who came through where and when.

    The doors' reports on any STICK are taken in first. A time that ends in ? is from a door that did not trust
    its clock. The last lines say how far each door's record reaches.
    """
    from badgegate_office.operations.records import read_events

    _check_one_format(as_csv, as_json)
    found, zone = read_events(site, sticks, door, identifier, since, until, routine, refused, last), site.zone
    status = 0 if found.sync.ok else 1
    print_sync(site, found.sync)
    for stick in found.empty_sticks:
        click.echo(f"No door has left a report on {stick}.", err=True)
    with until_pipe_closes(status):
        if as_json:
            stream_json(_event_object(each, zone) for each in found.entries)
        else:
            _print_rows(EVENT_HEADER, (each.row(zone) for each in found.entries), as_csv)
    _print_extent(found, zone)
    sys.exit(status)


@click.command()
@site_argument
@click.argument("door", required=False)
def acknowledge(site: Site, door: str | None) -> None:
    """Acknowledge the alarms of one DOOR, or of every door.

    An alarm, such as a forced door or a forged card, shows in `status` until then. The events stay in the log.
    """
    from badgegate_office.operations import records

    alarms = records.acknowledge(site, door)
    for alarm in alarms:
        click.echo(f"Acknowledged: {describe_alarm(site, alarm)}")
    if not alarms:
        click.echo(f"No alarm{f' at {door}' if door else ''} is waiting to be acknowledged.")


@click.command()
@site_argument
@_id_option
@click.option("--author", help="Show only the changes made under this login name.")
@_since_option
@_until_option
@_last_option
@csv_option
@_json_option
def audit(
    site: Site,
    identifier: str | None,
    author: str | None,
    since: Moment | None,
    until: Moment | None,
    last: int | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Show who changed what, and when.

    The changes come in the order in which they were made. The author is an operator of the console, or the login
    name on this computer.
    """
    from badgegate_office.operations.records import read_audit

    _check_one_format(as_csv, as_json)
    changes, zone = read_audit(site, identifier, author, since, until, last), site.zone
    with until_pipe_closes():
        if as_json:
            stream_json(_change_object(each, zone) for each in changes)
        else:
            _print_rows(AUDIT_HEADER, (each.row(zone) for each in changes), as_csv)


@click.command()
@changing_site_argument
@click.option("--events", "event_days", type=int, metavar="DAYS", help="Delete the events that are older than this.")
@click.option(
    "--visitors",
    "visitor_days",
    type=int,
    metavar="DAYS",
    help="Erase the name, photo and card files of each visitor whose card ended this long ago.",
)
@yes_option
def purge(site: Site, event_days: int | None, visitor_days: int | None, yes: bool) -> None:
    """Delete old events, or the details of past visitors.

    This cannot be undone. Alarms that no one has acknowledged stay, and so does the audit trail.
    """
    from badgegate_office.operations import purge as purging

    if event_days is None and visitor_days is None:
        raise click.UsageError("Say what to purge, with --events DAYS, --visitors DAYS or both.")
    plan = purging.plan_purge(site, event_days, visitor_days)
    if not (plan.events or plan.visitors):
        click.echo("Nothing is old enough to purge.")
        return
    confirm(f"Delete {_amounts(site, plan.horizon, plan.events, len(plan.visitors), len(plan.sheets))} for good?", yes)
    done = purging.purge(site, plan)
    click.echo(f"Purged {_amounts(site, plan.horizon, done.events, done.visitors, done.sheets)}.")


def _amounts(site: Site, horizon: float | None, events: int, visitors: int, sheets: int) -> str:
    parts = [f"{count(events, 'event')} from before {site.local(horizon):%Y-%m-%d %H:%M}"] if horizon and events else []
    parts += [f"the details of {count(visitors, 'visitor')}"] if visitors else []
    parts += [f"{count(sheets, 'print sheet')} that may show them"] if sheets else []
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]])) or "nothing"


def _check_one_format(as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, but not both.")


def _print_rows(header: Sequence[str], rows: Iterable[Sequence[str]], as_csv: bool) -> None:
    (write_csv if as_csv else table)(header, rows)


def _print_extent(found: "Log", zone: tzinfo) -> None:
    """Say what the log leaves out. Doors whose records reach the same minute share a line."""
    if found.purged_before:
        click.echo(f"Events from before {shown_time(found.purged_before, zone)[:16]} have been purged.", err=True)
    doors = defaultdict[str, list[str]](list)
    for reach in found.reaches:
        if reach.time is not None:
            doors[shown_time(reach.time, zone)[:16] + ("" if reach.clock_trusted else "?")].append(reach.door)
    for when, names in sorted(doors.items(), reverse=True):
        click.echo(f"The record reaches {when} for {', '.join(names)}.", err=True)
    if silent := ", ".join(reach.door for reach in found.reaches if reach.time is None):
        click.echo(f"No report has ever come from {silent}, so nothing is known of what happened there.", err=True)
    for name, lost in found.lost.items():
        click.echo(f"The log of {name} has gaps: {count(lost, 'event')} lost.", err=True)


def _iso_time(time: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(time, zone).isoformat(timespec="milliseconds")


def _event_object(entry: "Entry", zone: tzinfo) -> dict[str, object]:
    names = ("clock_trusted", "door", "kind", "reason", "code", "id", "name", "detail")
    return {"time": _iso_time(entry.time, zone)} | {name: getattr(entry, name) for name in names}


def _change_object(change: "Change", zone: tzinfo) -> dict[str, object]:
    names = ("number", "author", "action", "id", "name", "detail")
    return {"time": _iso_time(change.time, zone)} | {name: getattr(change, name) for name in names}
