"""Random numbers that follow from a key, and stay the same in every version of numpy."""

import hashlib
import math

import numpy as np

from badgegate.arrays import Floats, Indices


def uniform(key: bytes, label: str, *shape: int) -> Floats:
    """Return values between 0 and 1, exclusive, that float32 holds exactly. Each label gives an unrelated stream."""
    return ((_words(key, label, shape) >> 9).astype(np.float32) + 0.5) / 2**23


def permutation(key: bytes, label: str, length: int) -> Indices:
    return np.argsort(_words(key, label, (length,)), kind="stable")


def _words(key: bytes, label: str, shape: tuple[int, ...]) -> Indices:
    return np.frombuffer(hashlib.shake_256(key + label.encode()).digest(4 * math.prod(shape)), "<u4").reshape(shape)
