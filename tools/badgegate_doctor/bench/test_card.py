"""A card to time a door with, where there is no trainer to make one. Its key is thrown away, so it opens nothing."""

import cv2
import numpy as np
from msgspec.structs import replace

from badgegate.arrays import Colour
from badgegate.errors import BundleError
from badgegate.formats import cose, credential
from badgegate.formats.bundle import Bundle
from badgegate.formats.credential import Claims
from badgegate.hashing.hasher import hasher_for
from badgegate.policy import EVERYONE, Policy
from badgegate.verifier import Verifier
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import KEYLINE, LANDSCAPE, Box
from badgegate.vision.qr import qr_modules

_INK, _PAPER, _WALL = 30, 225, 110
_SPAN, _ROLL, _NOISE = 0.56, 7, 2.5
_TOLERANCE = 0.2


def test_card(bundle: Bundle, size: tuple[int, int]) -> tuple[Verifier, Colour, Colour]:
    """Return a verifier with the bundle's newest model, a frame of `size` that it grants, and an empty frame."""
    if not bundle.models:
        raise BundleError("the bundle has no model that this release can use; run `badgegate-doctor check`")
    rng, key, number = np.random.default_rng(0), cose.new_key(), max(bundle.models)
    hasher, card = hasher_for(bundle.models[number]), np.full((*LANDSCAPE.size[::-1], 3), _PAPER, np.uint8)
    card[LANDSCAPE.keyline.grown(KEYLINE / 2).slices] = _INK
    card[LANDSCAPE.keyline.grown(-KEYLINE / 2).slices] = _PAPER
    _paste(card, rng.integers(50, 190, (20, 16, 3), np.uint8), LANDSCAPE.portrait, cv2.INTER_CUBIC)

    tolerances = hasher.quantizer.tolerances(np.full(len(hasher.model.recipe.zones), _TOLERANCE))
    claims = Claims(LANDSCAPE.number, 1, number, 2**31, bundle.created, 2**32 - 1, EVERYONE, b"", tolerances)
    flawless = Crop.of(card[LANDSCAPE.portrait.slices])
    vector = hasher.vector(Crop(flawless.grey, flawless.colour, paper=(_PAPER, _PAPER, _PAPER)))
    claims = replace(claims, hash=hasher.quantizer.quantize(vector, claims))
    modules = np.where(qr_modules(credential.write_code(claims, key)), _INK, _PAPER).astype(np.uint8)
    _paste(card, cv2.cvtColor(modules, cv2.COLOR_GRAY2RGB), LANDSCAPE.code, cv2.INTER_NEAREST)

    centre = np.array(LANDSCAPE.size) / 2
    pose = cv2.getRotationMatrix2D(centre.tolist(), _ROLL, _SPAN * size[0] / LANDSCAPE.size[0])
    pose[:, 2] += np.array(size) / 2 - centre
    filmed = cv2.warpAffine(cv2.GaussianBlur(card, (0, 0), 1), pose, size, borderValue=[_WALL] * 3)
    noise = _NOISE * rng.standard_normal((*size[::-1], 3), np.float32)
    door = Verifier(replace(bundle, keys={1: cose.public_key(key)}, policy=Policy(), other_policies=(), holders={}))
    return door, cv2.convertScaleAbs(filmed + noise), cv2.convertScaleAbs(_WALL + noise)


def _paste(card: Colour, picture: Colour, box: Box, interpolation: int) -> None:
    card[box.slices] = cv2.resize(picture, (round(box.width), round(box.height)), interpolation=interpolation)
