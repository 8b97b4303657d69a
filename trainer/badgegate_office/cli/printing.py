"""The commands that make PDFs to print."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from badgegate_office.cli.output import fail_on, first_few
from badgegate_office.cli.prompts import PATH, column_option, encoding_option, photos_option, site_argument
from badgegate_office.formatting import count
from badgegate_office.registry.site import Site
from badgegate_trainer import progress

if TYPE_CHECKING:
    from badgegate_office.operations.print_files import Printed

out_option = click.option("--out", type=PATH, help="The PDF to write. The default is a new one in SITE/print.")


@click.command("print")
@site_argument
@click.argument("identifiers", metavar="[ID]...", nargs=-1)
@click.option(
    "--paper",
    type=click.Choice(["a4", "letter", "card"], case_sensitive=False),
    default="a4",
    show_default=True,
    help="Make sheets to cut up, or put one card on each page for a card printer.",
)
@click.option("--new", is_flag=True, help="Include only cards that no earlier `print` included.")
@click.option(
    "--start",
    type=int,
    default=1,
    metavar="N",
    help="Start at this place on a part-used sheet. Places count along each row, from 1 at the top left.",
)
@click.option("--backs", is_flag=True, help="Add the cards' backs, for a printer that prints on both sides.")
@click.option("--test", is_flag=True, help="Make one sheet to try at a door before the first batch.")
@out_option
def print_cards(
    site: Site,
    identifiers: tuple[str, ...],
    paper: str,
    new: bool,
    start: int,
    backs: bool,
    test: bool,
    out: Path | None,
) -> None:
    """Make a PDF of the working cards, or of those named."""
    from badgegate_office.operations import printing, test_sheet

    if test and (new or identifiers):
        raise click.UsageError("--test chooses its own cards; give no ID and no --new.")
    if test and (backs or start != 1):
        raise click.UsageError("--test fills one side of a new sheet; give no --start and no --backs.")
    if test:
        printed = test_sheet.print_test_sheet(site, paper, out, progress.bar)
    else:
        printed = printing.print_cards(site, identifiers, paper, new, out, progress.bar, start, backs)
    if printed.redrawn:
        click.echo(f"Drew {count(printed.redrawn, 'card')}.")
    fail_on(printed.problems)
    if not printed.paths:
        click.echo("Every working card has been printed already.")
        return
    _print_paths("a test" if test else count(printed.count, "card"), printed)
    if test:
        click.echo('A card that reads "Must be refused" has a drawn face. The others must open the door. Shred all.')
    click.echo('Print at "Actual size" or 100%, not "Fit to page".')
    if backs:
        click.echo("Print on both sides." if paper == "card" else "Print on both sides, and flip on the long edge.")
    for name in printed.unknown_groups:
        click.echo(f"site.toml has a [[group]] named {name!r}, but the site has no such group. Check its spelling.")
    if printed.need_colour:
        click.echo("These were issued in colour, and may be refused in black and white. `reissue` makes them grey:")
        click.echo(first_few(printed.need_colour))


@click.command("contact-sheet")
@site_argument
@click.option("--roster", type=PATH, help="Show what this spreadsheet would issue, and issue nothing.")
@photos_option
@column_option
@encoding_option
@out_option
def contact_sheet(
    site: Site,
    roster: Path | None,
    photos: Path | None,
    columns: tuple[str, ...],
    encoding: str | None,
    out: Path | None,
) -> None:
    """Make a PDF of every portrait and name, to check before printing."""
    from badgegate_office.cli.roster import open_roster
    from badgegate_office.operations.contact_sheet import print_contact_sheet

    printed = print_contact_sheet(
        site, open_roster(site, roster, encoding, photos, columns) if roster else None, out, progress.bar
    )
    _print_paths(count(printed.count, "portrait"), printed)
    fail_on(printed.problems)


def _print_paths(what: str, printed: "Printed") -> None:
    click.echo(f"Wrote {what} to:" + "".join(f"\n  {path}" for path in printed.paths))
