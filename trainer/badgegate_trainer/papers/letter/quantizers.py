"""These are the three quantizers that the letter compares. Each takes rows of features and gives rows of bits."""

import numpy as np

from badgegate.arrays import Floats, Indices
from badgegate.hashing import keystream
from badgegate_trainer.papers.plan import keyed_normal

FEATURES, GROUP = 40, 4
SEGMENT, STEP = 4, 2
"""These are the letter's r for the ANN quantizer, and its W for the scalar one."""
BITS = 4
LATTICE_SIDE = 8
_D4_BASIS = np.array([[2, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 1]])


def normalised(features: Floats) -> Floats:
    """Stretch each row over [-16, 16)."""
    least, span = features.min(axis=-1, keepdims=True), np.ptp(features, axis=-1, keepdims=True)
    stretched: Floats = 32 * (features - least) / (span * (1 + 1e-5) + 1e-12) - 16
    return stretched


def ann_cells(features: Floats, key: bytes, sigma: float = 1) -> Indices:
    """Return the cell numbers of equation 1, as ... x groups x 4. Each has its own a and b."""
    groups = _grouped(features)
    count = groups.shape[-2]
    a, b = sigma * keyed_normal(key, "a", count, GROUP, GROUP), SEGMENT * keystream.uniform(key, "b", count, GROUP)
    cells: Indices = np.floor((np.einsum("gvf,...gf->...gv", a, groups) + b) / SEGMENT).astype(np.intp)
    return cells


def ann(features: Floats, key: bytes) -> Indices:
    return _bits(ann_cells(features, key).reshape(features.shape), BITS)


def scalar_cells(features: Floats) -> Indices:
    cells: Indices = np.floor((features + 16) / STEP).astype(np.intp)
    return cells


def scalar(features: Floats, key: bytes) -> Indices:
    return _bits(scalar_cells(features), BITS)


def nearest_in_d4(points: Floats) -> Indices:
    """Return the nearest points of D4. Conway and Sloane round, and fix an odd sum where that costs least."""
    rounded = np.rint(points)
    error = points - rounded
    worst = np.abs(error).argmax(axis=-1)[..., None] == np.arange(GROUP)
    odd = rounded.sum(axis=-1, keepdims=True) % 2
    nearest: Indices = (rounded + odd * worst * np.where(error < 0, -1, 1)).astype(np.intp)
    return nearest


def lattice_points(features: Floats, key: bytes, cells: int = 1) -> Indices:
    """Return ... x groups x 4 coordinates in [0, 8), dithered evenly over `cells` cells along each basis vector."""
    groups = _grouped((features + 16) * LATTICE_SIDE / 32)
    dither = cells * (keystream.uniform(key, "dither", groups.shape[-2], GROUP) - 0.5) @ _D4_BASIS
    return nearest_in_d4(groups + dither) % LATTICE_SIDE


def lattice(features: Floats, key: bytes) -> Indices:
    """Return 11 bits for each point. Its sum is even, so the lowest bit of the last coordinate is left out."""
    return _bits(lattice_points(features, key), 3)[..., :-1].reshape(*features.shape[:-1], -1)


QUANTIZERS = {"ANN": ann, "scalar": scalar, "D4 lattice": lattice}


def hamming(one: Indices, other: Indices) -> Floats:
    """Return the normalised Hamming distance, NHD."""
    distance: Floats = np.mean(one != other, axis=-1)
    return distance


def _grouped(features: Floats) -> Floats:
    return features.reshape(*features.shape[:-1], -1, GROUP)


def _bits(numbers: Indices, count: int) -> Indices:
    """Return the low `count` bits of each number, highest first, end to end along the last axis."""
    return (numbers[..., None] >> np.arange(count)[::-1] & 1).reshape(*numbers.shape[:-1], -1)
