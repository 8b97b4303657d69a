"""This tells two copies of one photo from two different photos, however the copies were saved.

A copy of another size is framed a few pixels differently, so a thumbnail alone can only name suspects. They are then
laid exactly over each other and compared in detail.
"""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats
from badgegate.vision.geometry import CROP_SIZE, FACE, PORTRAIT_SIZE, Box

_SUSPECT = 0.85
"""`is_same_photo` is worth asking if the correlation of two fingerprints is over this."""
_SAME = 0.972
"""Copies agree to 0.979 or more; two shots of one sitter in one pose, to 0.966 at most."""

_SIZE = (16, 18)
_SCALE = CROP_SIZE[0] / PORTRAIT_SIZE[0]
_FACE = Box(*(_SCALE * length for length in (FACE.x, FACE.y, FACE.width, FACE.height))).grown(8)
_STEPS = (0, -2, 2)


class DuplicateIndex:
    """This holds the fingerprints of many portraits, each under a number."""

    def __init__(self) -> None:
        self._numbers: list[int] = []
        self._table = np.zeros((1, _SIZE[0] * _SIZE[1]), np.float32)

    def add(self, number: int, fingerprint: bytes) -> None:
        if len(self._table) == len(self._numbers):
            self._table = np.concatenate([self._table, np.zeros_like(self._table)])
        self._table[len(self._numbers)] = _unit(fingerprint)
        self._numbers.append(number)

    def suspects(self, of_one: Sequence[bytes]) -> set[int]:
        """Return the numbers of the portraits that resemble any of one portrait's `fingerprints`."""
        # The threads of `@` would spin on the cores that are making cards.
        scores = np.einsum("rf,lf->rl", self._table[: len(self._numbers)], np.array([_unit(each) for each in of_one]))
        return {self._numbers[row] for row in np.flatnonzero(scores.max(axis=1) > _SUSPECT)}


def fingerprints(portrait: Colour) -> list[bytes]:
    """Return thumbnails of the face's detail, as signed bytes: first as it is framed, then shifted and scaled."""
    grey = _grey(portrait)
    boxes = (Box(_FACE.x + x, _FACE.y + y, _FACE.width, _FACE.height).grown(by) for x, y, by in product(*[_STEPS] * 3))
    details = (_detail(cv2.resize(grey[box.slices], _SIZE, interpolation=cv2.INTER_AREA), 1.5) for box in boxes)
    return [bytes(np.rint(127 * each / max(np.abs(each).max(), 1)).astype(np.int8)) for each in details]


def is_same_photo(one: Colour, other: Colour) -> bool:
    """Return whether two portraits were cut from copies of one photo."""
    return _agreement(one, other) > _SAME


def _agreement(one: Colour, other: Colour) -> float:
    """Return the correlation of two faces' detail, once they are aligned."""
    face, whole = (_detail(_grey(each), 2) for each in (one, other))
    start = np.array([[1, 0, _FACE.x], [0, 1, _FACE.y]], np.float32)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)
    try:
        return float(cv2.findTransformECC(face[_FACE.slices], whole, start, cv2.MOTION_AFFINE, until)[0])
    except cv2.error:  # OpenCV raises this if the two have nothing in common.
        return 0


def _unit(fingerprint: bytes) -> Floats:
    values = np.frombuffer(fingerprint, np.int8).astype(np.float32)
    unit: Floats = values / max(float(np.linalg.norm(values)), 1)
    return unit


def _grey(portrait: Colour) -> Floats:
    grey = cv2.resize(cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY), CROP_SIZE, interpolation=cv2.INTER_AREA)
    return grey.astype(np.float32)


def _detail(grey: Floats, blur: float) -> Floats:
    detail: Floats = grey - cv2.GaussianBlur(grey, (0, 0), blur)
    return detail
