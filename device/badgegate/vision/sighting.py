"""Finding a code that cannot be decoded. That takes tens of milliseconds, so only the doctor does it.

However blurred or small, a code is still a square of even grey with paper all round it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.geometry import CODE_MODULES
from badgegate.vision.optics import QUIET, Focus, code_with_margin, measure_focus
from badgegate.vision.pixels import halve, to_grey

_LEAST_SIMILARITY = 0.72
_LEAST_MERIT = 0.89
_PLAIN = 0.155
"""A square with less sharpness has nothing printed in it."""
_LONGEST = 1400
_SIDES = (24, 110)
"""Squares between these sizes are sought at each step of the pyramid."""
_SQUARISH = 1.25
_LEAST_FILL = 0.7


@dataclass(frozen=True)
class Sighting:
    """A sighting is a square that looks like a code."""

    corners: Floats
    """These are in no known order."""
    similarity: float
    focus: Focus

    @property
    def merit(self) -> float:
        """Return a score that favours detail, since a dark jacket or a window may be as square as a code."""
        return self.similarity + 0.5 * min(self.focus.sharpness, 0.35)


def sight_code(picture: Grey | Colour) -> Sighting | None:
    """Return what looks most like a code, or None if nothing does."""
    frame = to_grey(picture)
    rated = [(_similarity(frame, corners), corners) for corners in _squares(frame)]
    alike = [
        Sighting(at, similarity, measure_focus(frame, at))
        for similarity, at in rated
        if similarity >= _LEAST_SIMILARITY
    ]
    likely = [each for each in alike if each.focus.sharpness > _PLAIN and each.merit >= _LEAST_MERIT]
    return max(likely, key=lambda each: each.merit, default=None)


def _squares(frame: Grey) -> Iterator[Floats]:
    """Yield the corners of each square that is dark once the gaps between modules are closed."""
    image, zoom = frame, 1
    while min(image.shape) >= 2 * _SIDES[0]:
        image, zoom = halve(image), 2 * zoom
        if max(image.shape) > _LONGEST:
            continue
        paper = cv2.dilate(image, np.ones((41, 41), np.uint8))
        for gap in (1, 3, 5):
            closed = cv2.morphologyEx(image, cv2.MORPH_OPEN, np.ones((gap, gap), np.uint8))
            share = cv2.divide(closed, paper, scale=100)
            for level in (55, 68, 78, 86, 92):
                dark = cv2.morphologyEx((share < level).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2 * gap + 1,) * 2))
                yield from (zoom * each for each in _square_outlines(dark))


def _square_outlines(mask: Grey) -> Iterator[Floats]:
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (width, height), angle = cv2.minAreaRect(outline)
        short, long = sorted((width, height))
        filled = cv2.contourArea(outline) > _LEAST_FILL * short * long
        if _SIDES[0] <= short <= _SIDES[1] and long < _SQUARISH * short and filled:
            yield cv2.boxPoints(((x + 0.5, y + 0.5), (width + 0.5, height + 0.5), angle))


def _similarity(frame: Grey, corners: Floats) -> float:
    """Return the correlation with what all codes have in common, at the best of the four turns."""
    seen = cv2.GaussianBlur(code_with_margin(frame, corners, 1).astype(np.float32), (0, 0), 1.5)
    seen -= seen.mean()
    return float((_patterns() @ seen.ravel()).max() / (np.linalg.norm(seen) + 1e-6))


@cache
def _patterns() -> Floats:
    code = np.full((CODE_MODULES, CODE_MODULES), 0.5, np.float32)
    finder = np.pad(np.pad(np.pad(np.zeros((3, 3)), 1, constant_values=1), 1), ((0, 1), (0, 1)), constant_values=1)
    code[:8, :8], code[:8, -8:], code[-8:, :8] = finder, finder[:, ::-1], finder[::-1]
    pattern = cv2.GaussianBlur(np.pad(code, QUIET, constant_values=1), (0, 0), 1.7)
    pattern -= pattern.mean()
    return np.array([np.rot90(pattern, turn).ravel() for turn in range(4)]) / np.linalg.norm(pattern)
