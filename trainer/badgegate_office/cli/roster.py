"""What `issue --roster` prints and asks."""

import sys
from pathlib import Path

import click

from badgegate_office.cli.output import count, first_few, print_delivery, print_new_groups, print_problems
from badgegate_office.operations.people import revoke_many
from badgegate_office.operations.roster import Imported, import_roster
from badgegate_office.registry.site import Site
from badgegate_office.roster.reading import Roster, read_roster
from badgegate_trainer import progress


def open_roster(path: Path, encoding: str | None) -> Roster:
    roster = read_roster(path, encoding)
    for remark in roster.remarks:
        click.echo(remark.replace("name its encoding", "name its encoding with --encoding"), err=True)
    return roster


def issue_roster(site: Site, path: Path, encoding: str | None, complete: bool, yes: bool) -> None:
    imported = import_roster(site, open_roster(path, encoding), progress.bar)
    _print_summary(site, imported)
    delivery = imported.delivery
    if complete and imported.absent is None:
        click.echo("No one is revoked while a row has no usable id: it may be anyone's.", err=True)
    elif complete and imported.absent:
        click.echo(f"Not in the roster:\n{first_few(imported.absent, most=200)}")
        if yes or click.confirm(f"Revoke {count(len(imported.absent), 'card')}?"):
            delivery = revoke_many(site, imported.absent).delivery
            click.echo(f"Revoked {count(len(imported.absent), 'card')}.")
    print_delivery(site, delivery, restricts=True)
    sys.exit(1 if imported.problems else 0)


def _print_summary(site: Site, imported: Imported) -> None:
    figures = {
        "unchanged": imported.unchanged,
        "given other groups without a reprint": imported.regrouped,
        "drawn again": imported.redrawn,
        "not done": len(imported.problems),
    }
    rest = [f"{number:,} {what}" for what, number in figures.items() if number]
    click.echo("; ".join([f"Issued {count(len(imported.issued), 'card')}", *rest]) + ".")
    if imported.replaced:
        click.echo(f"Their earlier cards are revoked, so hand out the new ones:\n{first_few(imported.replaced)}")
    if imported.skipped:
        click.echo("Skipped, since their cards are revoked (`badgegate reissue` makes a new one):")
        click.echo(first_few(imported.skipped))
    print_new_groups(imported.new_groups)
    if imported.issued:
        click.echo(f"Next: badgegate print {site.path} --new")
    print_problems(imported.problems)
