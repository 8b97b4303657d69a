"""This learns a model: the projection from most of the pictures, and then the limits from the others."""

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
from badgegate.formats.model import Model, Recipe
from badgegate.hashing import keystream
from badgegate.hashing.hasher import Features, Hasher, hasher_for
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import CROP_SIZE
from badgegate_trainer.parallel import batched, in_parallel
from badgegate_trainer.photos.portrait import portrait_from, tone_for_print
from badgegate_trainer.progress import Progress, silent
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.portraits import draw_portrait
from badgegate_trainer.training.enrolment import enrol, squared_distances
from badgegate_trainer.training.grain import NO_GRAIN, tinted
from badgegate_trainer.training.graph import projection_graph
from badgegate_trainer.training.opca import Scatter, oriented_components
from badgegate_trainer.training.recipe import DESIGN, RECIPE, SHRINKAGE, Design
from badgegate_trainer.training.trained import Calibration, Trained

PICTURES = 2000
"""Drawn portraits make up the number if there are fewer photos."""
_GRAIN_SHIFT = 12
_HELD_OUT_ONE_IN = 20
_NUDGE = 0.1
_TRIALS = 20

_Picture = tuple[int, Path | None]
"""A picture is the seed of its simulation, and its photo unless it is drawn."""


@dataclass(frozen=True)
class Training:
    trained: Trained
    unusable: list[str]
    """Each says why a photo was left out."""


def train(
    key: bytes,
    photos: Sequence[Path] = (),
    pictures: int = PICTURES,
    progress: Progress = silent,
    grains: Sequence[Grey] = (),
    tints: Sequence[Floats] = (),
    design: Design = DESIGN,
) -> Training:
    """Train a model. The same arguments give the same one. `grains` and `tints` come from the module `grain`."""
    sources = [*photos, *[None] * (pictures - len(photos))]
    seed = int(keystream.uniform(key, "simulation", 1)[0] * 2**23) << 32
    everything = [(seed + number, source) for number, source in enumerate(sources)]
    held_out = everything[_HELD_OUT_ONE_IN - 1 :: _HELD_OUT_ONE_IN]
    del everything[_HELD_OUT_ONE_IN - 1 :: _HELD_OUT_ONE_IN]
    unusable: list[str] = []

    def gather(
        work: Callable[[Colour, Generator], Floats], chosen: list[_Picture], size: int, label: str
    ) -> Iterator[Floats]:
        batches = batched(chosen, size)
        for rows, problems in progress(in_parallel(partial(_batch, work), batches), len(batches), label):
            unusable.extend(problems)
            yield rows

    with threadpool_limits(1):  # The workers have the cores, and BLAS's threads would spin as they wait for one.
        features = partial(capture_features, key, grains, tints=tints, recipe=design.recipe)
        model = _learn(key, design, gather(features, everything, 40, "Learning the projection"))
    ratios = np.concatenate(list(gather(partial(_trials, model), held_out, 4, "Setting the threshold  ")))
    return Training(Trained(model, _calibration(design, ratios)), unusable)


def _calibration(design: Design, ratios: Floats) -> Calibration:
    usual = np.quantile(ratios, 0.95, axis=(0, 1)).tolist()
    factors = (
        zone.margin * ratio * zone.typical_spread ** (1 - design.exponent)
        for zone, ratio in zip(design.zones, usual, strict=True)
    )
    return Calibration(tuple(factors), design.exponent, tuple(zone.widest for zone in design.zones))


def _learn(key: bytes, design: Design, batches: Iterable[Floats]) -> Model:
    """Learn the projection from batches of features, each of pictures x captures x zones x features."""
    recipe = design.recipe
    signal: list[Scatter] = []
    noise: list[Scatter] = []
    for batch in batches:
        if not signal:
            signal, noise = ([Scatter(batch.shape[-1]) for _ in recipe.zones] for _ in range(2))
        centres = batch.mean(axis=1, keepdims=True)
        for zone in range(len(recipe.zones)):
            signal[zone].add(centres[:, :, zone])
            noise[zone].add((batch - centres)[:, :, zone])
    matrices = [
        oriented_components(C.covariance, R.correlation + training.noise**2 * white, training.pool, SHRINKAGE)[1]
        @ _mixtures(key, zone.name, training.pool, zone.directions)
        for zone, training, C, R, white in zip(
            recipe.zones, design.zones, signal, noise, _white_noise(Features(recipe, key)), strict=True
        )
    ]
    unit = [kind == "detail" for kind in recipe.kinds]
    model = Model(recipe, key, projection_graph([C.mean for C in signal], matrices, unit), ())
    return replace(model, known_answer=tuple(Hasher(model).answer().tolist()))


def _white_noise(features: Features) -> Floats:
    """Return the covariance of each zone's features under noise of variance 1 on every value of a plain view."""
    plain = np.ones(max(zone.max() for zone in features.atlas.zones) + 1, np.float32)
    nudged = (plain + _NUDGE * (np.arange(len(plain)) == place) for place in range(len(plain)))
    slopes = (np.array([features.nmf(each.astype(np.float32)) for each in nudged]) - features.nmf(plain)) / _NUDGE
    covariances: Floats = slopes.transpose(1, 2, 0) @ slopes.transpose(1, 0, 2)
    return covariances


def _mixtures(key: bytes, name: str, pool: int, directions: int) -> Floats:
    """Return the quantizer's `a`, whose orthogonal columns share the signal evenly, so that no cell wraps early.

    They are scaled down so that a zone without a unit vector still has limits that a tolerance byte can hold.
    """
    columns: Floats = np.linalg.qr(keystream.uniform(key, f"rotation {name}", pool, directions) - 0.5)[0]
    return columns / directions


def _batch(work: Callable[[Colour, Generator], Floats], pictures: Sequence[_Picture]) -> tuple[Floats, list[str]]:
    """Return `work` for each picture, and why any photo could not be used. A drawn portrait stands in for those."""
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


def capture_features(
    key: bytes,
    grains: Sequence[Grey],
    portrait: Colour,
    rng: Generator,
    tints: Sequence[Floats] = (),
    recipe: Recipe = RECIPE,
) -> Floats:
    """Return captures x zones x features. One capture is the picture itself, as if from a perfect printer."""
    captures = [next(crops(portrait, conditions, rng)) for conditions in (NORMAL, HARD, HARD)]
    captures.insert(0, Crop.of(portrait))
    if grains:
        captures += [_grained(each, grains, rng) for each in (captures[0], *captures[:2])]
    if tints:
        captures.append(tinted(portrait, tints[int(rng.integers(len(tints)))]))
    features = _features_under(recipe, key)
    return np.array([features(capture) for capture in captures])


def _grained(crop: Crop, grains: Sequence[Grey], rng: Generator) -> Crop:
    """Return the crop with one of the grains laid over it.

    The grain is shifted, since a halftone falls elsewhere on every print, but never turned, since a printer keeps its
    angles.
    """
    grain = grains[int(rng.integers(len(grains)))]
    shifted = np.roll(grain, rng.integers(-_GRAIN_SHIFT, _GRAIN_SHIFT + 1, 2), axis=(0, 1))
    grey = cv2.resize(crop.grey, CROP_SIZE, interpolation=cv2.INTER_AREA)
    return Crop(cv2.multiply(grey, shifted, scale=1 / NO_GRAIN), crop.colour, crop.paper)


def _trials(model: Model, portrait: Colour, rng: Generator) -> Floats:
    """Return the distances of new normal captures, as trials x zones, in multiples of the spread at enrolment."""
    hasher = hasher_for(model)
    enrolment = enrol(portrait, hasher, rng)
    vectors = np.array([hasher.vector(next(crops(portrait, NORMAL, rng))) for _ in range(_TRIALS)])
    return squared_distances(vectors, enrolment.centre, hasher) / enrolment.spread


@lru_cache(maxsize=1)
def _features_under(recipe: Recipe, key: bytes) -> Features:
    return Features(recipe, key)
