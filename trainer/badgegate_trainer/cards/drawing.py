"""The things that card.typ can draw on one side of a card. Lengths are printer dots."""

from typing import Literal

from msgspec import Struct

from badgegate.vision.geometry import Box

BLACK, WHITE = "#000000", "#ffffff"
MEDIUM, SEMIBOLD, HEAVY = 500, 600, 800
LOGO, PORTRAIT, CODE = "logo.png", "portrait.jpg", "code.svg"
"""A `Picture` names one of these files."""

Side = Literal["left", "center", "right"]


class Paint(Struct, frozen=True, tag="paint"):
    box: Box
    colour: str
    radius: float = 0


class Stripes(Struct, frozen=True, tag="stripes"):
    """Slanting bars over whatever is in the box."""

    box: Box
    colour: str


class Words(Struct, frozen=True, tag="words"):
    """A line that shrinks to fit. In a box that is taller than it is wide, it is turned to read upwards."""

    box: Box
    text: str
    side: Side
    size: float
    colour: str = BLACK
    weight: int = MEDIUM
    tracking: float = 0
    """The extra space between letters, in ems."""
    caption: str = ""
    """A word of ours that goes first, and that the direction of the text does not disturb."""


class Paragraph(Struct, frozen=True, tag="paragraph"):
    """Centred lines, which wrap and then shrink to fit."""

    box: Box
    lines: list[str]
    size: float


class Picture(Struct, frozen=True, tag="picture"):
    box: Box
    file: str
    exact: bool = False
    """Whether it fills the box dot for dot. Otherwise it keeps its shape."""


Element = Paint | Stripes | Words | Paragraph | Picture


def between(left: float, top: float, right: float, bottom: float) -> Box:
    return Box(left, top, right - left, bottom - top)


def channels(colour: str) -> list[float]:
    """Return red, green and blue, from 0 to 1."""
    return [level / 255 for level in bytes.fromhex(colour[1:])]


def legible_on(colour: str) -> str:
    """Return black or white, whichever has the greater contrast ratio as WCAG defines it."""
    red, green, blue = (
        each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels(colour)
    )
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return BLACK if (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) else WHITE
