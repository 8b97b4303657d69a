"""A scene is what lies behind a card, given as the light that reaches each pixel of a frame."""

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Colour, Floats
from badgegate.vision.pixels import LINEAR, to_grey
from badgegate_trainer.simulate import noise
from badgegate_trainer.simulate.pose import FRAME_SIZE


def scene(rng: Generator) -> Floats:
    """Draw walls, frames and lamps, out of focus."""
    width, height = FRAME_SIZE[0] // 4, FRAME_SIZE[1] // 4
    light = np.full((height, width), rng.uniform(0.03, 0.5), np.float32)
    for _ in range(rng.integers(5, 40)):
        shape = (rng.uniform((0, 0), (width, height)).tolist(), rng.uniform(2, 110, 2).tolist(), rng.normal(0, 15))
        cv2.fillConvexPoly(light, cv2.boxPoints(shape).astype(np.int32), rng.uniform(0.1, 1) ** 2)
    light *= np.exp(0.2 * noise.clouds(rng, light.shape, rng.uniform(3, 30)))
    return cv2.resize(cv2.GaussianBlur(light, (0, 0), rng.uniform(0.5, 3)), FRAME_SIZE)


def photographed(photo: Colour, defocus: float = 0) -> Floats:
    """Return a photograph as a scene, with a blur of `defocus` pixels."""
    light = cv2.LUT(cv2.resize(to_grey(photo), FRAME_SIZE, interpolation=cv2.INTER_CUBIC), LINEAR)
    return cv2.GaussianBlur(light, (0, 0), defocus) if defocus else light


def with_passer_by(backdrop: Floats, person: Floats, share: float) -> Floats:
    """Return the scene with a strip of another in front, which has come this `share` of the way across."""
    width = FRAME_SIZE[0] // 4
    left, crossed = round(share % 1 * (FRAME_SIZE[0] - width)), backdrop.copy()
    crossed[:, left : left + width] = person[:, :width]
    return crossed
