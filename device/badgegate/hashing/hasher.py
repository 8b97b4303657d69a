"""The hash from end to end: portrait, zones, NMF-NMF, projection, quantizer."""

from functools import lru_cache

import numpy as np

from badgegate.arrays import Floats, Grey
from badgegate.errors import BundleError
from badgegate.formats.model import Model, Recipe
from badgegate.hashing import keystream
from badgegate.hashing.nmf import NmfNmf
from badgegate.hashing.projection import Projection
from badgegate.hashing.quantizer import Quantizer
from badgegate.hashing.zones import Atlas
from badgegate.vision.geometry import CROP_SIZE

_KNOWN_ANSWER_TOLERANCE = 1e-3
"""About a twentieth of a cell."""


class Features:
    """The part of the hash that needs no training."""

    def __init__(self, recipe: Recipe, key: bytes) -> None:
        self._atlas = Atlas(recipe)
        self._nmf = NmfNmf(recipe.nmf, key, self._atlas.zones)

    def __call__(self, portrait: Grey) -> Floats:
        """Zones x features."""
        return self._nmf(self._atlas(portrait))


class Hasher:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.features = Features(model.recipe, model.key)
        self.quantizer = Quantizer(model.recipe, model.key)
        self._projection = Projection(model.graph)

    def vector(self, portrait: Grey) -> Floats:
        """A unit vector for each zone, end to end: the hash before it is quantized."""
        return self._projection(self.features(portrait))

    def mean(self, vectors: Floats) -> Floats:
        """The mean direction, zone by zone, of several captures' vectors."""
        total, by_zone = vectors.sum(axis=0), self.quantizer.by_zone
        mean: Floats = total / (by_zone @ np.sqrt(total**2 @ by_zone))
        return mean

    def answer(self) -> Floats:
        """The vector of the test picture, which is keyed noise."""
        return self.vector((256 * keystream.uniform(self.model.key, "test", *CROP_SIZE[::-1])).astype(np.uint8))

    def check_known_answer(self) -> None:
        answer, known = self.answer(), np.array(self.model.known_answer)
        if answer.shape != known.shape or not np.abs(answer - known).max() < _KNOWN_ANSWER_TOLERANCE:
            raise BundleError("the model fails its known-answer test here; reinstall numpy, OpenCV and onnxruntime")


@lru_cache(maxsize=4)
def hasher_for(model: Model) -> Hasher:
    """Loading a graph takes many times longer than running it."""
    return Hasher(model)
