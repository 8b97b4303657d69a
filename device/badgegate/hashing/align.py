"""A second look at a portrait that does not match well, in case it only lies a little off its place.

A bowed card moves the portrait against its keyline, and so does a printer whose colours miss its black. The hash feels
a tenth of a millimetre. So the shift that brings the crop nearest to the card's hash is found, and the crop is hashed
again there. The limit stays as it is, and a forger gains nothing that printing the picture so shifted would not give.
"""

import cv2
import numpy as np

from badgegate.arrays import Floats
from badgegate.formats.credential import Claims
from badgegate.hashing.hasher import Hasher
from badgegate.vision.crop import Crop

WORTH_A_LOOK = (0.55, 2.3)
"""Only a distance in this range is aligned. Below it the match is clear, and above it the cells give no direction."""
MOST_SHIFT = 1.5
"""This is in a crop's pixels, which are a quarter of a millimetre each."""

_PROBE = 0.375
_SETTLED = 0.25
_MOST_STEPS = 3


def best_match(crop: Crop, hasher: Hasher, claims: Claims) -> tuple[Floats, Floats]:
    """Return the vector and the zones' distances of the crop, shifted if it matches better so (Gauss-Newton)."""
    quantizer, vector, seen = hasher.quantizer, hasher.vector(crop), hasher.zones_seen(crop)
    distances = seen * quantizer.distances(vector, claims)
    if not WORTH_A_LOOK[0] < max(distances.tolist()) < WORTH_A_LOOK[1]:
        return vector, distances
    probes = np.array([hasher.vector(_shifted(crop, shift)) for shift in _PROBE * np.eye(2)])
    to_shift = np.linalg.pinv((probes - vector).T / (_PROBE * quantizer.widths(claims))[:, None])
    shift = np.zeros(2)
    for _ in range(_MOST_STEPS):
        step = -to_shift @ quantizer.offsets_from_centres(vector, claims)
        shift = np.clip(shift + step, -MOST_SHIFT, MOST_SHIFT)
        moved = hasher.vector(_shifted(crop, shift))
        if (nearer := seen * quantizer.distances(moved, claims)).max() >= distances.max():
            break
        vector, distances = moved, nearer
        if np.abs(step).max() < _SETTLED:
            break
    return vector, distances


def _shifted(crop: Crop, shift: Floats) -> Crop:
    """Move the grey picture alone. The colour's cells are too large to notice."""
    motion, size = np.column_stack([np.eye(2), shift]), crop.grey.shape[::-1]
    return Crop(cv2.warpAffine(crop.grey, motion, size, borderMode=cv2.BORDER_REPLICATE), crop.colour, crop.paper)
