"""Where things are on a card. Printing and locating both read it from here.

Lengths are printer dots at 300 dpi from the card's top left corner. They name the edges of pixels, so the box
(0, 0, 2, 2) covers the pixels whose centres OpenCV calls 0 and 1.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from badgegate.arrays import Floats

DPI = 300
DOTS_PER_MM = DPI / 25.4
CARD_MM = (85.60, 53.98)

PORTRAIT_SIZE = (256, 320)
"""This is the width and height of a framed portrait, in the pixels in which zones are given."""
CROP_SIZE = (128, 160)
"""A door cuts the portrait out of a frame at this size, which is all the detail that the hash uses."""
EYES = ((96, 140), (160, 140))

CODE_VERSION = 9
CODE_MODULES = 17 + 4 * CODE_VERSION

KEYLINE = 8
"""This is the width of the dark line around the portrait."""
KEYLINE_GAP = 8
"""This much white lies between the keyline and the portrait, so that blur and ink spread do not move its centre."""
KEYLINE_CLEARANCE = 16
"""A card must leave this much white outside the keyline."""


@dataclass(frozen=True)
class Box:
    """A box is an upright rectangle, given by its top left corner and its size."""

    x: float
    y: float
    width: float
    height: float

    def grown(self, margin: float) -> "Box":
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @cached_property
    def corners(self) -> Floats:
        """Return the corners as 4 x 2, clockwise from the top left."""
        right, bottom = self.right, self.bottom
        corners = np.array([[self.x, self.y], [right, self.y], [right, bottom], [self.x, bottom]], np.float32)
        corners.flags.writeable = False
        return corners

    @property
    def slices(self) -> tuple[slice, slice]:
        """Return the box's rows and columns, to index an image with."""
        return slice(round(self.y), round(self.y + self.height)), slice(round(self.x), round(self.x + self.width))


@dataclass(frozen=True)
class Layout:
    """A layout places the portrait, keyline and code. A card names its layout by number, so a layout never changes."""

    number: int
    name: str
    size: tuple[int, int]
    portrait: Box
    code: Box

    @property
    def upright(self) -> bool:
        return self.size[1] > self.size[0]

    @cached_property
    def keyline(self) -> Box:
        """Return the centre line of the keyline."""
        return self.portrait.grown(KEYLINE_GAP + KEYLINE / 2)


FACE = Box(80, 116, 96, 116)
"""The face runs from the brows to the lips of a framed portrait."""

LANDSCAPE = Layout(1, "landscape", (1011, 638), portrait=Box(56, 114, 376, 470), code=Box(492, 106, 424, 424))
UPRIGHT = Layout(2, "upright", (638, 1011), portrait=Box(237, 106, 272, 340), code=Box(161, 551, 424, 424))
"""The portrait is smaller, to fit above the code. A smaller code instead would not read from as far away."""
LAYOUTS = {layout.number: layout for layout in (LANDSCAPE, UPRIGHT)}


def transform(homography: Floats, points: Floats) -> Floats:
    """Map points, which are ... x 2, through a homography."""
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), homography).reshape(points.shape)
