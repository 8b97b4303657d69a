"""This holds the model of release 0.1.0, and the short loop that forges a card for it without any key."""

import cv2
import numpy as np

from badgegate.arrays import Colour
from badgegate.formats.model import NmfSettings, Normalisation, Recipe, View, Zone
from badgegate.hashing.zones import Atlas
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import PORTRAIT_SIZE, Box
from badgegate_trainer.training.recipe import Design, ZoneTraining

_FACE, _WHOLE = (72, 112, 112, 128), (8, 8, 240, 304)

FIRST = Design(
    Recipe(
        views=(View(_FACE, (32, 36), equalisation=0.55), View(_WHOLE, (30, 38))),
        zones=(Zone("face", 0, _FACE, 88), Zone("eyes", 0, (72, 116, 112, 44), 36), Zone("whole", 1, _WHOLE, 46)),
        normalisation=Normalisation(detail_blur=1, strength_blur=1.2, floor=150),
        nmf=NmfSettings(patches=200, patch_size=4, ranks=(1, 2), iterations=(1, 2)),
        bits=3,
        limit=2,
    ),
    (ZoneTraining(2.55, 0.026, 0.35, 88), ZoneTraining(3.5, 0.022, 0.45, 36), ZoneTraining(9, 0.012, 0.35, 46)),
    exponent=0.5,
)

_ATLAS = Atlas(FIRST.recipe)
_MOST_ROUNDS, _LEVELS_A_ROUND, _NEAR_ENOUGH = 60, 14, 0.04


def imitation(holder: Colour, donor: Colour) -> Colour:
    """Return the donor's portrait, with the holder's detail added until the two look alike to the first model."""
    wanted, start = _ATLAS(Crop.of(holder)), cv2.resize(donor, PORTRAIT_SIZE, interpolation=cv2.INTER_AREA)
    grey, added = cv2.cvtColor(start, cv2.COLOR_RGB2GRAY), np.zeros(PORTRAIT_SIZE[::-1], np.float32)
    for _ in range(_MOST_ROUNDS):
        apart = wanted - _ATLAS(Crop(cv2.add(grey, added, dtype=cv2.CV_8U), None))
        if apart @ apart < _NEAR_ENOUGH * (wanted - 1) @ (wanted - 1):
            break
        for view, positions in zip(FIRST.recipe.views, _ATLAS.zones[::2], strict=True):
            enlarged = cv2.resize(apart[positions], view.box[2:], interpolation=cv2.INTER_CUBIC)
            added[Box(*view.box).slices] += _LEVELS_A_ROUND * enlarged
    return cv2.add(start, cv2.merge([added] * 3), dtype=cv2.CV_8U)
