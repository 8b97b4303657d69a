"""What a forger does to a portrait while keeping the card's code. Both portraits are framed alike, at any size."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats
from badgegate.vision.geometry import PORTRAIT_SIZE

Forgery = Callable[[Colour, Colour], Colour]
"""Takes the holder's portrait and the donor's."""

_Ellipse = tuple[int, int, int, int]
_FACE: _Ellipse = (128, 172, 58, 72)
_EYES: _Ellipse = (128, 138, 60, 22)
_FEATHER = 4
_DETAIL = 8


def other_person(holder: Colour, donor: Colour) -> Colour:
    return donor


def face_swap(holder: Colour, donor: Colour) -> Colour:
    return _add(holder, _difference(holder, donor, _FACE), _mask(_FACE, holder.shape))


def hybrid(holder: Colour, donor: Colour) -> Colour:
    """The donor's detail over the holder's shading: the donor to a guard, the holder to a coarse hash."""
    difference = _difference(holder, donor, _FACE)
    shading = cv2.GaussianBlur(difference, (0, 0), _DETAIL * holder.shape[1] / PORTRAIT_SIZE[0])
    return _add(holder, difference - shading, _mask(_FACE, holder.shape))


def morph(holder: Colour, donor: Colour) -> Colour:
    return _add(holder, _difference(holder, donor, _FACE) / 2, _mask(_FACE, holder.shape))


def eyes(holder: Colour, donor: Colour) -> Colour:
    return _add(holder, _difference(holder, donor, _EYES), _mask(_EYES, holder.shape))


def surround(holder: Colour, donor: Colour) -> Colour:
    """The holder's face in the donor's hair, clothes and background."""
    return _add(holder, _difference(holder, donor, _FACE), 1 - _mask(_FACE, holder.shape))


FORGERIES: dict[str, Forgery] = {
    "other person": other_person,
    "face swap": face_swap,
    "hybrid": hybrid,
    "surround": surround,
    "morph": morph,
    "eyes": eyes,
}


def _difference(holder: Colour, donor: Colour, ellipse: _Ellipse) -> Floats:
    """Donor minus holder, once the donor has the holder's mean and spread inside the ellipse."""
    inside = (_mask(ellipse, holder.shape)[..., 0] > 0.5).astype(np.uint8)
    mean, spread = cv2.meanStdDev(holder, mask=inside)
    donor_mean, donor_spread = cv2.meanStdDev(donor, mask=inside)
    gain = spread / np.maximum(donor_spread, 1)
    matched = cv2.transform(donor.astype(np.float32), np.hstack([np.diagflat(gain), mean - gain * donor_mean]))
    return matched - holder


def _add(holder: Colour, difference: Floats, weight: Floats) -> Colour:
    return cv2.add(holder, difference * weight, dtype=cv2.CV_8U)


@cache
def _mask(ellipse: _Ellipse, shape: tuple[int, ...]) -> Floats:
    mask = np.zeros(PORTRAIT_SIZE[::-1], np.float32)
    cv2.ellipse(mask, ellipse[:2], ellipse[2:], 0, 0, 360, 1, cv2.FILLED)
    feathered = cv2.resize(cv2.GaussianBlur(mask, (0, 0), _FEATHER), (shape[1], shape[0]))
    return cv2.merge([feathered] * 3)
