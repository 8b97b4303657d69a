"""These are the letter's two kinds of feature. It only cites them, so they follow the ideas and not the cited text."""

from functools import cache

import numpy as np

from badgegate.arrays import Floats, Grey, Indices
from badgegate.hashing import keystream
from badgegate_trainer.papers.corpus import square
from badgegate_trainer.papers.letter.quantizers import FEATURES
from badgegate_trainer.papers.plan import key_for

ASSUMED = (
    "Both kinds of feature are taken from the image reduced to 64 x 64. Radon: projections at 8 angles, each averaged "
    "in 10 bands, and the 5 Haar differences of those. Random Gabor: on each of 40 rings about the centre, the root "
    "mean square response to that ring's own keyed sum of rotation-invariant Gabor filters."
)

_SIDE = 64
_ANGLES, _BANDS = 8, 10
_REACH, _POINTS, _WAVES = 8, 24, 4


def radon(image: Grey) -> Floats:
    features: Floats = _radon_matrix() @ square(image, _SIDE).ravel().astype(np.float32)
    return features


def gabor(image: Grey) -> Floats:
    positions, filters = _rings()
    responses = square(image, _SIDE).astype(np.float32).take(positions) @ filters
    features: Floats = np.sqrt((responses**2).mean(axis=(1, 2)))
    return features


@cache
def _radon_matrix() -> Floats:
    """Return the matrix from pixels to Radon features. It reads only the disc that every angle sees."""
    y, x = (np.indices((_SIDE, _SIDE)).reshape(2, -1) + 0.5) / _SIDE - 0.5
    angles = np.pi * np.arange(_ANGLES)[:, None, None] / _ANGLES
    band = np.floor(_BANDS * (x * np.cos(angles) + y * np.sin(angles) + 0.5))
    inside = (band == np.arange(_BANDS)[:, None]) & (np.hypot(x, y) < 0.5)
    means = inside / inside.sum(axis=-1, keepdims=True)
    matrix: Floats = (means[:, ::2] - means[:, 1::2]).reshape(FEATURES, -1).astype(np.float32)
    return matrix


@cache
def _rings() -> tuple[Indices, Floats]:
    """Return where the filters read (rings x points x taps), and their real and imaginary parts (rings x taps x 2)."""
    radius = np.hypot(*(np.indices((2 * _REACH + 1,) * 2).reshape(2, -1) - _REACH))
    frequencies = 1 / (4 + 12 * keystream.uniform(key_for("Gabor"), "wavelengths", FEATURES, _WAVES, 1))
    cycles = frequencies * radius
    waves = (frequencies**2 * np.exp(-4 * cycles**2 + 2j * np.pi * cycles)).sum(axis=1)
    waves -= waves.mean(axis=1, keepdims=True)
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(_SIDE**2).reshape(_SIDE, _SIDE), (2 * _REACH + 1,) * 2)
    middle = len(windows) // 2
    points = np.linspace(2, middle - 1, FEATURES)[:, None] * np.exp(2j * np.pi * np.arange(_POINTS) / _POINTS)
    rows, columns = (middle + np.rint(axis).astype(int) for axis in (points.imag, points.real))
    return windows[rows, columns].reshape(FEATURES, _POINTS, -1), np.dstack([waves.real, waves.imag]).astype(np.float32)
