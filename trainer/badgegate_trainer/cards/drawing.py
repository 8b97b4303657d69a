"""These are the things that card.typ can draw on one side of a card. Lengths are printer dots."""

from typing import Literal

from msgspec import Struct

from badgegate.vision.geometry import Box

BLACK, WHITE = "#000000", "#ffffff"
MEDIUM, SEMIBOLD, HEAVY = 500, 600, 800
LOGO, PORTRAIT, CODE = "logo.png", "portrait.jpg", "code.svg"
"""A `Picture` names one of these files."""

Side = Literal["left", "center", "right"]


class Paint(Struct, frozen=True, tag="paint"):
    """This fills a box with one colour."""

    box: Box
    colour: str
    radius: float = 0


class Stripes(Struct, frozen=True, tag="stripes"):
    """This draws slanting bars over whatever is in the box."""

    box: Box
    colour: str


class Words(Struct, frozen=True, tag="words"):
    """This sets a line that shrinks to fit. In a box that is taller than it is wide, it is turned to read upwards."""

    box: Box
    text: str
    side: Side
    size: float
    colour: str = BLACK
    weight: int = MEDIUM
    tracking: float = 0
    """The letters are spaced out by this many ems."""
    caption: str = ""
    """This word, such as "ID", goes first, even if the text runs from right to left."""


class Paragraph(Struct, frozen=True, tag="paragraph"):
    """This sets centred lines, which wrap and then shrink to fit."""

    box: Box
    lines: list[str]
    size: float


class Picture(Struct, frozen=True, tag="picture"):
    """This places the logo, the portrait or the code."""

    box: Box
    file: str
    exact: bool = False
    """If true, the picture fills the box dot for dot. Otherwise it keeps its shape."""


Element = Paint | Stripes | Words | Paragraph | Picture


def between(left: float, top: float, right: float, bottom: float) -> Box:
    """Return the box that has these edges."""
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
