"""Telling paper from a screen, by how a code's white and black follow a lamp.

Paper reflects the lamp, so the difference between its white and its black grows when the lamp comes on. A screen gives
its own light, and glare adds as much to its black as to its white.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.geometry import CODE_MODULES, Box, transform
from badgegate.vision.pixels import LINEAR, to_grey

LEAST_GAIN = 0.15
"""At least this share of a code's contrast must come from the lamp."""
_GAIN_FROM_GLARE = 0.55
"""Glare is uneven, and a camera's tone curve is not known exactly, so glare can seem to add up to this much."""
MOST_GLARE = 0.55
"""At most this share of the lamp's light on white may show on black too. On a screen all of it does."""
LEAST_FIT = 0.92
"""One wrong step in the lamp's pattern leaves about 0.8."""

_CLIPPED = 0.45
"""Where the lit paper is too bright for the camera, a frame that is half lit looks lit to about this power."""
_CODE = Box(0, 0, CODE_MODULES, CODE_MODULES)
_FAR = CODE_MODULES - 3.5
_NEAR_CENTRE = np.array([(x, y) for x in (-0.5, 0, 0.5) for y in (-0.5, 0, 0.5)])
_BLACK = (np.array([(3.5, 3.5), (_FAR, 3.5), (3.5, _FAR)])[:, None] + _NEAR_CENTRE).astype(np.float32)
"""These are the middles of the finder patterns, which are too wide for blur to change."""
_BLOCKS = 3
_GRID = np.dstack(np.meshgrid(*[np.linspace(2, CODE_MODULES - 2, 32 * _BLOCKS, dtype=np.float32)] * 2))


@dataclass(frozen=True)
class Reflection:
    """This says how a code's white and black followed the lamp."""

    gain: float
    """This is the share of the lit code's contrast that comes from the lamp."""
    glare: float
    """This is the lamp's light on black, as a share of that on white."""
    fit: float
    """This is the share of the contrast's changes that the lamp's pattern explains."""
    delay: float
    """The pattern showed this many frames late."""

    @property
    def is_paper(self) -> bool:
        least_gain = LEAST_GAIN + _GAIN_FROM_GLARE * max(self.glare, 0)
        return self.gain >= least_gain and self.glare <= MOST_GLARE and self.fit >= LEAST_FIT


def white_and_black(frame: Grey | Colour, corners: Floats) -> tuple[float, float]:
    """Return the light from the white and from the black of the code that has these corners.

    Half of a code is white, so its mean gives the white however blurred it is. The median of its blocks is taken, so
    that paper which is laid around a screen's code, or over part of it, counts for nothing.
    """
    to_frame = cv2.getPerspectiveTransform(_CODE.corners, corners)
    black, light = float(_light(frame, to_frame, _BLACK).mean()), _light(frame, to_frame, _GRID)
    return 2 * float(np.median(cv2.resize(light, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA))) - black, black


def _light(frame: Grey | Colour, to_frame: Floats, points: Floats) -> Floats:
    levels = cv2.remap(frame, transform(to_frame, points) - 0.5, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
    return cv2.LUT(to_grey(levels), LINEAR)


def reflection(samples: Sequence[tuple[float, float]], lamp: Sequence[bool], delays: Iterable[float]) -> Reflection:
    """Return how the samples follow the lamp, at whichever of the delays fits best.

    The lamp was set to `lamp[n]` as the frame of `samples[n]` arrived, and was on before and afterwards.
    """
    white, black = np.array(samples).T
    plain = max((_fitted(white, black, lamp, delay, 1) for delay in delays), key=lambda each: each.fit)
    clipped = (_fitted(white, black, lamp, plain.delay + step, _CLIPPED) for step in (-0.2, -0.1, 0, 0.1, 0.2))
    return max(plain, *clipped, key=lambda each: each.fit)


def _fitted(white: Floats, black: Floats, lamp: Sequence[bool], delay: float, power: float) -> Reflection:
    frames = np.arange(len(white))
    # A frame whose exposure spans a switch gets part of each state.
    lit = np.interp(frames - delay, np.arange(-1, len(lamp) + 1), [True, *lamp, True]) ** power
    # A hand that drifts towards the lamp changes both terms slowly.
    drift = frames / frames[-1] - 0.5
    terms = np.column_stack([np.ones_like(lit), drift, lit, lit * drift])
    contrast = white - black
    weights, black_weights = np.linalg.lstsq(terms, np.column_stack([contrast, black]))[0].T
    left = contrast - terms @ weights
    from_lamp = max(weights[2], 1e-9)
    gain, glare = (
        from_lamp / max(weights[0] + from_lamp, 1e-3),
        black_weights[2] / max(from_lamp + black_weights[2], 1e-9),
    )
    # Under a rolling shutter, black may follow the lamp at another moment than the contrast does.
    glare = max(glare, black.std() / max(white.std(), 1e-9))
    fit = 1 - left.var() / max(from_lamp**2 * lit.var(), 1e-18)
    if abs(weights[3]) > from_lamp / 2:
        fit = 0
    return Reflection(float(gain), float(glare), max(float(fit), 0), delay)
