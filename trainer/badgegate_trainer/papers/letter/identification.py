"""This repeats the letter's comparison of quantizers (figure 2), with the door's own beside them."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from badgegate.arrays import Floats
from badgegate.formats.credential import Claims
from badgegate.formats.model import Model, Recipe
from badgegate.hashing.hasher import hasher_for
from badgegate.hashing.quantizer import Quantizer
from badgegate.vision.crop import Crop
from badgegate.vision.pixels import to_grey
from badgegate_trainer.evaluation.findings import Figure, Section
from badgegate_trainer.papers.corpus import Photo, square
from badgegate_trainer.papers.distances import Distances, curves, error_table, partners, pooled, superiority
from badgegate_trainer.papers.letter.features import ASSUMED, gabor, radon
from badgegate_trainer.papers.letter.manipulations import MANIPULATIONS, SIDE
from badgegate_trainer.papers.letter.quantizers import FEATURES, QUANTIZERS, hamming, normalised
from badgegate_trainer.papers.plan import Plan, key_for, keyed_normal, random_for

KINDS = ("Radon", "random Gabor", "the door's features")
_DOOR, _NONE = "the door's", "unquantized"
_TUNING_ONE_IN = 5


def features_of(model: Model, job: tuple[int, Photo]) -> Floats:
    """Return a photo's features, as kinds x versions x features. The original comes before its manipulations."""
    number, photo = job
    image, rng, hasher = square(to_grey(photo.portrait()), SIDE), random_for("table 1", number), hasher_for(model)
    versions = [image, *(manipulate(image, rng) for manipulate in MANIPULATIONS.values())]
    kinds = (radon, gabor, lambda version: hasher.vector(Crop.of(version))[:FEATURES])
    return np.array([[kind(version) for version in versions] for kind in kinds])


def tuning_photos(tested: int) -> int:
    """Return how many more photos are needed to set the width of the door's cells. The others' are fixed."""
    return tested // _TUNING_ONE_IN


def identification(tuning: Floats, tested: Floats, recipe: Recipe, plan: Plan) -> Section:
    """Report each quantizer's errors. Both arrays are photos x kinds x versions x features."""
    photos, results, tables = np.arange(len(tested)), {}, []
    shares, others = np.array_split(photos, plan.keys), partners(photos, len(photos), random_for("letter"))
    for index, kind in enumerate(KINDS):
        runs = []
        for number, share in enumerate(shares):
            own, other = tested[share, index], tested[others[share], index]
            runs.append(_compare(tuning[:, index], own, other, recipe, key_for("letter", number)))
        results[kind] = pooled(runs)
        tables.append(error_table(f"by manipulation: {kind}", "Manipulation", _by_manipulation(results[kind])))
    published = [results[kind] for kind in KINDS[:2]]
    return Section(
        "The ANN quantizer against the others",
        f"{len(tested):,} portraits, enlarged to {SIDE} x {SIDE}, each under the five manipulations of table 1 and "
        f"against another portrait under the same. {ASSUMED} The door's features are {FEATURES} values of its face "
        "zone. For the letter's quantizers each image's features are stretched over [-16, 16), cell numbers are kept "
        "modulo their range in plain binary, and the distance is the normalised Hamming distance: 160 bits for ANN and "
        f"scalar, 110 for the lattice, whose dither covers one cell. The door's quantizer stores "
        f"{recipe.bits * FEATURES} bits of features scaled to unit length, with one cell width that is set "
        f"on {len(tuning):,} other photos.",
        [
            superiority(
                "Letter, figure 2",
                f"ANN beats the {other} quantizer, on Radon and on random Gabor features.",
                [(row["ANN"], row[other]) for row in published],
                len(tested),
            )
            for other in ("scalar", "D4 lattice")
        ],
        [error_table("under all five manipulations", "Features", results), *tables],
        [Figure("ROC curves (figure 2)", [curves(kind, row) for kind, row in results.items()])],
    )


def _compare(tuning: Floats, own: Floats, others: Floats, recipe: Recipe, key: bytes) -> dict[str, Distances]:
    """Return each quantizer's distances, as photos x manipulations. Each array is photos x versions x features."""
    sides = own[:, :1], own[:, 1:], others[:, 1:]
    found = {}
    for name, quantize in QUANTIZERS.items():
        stored, *seen = (quantize(normalised(side), key) for side in sides)
        found[name] = Distances(*(hamming(stored, each) for each in seen))

    rotation = np.linalg.qr(keyed_normal(key, "rotation", FEATURES, FEATURES))[0]
    known, original, *vectors = (_unit(side) @ rotation for side in (tuning, *sides))
    found[_DOOR] = _at_a_door(known, original[:, 0], vectors, recipe, key)
    found[_NONE] = Distances(*(np.linalg.norm(each - original, axis=-1) for each in vectors))
    return found


def _at_a_door(tuning: Floats, originals: Floats, seen: list[Floats], recipe: Recipe, key: bytes) -> Distances:
    """Return the distances under the door's quantizer, with a limit that 95% of the tuning manipulations keep."""
    quantizer = Quantizer(replace(recipe, zones=(replace(recipe.zones[0], directions=FEATURES),)), key)
    limit = np.quantile(((tuning[:, 1:] - tuning[:, :1]) ** 2).sum(axis=-1), [0.95])
    distances = []
    for holder, original in enumerate(originals):
        claims = Claims(0, 0, 0, holder, 0, 0, 0, b"", quantizer.tolerances(limit))
        claims = replace(claims, hash=quantizer.quantize(original, claims))
        distances.append([quantizer.distances(each[holder], claims)[:, 0] for each in seen])
    return Distances(*np.swapaxes(distances, 0, 1))


def _unit(features: Floats) -> Floats:
    unit: Floats = features / (np.linalg.norm(features, axis=-1, keepdims=True) + 1e-12)
    return unit


def _by_manipulation(found: Mapping[str, Distances]) -> dict[str, dict[str, Distances]]:
    return {
        manipulation: {name: Distances(each.genuine[:, index], each.forged[:, index]) for name, each in found.items()}
        for index, manipulation in enumerate(MANIPULATIONS)
    }
