"""The PDFs that go to a printer. By default they are in SITE/print, which is emptied when anyone is forgotten."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from badgegate.arrays import Colour
from badgegate.errors import ErrorCode, PhotoError, SiteError
from badgegate.vision.geometry import FACE, LAYOUTS, PORTRAIT_SIZE
from badgegate_host import files
from badgegate_office.config.names import group_name
from badgegate_office.issuing.card_files import (
    Problem,
    artwork_of,
    back_text_for,
    design_checksum,
    is_written,
    redraw_files,
)
from badgegate_office.issuing.request import Request
from badgegate_office.operations.cards import issue, working_holders
from badgegate_office.operations.keys import weak_models
from badgegate_office.registry import audit, cards
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import TEST_CARD, Holder, card_files, cards_in_use, look_up
from badgegate_office.registry.site import CARDS, PRINTS, Site
from badgegate_office.roster.preview import preview
from badgegate_office.roster.reading import Roster
from badgegate_trainer.cards import sheets
from badgegate_trainer.cards.contact import Entry, contact_sheet, printable, thumbnail
from badgegate_trainer.cards.render import render_back
from badgegate_trainer.cards.signer import draw
from badgegate_trainer.cards.specimen import specimen_portrait
from badgegate_trainer.photos.portrait import as_printed, to_jpeg
from badgegate_trainer.progress import Progress, silent
from badgegate_trainer.simulate.forgeries import face_swap

T = TypeVar("T")

CARDS_PER_FILE = 520
"""About 40 MB. It bounds the memory used, here and in the printer's queue; and it fills whole sheets of any paper."""
_TEST_CARD_DAYS = 7
_TEST_FACE, _FORGED_FACE = 7001, 7002


@dataclass(frozen=True)
class Printed:
    count: int
    """How many cards or portraits the files show."""
    paths: list[Path]
    problems: list[Problem] = field(default_factory=list)
    redrawn: int = 0
    need_colour: list[Holder] = field(default_factory=list)
    """At a site of grey cards, those whose cards were issued in colour and so must be printed in colour."""
    unknown_groups: list[str] = field(default_factory=list)
    """The groups to which site.toml gives a look, but which the site does not have. They may be misspelt."""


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
    paths, reverses = _targets(site, f"cards-{paper}", out), _backs(site) if backs else None
    holders = [each for each in _chosen(site, identifiers) if not (only_new and each.card and each.card.printed)]
    redrawn, problems = _redraw_stale(site, holders, progress)
    if problems or not holders:
        return Printed(0, [], problems, redrawn)
    written, skip = [], start - 1
    pdfs = ((holder, _pdf(site, holder)) for holder in progress(holders, len(holders), "Laying out"))
    for batch in _batches(pdfs, skip):
        written.append(_write(site, paths, _lay_out([pdf for _, pdf in batch], paper, skip=skip, backs=reverses)))
        skip = 0
        with site.transaction():
            cards.mark_printed(site, [(holder.number, holder.card.issued) for holder, _ in batch if holder.card])
            audit.record(site, "print", f"cards: {len(batch)}")
    return Printed(len(holders), written, [], redrawn, _need_colour(site, holders), _unknown_groups(site))


def card_picture(site: Site, identifier: str) -> bytes:
    """Return the PNG of a working card, in the site's present design."""
    if problems := _redraw_stale(site, holders := working_holders(site, [identifier]), silent)[1]:
        raise problems[0].error
    return card_files(site, holders[0].id)[0].read_bytes()


def print_test_sheet(site: Site, paper: str = "a4", out: Path | None = None, progress: Progress = silent) -> Printed:
    """Make one sheet of a few working cards, each beside a card that has its code and a drawn stranger's portrait."""
    paths, holders = _targets(site, f"test-{paper}", out), _test_holders(site)
    redrawn, problems = _redraw_stale(site, holders, progress)
    if problems:
        return Printed(0, [], problems, redrawn)
    pdfs = [
        pdf for row, each in enumerate(holders) for pdf in (_pdf(site, each), _forged(site, each, _FORGED_FACE + row))
    ]
    written = _write(site, paths, _lay_out(pdfs, paper, trial=True))
    return Printed(len(pdfs), [written], [], redrawn, _need_colour(site, holders), _unknown_groups(site))


def print_contact_sheet(
    site: Site, roster: Roster | None = None, out: Path | None = None, progress: Progress = silent
) -> Printed:
    """Make PDFs of every portrait over its name: those on working cards, or those that `roster` would issue."""
    paths, problems = _targets(site, "contact-sheet", out), list[Problem]()
    if roster:
        entries, count = _roster_entries(site, roster, problems), len(roster.rows)
    else:
        holders = _chosen(site, ())
        entries, count = (_entry_of(site, holder) for holder in holders), len(holders)
    batches = _batches(iter(progress(entries, count, "Framing")))
    written = [_write(site, paths, contact_sheet(site.settings.organisation, batch)) for batch in batches]
    return Printed(count, written, problems)


def _chosen(site: Site, identifiers: Sequence[str]) -> list[Holder]:
    holders = working_holders(site, identifiers) or [each for each, _ in cards_in_use(site) if each.id != TEST_CARD]
    if not holders:
        raise SiteError("the site has no working card", ErrorCode.NO_CARDS)
    return holders


def _check_start(paper: str, start: int) -> None:
    if paper == "card":
        if start != 1:
            raise SiteError("a card printer has no sheet, so there is no place to start at")
    elif start not in range(1, (places := sheets.PAPERS[paper].places) + 1):
        raise SiteError(f"there is no place {start} on this paper: start at a place from 1 to {places}")


def _backs(site: Site) -> sheets.Backs:
    design_checksum(site)
    return {layout.upright: render_back(layout, back_text_for(site)).pdf for layout in LAYOUTS.values()}


def _forged(site: Site, holder: Holder, seed: int) -> bytes:
    """Draw a card that doors must refuse. It shows nothing of a real person, so only the drawn test card is altered."""
    real = artwork_of(site, holder)
    stranger = as_printed(to_jpeg(_drawn(seed)), real.grey)
    text = replace(real.card_text, name="Must be refused", role="", id="", label="Test", starts=None)
    return draw(real.code, face_swap(real.portrait, stranger) if holder.id == TEST_CARD else stranger, text).pdf


def _unknown_groups(site: Site) -> list[str]:
    known = group_bits(site)
    return [look.name for look in site.settings.group if group_name(look.name) not in known]


def _need_colour(site: Site, holders: Sequence[Holder]) -> list[Holder]:
    if site.settings.portraits == "colour":
        return []
    weak = weak_models(site)
    return [each for each in holders if each.card and not each.card.grey and each.card.model not in weak]


def _redraw_stale(site: Site, holders: Sequence[Holder], progress: Progress) -> tuple[int, list[Problem]]:
    """Draw the cards whose files are missing, or were drawn before site.toml changed, and return how many."""
    design = design_checksum(site)
    stale = [each for each in holders if not (is_written(site, each) and each.card and each.card.written == design)]
    problems = redraw_files(site, stale, progress) if stale else []
    return len(stale) - len(problems), problems


def _targets(site: Site, stem: str, out: Path | None) -> Iterator[Path]:
    """Yield names for as many files as it takes. None in SITE/print is overwritten: it may be waiting to be printed."""
    if out and (out.suffix.lower() != ".pdf" or out.resolve().parent == (site.path / CARDS).resolve()):
        raise SiteError(f"{out} will not do: name a file that ends in .pdf, outside {site.path / CARDS}")
    first = out or site.path / PRINTS / f"{site.today()}-{stem}.pdf"
    names = (first if number == 1 else first.with_stem(f"{first.stem}-{number}") for number in itertools.count(1))
    return (name for name in names if name == out or not name.exists())


def _test_holders(site: Site) -> list[Holder]:
    """Return the darkest, a middling and the lightest face. A site without cards gets a drawn one, for a week."""
    holders = [holder for holder, _ in cards_in_use(site) if not holder.suspended and not holder.visitor]
    if not holders:
        week = site.today() + timedelta(_TEST_CARD_DAYS)
        if (taken := look_up(site, TEST_CARD)) and taken.suspended:
            raise SiteError(f"{taken} is suspended", ErrorCode.HOLDER_SUSPENDED)
        return [issue(site, Request(TEST_CARD, "Test Card", _drawn(_TEST_FACE), role="Test", last_day=week)).holder]
    sample = holders[:: 1 + len(holders) // 300]
    sample.sort(key=lambda each: cv2.resize(_portrait(site, each), PORTRAIT_SIZE)[FACE.slices].mean())
    return [sample[at] for at in sorted(set(np.linspace(0, len(sample) - 1, sheets.TRIAL_ROWS, dtype=int).tolist()))]


def _entry_of(site: Site, holder: Holder) -> Entry:
    return printable(Entry(holder.name, f"{holder.id}\n{holder.role}", thumbnail(_portrait(site, holder))))


def _roster_entries(site: Site, roster: Roster, problems: list[Problem]) -> Iterator[Entry]:
    for row, entry in zip(roster.rows, preview(site, roster.rows), strict=True):
        if isinstance(entry.picture, str):
            problems.append(Problem(str(row), PhotoError(entry.picture)))
        yield entry


def _lay_out(
    pdfs: Sequence[bytes], paper: str, trial: bool = False, skip: int = 0, backs: sheets.Backs | None = None
) -> bytes:
    if paper == "card":
        return sheets.card_pages(pdfs, backs)
    return sheets.sheets(pdfs, sheets.PAPERS[paper], trial, skip, backs)


def _pdf(site: Site, holder: Holder) -> bytes:
    path = card_files(site, holder.id)[1]
    if not (data := path.read_bytes()).rstrip().endswith(b"%%EOF"):
        raise SiteError(f"{path} is damaged", ErrorCode.CARD_FILE_DAMAGED)
    return data


def _portrait(site: Site, holder: Holder) -> Colour:
    return artwork_of(site, holder).portrait


def _drawn(seed: int) -> Colour:
    return specimen_portrait(np.random.default_rng(seed))


def _batches(items: Iterator[T], skip: int = 0) -> Iterator[list[T]]:
    """The first is shorter by the places that it skips, so that it too ends with a full sheet."""
    while batch := list(itertools.islice(items, CARDS_PER_FILE - skip)):
        yield batch
        skip = 0


def _write(site: Site, paths: Iterator[Path], pdf: bytes) -> Path:
    with site.transaction():  # Two operators who print at once must not choose the same name.
        (path := next(paths)).parent.mkdir(0o700, parents=True, exist_ok=True)
        files.write_durably(path, pdf, private=True)
    return path
