"""The command that says what needs attention."""

import sys
from typing import TYPE_CHECKING

import click

from badgegate.faults import describe_door_fault
from badgegate_office.cli.listing import table
from badgegate_office.cli.output import describe_alarm, first_few, print_sync
from badgegate_office.cli.prompts import site_argument, warn_of_clock
from badgegate_office.formatting import count
from badgegate_office.registry.site import Site

if TYPE_CHECKING:
    from badgegate_office.operations.status import DoorStatus, Status, WeakModels

_BUNDLES = {
    "current": "up to date",
    "unreported": "not yet reported",
    "behind": "needs its new one",
    "unknown": "has one that this site did not make",
    "old-release": "needs Badgegate upgraded",
    "removing": "removed, and needs its last one",
}
_CONCERNS = {
    "unwritten": "These cards have no files yet. `badgegate print` or `badgegate redraw` draws them",
    "retired": "These cards use a retired key or model, and open nothing. Run `badgegate reissue --outdated`",
    "exposed": "Whoever has the stolen door can change the photo on these cards. See `badgegate keys`",
    "unrecorded": "Doors know a later card or revocation than this registry. `reissue` or `revoke` each of these",
}


@click.command()
@site_argument
@click.option("--days", default=30, show_default=True, type=click.IntRange(0), help="How many days ahead to look.")
def status(site: Site, days: int) -> None:
    """Show every door, any alarms, the revoked cards that doors still accept, and what expires soon.

    It exits with 1 while an alarm has not been acknowledged.
    """
    from badgegate_office.operations.status import site_status

    view = site_status(site, days)
    print_sync(site, view.sync)
    warn_of_clock(site)
    click.echo(f"{', '.join(f'{number:,} {state}' for state, number in view.states.items()) or 'No cards yet'}.")
    if view.lockdown:
        lacking = ", ".join(each.door.name for each in view.doors if not each.has_lockdown)
        click.echo(
            f"A LOCKDOWN has been called, and is not confirmed at: {lacking}." if lacking else "LOCKDOWN is in force."
        )
    click.echo()
    _print_doors(site, view)
    _print_attention(site, view, days)
    if view.alarms:
        click.echo(f"\nALARMS (once you have looked into them, run `badgegate acknowledge {site.path}`):")
        click.echo(first_few([describe_alarm(site, each) for each in view.alarms], most=len(view.alarms)))
        sys.exit(1)


def _print_doors(site: Site, view: "Status") -> None:
    rows = [
        (
            *(each.door.name, _BUNDLES[each.bundle]),
            f"{site.local(each.door.heard):%Y-%m-%d %H:%M}" if each.door.heard else "never",
            *(each.door.version or "", _health(view, each)),
        )
        for each in view.doors
    ]
    columns = 5 if any(row[-1] for row in rows) else 4
    table(("DOOR", "BUNDLE", "LAST REPORT", "VERSION", "HEALTH")[:columns], [row[:columns] for row in rows])
    for each in view.doors:
        if each.still_accepts:
            holders = first_few(each.still_accepts)
            click.echo(
                f"\n{each.door.name} still accepts, as far as is known, a card that is to be stopped:\n{holders}"
            )
    if any(each.bundle == "old-release" for each in view.doors):
        click.echo(
            "\nA door that needs upgrading refuses every new bundle. Run the installer there, then export again."
        )
    if any(each.bundle == "unknown" for each in view.doors):
        click.echo("\nTo learn from a bundle that this site did not make, export, and visit that door with the stick.")


def _print_attention(site: Site, view: "Status", days: int) -> None:
    if view.expiring:
        click.echo(f"\nEnding within {count(days, 'day')}:")
        table(("LAST DAY", "ID", "NAME"), [(day, holder.id, holder.name) for day, holder in view.expiring])
    for concern, holders in view.concerns.items():
        click.echo(f"\n{_CONCERNS[concern]}:\n{first_few(holders)}")
    if view.weak_models:
        _print_weak_models(site, view.weak_models)
    if view.unaware:
        click.echo("\nThis site has been restored, and may lack later changes. Update the doors, and it learns them.")
    if view.differences:
        click.echo(f"\nLearnt from the doors (`badgegate reconcile {site.path}` lists it all, and clears this):")
        click.echo(first_few(view.differences))
    if view.disputes:
        click.echo(f"\nThe site and its doors disagree, and you must choose. Run `badgegate reconcile {site.path}`.")
    if view.policy_edited:
        click.echo(
            f"\npolicy.toml is not the policy in force. To check and apply it, run `badgegate policy {site.path}`."
        )


def _print_weak_models(site: Site, weak: "WeakModels") -> None:
    users = {count(weak.cards, "working card"): weak.cards, "every new card": weak.current}
    click.echo(
        "\nA model that checks neither tone nor colour lets a forger change skin and hair. "
        f"It is used by {' and '.join(words for words, wanted in users.items() if wanted)}. To replace it:"
    )
    steps = {
        f"badgegate train {site.path}": weak.current and not weak.successor_waits,
        f"badgegate export {site.path} STICK, take it to each door, then badgegate log {site.path} STICK": weak.current,
        f"badgegate reissue {site.path} --outdated, which revokes the old cards at once at linked doors": weak.cards,
        f"badgegate print {site.path} --new, and hand the cards out before you update the other doors": weak.cards,
        **{f"badgegate retire {site.path} model {number}, and update the doors": True for number in weak.numbers},
    }
    for number, step in enumerate((step for step, wanted in steps.items() if wanted), 1):
        click.echo(f"  {number}. {step}")


def _health(view: "Status", each: "DoorStatus") -> str:
    """Describe a linked door's faults now, or another's when it last reported."""
    faults = view.sync.health.get(each.door.name, each.door.faults)
    if faults is None:
        return "NO ANSWER"
    if faults:
        return ", ".join(map(describe_door_fault, faults))
    if each.door.name in view.sync.health:
        return "OK"
    return "not linked" if view.sync.health else ""
