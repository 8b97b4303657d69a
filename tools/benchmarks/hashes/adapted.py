"""This measures how far the adapted forger gets against our hash, and against the peers at equal false rejects."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from msgspec import structs
from numpy.random import Generator
from PIL import Image

from badgegate.arrays import Colour, Floats
from badgegate.hashing.hasher import hasher_for
from badgegate.presentation import MOST_FRAMES
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import CROP_SIZE
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.trials import Trial, prints
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.progress import bar
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import NORMAL, Conditions
from badgegate_trainer.training.enrolment import enrol
from badgegate_trainer.training.recipe import Design
from badgegate_trainer.training.train import train
from badgegate_trainer.training.trained import Trained
from benchmarks.hashes import peers
from benchmarks.hashes.forger import Practice, forge, nearest_genuine, reach
from benchmarks.people import portrait

TRIES = 3
"""Each forgery is printed and shown this many times, and counts if the door opens once."""
_PATCHES = 260

Pair = tuple[Path, Path]
"""A pair is a holder and a donor."""


@dataclass(frozen=True)
class Best:
    """This is the forgery with the greatest reach that opened the door, or the holder's own portrait if none did."""

    reach: float
    portrait: Colour


def practice_site(design: Design, key: bytes) -> Trained:
    """Train the forger's own model.

    It keeps every direction of each pool and takes more patches, since the door may be looking at any of them.
    """
    pairs = zip(design.recipe.zones, design.zones, strict=True)
    zones = tuple(structs.replace(zone, directions=training.pool) for zone, training in pairs)
    recipe = structs.replace(design.recipe, zones=zones, nmf=structs.replace(design.recipe.nmf, patches=_PATCHES))
    return train(key, progress=bar, design=replace(design, recipe=recipe)).trained


def against_ours(signer: CardSigner, own: Trained, pairs: list[Pair]) -> list[Best]:
    """Return the best forgery of each pair against our hash. The forger practises on the model `own`."""
    return list(bar(in_parallel(partial(_against_ours, signer, own), enumerate(pairs, 1)), len(pairs), "Forger"))


def against_peer(name: str, limits: Floats, pairs: list[Pair]) -> list[Best]:
    """Return the best forgery of each pair against a peer, whose zones allow the Hamming distances `limits`."""
    return list(bar(in_parallel(partial(_against_peer, name, limits), enumerate(pairs, 1)), len(pairs), name))


def floor(pairs: list[Pair], conditions: Conditions) -> list[Best]:
    """Return the reach of a genuine card, in the one of 200 captures that is most like the donor."""
    return list(in_parallel(partial(_floor, conditions), enumerate(pairs, 1)))


def draw_sheet(pairs: list[Pair], found: list[Best], path: Path) -> None:
    """Draw each holder, above the forgery, above the donor."""
    columns = [
        (portrait(holder), best.portrait, portrait(donor)) for (holder, donor), best in zip(pairs, found, strict=True)
    ]
    small = [
        np.vstack([cv2.resize(each, CROP_SIZE, interpolation=cv2.INTER_AREA) for each in column]) for column in columns
    ]
    Image.fromarray(np.hstack(small)).save(path)


def _against_ours(signer: CardSigner, own: Trained, job: tuple[int, Pair]) -> Best:
    (holder, donor), rng = map(portrait, job[1]), np.random.default_rng([5, job[0]])
    hasher = hasher_for(own.model)
    enrolment = enrol(holder, hasher, rng)
    # The card's tolerances are public, and any ordinary site tells the forger how many spreads wide they are.
    ordinary = enrol(holder, hasher_for(signer.trained.model), rng)
    limits = enrolment.spread * ordinary.limits(signer.trained.calibration) / ordinary.spread
    practice = Practice(hasher.vector, enrolment.centre, hasher.quantizer.by_zone, limits)
    return _best(holder, donor, practice, Trial.issue(signer, holder, job[0]).opens_to_crops, rng)


def _against_peer(name: str, limits: Floats, job: tuple[int, Pair]) -> Best:
    (holder, donor), rng = map(portrait, job[1]), np.random.default_rng([5, job[0]])
    reference, vector = peers.bits(name, Crop.of(holder)), partial(peers.soft, name)

    def opens(captures: Iterable[Crop]) -> bool:
        return any(
            ((peers.bits(name, each) != reference).sum(axis=1) <= limits).all()
            for each in islice(captures, MOST_FRAMES)
        )

    # Two unit vectors differ in a share of their signs that is their angle over pi.
    allowed = 2 - 2 * np.cos(np.pi * limits / reference.shape[1])
    by_zone = np.repeat(np.eye(len(limits)), reference.shape[1], axis=0)
    return _best(holder, donor, Practice(vector, vector(Crop.of(holder)), by_zone, allowed), opens, rng)


def _best(
    holder: Colour, donor: Colour, practice: Practice, opens: Callable[[Iterable[Crop]], bool], rng: Generator
) -> Best:
    made = [(reach(each.printed, holder, donor), each) for each in forge(holder, donor, practice, rng)]
    for far, forgery in sorted(made, key=lambda each: -each[0]):
        if any(opens(crops(forgery.seen, NORMAL, rng)) for _ in range(TRIES)):
            return Best(far, forgery.printed)
    return Best(0, holder)


def _floor(conditions: Conditions, job: tuple[int, Pair]) -> Best:
    (holder, donor), rng = map(portrait, job[1]), np.random.default_rng([6, job[0]])
    nearest = nearest_genuine(holder, donor, prints(holder, conditions, rng, 200))
    return Best(reach(nearest, holder, donor), nearest)
