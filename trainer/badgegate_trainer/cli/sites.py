"""Commands about a site as a whole."""

import itertools
from pathlib import Path

import click

from badgegate.errors import BadgegateError, SiteError
from badgegate_trainer.cli import asking, news
from badgegate_trainer.cli.asking import PATH, site_argument
from badgegate_trainer.cli.telling import count, some, table
from badgegate_trainer.site.site import Site, check_vacant

_SHORTEST_PASSPHRASE = 8


@click.command()
@click.option("--out", type=PATH, help="The folder to make. By default: demo.")
@click.option("--photo", type=PATH, help="A photo for the genuine card, in place of a drawn portrait.")
def demo(out: Path | None, photo: Path | None) -> None:
    """Make a site, and try a genuine card and four bad ones at its door."""
    from badgegate_trainer.demo import run_demo

    names = (Path("demo" if number == 1 else f"demo-{number}") for number in itertools.count(1))
    run_demo(out or next(name for name in names if not name.exists()), photo, click.echo)


@click.command()
@click.argument("site", type=PATH)
@click.option("--organisation", help="The name that cards show. By default, the folder's.")
def init(site: Path, organisation: str | None) -> None:
    """Make a site: keys, a trained model, and a first door that is open to every card."""
    from badgegate import cose
    from badgegate_trainer import progress
    from badgegate_trainer.site.founding import FIRST_DOOR, create_site
    from badgegate_trainer.training.train import train

    check_vacant(site)
    site.mkdir(0o700, parents=True, exist_ok=True)
    with create_site(site, train(cose.new_key(), progress=progress.bar).trained, organisation) as new:
        click.echo(f"Made the site {site}, in the time zone {new.policy.timezone}.")
        click.echo(f"Its first door is the folder {new.door_folder(FIRST_DOOR).path}, and is open to every card.")
        click.echo(f"Next: badgegate issue {site} --id ID --name NAME --photo FILE")
        click.echo(f"  or: badgegate issue {site} --roster FILE")


@click.command()
@site_argument
@click.option("--days", default=30, show_default=True, type=click.IntRange(0), help="How far ahead to look.")
def status(site: Site, days: int) -> None:
    """Show every door, the dead cards that doors still accept, and what expires soon."""
    from badgegate_trainer.site.overview import overview

    troubles, _ = news.take_news(site)
    view = overview(site, days)
    click.echo(", ".join(f"{number:,} {state}" for state, number in view.states.items()) or "No cards yet", nl=False)
    click.echo(". LOCKDOWN is in force.\n" if view.lockdown else ".\n")
    heard = [f"{site.local(door.heard):%Y-%m-%d %H:%M}" if door.heard else "never" for door in view.doors]
    rows = [(door.name, "needs its new one" if door.behind else "up to date") for door in view.doors]
    cells = [(*row, when, news.health(troubles, row[0])) for row, when in zip(rows, heard, strict=True)]
    columns = 4 if troubles else 3
    table(("DOOR", "BUNDLE", "LAST REPORT", "HEALTH")[:columns], [row[:columns] for row in cells])
    for door, holders in view.still_accepted.items():
        click.echo(f"\n{door} still accepts a card that has been, or is to be, stopped:\n{some(holders)}")
    if view.expiring:
        click.echo(f"\nEnding within {count(days, 'day')}:")
        table(("LAST DAY", "ID", "NAME"), [(day, holder.id, holder.name) for day, holder in view.expiring])
    for warning, holders in view.warnings.items():
        click.echo(f"\n{warning}:\n{some(holders)}" if holders else f"\n{warning}.")


@click.command()
@site_argument
@click.option("--remove", is_flag=True, help="Keep the signing keys without one.")
def passphrase(site: Site, remove: bool) -> None:
    """Set or change the passphrase on the signing keys.

    Commands that sign then ask for it, or take it from BADGEGATE_PASSPHRASE.
    """
    _ = site.vault
    chosen = None if remove else _new_passphrase("New passphrase", asking.NEW_PASSPHRASE)
    with site.transaction():
        vault, site.passphrase = site.vault, chosen
        site.keep(vault)
    click.echo("The signing keys have no passphrase." if remove else "The passphrase is set. Nothing can recover it.")


@click.command()
@site_argument
@click.argument("file", type=PATH)
def backup(site: Site, file: Path) -> None:
    """Write the whole site to one encrypted FILE.

    Its passphrase is asked for, or taken from BADGEGATE_BACKUP_PASSPHRASE.
    """
    from badgegate_trainer.site.backup import logo_left_out, write_backup

    write_backup(site, file, _new_passphrase("Passphrase for the backup", asking.BACKUP_PASSPHRASE))
    click.echo(f"Wrote {file}. Keep it, and its passphrase, away from this computer.")
    if logo := logo_left_out(site):
        click.echo(f"The logo {logo} is not in it. Move it into {site.path}, and back up again.", err=True)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("site", type=PATH)
def restore(file: Path, site: Path) -> None:
    """Make a new folder SITE from a backup FILE."""
    from badgegate_trainer.cli.cards import redraw_cards
    from badgegate_trainer.links.broker import write_files
    from badgegate_trainer.site.backup import restore_backup
    from badgegate_trainer.site.bundles import publish
    from badgegate_trainer.site.holders import cards_in_use

    check_vacant(site)
    made = restore_backup(file, site, asking.secret("Passphrase of the backup", asking.BACKUP_PASSPHRASE))
    click.echo(
        f"Restored {site} as it was at {made:%Y-%m-%d %H:%M}.\n"
        "1. Do again whatever is newer than that, before the doors are updated: a lockdown, an edit of policy.toml, "
        "a suspension, PIN, group, future leaving date or retired key.\n"
        f"2. To bring back later revocations: badgegate export {site} STICK, take the stick to every door, "
        f"then badgegate log {site} STICK"
    )
    with asking.open_site(site) as restored:
        write_files(restored)
        try:
            publish(restored, renew=True)
        except BadgegateError as error:
            raise SiteError(
                f"{error}\nTo finish, run `badgegate policy {site}` and `badgegate redraw {site}`."
            ) from error
        redraw_cards(restored, [holder for holder, _ in cards_in_use(restored)])


def _new_passphrase(what: str, variable: str) -> str:
    if len(chosen := asking.secret(what, variable, new=True)) < _SHORTEST_PASSPHRASE:
        raise click.UsageError(f"A passphrase needs at least {_SHORTEST_PASSPHRASE} characters; a few words are best.")
    return chosen
