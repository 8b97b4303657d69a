"""The peers are the public image hashes. Each runs on three zones, so that it can be credited with its best."""

from collections.abc import Callable
from functools import partial

import cv2
import imagehash
import numpy as np
import pdqhash
from numpy.typing import NDArray
from PIL import Image

from badgegate.arrays import Floats, Grey
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import PORTRAIT_SIZE, Box
from benchmarks.hashes.first_model import FIRST

Bits = NDArray[np.bool_]

HASHES: dict[str, Callable[[Grey], Bits]] = {
    "PDQ": lambda grey: pdqhash.compute(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))[0].astype(bool),
    "pHash-256": lambda grey: imagehash.phash(Image.fromarray(grey), 16).hash.ravel(),
    "dHash-256": lambda grey: imagehash.dhash(Image.fromarray(grey), 16).hash.ravel(),
}
ZONES = {zone.name: Box(*zone.box) for zone in FIRST.recipe.zones}


def fingerprint(crop: Crop) -> Bits:
    """Return the bits of every peer, as hashes x zones x 256."""
    return np.array([bits(name, crop) for name in HASHES])


def bits(name: str, crop: Crop) -> Bits:
    return np.array([HASHES[name](zone) for zone in _zones(crop)])


def hamming(reference: Bits, crop: Crop) -> Floats:
    """Return the crop's Hamming distances from a `fingerprint`, as hashes x zones."""
    distances: Floats = (fingerprint(crop) != reference).sum(axis=-1)
    return distances


def soft(name: str, crop: Crop) -> Floats:
    """Return the values whose signs are a hash's bits, as a unit vector for each zone. A forger needs their slopes."""
    values = np.array([_VALUES[name](zone).ravel() for zone in _zones(crop)])
    unit: Floats = values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-6)
    return unit.ravel()


def _zones(crop: Crop) -> list[Grey]:
    framed = cv2.resize(crop.grey, PORTRAIT_SIZE, interpolation=cv2.INTER_AREA)
    return [framed[box.slices] for box in ZONES.values()]


def _reduced(grey: Grey, size: tuple[int, int]) -> Floats:
    return cv2.resize(grey.astype(np.float32), size, interpolation=cv2.INTER_AREA)


def _cosines(grey: Grey, first: int) -> Floats:
    """Return 16 x 16 of the lowest cosines, each divided by the size that photographs usually give it."""
    frequencies = 1 + np.hypot(*np.ogrid[first : first + 16, first : first + 16])
    values: Floats = cv2.dct(_reduced(grey, (64, 64)) - grey.mean())[first : first + 16, first : first + 16]
    return values * frequencies**1.5  # type: ignore[no-any-return]


_VALUES: dict[str, Callable[[Grey], Floats]] = {
    "PDQ": partial(_cosines, first=1),
    "pHash-256": partial(_cosines, first=0),
    "dHash-256": lambda grey: np.tanh(np.diff(_reduced(grey, (17, 16))) / 8),
}
