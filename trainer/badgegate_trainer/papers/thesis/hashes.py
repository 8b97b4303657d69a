"""This holds the thesis's protocol (section 3.1), and the stages and projections of which its hashes are made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.random import Generator

from badgegate.arrays import Floats, Grey, Indices
from badgegate.formats.model import NmfSettings
from badgegate.hashing.nmf import NmfNmf
from badgegate_trainer.papers.corpus import VERSIONS, Corpus
from badgegate_trainer.papers.distances import Distances, partners
from badgegate_trainer.papers.plan import key_for, keyed_normal, random_for
from badgegate_trainer.papers.thesis.attacks import attacked
from badgegate_trainer.training.opca import Scatter, oriented_components
from badgegate_trainer.training.recipe import SHRINKAGE

LENGTH, LONG = 32, 320
SQ, PCA, OPCA = "NMF-NMF-SQ", "NMF-NMF-PCA", "NMF-NMF-OPCA"
_AT_ONCE = 48
"""More images than this at once would outgrow the processor's cache."""


@dataclass(frozen=True)
class Trial:
    """This holds images, or what some stage has made of them. Each is one vector along the last axis."""

    clean: Floats
    """These are the training photos."""
    noisy: Floats
    """These are their attacked versions, as photos x versions x values."""
    original: Floats
    """Each pair has its I_i here, an attacked I_i in `genuine`, and an attacked I_j in `impostor`."""
    genuine: Floats
    impostor: Floats

    def through(self, stage: Callable[[Floats], Floats]) -> "Trial":
        """Return the trial after a stage, which takes rows and gives rows."""
        parts = (getattr(self, field.name) for field in fields(self))
        return Trial(*(_by_rows(stage, part) for part in parts))

    def projected(self, matrix: Floats) -> "Trial":
        return self.through(lambda rows: rows @ matrix)

    def untrained(self) -> "Trial":
        """Return the trial with only one training photo, which saves time for a hash that learns nothing."""
        return replace(self, clean=self.clean[:1], noisy=self.noisy[:1])

    def distances(self, matrix: Floats | None = None) -> Distances:
        """Return the Euclidean distances of the pairs, after a projection if one is given."""
        apart = (self.genuine - self.original, self.impostor - self.original)
        return Distances(*(np.linalg.norm(each if matrix is None else each @ matrix, axis=-1) for each in apart))

    @property
    def noise(self) -> Floats:
        """Return the difference vectors z of equation 3.10, as rows."""
        noise: Floats = (self.noisy - self.clean[:, None]).reshape(-1, self.clean.shape[-1])
        return noise


def trials(corpus: Corpus, attack: str, pairs: int, keys: int) -> Iterator[tuple[bytes, Trial]]:
    """Yield each key with a trial of pixels that has its share of the pairs.

    Every attack has the same keys and pairs.
    """
    clean, noisy, split = pixels(corpus.originals), pixels(attacked(corpus, attack)), corpus.training
    for number in range(keys):
        rng = random_for("pairs", number)
        own, other = (split + each for each in random_pairs(corpus.testing, pairs // keys, rng))
        versions = rng.integers(VERSIONS, size=len(own))
        tested = clean[own], noisy[own, versions], noisy[other, versions]
        yield key_for("thesis", number), Trial(clean[:split], noisy[:split], *tested)


def random_pairs(photos: int, count: int, rng: Generator) -> tuple[Indices, Indices]:
    own = rng.integers(photos, size=count)
    return own, partners(own, photos, rng)


def pixels(images: Grey) -> Floats:
    """Flatten images to values that are at most 1 and never zero, as the multiplicative updates need."""
    flat: Floats = (images.reshape(*images.shape[:-2], -1) + np.float32(1)) / 256
    return flat


class Stages:
    """This runs the library's NMF-NMF on rows of square images, all under one key."""

    def __init__(self, settings: NmfSettings, key: bytes, side: int, kind: type[NmfNmf] = NmfNmf) -> None:
        self._nmf, self._rows = kind(settings, key, [np.arange(side * side).reshape(side, side)]), settings.patch_size

    def __call__(self, images: Floats) -> Floats:
        return np.concatenate([self.second(self.first(part)) for part in _parts(images)])

    def first(self, images: Floats) -> Floats:
        return np.concatenate([self._nmf.first_stage(part.T).reshape(-1, len(part)).T for part in _parts(images)])

    def second(self, secondary: Floats) -> Floats:
        matrices = np.ascontiguousarray(secondary).reshape(len(secondary), 1, self._rows, -1)
        return self._nmf.second_stage(matrices)[:, 0]


def random_weights(key: bytes, features: int, length: int = LENGTH) -> Floats:
    """Return the Gaussian projection of statistics quantization (SQ). The thesis takes SQ no further than that."""
    return keyed_normal(key, "weights", length, features).T


def principal(trial: Trial, length: int = LENGTH) -> Floats:
    """Return the leading eigenvectors of C (equation 2.8), of which there are no more than training photos."""
    return np.linalg.svd(trial.clean - trial.clean.mean(axis=0), full_matrices=False).Vh[:length].T


def oriented(trial: Trial, length: int = LENGTH) -> tuple[Floats, Floats]:
    """Return OPCA's ratios of signal to noise, and its directions, which are scaled to unit noise."""
    C, noise = covariance(trial.clean), trial.noise
    # The thesis does not shrink R, and has vectors enough not to. With few, R is singular.
    shrinkage = 1e-6 if len(noise) >= 2 * len(C) else SHRINKAGE
    R = correlation(noise)
    return oriented_components(C, R + 1e-9 * R.trace() / len(R) * np.eye(len(R)), min(length, len(C)), shrinkage)


def covariance(rows: Floats) -> Floats:
    return _scatter(rows).covariance


def correlation(rows: Floats) -> Floats:
    return _scatter(rows).correlation


def _scatter(rows: Floats) -> Scatter:
    scatter = Scatter(rows.shape[-1])
    scatter.add(rows)
    return scatter


def _by_rows(stage: Callable[[Floats], Floats], vectors: Floats) -> Floats:
    return stage(vectors.reshape(-1, vectors.shape[-1])).reshape(*vectors.shape[:-1], -1)


def _parts(rows: Floats) -> list[Floats]:
    return [rows[start : start + _AT_ONCE] for start in range(0, len(rows), _AT_ONCE)]
