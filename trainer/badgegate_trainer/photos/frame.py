"""A frame is the part of a photo that becomes a portrait. This module also cuts it out."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.geometry import EYES, PORTRAIT_SIZE, Box

_WIDTH, _HEIGHT = PORTRAIT_SIZE
_NEUTRAL = (196, 198, 202)
_PLAIN_LEVELS = 8
"""An edge is a plain wall if three quarters of it is within this many levels of one colour."""

Padding = Literal["plain", "grey", "repeated"]
"""This says what stands in beyond the photo's edge.

A portrait has the first; the others are quicker, for a detector.
"""


@dataclass(frozen=True)
class Frame(Box):
    """This is a box of 4:5 in a photo's pixels, turned about its centre. It may reach past the photo's edges."""

    tilt: float = 0
    """The frame is turned this many degrees clockwise, as the photo is seen."""

    @classmethod
    def centred(cls, x: float, y: float, width: float, tilt: float = 0) -> Self:
        height = width * _HEIGHT / _WIDTH
        return cls(x - width / 2, y - height / 2, width, height, tilt)

    @classmethod
    def placing(cls, place: Floats, at: Floats, width: float, tilt: float) -> Self:
        """Return the frame whose portrait shows, at `place`, the photo's point `at`."""
        x, y = (at - cls.centred(0, 0, width, tilt).to_photo(place)).tolist()
        return cls.centred(x, y, width, tilt)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def eyes(self) -> Floats:
        """Return where the photo should have the eyes, as 2 x 2."""
        return self.to_photo(np.array(EYES))

    def to_photo(self, points: Floats, size: tuple[int, int] = PORTRAIT_SIZE) -> Floats:
        """Map points (... x 2) of a portrait of `size` to the photo."""
        cos, sin = math.cos(math.radians(self.tilt)), math.sin(math.radians(self.tilt))
        offsets = (points / np.array(size) - 0.5) * (self.width, self.height)
        mapped: Floats = offsets @ np.array([[cos, sin], [-sin, cos]]) + self.centre
        return mapped

    def zoomed_out(self, factor: float) -> Self:
        return self.centred(*self.centre, self.width * factor, self.tilt)


def cut(photo: Colour, frame: Frame, size: tuple[int, int], padding: Padding = "plain") -> Colour:
    """Return what `frame` holds, level and at `size`."""
    height, width = photo.shape[:2]
    outline = frame.to_photo(Box(0, 0, *PORTRAIT_SIZE).corners)
    if not frame.tilt and (outline > -0.5).all() and (outline < (width + 0.5, height + 0.5)).all():
        method = cv2.INTER_AREA if frame.width > size[0] else cv2.INTER_CUBIC
        return cv2.resize(photo[frame.slices], size, interpolation=method)

    start = np.clip(outline.min(axis=0) - 2, 0, (width - 1, height - 1)).astype(int)
    stop = np.clip(outline.max(axis=0) + 3, start + 1, (width, height)).astype(int)
    part = shrunk(photo[start[1] : stop[1], start[0] : stop[0]], size[0] / frame.width)
    # OpenCV names the centres of pixels, where a frame names their edges.
    three = np.array([[0, 0], [size[0], 0], [0, size[1]]], np.float32)
    in_part = (frame.to_photo(three + 0.5, size) - start) * part.shape[1::-1] / (stop - start) - 0.5
    warp = cv2.getAffineTransform(in_part.astype(np.float32), three)
    if padding != "plain":
        border = cv2.BORDER_CONSTANT if padding == "grey" else cv2.BORDER_REPLICATE
        return cv2.warpAffine(part, warp, size, borderMode=border, borderValue=(128, 128, 128))
    portrait = cv2.warpAffine(part, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return _padded(portrait, cv2.warpAffine(np.full(part.shape[:2], 255, np.uint8), warp, size))


def reduced(photo: Colour, side: int) -> Colour:
    """Return the photo with at most about `side` squared pixels, which fixes the cost of a search."""
    return shrunk(photo, side / math.sqrt(photo.shape[0] * photo.shape[1]))


def shrunk(photo: Colour, scale: float) -> Colour:
    """Return the photo reduced by `scale`, or as it is if that is 1 or more."""
    if scale >= 1:
        return photo
    size = math.ceil(photo.shape[1] * scale), math.ceil(photo.shape[0] * scale)
    # Halving has a fast path, and averaging by any other factor takes ten times as long.
    while photo.shape[1] >= 2 * size[0] and photo.shape[0] >= 2 * size[1]:
        photo = cv2.resize(photo, (photo.shape[1] // 2, photo.shape[0] // 2))
    return cv2.resize(photo, size)


def _padded(portrait: Colour, inside: Grey) -> Colour:
    """Fill what lies outside the photo with one colour: repeats would streak, and a mirror doubles hair."""
    if inside.min() == 255 or not inside.any():
        return portrait
    edge = cv2.subtract(inside, cv2.erode(inside, np.ones((9, 9), np.uint8))) > 0
    usual = np.median(portrait[edge], axis=0)
    is_wall = np.percentile(np.abs(portrait[edge] - usual).max(axis=1), 75) < _PLAIN_LEVELS
    plain = np.full_like(portrait, usual if is_wall else _NEUTRAL)
    weight = inside * np.float32(1 / 255)
    return cv2.blendLinear(portrait, plain, weight, 1 - weight)
