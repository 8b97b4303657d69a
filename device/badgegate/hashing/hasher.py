"""The hash from end to end: portrait, zones, NMF-NMF, projection, quantizer."""

from functools import lru_cache

import numpy as np

from badgegate.arrays import Floats
from badgegate.errors import BundleError
from badgegate.formats.model import Model, Recipe
from badgegate.hashing import keystream
from badgegate.hashing.nmf import NmfNmf
from badgegate.hashing.projection import Projection
from badgegate.hashing.quantizer import Quantizer
from badgegate.hashing.zones import Atlas
from badgegate.vision.crop import COLOUR_SIZE, Crop
from badgegate.vision.geometry import CROP_SIZE

_KNOWN_ANSWER_TOLERANCE = 1e-3
"""This is about a twentieth of a cell."""


class Features:
    """This is the part of the hash that needs no training."""

    def __init__(self, recipe: Recipe, key: bytes) -> None:
        self.atlas = Atlas(recipe)
        self.nmf = NmfNmf(recipe.nmf, key, self.atlas.zones)

    def __call__(self, crop: Crop) -> Floats:
        """Return the features of a crop, as zones x features."""
        return self.nmf(self.atlas(crop))


class Hasher:
    """A hasher computes the hash of portraits under one model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.features = Features(model.recipe, model.key)
        self.quantizer = Quantizer(model.recipe, model.key)
        self._projection = Projection(model.graph)
        self.of_detail, self._of_colour = (np.array(model.recipe.kinds) == kind for kind in ("detail", "colour"))

    def zones_seen(self, crop: Crop) -> Floats:
        """Return, for each zone, whether this crop can be judged on it."""
        return ~self._of_colour | (crop.colour is not None)  # type: ignore[no-any-return]

    def vector(self, crop: Crop) -> Floats:
        """Return the vector of each zone, end to end: the hash before it is quantized."""
        return self._projection(self.features(crop))

    def mean(self, vectors: Floats) -> Floats:
        """Return the mean of several captures' vectors, with each zone of detail at unit length again."""
        total, by_zone = vectors.sum(axis=0), self.quantizer.by_zone
        mean: Floats = total / (by_zone @ np.where(self.of_detail, np.sqrt(total**2 @ by_zone), len(vectors)))
        return mean

    def answer(self) -> Floats:
        """Return the vector of the test picture, which is keyed noise."""
        key = self.model.key
        grey = keystream.uniform(key, "test", *CROP_SIZE[::-1])
        colour = keystream.uniform(key, "test colour", *COLOUR_SIZE[::-1], 3)
        return self.vector(Crop((256 * grey).astype(np.uint8), (256 * colour).astype(np.uint8)))

    def check_known_answer(self) -> None:
        answer, known = self.answer(), np.array(self.model.known_answer)
        if answer.shape != known.shape or not np.abs(answer - known).max() < _KNOWN_ANSWER_TOLERANCE:
            raise BundleError("the model fails its known-answer test here; reinstall numpy, OpenCV and onnxruntime")


@lru_cache(maxsize=4)
def hasher_for(model: Model) -> Hasher:
    """Return a cached hasher, since loading a graph takes many times longer than running it."""
    return Hasher(model)
