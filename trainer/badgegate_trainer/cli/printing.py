"""Commands that make PDFs to print."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from badgegate.errors import SiteError
from badgegate_trainer import progress
from badgegate_trainer.cli.asking import PATH, encoding_option, site_argument
from badgegate_trainer.cli.cards import redraw_cards, working
from badgegate_trainer.cli.telling import count, fail_on
from badgegate_trainer.site.holders import TEST_CARD, Holder, cards_in_use
from badgegate_trainer.site.site import Site

if TYPE_CHECKING:
    from badgegate_trainer.cards.contact import Entry

out_option = click.option("--out", type=PATH, help="The PDF to write. By default, a new one in SITE/print.")


@click.command("print")
@site_argument
@click.argument("identifiers", metavar="[ID]...", nargs=-1)
@click.option(
    "--paper",
    type=click.Choice(["a4", "letter", "card"], case_sensitive=False),
    default="a4",
    show_default=True,
    help="Sheets to cut up, or one card to a page for a card printer.",
)
@click.option("--new", is_flag=True, help="Only cards that no earlier `print` included.")
@click.option("--test", is_flag=True, help="One sheet to try at a door before the first batch.")
@out_option
def print_cards(site: Site, identifiers: tuple[str, ...], paper: str, new: bool, test: bool, out: Path | None) -> None:
    """Make a PDF of the working cards, or of those named."""
    from badgegate_trainer.site import printing

    if test and (new or identifiers):
        raise click.UsageError("--test chooses its own cards; give no ID and no --new.")
    paths = printing.targets(site, f"{'test' if test else 'cards'}-{paper}", out)
    holders = printing.trial_holders(site) if test else _chosen(site, identifiers, new)
    if not holders:
        click.echo("Every working card has been printed already.")
        return
    if stale := printing.stale(site, holders):
        redraw_cards(site, stale)
    if test:
        _tell("a test", [printing.print_trial(site, holders, paper, next(paths))])
        click.echo('A card that reads "Must be refused" has a changed face. The others must open the door. Shred all.')
    else:
        steps = progress.bar(holders, len(holders), "Laying out")
        _tell(count(len(holders), "card"), printing.print_cards(site, steps, paper, paths))
    click.echo('Print at "Actual size" or 100%, not "Fit to page".')


@click.command("contact-sheet")
@site_argument
@click.option("--roster", type=PATH, help="Show what this spreadsheet would issue, and issue nothing.")
@encoding_option
@out_option
def contact_sheet(site: Site, roster: Path | None, encoding: str | None, out: Path | None) -> None:
    """Make a PDF of every portrait and name, to check before printing."""
    from badgegate_trainer.cli.roster import open_roster
    from badgegate_trainer.roster.previewing import preview
    from badgegate_trainer.site import printing

    paths, problems = printing.targets(site, "contact-sheet", out), []
    if roster:
        rows = open_roster(roster, encoding).rows

        def noted() -> Iterator["Entry"]:
            for row, entry in zip(rows, preview(site, rows), strict=True):
                if isinstance(entry.picture, str):
                    problems.append(f"{row}: {entry.picture}")
                yield entry

        entries, total = noted(), len(rows)
    else:
        holders = _chosen(site, (), new=False)
        entries, total = (printing.entry_of(site, holder) for holder in holders), len(holders)
    _tell(count(total, "portrait"), printing.print_contacts(site, progress.bar(entries, total, "Framing"), paths))
    fail_on(problems)


def _chosen(site: Site, identifiers: tuple[str, ...], new: bool) -> list[Holder]:
    holders = working(site, identifiers) or [each for each, _ in cards_in_use(site) if each.id != TEST_CARD]
    if not holders:
        raise SiteError("the site has no working card; `badgegate issue` makes them")
    return [each for each in holders if not (new and each.card and each.card.printed)]


def _tell(what: str, paths: Iterable[Path]) -> None:
    written = "".join(f"\n  {path}" for path in paths)
    click.echo(f"Wrote {what} to:{written}")
