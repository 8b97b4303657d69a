"""The contact sheet, which shows every portrait over its name so that a wrong photo is easy to see."""

from collections.abc import Iterator
from pathlib import Path

from badgegate.errors import PhotoError
from badgegate_office.issuing.card_files import Problem, artwork_of
from badgegate_office.operations.print_files import Printed, by_file, file_names, holders_to_print, write_pdf
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site
from badgegate_office.roster.preview import preview
from badgegate_office.roster.reading import Roster
from badgegate_trainer.cards.contact import Entry, contact_sheet, printable, thumbnail
from badgegate_trainer.progress import Progress, silent


def print_contact_sheet(
    site: Site, roster: Roster | None = None, out: Path | None = None, progress: Progress = silent
) -> Printed:
    """Make PDFs of every portrait over its name: those on working cards, or those that `roster` would issue."""
    paths, problems = file_names(site, "contact-sheet", out), list[Problem]()
    if roster:
        entries, count = _roster_entries(site, roster, problems), len(roster.rows)
    else:
        holders = holders_to_print(site, ())
        entries, count = (_entry_of(site, holder) for holder in holders), len(holders)
    batches = by_file(iter(progress(entries, count, "Framing")))
    written = [write_pdf(site, paths, contact_sheet(site.settings.organisation, batch)) for batch in batches]
    return Printed(count, written, problems)


def _entry_of(site: Site, holder: Holder) -> Entry:
    return printable(Entry(holder.name, f"{holder.id}\n{holder.role}", thumbnail(artwork_of(site, holder).portrait)))


def _roster_entries(site: Site, roster: Roster, problems: list[Problem]) -> Iterator[Entry]:
    for row, entry in zip(roster.rows, preview(site, roster.rows), strict=True):
        if isinstance(entry.picture, str):
            problems.append(Problem(str(row), PhotoError(entry.picture)))
        yield entry
