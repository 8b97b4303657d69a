"""The demo's picture: each card, what the camera saw of it, and what the door did."""

from dataclasses import dataclass

import fontpkg
from PIL import Image, ImageDraw, ImageFont

from badgegate.arrays import Colour
from badgegate.formats.events import Event, Kind
from badgegate_trainer.cards.render import FONT

_WIDTH, _GAP = 340, 20
_CARD, _FRAME, _VERDICT = (52, 215), (279, 191), (482, 66)
"""The top and the height of each row."""


@dataclass(frozen=True)
class Column:
    title: str
    card: Colour
    frame: Colour
    decision: Event | None


def draw_picture(columns: list[Column]) -> Image.Image:
    picture = Image.new("RGB", (len(columns) * (_WIDTH + _GAP) + _GAP, sum(_VERDICT) + _GAP), "#e9ecf0")
    pen = ImageDraw.Draw(picture)
    large, small = (ImageFont.truetype(fontpkg.path(FONT), size) for size in (25, 17))
    for number, column in enumerate(columns):
        left = _GAP + number * (_WIDTH + _GAP)
        pen.text((left, _CARD[0] - 12), column.title.capitalize(), "#111111", large, "ls")
        for pixels, (top, height) in ((column.card, _CARD), (column.frame, _FRAME)):
            picture.paste(Image.fromarray(pixels).resize((_WIDTH, height), Image.Resampling.LANCZOS), (left, top))
        opened = column.decision is not None and column.decision.kind == Kind.GRANTED
        top, middle = _VERDICT[0], left + _WIDTH / 2
        pen.rounded_rectangle((left, top, left + _WIDTH, sum(_VERDICT)), 8, "#1b7a3d" if opened else "#b3261e")
        pen.text((middle, top + 29), "Door opens" if opened else "Door stays shut", "white", large, "ms")
        pen.text((middle, top + 53), _why(column.decision), "white", small, "ms")
    return picture


def _why(decision: Event | None) -> str:
    if decision is None:
        return "no card was read"
    return f"{decision.reason}{'' if decision.distance is None else f', distance {decision.distance:.2f}'}"
