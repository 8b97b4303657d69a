"""Laying cards out for a printer. Files that are missing or out of date are drawn first."""

from collections.abc import Sequence
from pathlib import Path

from badgegate.errors import ErrorCode, SiteError
from badgegate.vision.geometry import LAYOUTS
from badgegate_office.config.names import group_name
from badgegate_office.issuing.card_files import (
    Problem,
    back_text_for,
    design_checksum,
    is_written,
    redraw_files,
)
from badgegate_office.operations.cards import working_holders
from badgegate_office.operations.keys import weak_models
from badgegate_office.operations.print_files import Printed, by_file, file_names, holders_to_print, write_pdf
from badgegate_office.registry import audit, cards
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import Holder, card_files
from badgegate_office.registry.site import Site
from badgegate_trainer.cards import sheets
from badgegate_trainer.cards.render import render_back
from badgegate_trainer.progress import Progress, silent


def print_cards(
    site: Site,
    identifiers: Sequence[str] = (),
    paper: str = "a4",
    only_new: bool = False,
    out: Path | None = None,
    progress: Progress = silent,
    start: int = 1,
    backs: bool = False,
) -> Printed:
    """Make PDFs of these cards, or of every working card. `paper` is "card" or one of `sheets.PAPERS`.

    The first card goes in place number `start` of the first sheet, counted along each row from the top left.
    """
    _check_start(paper, start)
    paths, reverses = file_names(site, f"cards-{paper}", out), _backs(site) if backs else None
    holders = [
        each for each in holders_to_print(site, identifiers) if not (only_new and each.card and each.card.printed)
    ]
    redrawn, problems = redraw_stale(site, holders, progress)
    if problems or not holders:
        return Printed(0, [], problems, redrawn)
    written, skip = [], start - 1
    pdfs = ((holder, card_pdf(site, holder)) for holder in progress(holders, len(holders), "Laying out"))
    for batch in by_file(pdfs, skip):
        written.append(write_pdf(site, paths, lay_out([pdf for _, pdf in batch], paper, skip=skip, backs=reverses)))
        skip = 0
        with site.transaction():
            cards.mark_printed(site, [(holder.number, holder.card.issued) for holder, _ in batch if holder.card])
            audit.record(site, "print", f"cards: {len(batch)}")
    return Printed(len(holders), written, [], redrawn, need_colour(site, holders), unknown_groups(site))


def card_picture(site: Site, identifier: str) -> bytes:
    """Return the PNG of a working card, in the site's present design."""
    if problems := redraw_stale(site, holders := working_holders(site, [identifier]), silent)[1]:
        raise problems[0].error
    return card_files(site, holders[0].id)[0].read_bytes()


def _check_start(paper: str, start: int) -> None:
    if paper == "card":
        if start != 1:
            raise SiteError("a card printer has no sheet, so there is no place to start at")
    elif start not in range(1, (places := sheets.PAPERS[paper].places) + 1):
        raise SiteError(f"there is no place {start} on this paper: start at a place from 1 to {places}")


def _backs(site: Site) -> sheets.Backs:
    design_checksum(site)
    return {layout.upright: render_back(layout, back_text_for(site)).pdf for layout in LAYOUTS.values()}


def unknown_groups(site: Site) -> list[str]:
    known = group_bits(site)
    return [look.name for look in site.settings.group if group_name(look.name) not in known]


def need_colour(site: Site, holders: Sequence[Holder]) -> list[Holder]:
    if site.settings.portraits == "colour":
        return []
    weak = weak_models(site)
    return [each for each in holders if each.card and not each.card.grey and each.card.model not in weak]


def redraw_stale(site: Site, holders: Sequence[Holder], progress: Progress) -> tuple[int, list[Problem]]:
    """Draw the cards whose files are missing, or were drawn before site.toml changed, and return how many."""
    design = design_checksum(site)
    stale = [each for each in holders if not (is_written(site, each) and each.card and each.card.written == design)]
    problems = redraw_files(site, stale, progress) if stale else []
    return len(stale) - len(problems), problems


def lay_out(
    pdfs: Sequence[bytes], paper: str, trial: bool = False, skip: int = 0, backs: sheets.Backs | None = None
) -> bytes:
    if paper == "card":
        return sheets.card_pages(pdfs, backs)
    return sheets.sheets(pdfs, sheets.PAPERS[paper], trial, skip, backs)


def card_pdf(site: Site, holder: Holder) -> bytes:
    path = card_files(site, holder.id)[1]
    if not (data := path.read_bytes()).rstrip().endswith(b"%%EOF"):
        raise SiteError(f"{path} is damaged", ErrorCode.CARD_FILE_DAMAGED)
    return data
