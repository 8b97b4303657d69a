"""This sets the size of each experiment, and gives the keys and random numbers that make a run repeatable."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from badgegate.arrays import Floats
from badgegate.formats.model import NmfSettings
from badgegate.hashing import keystream

_NMF = NmfSettings(patches=45, patch_size=12, ranks=(2, 1), iterations=(10, 10))
"""The rectangles are the best of the thesis's section 3.4. It gives neither ranks nor iterations."""


@dataclass(frozen=True)
class Plan:
    """The defaults are the papers' own sizes, where they give any. A smaller folder lowers those that count photos."""

    photos: int = 3600
    side: int = 32
    nmf: NmfSettings = _NMF
    pairs: int = 10_000
    keys: int = 20
    """The pairs are shared among this many keys."""
    side_keys: int = 4
    """The experiments beside the main comparison have this many keys, and most have half as many pairs."""
    letter_photos: int = 2000
    draws: int = 100_000
    """Each Monte-Carlo estimate has this many draws."""
    pictures: int | None = None
    """The door's model is trained on this many pictures, or by default on as many as a new site's."""
    cards: int = 300
    frames: int = 200
    """Each signature is filmed this many times in each condition."""


FULL = Plan()
QUICK = Plan(
    photos=240, pairs=400, keys=2, side_keys=1, letter_photos=40, draws=20_000, pictures=100, cards=10, frames=5
)


def key_for(*names: object) -> bytes:
    """Return the key that these names determine. Like every key of an experiment, it is public."""
    return hashlib.sha256(" ".join(map(str, names)).encode()).digest()


def random_for(*names: object) -> Generator:
    """Return a generator that is seeded by these names."""
    return np.random.default_rng(list(key_for(*names)))


def keyed_normal(key: bytes, label: str, *shape: int) -> Floats:
    """Return standard normal values that the key and the label determine."""
    normal: Floats = ndtri(keystream.uniform(key, label, *shape))
    return normal
