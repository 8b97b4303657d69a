"""Where the card_text goes: in what the code's quiet zone, the keyline's clearance, the slot and the edges leave."""

from badgegate.vision import geometry
from badgegate.vision.geometry import Box, Layout

SAFE_MARGIN = 36
"""3 mm, in dots: what a printer's drift or a pair of scissors may take off each edge."""
SLOT_WIDTH = 154
"""13 mm, in dots, at the middle of the top edge: where a lanyard slot is punched."""
QUIET_MODULES = 4


def places(layout: Layout, logo_aspect: float | None) -> dict[str, Box]:
    """Everything that card.typ draws."""
    keyline = layout.keyline.grown(geometry.KEYLINE / 2)
    quiet = layout.code.grown(QUIET_MODULES * layout.code.width / geometry.CODE_MODULES)
    block = {
        "keyline": keyline,
        "gap": layout.keyline.grown(-geometry.KEYLINE / 2),
        "portrait": layout.portrait,
        "code": layout.code,
    }
    share_out = _upright if layout.upright else _landscape
    return block | share_out(layout, keyline.grown(geometry.KEYLINE_CLEARANCE), quiet, logo_aspect)


def _landscape(layout: Layout, clear: Box, quiet: Box, logo_aspect: float | None) -> dict[str, Box]:
    width, height = layout.size
    right, bottom = width - SAFE_MARGIN, height - SAFE_MARGIN
    band = Box(0, 0, width + 1, min(quiet.y, clear.y))  # The page is a fraction of a dot longer than the PNG.
    top, base = SAFE_MARGIN, band.height - 6
    across = round((base - top) * min(max(logo_aspect, 1), 4)) if logo_aspect else 0
    logo = Box(clear.x + geometry.KEYLINE_CLEARANCE, top, across, base - top)
    return {
        "band": band,
        "foot": _between(0, clear.bottom + 4, band.width, height),
        "logo": logo,
        "organisation": _between(logo.right + (12 if across else 0), top, (width - SLOT_WIDTH) / 2, base),
        "role": _between((width + SLOT_WIDTH) / 2, top, right, base),
        "name": _between(layout.code.x, quiet.bottom, right, bottom),
        "expiry": _between(quiet.right, layout.code.y, right, layout.code.bottom),
    }


def _upright(layout: Layout, clear: Box, quiet: Box, logo_aspect: float | None) -> dict[str, Box]:
    """The block takes the whole height, so the band runs up the left side. A wide logo is turned with it."""
    width, height = layout.size
    right, bottom = width - SAFE_MARGIN, height - SAFE_MARGIN
    band = Box(0, 0, 116, height + 1)
    left, across = SAFE_MARGIN, band.width - SAFE_MARGIN - 16
    along = round(across * min(logo_aspect, 3)) if logo_aspect and logo_aspect > 1.5 else across
    logo = Box(left, SAFE_MARGIN, across, along if logo_aspect else 0)
    return {
        "band": band,
        "logo": logo,
        "organisation": _between(left, logo.bottom + 20, logo.right, 660),
        "role": _between(left, 690, logo.right, layout.code.bottom),
        "name": _between(2 * (clear.x + clear.width / 2) - right, clear.bottom, right, min(quiet.y, bottom)),
        "expiry": _between(clear.right, layout.portrait.y, right, layout.portrait.bottom),
    }


def _between(left: float, top: float, right: float, bottom: float) -> Box:
    return Box(left, top, right - left, bottom - top)
