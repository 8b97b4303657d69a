"""The grain of a capture: what a site's own printer and camera add to a portrait.

A hundred captures are too few to estimate R from, since it has hundreds of dimensions. So training lays their grains
over its own pictures instead.
"""

import cv2
import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.vision.geometry import CROP_SIZE

NO_GRAIN = 128
"""The value of a grain's pixel that leaves a picture as it is."""
_BLACK = 16
"""Added to both sides of a ratio, so that the noise in shadows does not rule it."""


def grain(crop: Grey, portrait: Colour) -> Grey:
    """The ratio of `crop` to the nearest that tone, light, blur and a small shift can bring `portrait`."""
    colour = cv2.resize(portrait, CROP_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    soft = cv2.GaussianBlur(grey, (0, 0), 1)
    x, y = np.meshgrid(*(np.linspace(-1, 1, length) for length in CROP_SIZE))
    terms = [np.ones_like(grey), *cv2.split(colour), soft, soft**2, soft**3, x * soft, y * soft, *np.gradient(soft)]
    basis = np.dstack(terms).reshape(crop.size, -1)
    expected = (basis @ np.linalg.lstsq(basis, crop.ravel())[0]).reshape(crop.shape).clip(0)
    grain: Grey = cv2.convertScaleAbs((crop + float(_BLACK)) / (expected + _BLACK), alpha=NO_GRAIN)
    return grain
