"""A landscape card has its band along the top, the name below the code, and the small print up its right side."""

import math
from collections.abc import Iterator

from badgegate.vision import geometry
from badgegate.vision.geometry import Box, Layout
from badgegate_trainer.cards.design.rules import SAFE_MARGIN, SLOT_WIDTH, SMALL, SPACED, WIDE_LOGO, panel_colour
from badgegate_trainer.cards.drawing import (
    BLACK,
    HEAVY,
    LOGO,
    SEMIBOLD,
    WHITE,
    Element,
    Paint,
    Picture,
    Stripes,
    Words,
    between,
    legible_on,
)
from badgegate_trainer.cards.text import CardText

_LONG_ID = 14
"""An id of more characters than this does not fit end to end with the dates."""


def elements(layout: Layout, clear: Box, quiet: Box, text: CardText, logo_aspect: float | None) -> Iterator[Element]:
    """Yield what is drawn around `clear`, which holds the portrait, and `quiet`, which holds the code."""
    width, height = layout.size
    right, bottom, ink = width - SAFE_MARGIN, height - SAFE_MARGIN, legible_on(text.colour)
    edge = width + 1  # The page is a fraction of a dot longer than the PNG.
    band, foot = Box(0, 0, edge, quiet.y), between(0, clear.bottom + (4 if text.visitor else 8), edge, height)
    slot = Box((width - SLOT_WIDTH) / 2, 0, SLOT_WIDTH, band.height)
    start = clear.x + geometry.KEYLINE_CLEARANCE
    first, second = (between(x, SAFE_MARGIN, end, band.bottom - 6) for x, end in ((start, slot.x), (slot.right, right)))
    yield from (Paint(band, text.colour), Paint(foot, text.colour))

    # A wide logo takes all of the first half, unless a label needs the second.
    displaced = bool(logo_aspect and logo_aspect > WIDE_LOGO and not text.label)
    if logo_aspect:
        tall = clear.y - 2 - SAFE_MARGIN
        logo = Box(start, SAFE_MARGIN, math.ceil(min(tall * logo_aspect, first.width if displaced else 190)), tall)
        yield from (Paint(between(0, 0, logo.right + 18, clear.y), WHITE), Picture(logo, LOGO))
        first = between(logo.right + 34, first.y, first.right, first.bottom)
    yield Words(second if displaced else first, text.organisation, "right" if displaced else "left", 36, ink, SEMIBOLD)
    if text.label:
        yield Words(second, text.label, "right", 60, ink, HEAVY, 0.12 if text.visitor else 0.03)

    name, side = (
        between(layout.code.x, quiet.bottom, right, bottom),
        between(quiet.right + 2, clear.y, right, quiet.bottom - 8),
    )
    if text.visitor:
        panel, day = panel_colour(text.colour), between(right - 190, name.y + 6, right, bottom)
        yield Paint(between(quiet.right, band.bottom, edge, height), text.colour)
        yield Paint(between(clear.right, quiet.bottom, edge, height), panel)
        yield from (Stripes(between(slot.x + 16, 0, slot.right - 21, slot.bottom), ink), Paint(foot, text.colour))
        yield Stripes(foot, ink)
        yield Words(between(name.x - 12, day.y, day.x - 12, bottom), text.name, "left", 40, legible_on(panel), SEMIBOLD)
        yield from (Paint(day, WHITE, radius=6), Words(day.grown(-7), text.day, "center", 40, weight=HEAVY))
        yield from _small_print(side, Words(side, text.host, "left", 25, ink, SEMIBOLD, caption="HOST"), text, ink)
        return
    if text.role and (text.label or displaced):
        yield Words(between(name.x, bottom - 16, right, bottom), text.role, "left", 19, tracking=SPACED)
        yield Words(between(name.x, name.y, right, bottom - 18), text.name, "left", 36, weight=SEMIBOLD)
    else:
        yield Words(second, text.role, "right", 27, ink, tracking=SPACED)
        yield Words(name, text.name, "left", 46, weight=SEMIBOLD)
    side = between(side.x, layout.code.y, side.right, layout.code.bottom)
    yield from _small_print(side, Words(side, text.id, "left", SMALL, weight=SEMIBOLD, caption="ID"), text, BLACK)


def _small_print(strip: Box, first: Words, text: CardText, ink: str) -> Iterator[Element]:
    """Share an upright strip between the id or the host and the dates: end to end if they fit, or else side by side."""
    if not first.text:
        yield Words(strip, text.validity, "center", SMALL, ink)
        return
    if len(first.text) <= _LONG_ID:
        cut = strip.y + 240
        own, dates = between(strip.x, cut + 12, strip.right, strip.bottom), between(strip.x, strip.y, strip.right, cut)
    else:
        cut = strip.x + 21
        own, dates = between(strip.x, strip.y, cut, strip.bottom), between(cut + 1, strip.y, strip.right, strip.bottom)
    yield Words(own, first.text, first.side, first.size, ink, first.weight, caption=first.caption)
    yield Words(dates, text.validity, "right" if dates.height < strip.height else "left", SMALL, ink)
