"""These random fields are cheap enough to draw thousands of times a second."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Floats

_SLACK = 256


def white(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Return independent values of unit variance, as a read-only window at a random place on one larger field."""
    rows, columns = shape[:2]
    field = _field(rows // _SLACK + 2, columns // _SLACK + 2)
    top, left = rng.integers(_SLACK, size=2)
    return field[top : top + rows, left : left + columns]


def clouds(rng: Generator, shape: tuple[int, ...], grain: float) -> Floats:
    """Return smooth values of about unit variance, in blobs about `grain` pixels across."""
    rows, columns = shape[:2]
    coarse = rng.standard_normal((int(rows / grain) + 2, int(columns / grain) + 2), np.float32)
    return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)


@cache
def _field(blocks_down: int, blocks_across: int) -> Floats:
    field = np.random.default_rng(0).standard_normal((blocks_down * _SLACK, blocks_across * _SLACK), np.float32)
    field.flags.writeable = False
    return field
