"""What several commands print."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from badgegate_office.cli.remedies import describe
from badgegate_office.formatting import printable, shown_time
from badgegate_office.registry.site import Site

if TYPE_CHECKING:
    from badgegate_office.issuing.card_files import Problem
    from badgegate_office.registry.alarms import Alarm
    from badgegate_office.registry.broker import Broker
    from badgegate_office.sync.delivery import Delivery, Sync


def print_delivery(site: Site, delivery: "Delivery", restricts: bool = False) -> None:
    """Say which doors have a change. If it `restricts` access and a linked door has not confirmed it, exit with 1."""
    print_sync(site, delivery.sync)
    if confirmed := delivery.confirmed:
        click.echo(f"Confirmed by {'every door' if len(confirmed) == delivery.doors else ', '.join(confirmed)}.")
    if delivery.still_accepting:
        click.echo(f"Doors that still accept the old card: {', '.join(delivery.still_accepting)}.")
    if delivery.unconfirmed:
        click.echo(
            f"Not confirmed by {', '.join(delivery.unconfirmed)}. Ask again with `badgegate status {site.path}`."
        )
    if waiting := ", ".join(delivery.waiting):
        click.echo(f"Doors that need their new bundle: {waiting}. Use `badgegate export {site.path} STICK`.")
    if restricts and delivery.unconfirmed:
        sys.exit(1)


def print_sync(site: Site, sync: "Sync") -> None:
    for path, problem in sync.skipped:
        click.echo(f"{path} is skipped: {problem}", err=True)
    if sync.learnt:
        click.echo("The doors knew of later changes than this registry; `badgegate status` shows them.", err=True)
    for name in sync.removed:
        click.echo(
            f"{name} has its last bundle, and admits no one. Take the unit down, and destroy its SD card.", err=True
        )
    print_new_logins(site, sync.new_logins)
    if sync.failure:
        click.echo(f"{sync.failure}. Nothing is lost: `badgegate status {site.path}` tries again.", err=True)


def print_new_logins(site: Site, broker: "Broker | None") -> None:
    from badgegate_office.sync.broker import folder_of

    if broker:
        click.echo(
            f"The logins have changed. Copy {folder_of(site) / 'passwords'} to {broker.host}, and run:\n"
            f"  sudo install -o mosquitto -m 600 passwords {broker.files_at}/ && sudo systemctl reload mosquitto"
        )


def print_new_groups(groups: Sequence[object]) -> None:
    """Name the groups that have just been created, so that a misspelt one is noticed."""
    if groups:
        click.echo(printable(f"New groups: {', '.join(map(str, groups))}. policy.toml says which doors they open."))


def print_problems(problems: Sequence["Problem"]) -> None:
    for problem in problems:
        click.echo(printable(f"{problem.subject}: {describe(problem.error)}"), err=True)


def fail_on(problems: Sequence["Problem"]) -> None:
    """Print any problems and exit with 1. The rest of the work is done, so the status is not 2."""
    if problems:
        print_problems(problems)
        sys.exit(1)


def describe_alarm(site: Site, alarm: "Alarm") -> str:
    repeats = f" {alarm.count:,} times, last" if alarm.count > 1 else ""
    when = shown_time(alarm.time, site.zone, alarm.clock_trusted)
    return f"{alarm.kind} at {alarm.door or 'the office'}{repeats} on {when}"


def first_few(items: Sequence[object], most: int = 10) -> str:
    """Return an indented line for each of the first few items, and one that counts the rest."""
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return "\n".join(f"  {printable(str(each))}" for each in [*items[:most], *rest])
