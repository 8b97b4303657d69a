"""The public image hashes, each on every zone, so that it can be credited with its best."""

from collections.abc import Callable

import cv2
import imagehash
import numpy as np
import pdqhash
from numpy.typing import NDArray
from PIL import Image

from badgegate.arrays import Floats, Grey
from badgegate.vision.geometry import PORTRAIT_SIZE, Box
from badgegate_trainer.training.recipe import RECIPE

Bits = NDArray[np.bool_]

HASHES: dict[str, Callable[[Grey], Bits]] = {
    "PDQ": lambda grey: pdqhash.compute(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))[0].astype(bool),
    "pHash-256": lambda grey: imagehash.phash(Image.fromarray(grey), 16).hash.ravel(),
    "dHash-256": lambda grey: imagehash.dhash(Image.fromarray(grey), 16).hash.ravel(),
}
ZONES = {zone.name: Box(*zone.box) for zone in RECIPE.zones}


def fingerprint(crop: Grey) -> Bits:
    """Hashes x zones x 256."""
    framed = cv2.resize(crop, PORTRAIT_SIZE, interpolation=cv2.INTER_AREA)
    return np.array([[compute(framed[box.slices]) for box in ZONES.values()] for compute in HASHES.values()])


def hamming(reference: Bits, crop: Grey) -> Floats:
    """Hashes x zones."""
    distances: Floats = (fingerprint(crop) != reference).sum(axis=-1)
    return distances
