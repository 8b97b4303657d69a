"""This measures how often a forgery opens the door, and how the peers would do on the same crops."""

from collections import defaultdict
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from badgegate.arrays import Floats
from badgegate.errors import PhotoError
from badgegate.formats.credential import Claims
from badgegate.hashing.hasher import hasher_for
from badgegate.vision.crop import Crop
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.rates import Rate, rate
from badgegate_trainer.evaluation.trials import DISGUISES, Trial, prints
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.progress import bar
from badgegate_trainer.simulate.capture import crops, frames
from badgegate_trainer.simulate.conditions import NORMAL
from badgegate_trainer.simulate.forgeries import FORGERIES
from benchmarks.hashes import peers
from benchmarks.people import portrait

KINDS = [kind for kind in FORGERIES if kind != "other person"]
_ALSO_DISGUISED = ("face swap", "hybrid", "surround")

Results = dict[tuple[str, str], Floats]
"""Each measure and kind has people x trials. "opens" is a presentation; "ours" and "peers" are a frame's distances."""


def try_studio(signer: CardSigner, studio: list[list[Path]], donors: int, filmed: int, thorough: bool) -> Results:
    """Forge each person with `donors` of the others, and show `filmed` of the kinds as whole frames too.

    The disguises take turns, unless it is to be `thorough`.
    """
    work, people = partial(_try_person, signer, studio, donors, filmed, thorough), range(len(studio[0]))
    results = list(bar(in_parallel(work, people), len(people), "Forgeries"))
    return {key: np.array([each[key] for each in results]) for key in results[0]}


def other_people(signer: CardSigner, paths: list[Path]) -> tuple[Rate, float]:
    """Judge everyone's capture under everyone else's code. Return how many match, and the least distance."""
    signed = in_parallel(partial(_issue_and_capture, signer), enumerate(paths, 1))
    cards = [each for each in bar(signed, len(paths), "Other people") if each]
    quantizer, vectors = hasher_for(signer.trained.model).quantizer, np.array([vector for _, vector in cards])
    distances = np.array([quantizer.distances(vectors, claims).max(axis=1) for claims, _ in cards])
    others = ~np.eye(len(cards), dtype=bool)
    return rate(distances <= 1, others), float(distances[others].min())


def _issue_and_capture(signer: CardSigner, person: tuple[int, Path]) -> tuple[Claims, Floats] | None:
    holder, path = person
    try:
        claims = Trial.issue(signer, portrait(path), holder).claims
    except PhotoError:
        return None
    capture = next(crops(portrait(path), NORMAL, np.random.default_rng([2, holder])))
    return claims, hasher_for(signer.trained.model).vector(capture)


def _try_person(
    signer: CardSigner, studio: list[list[Path]], donors: int, filmed: int, thorough: bool, person: int
) -> Results:
    rng, found = np.random.default_rng([3, person]), defaultdict[tuple[str, str], list[object]](list)
    faces = [portrait(paths[person]) for paths in studio]
    trials = [Trial.issue(signer, face, 1 + 2 * person + number) for number, face in enumerate(faces)]
    references = [peers.fingerprint(Crop.of(face)) for face in faces]

    def measure(kind: str, expression: int, crop: Crop) -> None:
        found["ours", kind].append(trials[expression].distances([crop]).max())
        found["peers", kind].append(peers.hamming(references[expression], crop))

    for step in range(donors):
        expression, others = step % 2, len(studio[0])
        trial, face, donor = trials[expression], faces[expression], studio[expression][(person + 1 + step) % others]
        disguises = list(DISGUISES.items()) if thorough else [list(DISGUISES.items())[step % len(DISGUISES)]]
        for crop in prints(face, NORMAL, rng, 2):
            measure("genuine", expression, crop)
        for number, kind in enumerate(KINDS):
            forgery = FORGERIES[kind](face, portrait(donor))
            captures = crops(forgery, NORMAL, rng)
            measure(kind, expression, first := next(captures))
            found["opens", kind].append(trial.opens_to_crops(chain([first], captures)))
            for name, disguise in disguises if kind in _ALSO_DISGUISED else ():
                found["opens", f"{kind}, {name}"].append(
                    trial.opens_to_crops(crops(disguise(forgery, rng), NORMAL, rng))
                )
            if step == number % donors and number >= len(KINDS) - filmed:
                found["opens", f"{kind}, whole frames"].append(
                    trial.opens_to_frames(frames(trial.card(forgery), NORMAL, rng))
                )
    return {key: np.array(values) for key, values in found.items()}
