"""This shows genuine cards in every position, size, light and background. None of them may be called a forgery."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from badgegate.errors import PhotoError
from badgegate.vision.geometry import LANDSCAPE, UPRIGHT
from badgegate.vision.qr import CAPACITY, qr_modules
from badgegate.vision.scan import find_codes
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.trials import Trial
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.progress import bar
from badgegate_trainer.simulate.capture import film, frames
from badgegate_trainer.simulate.conditions import HARD
from badgegate_trainer.simulate.printing import print_and_wear
from badgegate_trainer.simulate.shot import shots
from benchmarks.corridors.speed import backdrop
from benchmarks.people import portrait

_PRINTS = 4


def verdicts(signer: CardSigner, paths: list[Path], scenes: list[Path]) -> Counter[str]:
    found = bar(in_parallel(partial(_sweep, signer, scenes), enumerate(paths, 1)), len(paths), "Sweep")
    return Counter({"photo-mismatch": 0, **Counter(verdict for each in found for verdict in each)})


def _sweep(signer: CardSigner, scenes: list[Path], person: tuple[int, Path]) -> list[str]:
    (holder, path), rng, found = person, np.random.default_rng([8, person[0]]), []
    try:
        trial = Trial.issue(signer, portrait(path), holder, LANDSCAPE if holder % 3 else UPRIGHT)
    except PhotoError:
        return []
    card, scene = trial.card(portrait(path)), backdrop(scenes, holder)
    for _ in range(_PRINTS):
        printed = print_and_wear(card, HARD, rng)
        for behind in (scene, np.full_like(scene, 0.01), np.full_like(scene, 0.9)):
            # A card leaves the frame from about 1.2 on.
            place = {"x": rng.uniform(-2, 2), "y": rng.uniform(-2.5, 2.5), "span": rng.uniform(0.28, 0.9)}
            verdict = trial.verify(
                film(printed, behind, replace(next(shots(HARD, rng)), **place, stops=rng.uniform(-3, 1.7)), rng)
            )
            found.append(str(verdict.fault or verdict.reason))
    return found


def reads(count: int) -> dict[str, str]:
    """Return how often a full code reads in hard conditions, at each level of error correction."""
    lengths = {"M": 262, "L": CAPACITY}
    return {
        f"Level {level}": f"{sum(in_parallel(partial(_read, length), range(count)))} of {count}"
        for level, length in lengths.items()
    }


def _read(length: int, seed: int) -> bool:
    card = np.full((*LANDSCAPE.size[::-1], 3), 255, np.uint8)
    modules = qr_modules("".join(np.random.default_rng(seed).choice(list("ABCXYZ0189$%"), length)))
    card[LANDSCAPE.code.slices][modules.repeat(8, 0).repeat(8, 1)] = 0
    return bool(find_codes(next(frames(card, HARD, np.random.default_rng(seed)))))
