"""Finding the portrait from the corners of the code beside it.

The corners say roughly where the keyline is. Short profiles across each of its sides say exactly, and the four lines
through their darkest points give the homography with which the portrait is cut out.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.geometry import CROP_SIZE, KEYLINE, Box, Layout, transform
from badgegate.vision.pixels import halve, to_grey

_STEP = 2
"""The samples of a profile are this many dots apart."""
_ACROSS = np.arange(-20, 21, dtype=np.float32) * _STEP
_ALONG = np.linspace(-0.42, 0.42, 16)
"""The profiles cross a side at these shares of its length from its middle."""
_FLANK = KEYLINE // _STEP
_LEAST_DEPTH = 0.12
_LEAST_PROFILES = 6
_ON_THE_LINE = 2.0

_POWERS = np.array([_ALONG**0, _ALONG, _ALONG**2])
_ROWS = np.arange(4 * len(_ALONG))
_SIDES = np.arange(4)
_NEIGHBOURS = np.array([[-_FLANK], [-1], [0], [1], [_FLANK]])


@dataclass(frozen=True)
class Placement:
    """A placement says where the card is in the frame, and how clearly its keyline shows."""

    to_frame: Floats
    """This is the homography from the card's dots to the frame's pixels."""
    depth: float
    """This is how much darker than the paper the keyline's faintest side is, from 0 to 1. Blur and glare lower it."""
    paper: float
    """This is the grey level beside the keyline."""


def rough_placement(code_corners: Floats, layout: Layout) -> Floats:
    return cv2.getPerspectiveTransform(layout.code.corners, code_corners)


def register(frame: Grey | Colour, rough: Floats, layout: Layout) -> Placement | None:
    """Refine a rough placement by the keyline, or return None unless that shows on all four sides."""
    offsets, depths, paper = _darkest_points(_profiles(frame, rough, layout))
    on_line = _consensus(offsets, depths > _LEAST_DEPTH)
    count = on_line.sum(axis=1)
    if count.min() < _LEAST_PROFILES:
        return None
    corners = _intersections(*_least_squares(offsets, on_line, count), layout.keyline)
    to_frame = rough @ cv2.getPerspectiveTransform(layout.keyline.corners, corners)
    return Placement(to_frame, float(((depths * on_line).sum(axis=1) / count).min()), cv2.mean(paper)[0])


def is_certain(frame: Grey | Colour, to_frame: Floats, layout: Layout) -> bool:
    """Return whether the line that was found is the only one near each side that could be the keyline."""
    valleys = _valleys(np.median(_profiles(frame, to_frame, layout).reshape(4, len(_ALONG), -1), axis=1))
    apart = np.abs(_ACROSS[_FLANK:-_FLANK])
    return bool((valleys[:, apart > KEYLINE].max(axis=1) < valleys[:, apart <= _STEP].max(axis=1) / 2).all())


def rectify(frame: Grey | Colour, to_frame: Floats, box: Box, size: tuple[int, int] = CROP_SIZE) -> Grey:
    """Return the part `box` of the card: upright, grey and at `size`."""
    corners = transform(to_frame, box.corners)
    left, top, width, height = cv2.boundingRect(corners)
    left, top = min(max(left - 2, 0), frame.shape[1] - 2), min(max(top - 2, 0), frame.shape[0] - 2)
    image = to_grey(frame[top : top + height + 4, left : left + width + 4])
    corners -= np.array([left, top], np.float32)
    reduction = (cv2.contourArea(corners) / (size[0] * size[1])) ** 0.5
    while reduction > 3 and min(image.shape) > 3:
        image, corners, reduction = halve(image), corners / 2, reduction / 2
    # The warp skips pixels, so they are averaged first: else halftones and noise would alias into the hash.
    if reduction > 1.3:
        image = cv2.GaussianBlur(image, (3, 3), 0)
    return warp(image, corners, size)


def warp(image: Grey | Colour, corners: Floats, size: tuple[int, int]) -> Grey | Colour:
    """Return the part of `image` within four corners, upright and at `size`, without averaging any pixels."""
    to_image = cv2.getPerspectiveTransform(Box(-0.5, -0.5, *size).corners, corners - 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


@cache
def _profile_points(layout: Layout) -> Floats:
    """Return profiles x samples x 2 points, in dots, for the top side, then the bottom, the left and the right."""
    box = layout.keyline
    along, across = np.meshgrid(_ALONG + 0.5, _ACROSS, indexing="ij")
    level = [np.dstack([box.x + along * box.width, y + across]) for y in (box.y, box.y + box.height)]
    upright = [np.dstack([x + across, box.y + along * box.height]) for x in (box.x, box.x + box.width)]
    return np.vstack(level + upright).astype(np.float32)


def _profiles(frame: Grey | Colour, to_frame: Floats, layout: Layout) -> Floats:
    points = transform(to_frame, _profile_points(layout)) - 0.5
    profiles = cv2.remap(frame, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return cv2.GaussianBlur(to_grey(profiles).astype(np.float32), (5, 1), 1.1)


def _valleys(profiles: Floats) -> Floats:
    """Return how far each sample lies below its darker flank, so that the edge of something dark is no valley."""
    depths: Floats = np.minimum(profiles[:, : -2 * _FLANK], profiles[:, 2 * _FLANK :]) - profiles[:, _FLANK:-_FLANK]
    return depths


def _darkest_points(profiles: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the offset in dots, the depth and the rim of each profile's deepest valley of the keyline's width."""
    at = _valleys(profiles).argmax(axis=1) + _FLANK
    outer, left, centre, right, other = profiles[_ROWS, at + _NEIGHBOURS]
    vertex = (0.5 * (left - right) / np.maximum(left + right - 2 * centre, 1e-3)).clip(-1.5, 1.5)
    rim = np.maximum(outer, other)
    depths = (rim - centre) / (rim + 1) * (np.minimum(outer, other) > centre)
    return (_ACROSS[at] + _STEP * vertex).reshape(4, -1), depths.reshape(4, -1), rim


@cache
def _chords() -> Floats:
    """Return the weights that extend a line through two profiles' offsets to all the others.

    They are profiles x chords x profiles, with the last two axes flattened.
    """
    count = len(_ALONG)
    pairs = [(first, first + gap) for gap in (5, 8, 11) for first in range(count - gap)]
    weights = np.zeros((count, len(pairs), count), np.float32)
    for index, (first, second) in enumerate(pairs):
        weights[second, index] = (_ALONG - _ALONG[first]) / (_ALONG[second] - _ALONG[first])
        weights[first, index] = 1 - weights[second, index]
    return weights.reshape(count, -1)


def _consensus(offsets: Floats, dark: Floats) -> Floats:
    """Mark the most points of each side that lie on one line, so that a thumb or a scratch spoils only its own."""
    lines = (offsets @ _chords()).reshape(4, -1, len(_ALONG))
    near = (np.abs(lines - offsets[:, None]) < _ON_THE_LINE) & dark[:, None]
    best: Floats = near[_SIDES, near.sum(axis=2).argmax(axis=1)]
    return best


def _least_squares(offsets: Floats, used: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Return each side's offset at its middle, and by how much that grows from one end to the other."""
    weights = used / count[:, None]
    (_, centre, squares), (mean, products, _) = _POWERS @ weights.T, _POWERS @ (weights * offsets).T
    slope = (products - centre * mean) / (squares - centre * centre)
    return mean - slope * centre, slope


def _intersections(offset: Floats, slope: Floats, box: Box) -> Floats:
    """Return the corners of `box`, once its sides are moved and turned."""
    top, bottom, left, right = zip(offset.tolist(), slope.tolist(), strict=True)
    half_width, half_height = box.width / 2, box.height / 2
    corners = []
    for (dx, x_slope), (dy, y_slope), x, y in (
        (left, top, -half_width, -half_height),
        (right, top, half_width, -half_height),
        (right, bottom, half_width, half_height),
        (left, bottom, -half_width, half_height),
    ):
        x_per_y, y_per_x = x_slope / box.height, y_slope / box.width
        meet = (x + dx + x_per_y * (y + dy)) / (1 - x_per_y * y_per_x)
        corners.append((box.x + half_width + meet, box.y + half_height + y + dy + y_per_x * meet))
    return np.array(corners, np.float32)
