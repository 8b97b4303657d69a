"""A forger makes these changes to a portrait and keeps the card's code.

Both portraits are framed alike, at any size.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats
from badgegate.vision.geometry import PORTRAIT_SIZE

Forgery = Callable[[Colour, Colour], Colour]
"""A forgery takes the holder's portrait and the donor's, and returns the portrait to print."""

_Ellipse = tuple[int, int, int, int]
_FACE: _Ellipse = (128, 172, 58, 72)
_EYES: _Ellipse = (128, 138, 60, 22)
_CHEEKS: _Ellipse = (128, 176, 44, 14)
_HEAD_AND_NECK: _Ellipse = (128, 178, 76, 122)
_HEAD: _Ellipse = (128, 170, 70, 100)
_CROWN: _Ellipse = (128, 42, 36, 8)
_HAIR: _Ellipse = (128, 150, 116, 150)
_FAIR, _DARK = np.array([190, 160, 110]), np.array([45, 35, 30])
_ALIKE_LEVELS = 55
_FEATHER = 4
_DETAIL = 8


def other_person(holder: Colour, donor: Colour) -> Colour:
    return donor


def face_swap(holder: Colour, donor: Colour) -> Colour:
    """Put the donor's face in the holder's portrait, matched to its tone."""
    return _add(holder, _difference(holder, donor, _FACE), _mask(_FACE, holder.shape))


def hybrid(holder: Colour, donor: Colour) -> Colour:
    """Lay the donor's detail over the holder's shading, so that a guard sees the donor and a coarse hash the holder."""
    difference = _difference(holder, donor, _FACE)
    shading = cv2.GaussianBlur(difference, (0, 0), _DETAIL * holder.shape[1] / PORTRAIT_SIZE[0])
    return _add(holder, difference - shading, _mask(_FACE, holder.shape))


def morph(holder: Colour, donor: Colour) -> Colour:
    """Blend the two faces half and half."""
    return _add(holder, _difference(holder, donor, _FACE) / 2, _mask(_FACE, holder.shape))


def eyes(holder: Colour, donor: Colour) -> Colour:
    """Put the donor's eyes in the holder's face."""
    return _add(holder, _difference(holder, donor, _EYES), _mask(_EYES, holder.shape))


def surround(holder: Colour, donor: Colour) -> Colour:
    """Put the holder's face in the donor's hair, clothes and background."""
    return _add(holder, _difference(holder, donor, _FACE), 1 - _mask(_FACE, holder.shape))


def darker_skin(holder: Colour) -> Colour:
    """Halve the level of the skin."""
    return _add(holder, holder / -2, _alike(holder, _CHEEKS, _HEAD_AND_NECK))


def darker_head(holder: Colour) -> Colour:
    """Halve the level of the whole head, which leaves the detail of the face as it was."""
    return _add(holder, holder / -2, _mask(_HEAD, holder.shape))


def lighter_skin(holder: Colour) -> Colour:
    """Take the skin half way to white."""
    return _add(holder, (255 - holder) / 2, _alike(holder, _CHEEKS, _HEAD_AND_NECK))


def other_hair(holder: Colour) -> Colour:
    """Make dark hair fair, or fair hair dark."""
    own = _mean(holder, _CROWN)
    shift = (_FAIR if own.mean() < (_FAIR + _DARK).mean() / 2 else _DARK) - own
    return _add(holder, shift, _alike(holder, _CROWN, _HAIR) * (1 - _mask(_FACE, holder.shape)))


def aligned(holder: Colour, donor: Colour) -> Colour:
    """Return the donor, stretched and turned so that the face lies as well as it can on the holder's."""
    fixed, moving = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32) for each in (holder, donor))
    fixed, moving = (each - cv2.GaussianBlur(each, (0, 0), _DETAIL) for each in (fixed, moving))
    warp: Floats = np.eye(2, 3, dtype=np.float32)
    inside = (_mask(_FACE, holder.shape)[..., 0] > 0.5).astype(np.uint8)
    with suppress(cv2.error):  # Two faces may be too unlike to be aligned.
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3)
        warp = cv2.findTransformECC(fixed, moving, warp.copy(), cv2.MOTION_AFFINE, stop, inside, 5)[1]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(donor, warp, fixed.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


RECOLOURINGS: dict[str, Callable[[Colour], Colour]] = {
    "darker skin": darker_skin,
    "darker head": darker_head,
    "lighter skin": lighter_skin,
    "other hair": other_hair,
}

FORGERIES: dict[str, Forgery] = {
    "other person": other_person,
    "face swap": face_swap,
    "hybrid": hybrid,
    "surround": surround,
    "morph": morph,
    "eyes": eyes,
}


def _difference(holder: Colour, donor: Colour, ellipse: _Ellipse) -> Floats:
    """Return the donor minus the holder, once the donor has the holder's mean and spread inside the ellipse."""
    inside = (_mask(ellipse, holder.shape)[..., 0] > 0.5).astype(np.uint8)
    mean, spread = cv2.meanStdDev(holder, mask=inside)
    donor_mean, donor_spread = cv2.meanStdDev(donor, mask=inside)
    gain = spread / np.maximum(donor_spread, 1)
    matched = cv2.transform(donor.astype(np.float32), np.hstack([np.diagflat(gain), mean - gain * donor_mean]))
    return matched - holder


def _mean(portrait: Colour, ellipse: _Ellipse) -> Floats:
    return np.array(cv2.mean(portrait, (_mask(ellipse, portrait.shape)[..., 0] > 0.5).astype(np.uint8))[:3])


def _alike(portrait: Colour, sample: _Ellipse, within: _Ellipse) -> Floats:
    """Return a soft mask of what, inside one ellipse, has about the mean colour of another."""
    apart = np.abs(cv2.GaussianBlur(portrait, (0, 0), _FEATHER) - _mean(portrait, sample)).max(axis=2)
    alike = cv2.GaussianBlur((apart < _ALIKE_LEVELS).astype(np.float32), (0, 0), _FEATHER)
    mask: Floats = alike[..., None] * _mask(within, portrait.shape)
    return mask


def _add(holder: Colour, difference: Floats, weight: Floats) -> Colour:
    return cv2.add(holder, (difference * weight).astype(np.float32), dtype=cv2.CV_8U)


@cache
def _mask(ellipse: _Ellipse, shape: tuple[int, ...]) -> Floats:
    mask = np.zeros(PORTRAIT_SIZE[::-1], np.float32)
    cv2.ellipse(mask, ellipse[:2], ellipse[2:], 0, 0, 360, 1, cv2.FILLED)
    feathered = cv2.resize(cv2.GaussianBlur(mask, (0, 0), _FEATHER), (shape[1], shape[0]))
    return cv2.merge([feathered] * 3)
