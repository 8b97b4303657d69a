"""This lays out each side of a card, as a list of things to draw."""

from badgegate.vision import geometry
from badgegate.vision.geometry import Box, Layout
from badgegate_trainer.cards.design import landscape, upright
from badgegate_trainer.cards.drawing import (
    BLACK,
    CODE,
    LOGO,
    PORTRAIT,
    SEMIBOLD,
    WHITE,
    Element,
    Paint,
    Paragraph,
    Picture,
    Words,
    between,
)
from badgegate_trainer.cards.text import BackText, CardText, one_line

_QUIET_MODULES = 4


def front(layout: Layout, card_text: CardText, logo_aspect: float | None) -> list[Element]:
    """Return all that is on the front, in the order in which it is drawn.

    The design fills what is left by the code's quiet zone, the keyline's clearance, the lanyard slot and the edges.
    """
    keyline = layout.keyline.grown(geometry.KEYLINE / 2)
    clear = keyline.grown(geometry.KEYLINE_CLEARANCE)
    quiet = layout.code.grown(_QUIET_MODULES * layout.code.width / geometry.CODE_MODULES)
    design = upright if layout.upright else landscape
    around = design.elements(layout, clear, quiet, card_text.as_printed, logo_aspect)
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
