"""The portrait and the code fill an upright card's height, so its band runs up the left side, below the logo."""

from collections.abc import Iterator

from badgegate.vision.geometry import Box, Layout
from badgegate_trainer.cards.design.rules import SAFE_MARGIN, SLOT_WIDTH, SMALL, SPACED, WIDE_LOGO, panel_colour
from badgegate_trainer.cards.drawing import (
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


def elements(layout: Layout, clear: Box, quiet: Box, text: CardText, logo_aspect: float | None) -> Iterator[Element]:
    """Yield what is drawn around `clear`, which holds the portrait, and `quiet`, which holds the code."""
    width, height = layout.size
    right, ink = width - SAFE_MARGIN, legible_on(text.colour)
    band, head = Box(0, 0, 120, height + 1), Box(0, 0, width, clear.y - 4)
    yield Paint(band, text.colour)
    if text.visitor:
        yield from (Paint(head, text.colour), Stripes(head, ink))
    top = head.bottom if text.visitor else 16.0
    if logo_aspect:
        across = (width - SLOT_WIDTH) / 2 - 8 - SAFE_MARGIN if logo_aspect > WIDE_LOGO else clear.x - 12 - SAFE_MARGIN
        down = round(min(across / logo_aspect, clear.y - 2 - SAFE_MARGIN if logo_aspect > WIDE_LOGO else 150))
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
        yield Words(column(clear.x - 44, 40), text.role, "left", 25, tracking=SPACED)
    else:
        yield Words(lower, text.role, "left", 32, ink, tracking=SPACED)
    if text.visitor:
        panel = panel_colour(text.colour)
        yield Paint(between(clear.right, head.bottom, width, clear.bottom - 8), panel)
        yield Words(
            column(clear.right + 10, right - clear.right - 10), text.day, "center", 70, legible_on(panel), HEAVY
        )
        yield Words(column(band.right + 12, 42), text.host, "left", 29, weight=SEMIBOLD, caption="HOST")
        yield Words(column(clear.x - 28, 26), text.validity, "left", SMALL)
    else:
        yield Words(column(clear.right, 36), text.id, "left", 27, weight=SEMIBOLD, caption="ID")
        yield Words(column(clear.right + (38 if text.id else 0), 28), text.validity, "left", SMALL)
