"""This finds a portrait's hash and tolerances from simulated captures of it."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from badgegate.arrays import Colour, Floats
from badgegate.errors import PhotoError
from badgegate.formats.credential import Claims
from badgegate.hashing.hasher import Hasher
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import LANDSCAPE, Layout
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.training.trained import Calibration

CAPTURES = 14
"""Captures are most of the cost of a card, and twice as many lower neither error rate."""
_FLAWLESS_SHARE = 0.15
"""The portrait itself has this weight in the centre of a zone of tone or colour."""
_FLAWLESS_ROOM = 1.75
"""A limit is at least this many times the distance of the portrait itself, as a perfect printer and camera show it."""
_LEAST_ROOM = 2.5
"""A limit under this many times the spread would turn the holder away on ordinary days."""


@dataclass(frozen=True)
class Enrolment:
    """This holds what the simulated captures of one portrait showed."""

    centre: Floats
    """This is the captures' mean vector, which is nearer to what a door sees than the photo's own is."""
    spread: Floats
    """For each zone, this is the geometric mean of the captures' squared distances from the centre."""
    flawless: Floats
    """For each zone, this is the squared distance of the portrait itself."""
    of_detail: Floats
    """For each zone, this says whether it is one of detail."""

    def limits(self, calibration: Calibration) -> Floats:
        """Return each zone's limit on the squared distance. Raises PhotoError if a safe limit would be too tight."""
        too_wide = np.maximum(_LEAST_ROOM * self.spread, _FLAWLESS_ROOM * self.flawless) > calibration.widest
        if (too_wide & self.of_detail).any():
            raise PhotoError(
                "the portrait has too little detail, or too fine a pattern, to be checked on a printed card; use a "
                "sharper, better lit photo, or if the card is upright, the landscape layout"
            )
        wanted = np.maximum(calibration.factors * self.spread**calibration.exponent, _FLAWLESS_ROOM * self.flawless)
        limits: Floats = np.minimum(wanted, calibration.widest)
        return limits

    def completed(self, claims: Claims, hasher: Hasher, calibration: Calibration) -> Claims:
        """Return `claims` with the tolerances and the hash filled in."""
        claims = replace(claims, tolerances=hasher.quantizer.tolerances(self.limits(calibration)))
        return replace(claims, hash=hasher.quantizer.quantize(self.centre, claims))


def enrol(portrait: Colour, hasher: Hasher, rng: Generator, layout: Layout = LANDSCAPE) -> Enrolment:
    """Print and film the portrait in the simulator, and measure where its vectors lie."""
    each = [NORMAL, HARD] * (CAPTURES // 2)
    vectors = np.array([hasher.vector(next(crops(portrait, conditions, rng, layout))) for conditions in each])
    flawless = hasher.vector(Crop.of(portrait))
    # The simulator always dulls a print somewhat, so tone and colour are centred nearer to the portrait itself.
    centre = hasher.mean(vectors)
    centre += _FLAWLESS_SHARE * (flawless - centre) * (hasher.quantizer.by_zone @ ~hasher.of_detail)
    spread = np.exp(np.log(squared_distances(vectors, centre, hasher)).mean(axis=0))
    return Enrolment(centre, spread, squared_distances(flawless, centre, hasher), hasher.of_detail)


def squared_distances(vectors: Floats, centre: Floats, hasher: Hasher) -> Floats:
    """Return the squared distance of each vector from the centre, as ... x zones."""
    distances: Floats = (vectors - centre) ** 2 @ hasher.quantizer.by_zone
    return distances
