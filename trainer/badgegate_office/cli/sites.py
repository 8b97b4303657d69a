"""The commands about a site as a whole."""

import itertools
from pathlib import Path

import click

from badgegate.faults import describe_door_fault
from badgegate_office.cli import prompts
from badgegate_office.cli.output import count, fail_on, first_few, print_sync, table
from badgegate_office.cli.prompts import PATH, site_argument
from badgegate_office.operations import sites
from badgegate_office.operations.status import Concern, site_status
from badgegate_office.registry.site import Site, check_vacant
from badgegate_office.sync.delivery import Sync
from badgegate_trainer import progress

_CONCERNS = {
    Concern.UNWRITTEN: "These cards' files were never written. Run `badgegate redraw`",
    Concern.RETIRED: "These cards use a retired key or model, and open nothing. Run `badgegate reissue --outdated`",
    Concern.EXPOSED: "Whoever has the stolen door can change the photo on these cards. See `badgegate keys`",
    Concern.UNRECORDED: "Doors know a later card or revocation than this registry. `reissue` or `revoke` each of these",
}


@click.command()
@click.option("--out", type=PATH, help="The folder to make. The default is demo.")
@click.option("--photo", type=PATH, help="A photo for the genuine card, in place of a drawn portrait.")
def demo(out: Path | None, photo: Path | None) -> None:
    """Make a site, and try a genuine card and four bad ones at its door."""
    from badgegate_office.demo import run_demo

    names = (Path("demo" if number == 1 else f"demo-{number}") for number in itertools.count(1))
    run_demo(out or next(name for name in names if not name.exists()), photo, click.echo)


@click.command()
@click.argument("site", type=PATH)
@click.option("--organisation", help="The name that cards show. The default is the folder's name.")
def init(site: Path, organisation: str | None) -> None:
    """Make a site: keys, a trained model, and a first door that is open to every card."""
    with sites.create_site(site, organisation=organisation, progress=progress.bar) as new:
        click.echo(f"Made the site {site}, in the time zone {new.policy.timezone}.")
        click.echo(f"Its first door is the folder {new.door_folder(sites.FIRST_DOOR).path}, and is open to every card.")
        click.echo(f"Next: badgegate issue {site} --id ID --name NAME --photo FILE")
        click.echo(f"  or: badgegate issue {site} --roster FILE")


@click.command()
@site_argument
@click.option("--days", default=30, show_default=True, type=click.IntRange(0), help="How many days ahead to look.")
def status(site: Site, days: int) -> None:
    """Show every door, the revoked cards that doors still accept, and what expires soon."""
    view = site_status(site, days)
    print_sync(site, view.sync)
    click.echo(", ".join(f"{number:,} {state}" for state, number in view.states.items()) or "No cards yet", nl=False)
    click.echo(". LOCKDOWN is in force.\n" if view.lockdown else ".\n")
    rows = [
        (
            *(door.name, "needs its new one" if door.behind else "up to date"),
            *(f"{site.local(door.heard):%Y-%m-%d %H:%M}" if door.heard else "never", _health(view.sync, door.name)),
        )
        for door in view.doors
    ]
    columns = 4 if view.sync.health else 3
    table(("DOOR", "BUNDLE", "LAST REPORT", "HEALTH")[:columns], [row[:columns] for row in rows])
    for door, holders in view.still_accepted.items():
        click.echo(f"\n{door} still accepts a card that has been, or is to be, stopped:\n{first_few(holders)}")
    if view.expiring:
        click.echo(f"\nEnding within {count(days, 'day')}:")
        table(("LAST DAY", "ID", "NAME"), [(day, holder.id, holder.name) for day, holder in view.expiring])
    for concern, holders in view.concerns.items():
        click.echo(f"\n{_CONCERNS[concern]}:\n{first_few(holders)}")
    if view.unpublished:
        click.echo("\nThe bundles do not have the latest changes; run `badgegate policy`.")


@click.command()
@site_argument
@click.option("--remove", is_flag=True, help="Keep the signing keys without a passphrase.")
def passphrase(site: Site, remove: bool) -> None:
    """Set or change the passphrase on the signing keys.

    Commands that sign then ask for it, or take it from BADGEGATE_PASSPHRASE.
    """
    prompts.unlock(site)
    sites.set_passphrase(site, None if remove else prompts.secret("New passphrase", prompts.NEW_PASSPHRASE, new=True))
    click.echo("The signing keys have no passphrase." if remove else "The passphrase is set. Nothing can recover it.")


@click.command()
@site_argument
@click.argument("file", type=PATH)
def backup(site: Site, file: Path) -> None:
    """Write the whole site to one encrypted FILE.

    Its passphrase is asked for, or taken from BADGEGATE_BACKUP_PASSPHRASE.
    """
    from badgegate_office.operations.backup import write_backup

    logo = write_backup(site, file, prompts.secret("Passphrase for the backup", prompts.BACKUP_PASSPHRASE, new=True))
    click.echo(f"Wrote {file}. Keep it, and its passphrase, away from this computer.")
    if logo:
        click.echo(f"The logo {logo} is not in it. Move it into {site.path}, and back up again.", err=True)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("site", type=PATH)
def restore(file: Path, site: Path) -> None:
    """Make a new folder SITE from a backup FILE."""
    from badgegate_office.operations.backup import restore_backup
    from badgegate_office.operations.cards import redraw

    check_vacant(site)
    passphrase = prompts.secret("Passphrase of the backup", prompts.BACKUP_PASSPHRASE)
    made = restore_backup(file, site, passphrase, prompts.signing_passphrase)
    click.echo(
        f"Restored {site} as it was at {made:%Y-%m-%d %H:%M}.\n"
        "1. Do again whatever is newer than that, before the doors are updated: a lockdown, an edit of policy.toml, "
        "a suspension, PIN, group, future leaving date or retired key.\n"
        f"2. To bring back later revocations: badgegate export {site} STICK, take the stick to every door, "
        f"then badgegate log {site} STICK"
    )
    with prompts.open_site(site) as restored:
        redrawn = redraw(restored, progress=progress.bar)
    click.echo(f"Drew {count(redrawn.count, 'card')}.")
    fail_on(redrawn.problems)


def _health(sync: Sync, door: str) -> str:
    if door not in sync.health:
        return "not linked"
    return "NO ANSWER" if (faults := sync.health[door]) is None else ", ".join(map(describe_door_fault, faults)) or "OK"
