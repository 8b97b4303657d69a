"""This measures the grain and the tint that a site's own printer and camera add to a portrait.

A hundred captures are too few to estimate R from, since it has hundreds of dimensions. So training lays their grains
over its own pictures instead.
"""

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import CROP_SIZE

NO_GRAIN = 128
"""A grain's pixel of this value leaves a picture as it is."""
_BLACK = 16
"""This is added to both sides of a ratio, so that the noise in shadows does not dominate it."""
_RIDGE = 1e-3
"""This keeps a tint from changing the colours that its portrait lacks."""


def grain(crop: Grey, portrait: Colour) -> Grey:
    """Return the ratio of `crop` to the best fit of `portrait` under changes of tone, light, blur and position."""
    colour = cv2.resize(portrait, CROP_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    soft = cv2.GaussianBlur(grey, (0, 0), 1)
    x, y = np.meshgrid(*(np.linspace(-1, 1, length) for length in CROP_SIZE))
    terms = [np.ones_like(grey), *cv2.split(colour), soft, soft**2, soft**3, x * soft, y * soft, *np.gradient(soft)]
    basis = np.dstack(terms).reshape(crop.size, -1)
    expected = (basis @ np.linalg.lstsq(basis, crop.ravel())[0]).reshape(crop.shape).clip(0)
    grain: Grey = cv2.convertScaleAbs((crop + float(_BLACK)) / (expected + _BLACK), alpha=NO_GRAIN)
    return grain


def tint(crop: Crop, portrait: Colour) -> Floats | None:
    """Return the 3 x 4 map from the portrait's colours to the crop's against its paper, or None for a grey crop."""
    if crop.colour is None:
        return None
    issued = cv2.resize(portrait, crop.colour.shape[1::-1], interpolation=cv2.INTER_AREA).reshape(-1, 3) / 255
    errors = crop.colour.reshape(-1, 3) / np.maximum(crop.paper, 1) - issued
    terms = np.column_stack([issued, np.ones(len(issued))])
    change = np.linalg.solve(terms.T @ terms + _RIDGE * len(terms) * np.eye(4), terms.T @ errors)
    mapping: Floats = (np.eye(3, 4) + change.T) * (1, 1, 1, 255)
    return mapping


def tinted(portrait: Colour, tint: Floats) -> Crop:
    """Return a portrait in the colours that the site's printer and camera would give it."""
    return Crop.of(cv2.transform(portrait, tint))
