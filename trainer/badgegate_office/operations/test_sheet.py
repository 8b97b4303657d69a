"""The test sheet: a few working cards to try at a door, each beside a forgery."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import cv2
import numpy as np

from badgegate.arrays import Colour
from badgegate.errors import ErrorCode, SiteError
from badgegate.vision.geometry import FACE, PORTRAIT_SIZE
from badgegate_office.issuing.card_files import artwork_of
from badgegate_office.issuing.request import Request
from badgegate_office.operations.cards import issue
from badgegate_office.operations.print_files import Printed, file_names, write_pdf
from badgegate_office.operations.printing import card_pdf, lay_out, need_colour, redraw_stale, unknown_groups
from badgegate_office.registry.holders import TEST_CARD, Holder, cards_in_use, look_up
from badgegate_office.registry.site import Site
from badgegate_trainer.cards import sheets
from badgegate_trainer.cards.signer import draw
from badgegate_trainer.cards.specimen import specimen_portrait
from badgegate_trainer.photos.portrait import as_printed, to_jpeg
from badgegate_trainer.progress import Progress, silent
from badgegate_trainer.simulate.forgeries import face_swap

_TEST_CARD_DAYS = 7
_TEST_FACE, _FORGED_FACE = 7001, 7002


def print_test_sheet(site: Site, paper: str = "a4", out: Path | None = None, progress: Progress = silent) -> Printed:
    """Make one sheet of a few working cards, each beside a card that has its code and a drawn stranger's portrait."""
    paths, holders = file_names(site, f"test-{paper}", out), _test_holders(site)
    redrawn, problems = redraw_stale(site, holders, progress)
    if problems:
        return Printed(0, [], problems, redrawn)
    pdfs = [
        pdf
        for row, each in enumerate(holders)
        for pdf in (card_pdf(site, each), _forged(site, each, _FORGED_FACE + row))
    ]
    written = write_pdf(site, paths, lay_out(pdfs, paper, trial=True))
    return Printed(len(pdfs), [written], [], redrawn, need_colour(site, holders), unknown_groups(site))


def _forged(site: Site, holder: Holder, seed: int) -> bytes:
    """Draw a card that doors must refuse. It shows nothing of a real person, so only the drawn test card is altered."""
    real = artwork_of(site, holder)
    stranger = as_printed(to_jpeg(_drawn(seed)), real.grey)
    text = replace(real.card_text, name="Must be refused", role="", id="", label="Test", starts=None)
    return draw(real.code, face_swap(real.portrait, stranger) if holder.id == TEST_CARD else stranger, text).pdf


def _test_holders(site: Site) -> list[Holder]:
    """Return the darkest, a middling and the lightest face. A site without cards gets a drawn one, for a week."""
    holders = [holder for holder, _ in cards_in_use(site) if not holder.suspended and not holder.visitor]
    if not holders:
        week = site.today() + timedelta(_TEST_CARD_DAYS)
        if (taken := look_up(site, TEST_CARD)) and taken.suspended:
            raise SiteError(f"{taken} is suspended", ErrorCode.HOLDER_SUSPENDED)
        return [issue(site, Request(TEST_CARD, "Test Card", _drawn(_TEST_FACE), role="Test", last_day=week)).holder]
    sample = holders[:: 1 + len(holders) // 300]
    sample.sort(key=lambda each: cv2.resize(artwork_of(site, each).portrait, PORTRAIT_SIZE)[FACE.slices].mean())
    return [sample[at] for at in sorted(set(np.linspace(0, len(sample) - 1, sheets.TRIAL_ROWS, dtype=int).tolist()))]


def _drawn(seed: int) -> Colour:
    return specimen_portrait(np.random.default_rng(seed))
