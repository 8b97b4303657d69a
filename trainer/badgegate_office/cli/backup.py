"""The commands that back a site up and restore it."""

from pathlib import Path

import click

from badgegate_office.cli import prompts
from badgegate_office.cli.prompts import PATH, site_argument
from badgegate_office.registry.site import Site, check_vacant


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

    check_vacant(site)
    passphrase = prompts.secret("Passphrase of the backup", prompts.BACKUP_PASSPHRASE)
    made = restore_backup(file, site, passphrase, prompts.signing_passphrase)
    lines = [
        f"Restored {site} from the backup of {made:%Y-%m-%d %H:%M}.",
        "Later changes come back from the doors by themselves once you update the doors:",
        f"  badgegate export {site} STICK, take the stick to every door, then badgegate log {site} STICK",
        f"  or, with MQTT: badgegate status {site}",
        f"`badgegate status {site}` then lists anything that is left to do.",
        f"Card files are drawn when `badgegate print` needs them; `badgegate redraw {site}` draws them all.",
    ]
    click.echo("\n".join(lines))
