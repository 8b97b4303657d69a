"""This issues cards and prints them, genuine and forged, for the experiments on the door's hash."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from badgegate.arrays import Floats, Grey
from badgegate.errors import PhotoError
from badgegate.formats.credential import Claims
from badgegate.formats.model import Recipe
from badgegate.hashing.hasher import hasher_for
from badgegate.hashing.zones import Atlas
from badgegate.policy import EVERYONE
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import LANDSCAPE, PORTRAIT_SIZE, Box
from badgegate.vision.pixels import to_grey
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation import trials
from badgegate_trainer.evaluation.trials import NOW, prints
from badgegate_trainer.papers.corpus import Photo, square
from badgegate_trainer.papers.plan import random_for
from badgegate_trainer.papers.thesis.hashes import pixels
from badgegate_trainer.simulate.conditions import CONDITIONS, HARD, NORMAL
from badgegate_trainer.simulate.forgeries import FORGERIES
from badgegate_trainer.training.enrolment import enrol

GENUINE_PRINTS, FORGED_PRINTS = 10, 2
"""These count a card's genuine prints in each condition, and the prints of each kind of forgery of it."""
FALSE_REJECTS = 0.01
"""The experiments allow this share of genuine prints to be refused."""


@dataclass(frozen=True)
class Card:
    """This holds a card as `issue` makes it, and the prints that are shown under its code: genuine, then forged."""

    claims: Claims
    centre: Floats
    vectors: Floats
    judged: Floats
    """The verifier gives the prints these distances."""
    views: Floats
    """The shape is images x 3 x pixels, as `_views` gives it. The photo comes first, and then each print."""


def try_card(signer: CardSigner, side: int, job: tuple[int, Photo, Photo]) -> Card | None:
    """Issue a card, and print it and its forgeries. Return None if the portrait would be refused at issue."""
    number, photo, donor_photo = job
    portrait, donor, rng = photo.portrait(), donor_photo.portrait(), random_for("card", number)
    hasher, calibration = hasher_for(signer.trained.model), signer.trained.calibration
    enrolment = enrol(portrait, hasher, rng)
    try:
        claims = enrolment.completed(
            signer.claims(LANDSCAPE.number, number, NOW, 2 * NOW, EVERYONE), hasher, calibration
        )
    except PhotoError:
        return None
    shown = [crop for conditions in CONDITIONS.values() for crop in prints(portrait, conditions, rng, GENUINE_PRINTS)]
    for forge in FORGERIES.values():
        shown += prints(forge(portrait, donor), NORMAL, rng, FORGED_PRINTS)
    vectors = np.array([hasher.vector(each) for each in shown])
    judged = trials.Trial(signer, claims).distances(shown).max(axis=1)
    views = _views([to_grey(portrait), *(each.grey for each in shown)], hasher.model.recipe, side)
    return Card(claims, enrolment.centre, vectors, judged, views)


def training_views(recipe: Recipe, side: int, job: tuple[int, Photo]) -> Floats:
    """Return the views of a training photo and of three prints of it."""
    portrait, rng = job[1].portrait(), random_for("views", job[0])
    shown = [*prints(portrait, NORMAL, rng, 1), *prints(portrait, HARD, rng, 2)]
    return _views([to_grey(portrait), *(each.grey for each in shown)], recipe, side)


def _views(images: Sequence[Grey], recipe: Recipe, side: int) -> Floats:
    """Return images x 3 x pixels: the whole portrait, the door's first zone, and that zone once normalised."""
    zone = recipe.zones[0]
    view = replace(recipe.views[zone.view], box=zone.box, size=(side, side))
    atlas = Atlas(replace(recipe, views=(view,), zones=(replace(zone, view=0),)))

    def face(image: Grey) -> Grey:
        return image[Box(*(length * image.shape[1] / PORTRAIT_SIZE[0] for length in zone.box)).slices]

    return np.array(
        [[pixels(square(each, side)), pixels(square(face(each), side)), atlas(Crop.of(each))] for each in images]
    )
