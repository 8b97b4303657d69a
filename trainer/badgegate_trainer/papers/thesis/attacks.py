"""These are the attacks of section 3.1. The thesis gives the angles of rotation; every other strength is assumed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Grey
from badgegate_trainer.papers.corpus import Corpus
from badgegate_trainer.papers.plan import random_for

Step = Callable[[Grey, Generator], Grey]

ASSUMED = (
    "Print-scan is the door's simulator in normal conditions, on the whole portrait. The other attacks act on the "
    "reduced image: rotation either way, resizing to 50-90% and back, cropping of up to 10% after a rotation by 2, "
    "contrast by a gamma of 0.7-1.4 and a gain of 1-1.4, and noise of 10 grey levels. The weak set is print-scan, "
    "rotation by 2, histogram equalisation and noise; the strong set rotates by 7, resizes and crops as well."
)


@dataclass(frozen=True)
class Attack:
    steps: tuple[Step, ...]
    printed: bool = False
    """If true, the steps start from a print."""


def rotate(degrees: float, image: Grey, rng: Generator) -> Grey:
    middle = (len(image) - 1) / 2
    return _warp(image, cv2.getRotationMatrix2D((middle, middle), degrees if rng.random() < 0.5 else -degrees, 1))


def resize(image: Grey, rng: Generator) -> Grey:
    side = round(len(image) * rng.uniform(0.5, 0.9))
    return cv2.resize(cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA), image.shape)


def crop(image: Grey, rng: Generator) -> Grey:
    left, top, right, bottom = rng.uniform(0, 0.05, 4)
    across, down = 1 / (1 - left - right), 1 / (1 - top - bottom)
    return _warp(image, np.array([[across, 0, -left * len(image) * across], [0, down, -top * len(image) * down]]))


def contrast(image: Grey, rng: Generator) -> Grey:
    tone = 0.5 + rng.uniform(1, 1.4) * (np.linspace(0, 1, 256) ** rng.uniform(0.7, 1.4) - 0.5)
    return cv2.LUT(image, np.rint(255 * tone.clip(0, 1)).astype(np.uint8))


def equalise(image: Grey, rng: Generator) -> Grey:
    return cv2.equalizeHist(image)


def add_noise(deviation: float, image: Grey, rng: Generator) -> Grey:
    return cv2.add(image, deviation * rng.standard_normal(image.shape, np.float32), dtype=cv2.CV_8U)


def _warp(image: Grey, matrix: Grey) -> Grey:
    return cv2.warpAffine(image, matrix, image.shape, borderMode=cv2.BORDER_REPLICATE)


def _random_attacks(image: Grey, rng: Generator) -> Grey:
    """Apply what section 3.4 calls a "random number and sequence of attacks"."""
    steps = (partial(rotate, 5), resize, crop, contrast, equalise, _AWGN)
    for index in rng.permutation(len(steps))[: rng.integers(len(steps) + 1)]:
        image = steps[index](image, rng)
    return image


_AWGN = partial(add_noise, 10)
ATTACKS = {
    "AWGN": Attack((_AWGN,)),
    "print-scan": Attack((), printed=True),
    "rotation by 5": Attack((partial(rotate, 5),)),
    "rotation by 7": Attack((partial(rotate, 7),)),
    "resizing": Attack((resize,)),
    "cropping": Attack((partial(rotate, 2), crop)),
    "contrast": Attack((contrast,)),
    "histogram equalisation": Attack((equalise,)),
    "weak set": Attack((partial(rotate, 2), equalise, _AWGN), printed=True),
    "strong set": Attack((partial(rotate, 7), resize, crop, equalise, _AWGN), printed=True),
}
_FOR_ONE_EXPERIMENT = {
    "no geometry": Attack((equalise, _AWGN), printed=True),
    "strong set, rotation by 2": Attack((partial(rotate, 2), resize, crop, equalise, _AWGN), printed=True),
    "random": Attack((_random_attacks,), printed=True),
}


def attacked(corpus: Corpus, name: str) -> Grey:
    """Return the corpus under the attack of this name, as photos x versions x side x side."""
    attack, rng = (ATTACKS | _FOR_ONE_EXPERIMENT)[name], random_for("attack", name)
    images = corpus.prints.copy()
    if not attack.printed:
        images[:] = corpus.originals[:, None]
    for image in images.reshape(-1, *images.shape[2:]):
        for step in attack.steps:
            image[:] = step(image, rng)
    return images
