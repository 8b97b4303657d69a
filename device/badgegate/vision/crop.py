"""A portrait as the hash takes it: cut out of a frame, with the colour of the paper around it."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.geometry import CROP_SIZE, KEYLINE, KEYLINE_CLEARANCE, Layout, transform
from badgegate.vision.locate import warp
from badgegate.vision.pixels import LUMA, WHITE, halve, to_grey

COLOUR_SIZE = (CROP_SIZE[0] // 2, CROP_SIZE[1] // 2)

DIMMEST_PAPER = 0.8
"""The paper at the portrait is taken to be at least this bright, as a share of the card's best."""
MOST_CAST = 0.05
"""The tint of that paper may differ from the rest of the card's by at most this share of each channel."""
_GRID_DOTS, _QUIET_DOTS = 43, 20


@dataclass(frozen=True)
class Crop:
    """A crop holds a portrait in grey and in colour, and the colour of its paper."""

    grey: Grey
    """At a door this has the size `CROP_SIZE`, but the hash takes any size."""
    colour: Colour | None
    """This has the size `COLOUR_SIZE`, or is None if the picture was grey."""
    paper: tuple[float, float, float] = (255, 255, 255)
    """These are the levels of red, green and blue at which the paper shows."""

    @classmethod
    def of(cls, portrait: Grey | Colour) -> Self:
        """Return a portrait as a perfect printer and camera would show it."""
        if portrait.ndim == 2:
            return cls(portrait, None)
        colour = portrait
        while len(colour) % (2 * COLOUR_SIZE[1]) == 0:
            colour = halve(colour)
        return cls(to_grey(portrait), cv2.resize(colour, COLOUR_SIZE, interpolation=cv2.INTER_AREA))


def crop_in(frame: Grey | Colour, grey: Grey, to_frame: Floats, layout: Layout, in_colour: bool) -> Crop:
    """Add the colour and the paper to a portrait that has been cut out of `frame` in grey."""
    paper = _paper(frame, to_frame, layout)
    if not in_colour:
        return Crop(grey, None, paper)
    return Crop(grey, warp(frame, transform(to_frame, layout.portrait.corners), COLOUR_SIZE), paper)


def _paper(frame: Grey | Colour, to_frame: Floats, layout: Layout) -> tuple[float, float, float]:
    """Measure the paper beside the keyline. A forger can paint that, so it must agree with the rest of the card."""
    points = transform(to_frame, _paper_points(layout)) - 0.5
    samples = cv2.remap(frame, points, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
    samples = cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB) if samples.ndim == 2 else samples
    count, far, levels = samples.shape[1], samples[1:], to_grey(samples[1:])
    ranked = np.sort(samples, axis=1, kind="stable")
    paper, best = ranked[0, count // 2] + 1.0, float(np.sort(levels[0], kind="stable")[-count // 8]) + 1
    level = float(paper @ LUMA)
    tint = paper / level
    white = cv2.inRange(far, (0, 0, 0), (WHITE - 2,) * 3) & (levels > DIMMEST_PAPER * best - 1)
    if cv2.countNonZero(white) >= count // 8:
        usual = np.array(cv2.mean(far, white)[:3]) + 1
        usual /= usual @ LUMA
        tint = np.minimum(np.maximum(tint, usual - MOST_CAST), usual + MOST_CAST)
    # Where the whites are clipped they show no tint, but each channel still has a floor.
    least = (1 - MOST_CAST) * DIMMEST_PAPER * (ranked[1, -count // 8] + 1.0)
    red, green, blue = (np.maximum(tint * max(level, DIMMEST_PAPER * best), least) - 1).tolist()
    return red, green, blue


@cache
def _paper_points(layout: Layout) -> Floats:
    """Return two rows of points, in dots: a ring around the keyline, and a grid over the rest of the card.

    The grid keeps off the coloured band, which may be light enough to pass for paper.
    """
    clear = layout.keyline.grown(KEYLINE / 2 + KEYLINE_CLEARANCE)
    block = np.vstack([clear.grown(-KEYLINE).corners, layout.code.grown(_QUIET_DOTS).corners])
    x, y = np.meshgrid(
        *(np.arange(least, most, _GRID_DOTS) for least, most in zip(block.min(0), block.max(0), strict=True))
    )
    outside = (x < clear.x) | (x > clear.right) | (y < clear.y) | (y > clear.bottom)
    grid, corners = np.column_stack([x[outside], y[outside]]), clear.grown(-KEYLINE_CLEARANCE / 2).corners
    along = np.linspace(0, 4, len(grid), endpoint=False)
    ring = np.column_stack([np.interp(along, range(4), axis, period=4) for axis in corners.T])
    return np.array([ring, grid], np.float32)
