"""The design of a card, in what the code's quiet zone, the keyline's clearance, the slot and the edges leave."""

import math
from collections.abc import Iterator

from badgegate.vision import geometry
from badgegate.vision.geometry import Box, Layout
from badgegate_trainer.cards.drawing import (
    BLACK,
    HEAVY,
    SEMIBOLD,
    WHITE,
    Element,
    Paint,
    Paragraph,
    Picture,
    Stripes,
    Words,
    between,
    channels,
    legible_on,
)
from badgegate_trainer.cards.text import BackText, CardText, one_line

LOGO, PORTRAIT, CODE = "logo.png", "portrait.jpg", "code.svg"

SAFE_MARGIN = 24
"""2 mm, in dots: what a printer's drift or a pair of scissors may take off each edge."""
SLOT_WIDTH = 154
"""13 mm, in dots, at the middle of the top edge: where a lanyard slot is punched."""
QUIET_MODULES = 4

_LIGHTEST_PANEL = 0.6
"""A door takes its white from around the portrait and the code. A lighter colour there could pass for paper."""
_WIDE_LOGO, _LONG_ID = 3.5, 14
_SMALL, _SPACED = 22, 0.05


def front(layout: Layout, card_text: CardText, logo_aspect: float | None) -> list[Element]:
    """Return all that is on the front, in the order in which it is drawn."""
    keyline = layout.keyline.grown(geometry.KEYLINE / 2)
    clear = keyline.grown(geometry.KEYLINE_CLEARANCE)
    quiet = layout.code.grown(QUIET_MODULES * layout.code.width / geometry.CODE_MODULES)
    around = (_upright if layout.upright else _landscape)(layout, clear, quiet, card_text.as_printed, logo_aspect)
    return [
        *(each for each in around if not isinstance(each, Words) or each.text),
        Paint(keyline, BLACK),
        Paint(layout.keyline.grown(-geometry.KEYLINE / 2), WHITE),
        Picture(layout.portrait, PORTRAIT, exact=True),
        Picture(layout.code, CODE, exact=True),
    ]


def back(layout: Layout, text: BackText, logo_aspect: float | None) -> list[Element]:
    """Return all that is on the back. Nothing reaches an edge, since the two sides of a sheet never quite line up."""
    width, height = layout.size
    left, right, bottom = 60, width - 60, height - 60
    top, rule = (170, 560) if layout.upright else (92, 372)
    if not logo_aspect:
        rule -= 90
    organisation = between(left, rule - (84 if logo_aspect else 150), right, rule - 22)
    lines = [one_line(line) for line in text.if_found.splitlines() if line.strip()]
    return [
        *([Picture(between(left + 40, top, right - 40, organisation.y - 16), LOGO)] if logo_aspect else []),
        Words(organisation, one_line(text.organisation), "center", 46 if logo_aspect else 62, weight=SEMIBOLD),
        Paint(Box(width / 2 - 90, rule, 180, 8), text.colour, radius=4),
        Paragraph(between(left, rule + 40, right, bottom), lines, 34),
    ]


def _landscape(layout: Layout, clear: Box, quiet: Box, text: CardText, logo_aspect: float | None) -> Iterator[Element]:
    """The band runs along the top, the name goes below the code, and the small print up its right side."""
    width, height = layout.size
    right, bottom, ink = width - SAFE_MARGIN, height - SAFE_MARGIN, legible_on(text.colour)
    edge = width + 1  # The page is a fraction of a dot longer than the PNG.
    band, foot = Box(0, 0, edge, quiet.y), between(0, clear.bottom + (4 if text.visitor else 8), edge, height)
    slot = Box((width - SLOT_WIDTH) / 2, 0, SLOT_WIDTH, band.height)
    start = clear.x + geometry.KEYLINE_CLEARANCE
    first, second = (between(x, SAFE_MARGIN, end, band.bottom - 6) for x, end in ((start, slot.x), (slot.right, right)))
    yield from (Paint(band, text.colour), Paint(foot, text.colour))

    # A wide logo takes all of the first half, unless a label needs the second.
    displaced = bool(logo_aspect and logo_aspect > _WIDE_LOGO and not text.label)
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
        panel, day = _panel_colour(text.colour), between(right - 190, name.y + 6, right, bottom)
        yield Paint(between(quiet.right, band.bottom, edge, height), text.colour)
        yield Paint(between(clear.right, quiet.bottom, edge, height), panel)
        yield from (Stripes(between(slot.x + 16, 0, slot.right - 21, slot.bottom), ink), Paint(foot, text.colour))
        yield Stripes(foot, ink)
        yield Words(between(name.x - 12, day.y, day.x - 12, bottom), text.name, "left", 40, legible_on(panel), SEMIBOLD)
        yield from (Paint(day, WHITE, radius=6), Words(day.grown(-7), text.day, "center", 40, weight=HEAVY))
        yield from _small_print(side, Words(side, text.host, "left", 25, ink, SEMIBOLD, caption="HOST"), text, ink)
        return
    if text.role and (text.label or displaced):
        yield Words(between(name.x, bottom - 16, right, bottom), text.role, "left", 19, tracking=_SPACED)
        yield Words(between(name.x, name.y, right, bottom - 18), text.name, "left", 36, weight=SEMIBOLD)
    else:
        yield Words(second, text.role, "right", 27, ink, tracking=_SPACED)
        yield Words(name, text.name, "left", 46, weight=SEMIBOLD)
    side = between(side.x, layout.code.y, side.right, layout.code.bottom)
    yield from _small_print(side, Words(side, text.id, "left", _SMALL, weight=SEMIBOLD, caption="ID"), text, BLACK)


def _small_print(strip: Box, first: Words, text: CardText, ink: str) -> Iterator[Element]:
    """Share an upright strip between the id or the host and the dates: end to end if they fit, or else side by side."""
    if not first.text:
        yield Words(strip, text.validity, "center", _SMALL, ink)
        return
    if len(first.text) <= _LONG_ID:
        cut = strip.y + 240
        own, dates = between(strip.x, cut + 12, strip.right, strip.bottom), between(strip.x, strip.y, strip.right, cut)
    else:
        cut = strip.x + 21
        own, dates = between(strip.x, strip.y, cut, strip.bottom), between(cut + 1, strip.y, strip.right, strip.bottom)
    yield Words(own, first.text, first.side, first.size, ink, first.weight, caption=first.caption)
    yield Words(dates, text.validity, "right" if dates.height < strip.height else "left", _SMALL, ink)


def _upright(layout: Layout, clear: Box, quiet: Box, text: CardText, logo_aspect: float | None) -> Iterator[Element]:
    """The block takes the whole height, so the band runs up the left side, below the logo."""
    width, height = layout.size
    right, ink = width - SAFE_MARGIN, legible_on(text.colour)
    band, head = Box(0, 0, 120, height + 1), Box(0, 0, width, clear.y - 4)
    yield Paint(band, text.colour)
    if text.visitor:
        yield from (Paint(head, text.colour), Stripes(head, ink))
    top = head.bottom if text.visitor else 16.0
    if logo_aspect:
        across = (width - SLOT_WIDTH) / 2 - 8 - SAFE_MARGIN if logo_aspect > _WIDE_LOGO else clear.x - 12 - SAFE_MARGIN
        down = round(min(across / logo_aspect, clear.y - 2 - SAFE_MARGIN if logo_aspect > _WIDE_LOGO else 150))
        logo = Box(SAFE_MARGIN, SAFE_MARGIN, max(round(min(across, down * logo_aspect)), 1), max(down, 1))
        top = max(logo.bottom + 18, head.bottom)
        yield from (Paint(between(0, 0, max(logo.right + 12, band.right), top), WHITE), Picture(logo, LOGO))

    left, inner, cut = SAFE_MARGIN, band.right - 14, 450 if text.visitor else 560 if text.label else 670
    yield Words(between(left, top + 24, inner, cut - 30), text.organisation, "right", 48, ink, SEMIBOLD)
    lower = between(left, cut, inner, layout.code.bottom)
    middle = clear.x + clear.width / 2
    yield Words(between(2 * middle - right, clear.bottom, right, quiet.y), text.name, "center", 44, weight=SEMIBOLD)

    def column(x: float, across: float) -> Box:
        """Return a strip beside the portrait, which keeps below the logo."""
        return between(x, max(layout.portrait.y, top if x < clear.x else 0), x + across, layout.portrait.bottom)

    if text.label:
        yield Words(lower, text.label, "left", 116 if text.visitor else 72, ink, HEAVY, 0.04)
        yield Words(column(clear.x - 44, 40), text.role, "left", 25, tracking=_SPACED)
    else:
        yield Words(lower, text.role, "left", 32, ink, tracking=_SPACED)
    if text.visitor:
        panel = _panel_colour(text.colour)
        yield Paint(between(clear.right, head.bottom, width, clear.bottom - 8), panel)
        yield Words(
            column(clear.right + 10, right - clear.right - 10), text.day, "center", 70, legible_on(panel), HEAVY
        )
        yield Words(column(band.right + 12, 42), text.host, "left", 29, weight=SEMIBOLD, caption="HOST")
        yield Words(column(clear.x - 28, 26), text.validity, "left", _SMALL)
    else:
        yield Words(column(clear.right, 36), text.id, "left", 27, weight=SEMIBOLD, caption="ID")
        yield Words(column(clear.right + (38 if text.id else 0), 28), text.validity, "left", _SMALL)


def _panel_colour(colour: str) -> str:
    """Return the colour for a patch beside the portrait or the code, which is black in place of a light one."""
    red, green, blue = channels(colour)
    return colour if 0.299 * red + 0.587 * green + 0.114 * blue <= _LIGHTEST_PANEL else BLACK
