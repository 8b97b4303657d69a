"""The PDFs that go to a printer. By default they are in SITE/print, which `forget` empties."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from badgegate.arrays import Colour
from badgegate.errors import SiteError
from badgegate.geometry import FACE, PORTRAIT_SIZE
from badgegate.images import decode_colour
from badgegate_door import files
from badgegate_trainer.cards import sheets
from badgegate_trainer.cards.contact import Entry, contact_sheet, printable, thumbnail
from badgegate_trainer.cards.framing import PRINT_SIZE
from badgegate_trainer.cards.making import draw
from badgegate_trainer.cards.portrait import tone_for_print
from badgegate_trainer.simulate.forgeries import face_swap
from badgegate_trainer.simulate.portraits import draw_portrait
from badgegate_trainer.site.card_files import artwork_of, is_written, look_of
from badgegate_trainer.site.holders import TEST_CARD, Holder, card_files, cards_in_use, look_up
from badgegate_trainer.site.issuing import Request, issue
from badgegate_trainer.site.site import CARDS, PRINTS, Site

T = TypeVar("T")

CARDS_PER_FILE = 520
"""About 40 MB. It bounds the memory used, here and in the printer's queue; and it fills whole sheets of any paper."""
_TEST_CARD_DAYS = 7
_TEST_FACE, _FORGED_FACE = 7001, 7002


def stale(site: Site, holders: Sequence[Holder]) -> list[Holder]:
    """Those whose files are missing, or were drawn before site.toml changed."""
    look = look_of(site)
    return [each for each in holders if not (is_written(site, each) and each.card and each.card.written == look)]


def targets(site: Site, stem: str, out: Path | None) -> Iterator[Path]:
    """Names for as many files as it takes. In SITE/print none is overwritten, since it may be waiting to be printed."""
    if out and (out.suffix.lower() != ".pdf" or out.resolve().parent == (site.path / CARDS).resolve()):
        raise SiteError(f"{out} will not do: name a file that ends in .pdf, outside {site.path / CARDS}")
    first = out or site.path / PRINTS / f"{site.today()}-{stem}.pdf"
    names = (first if number == 1 else first.with_stem(f"{first.stem}-{number}") for number in itertools.count(1))
    return (name for name in names if name == out or not name.exists())


def print_cards(site: Site, holders: Iterable[Holder], paper: str, paths: Iterator[Path]) -> Iterator[Path]:
    """`paper` is "card" or one of sheets.PAPERS. The cards' own files must be written."""
    for batch in _batches((holder, _pdf(site, holder)) for holder in holders):
        path = _write(next(paths), _lay_out([pdf for _, pdf in batch], paper))
        with site.transaction():
            rows = [(holder.number, holder.card.issued) for holder, _ in batch if holder.card]
            site.db.executemany("UPDATE cards SET printed = 1 WHERE holder = ? AND issued = ?", rows)
        yield path


def trial_holders(site: Site) -> list[Holder]:
    """The darkest, a middling and the lightest face. A site without cards gets one with a drawn face, for a week."""
    holders = [holder for holder, _ in cards_in_use(site) if not holder.suspended and not holder.visitor]
    if not holders:
        week = site.today() + timedelta(_TEST_CARD_DAYS)
        if (taken := look_up(site, TEST_CARD)) and taken.suspended:
            raise SiteError(f"{taken} is suspended; `badgegate resume` ends that")
        return [issue(site, Request(TEST_CARD, "Test Card", _drawn(_TEST_FACE), role="Test", last_day=week))]
    sample = holders[:: 1 + len(holders) // 300]
    sample.sort(key=lambda each: cv2.resize(_portrait(site, each), PORTRAIT_SIZE)[FACE.slices].mean())
    return [sample[at] for at in sorted(set(np.linspace(0, len(sample) - 1, sheets.TRIAL_ROWS, dtype=int).tolist()))]


def print_trial(site: Site, holders: Sequence[Holder], paper: str, path: Path) -> Path:
    """Each card, and beside it a copy with another face."""
    pdfs = []
    for holder in holders:
        real = artwork_of(site, holder)
        lettering = replace(real.lettering, name="Must be refused", role="Test")
        pdfs += [
            _pdf(site, holder),
            draw(real.code, face_swap(_portrait(site, holder), _drawn(_FORGED_FACE)), lettering).pdf,
        ]
    return _write(path, _lay_out(pdfs, paper, trial=True))


def entry_of(site: Site, holder: Holder) -> Entry:
    return printable(Entry(holder.name, f"{holder.id}\n{holder.role}", thumbnail(_portrait(site, holder))))


def print_contacts(site: Site, entries: Iterable[Entry], paths: Iterator[Path]) -> Iterator[Path]:
    for batch in _batches(iter(entries)):
        yield _write(next(paths), contact_sheet(site.settings.organisation, batch))


def _lay_out(pdfs: Sequence[bytes], paper: str, trial: bool = False) -> bytes:
    return sheets.card_pages(pdfs) if paper == "card" else sheets.sheets(pdfs, sheets.PAPERS[paper], trial)


def _pdf(site: Site, holder: Holder) -> bytes:
    path = card_files(site, holder.id)[1]
    if not (data := path.read_bytes()).rstrip().endswith(b"%%EOF"):
        raise SiteError(f"{path} is damaged; `badgegate redraw` writes it again")
    return data


def _portrait(site: Site, holder: Holder) -> Colour:
    return decode_colour(artwork_of(site, holder).jpeg)


def _drawn(seed: int) -> Colour:
    return cv2.resize(tone_for_print(draw_portrait(np.random.default_rng(seed))), PRINT_SIZE)


def _batches(items: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(itertools.islice(items, CARDS_PER_FILE)):
        yield batch


def _write(path: Path, pdf: bytes) -> Path:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    files.write_durably(path, pdf, private=True)
    return path
