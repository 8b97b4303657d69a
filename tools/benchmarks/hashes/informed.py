"""This measures how often a forger who has read the source gets in, with changes that take no search."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from badgegate.arrays import Colour, Floats
from badgegate.hashing.hasher import hasher_for
from badgegate.vision.crop import Crop
from badgegate.vision.pixels import to_grey
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.rates import Rate, rate
from badgegate_trainer.evaluation.trials import Trial
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.progress import bar
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import NORMAL
from badgegate_trainer.simulate.forgeries import RECOLOURINGS, aligned, morph
from benchmarks.hashes.first_model import imitation
from benchmarks.people import portrait

_ALIKE_DONORS = 5
"""This many donors are aligned, and then the most alike of them is taken."""


def try_people(signer: CardSigner, paths: list[Path], donors: int, prints: int) -> dict[str, Rate]:
    """Imitate each person with `donors` of the others, and show `prints` prints of each other kind of forgery."""
    faces = np.array([_face(signer, portrait(path)) for path in paths])
    work = partial(_try_person, signer, paths, np.argsort(-faces @ faces.T), donors, prints)
    results = list(bar(in_parallel(work, range(len(paths))), len(paths), "Informed forgeries"))
    return {kind: rate([each[kind] for each in results]) for kind in results[0]}


def _try_person(
    signer: CardSigner, paths: list[Path], by_similarity: Floats, donors: int, prints: int, person: int
) -> dict[str, list[bool]]:
    holder, rng, opened = portrait(paths[person]), np.random.default_rng([4, person]), defaultdict(list)
    trial, own = Trial.issue(signer, holder, 1 + person), _face(signer, holder)
    alike = [aligned(holder, portrait(paths[other])) for other in by_similarity[person, 1 : 1 + _ALIKE_DONORS]]
    forgeries = [(kind, recolour(holder)) for kind, recolour in RECOLOURINGS.items()]
    forgeries.append(("printed in grey", np.dstack([to_grey(holder)] * 3)))
    forgeries.append(
        ("morph with the most alike", morph(holder, max(alike, key=lambda each: _face(signer, each) @ own)))
    )
    others = (portrait(paths[(person + 1 + step) % len(paths)]) for step in range(donors))
    for kind, forgery in forgeries * prints + [
        ("made for the first model", imitation(holder, each)) for each in others
    ]:
        opened[kind].append(trial.opens_to_crops(crops(forgery, NORMAL, rng)))
    return opened


def _face(signer: CardSigner, picture: Colour) -> Floats:
    hasher = hasher_for(signer.trained.model)
    face: Floats = hasher.vector(Crop.of(picture))[: hasher.model.recipe.zones[0].directions]
    return face
