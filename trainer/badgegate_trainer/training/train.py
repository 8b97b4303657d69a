"""Learns a model: the projection from most of the pictures, and then the threshold from the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from badgegate.arrays import Colour, Floats, Grey
from badgegate.errors import PhotoError
from badgegate.formats.model import Model
from badgegate.hashing import keystream
from badgegate.hashing.hasher import Features, Hasher, hasher_for
from badgegate.vision.geometry import CROP_SIZE
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.photos.portrait import portrait_from, tone_for_print
from badgegate_trainer.progress import Progress, silent
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.portraits import draw_portrait
from badgegate_trainer.training.enrolment import enrol, squared_distances
from badgegate_trainer.training.grain import NO_GRAIN
from badgegate_trainer.training.graph import projection_graph
from badgegate_trainer.training.opca import Scatter, oriented_components
from badgegate_trainer.training.recipe import MARGINS, RECIPE, SHRINKAGE, TYPICAL_SPREAD, WIDEST
from badgegate_trainer.training.trained import Calibration, Trained

PICTURES = 2000
"""Drawn portraits make up the number if there are fewer photos."""
_GRAIN_SHIFT = 12
_HELD_OUT_ONE_IN = 20
_TRIALS = 20
_EXPONENT = 0.5
"""Below 1, a card's limit leans towards a typical card's, since a few captures measure its spread only roughly."""

_Picture = tuple[int, Path | None]
"""The seed of its simulation, and its photo unless it is drawn."""


@dataclass(frozen=True)
class Training:
    trained: Trained
    unusable: list[str]
    """Why each photo that was left out was."""


def train(
    key: bytes,
    photos: Sequence[Path] = (),
    pictures: int = PICTURES,
    progress: Progress = silent,
    grains: Sequence[Grey] = (),
) -> Training:
    """The same key, photos and grains give the same model. `grain.grain` says what a grain is."""
    sources = [*photos, *[None] * (pictures - len(photos))]
    seed = int(keystream.uniform(key, "simulation", 1)[0] * 2**23) << 32
    everything = [(seed + number, source) for number, source in enumerate(sources)]
    held_out = everything[_HELD_OUT_ONE_IN - 1 :: _HELD_OUT_ONE_IN]
    del everything[_HELD_OUT_ONE_IN - 1 :: _HELD_OUT_ONE_IN]
    unusable: list[str] = []

    def gather(
        work: Callable[[Colour, Generator], Floats], chosen: list[_Picture], size: int, label: str
    ) -> Iterator[Floats]:
        batches = [chosen[start : start + size] for start in range(0, len(chosen), size)]
        for rows, problems in progress(in_parallel(partial(_batch, work), batches), len(batches), label):
            unusable.extend(problems)
            yield rows

    with threadpool_limits(1):  # The workers have the cores, and BLAS's threads would spin as they wait for one.
        model = _learn(key, gather(partial(capture_features, key, grains), everything, 40, "Learning the projection"))
    ratios = np.concatenate(list(gather(partial(_trials, model), held_out, 4, "Setting the threshold  ")))
    factors = np.array(MARGINS) * np.quantile(ratios, 0.95, axis=(0, 1)) * np.array(TYPICAL_SPREAD) ** (1 - _EXPONENT)
    return Training(Trained(model, Calibration(tuple(factors.tolist()), _EXPONENT, WIDEST)), unusable)


def _learn(key: bytes, batches: Iterable[Floats]) -> Model:
    """Each batch is pictures x captures x zones x features."""
    signal: list[Scatter] = []
    noise: list[Scatter] = []
    for batch in batches:
        if not signal:
            signal, noise = ([Scatter(batch.shape[-1]) for _ in RECIPE.zones] for _ in range(2))
        centres = batch.mean(axis=1, keepdims=True)
        for zone in range(len(RECIPE.zones)):
            signal[zone].add(centres[:, :, zone])
            noise[zone].add((batch - centres)[:, :, zone])
    matrices = [
        oriented_components(C.covariance, R.correlation, zone.directions, SHRINKAGE)[1]
        @ _orthonormal(key, zone.name, zone.directions)
        for zone, C, R in zip(RECIPE.zones, signal, noise, strict=True)
    ]
    model = Model(RECIPE, key, projection_graph([C.mean for C in signal], matrices), ())
    return replace(model, known_answer=tuple(Hasher(model).answer().tolist()))


def _orthonormal(key: bytes, name: str, size: int) -> Floats:
    """The quantizer's `a`. It shares the signal evenly among the cells, so that no direction wraps early."""
    return np.linalg.qr(keystream.uniform(key, f"rotation {name}", size, size) - 0.5)[0]


def _batch(work: Callable[[Colour, Generator], Floats], pictures: list[_Picture]) -> tuple[Floats, list[str]]:
    """A drawn portrait stands in for a photo that cannot be used."""
    rows, problems = [], []
    for seed, photo in pictures:
        rng, portrait = np.random.default_rng(seed), None
        if photo:
            try:
                portrait = portrait_from(photo)
            except PhotoError as error:
                problems.append(str(error))
        rows.append(work(tone_for_print(draw_portrait(rng)) if portrait is None else portrait, rng))
    return np.array(rows), problems


def capture_features(key: bytes, grains: Sequence[Grey], portrait: Colour, rng: Generator) -> Floats:
    """Captures x zones x features. The picture itself stands for the best printer and camera that there are."""
    captures = [next(crops(portrait, conditions, rng)) for conditions in (NORMAL, HARD, HARD)]
    captures.insert(0, cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY))
    if grains:
        captures += [_grained(each, grains, rng) for each in (captures[0], *captures[:2])]
    features = _features_under(key)
    return np.array([features(capture) for capture in captures])


def _grained(picture: Grey, grains: Sequence[Grey], rng: Generator) -> Grey:
    """Shifted, since a halftone falls elsewhere on every print; never turned, since a printer keeps its angles."""
    grain = grains[int(rng.integers(len(grains)))]
    shifted = np.roll(grain, rng.integers(-_GRAIN_SHIFT, _GRAIN_SHIFT + 1, 2), axis=(0, 1))
    return cv2.multiply(cv2.resize(picture, CROP_SIZE, interpolation=cv2.INTER_AREA), shifted, scale=1 / NO_GRAIN)


def _trials(model: Model, portrait: Colour, rng: Generator) -> Floats:
    """Trials x zones: the distances of fresh normal captures, as multiples of the spread that enrolment found."""
    hasher = hasher_for(model)
    enrolment = enrol(portrait, hasher, rng)
    vectors = np.array([hasher.vector(next(crops(portrait, NORMAL, rng))) for _ in range(_TRIALS)])
    return squared_distances(vectors, enrolment.centre, hasher) / enrolment.spread


@lru_cache(maxsize=1)
def _features_under(key: bytes) -> Features:
    return Features(RECIPE, key)
