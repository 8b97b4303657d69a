"""This measures how often the holder of a genuine card is turned away."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.errors import PhotoError
from badgegate.reasons import Reason
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import UPRIGHT
from badgegate.vision.images import decode_colour
from badgegate.vision.pixels import LUMA
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.rates import Rate, rate
from badgegate_trainer.evaluation.trials import Trial, prints
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.progress import bar
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from benchmarks.people import portrait, skin_tone

_HARD_PRINTS = 3


@dataclass(frozen=True)
class Outcome:
    tone: float
    reasons: list[Reason]
    """Each is the verdict on one normal frame of a separate print."""
    normal: bool
    hard: list[bool]
    upright: list[bool]
    """These are hard presentations of an upright card, all of which fail if it is refused at issue."""
    crops_rejected: list[bool]


def try_people(signer: CardSigner, paths: list[Path], count: int, label: str) -> list[Outcome]:
    """Return the outcome for each person whose portrait is not refused at issue."""
    outcomes = in_parallel(partial(_try_person, signer, count), enumerate(paths, 1))
    return [each for each in bar(outcomes, len(paths), label) if each]


def acceptance(outcomes: list[Outcome]) -> dict[str, Rate]:
    reasons = np.array([each.reasons for each in outcomes])
    return {
        "normal frames whose code reads": rate(reasons == Reason.OK, reasons != Reason.NO_CARD),
        "normal presentations": rate([each.normal for each in outcomes]),
        "hard presentations": rate([each.hard for each in outcomes]),
        "hard presentations, upright": rate([each.upright for each in outcomes]),
    }


def false_rejects_by_tone(outcomes: list[Outcome]) -> dict[str, Rate]:
    ordered, quarter, rates = sorted(outcomes, key=lambda each: each.tone), len(outcomes) // 4, {}
    for name, part in (("darkest", ordered[:quarter]), ("lightest", ordered[-quarter:])):
        reasons = np.array([each.reasons for each in part])
        rates[f"{name} quarter, frames"] = rate(reasons != Reason.OK, reasons != Reason.NO_CARD)
        rates[f"{name} quarter, crops"] = rate([each.crops_rejected for each in part])
    return rates


def real_prints(signer: CardSigner, originals: list[Path]) -> list[float]:
    """Return the distance of each capture of a real print."""
    distances: list[float] = []
    for holder, original in enumerate(originals, 1):
        captures = [_with_paper(path, original) for path in sorted(original.parent.glob("capture-*.png"))]
        distances += Trial.issue(signer, portrait(original), holder).distances(captures).max(axis=1).tolist()
    return distances


def _with_paper(capture: Path, original: Path) -> Crop:
    """Return a capture as a crop. It shows no bare paper, so that is estimated from the original's lightest 5%."""
    seen = decode_colour(capture.read_bytes())
    issued = cv2.resize(portrait(original), seen.shape[1::-1], interpolation=cv2.INTER_AREA)
    lightest = issued @ LUMA >= np.quantile(issued @ LUMA, 0.95)
    red, green, blue = (255 * seen[lightest].mean(axis=0) / issued[lightest].mean(axis=0)).clip(0, 255).tolist()
    return replace(Crop.of(seen), paper=(red, green, blue))


def _try_person(signer: CardSigner, count: int, person: tuple[int, Path]) -> Outcome | None:
    holder, path = person
    try:
        trial = Trial.issue(signer, portrait(path), holder)
    except PhotoError:
        return None
    card, rng = trial.card(portrait(path)), np.random.default_rng([1, holder])
    return Outcome(
        tone=skin_tone(path),
        reasons=[trial.verify(next(frames(card, NORMAL, rng))).reason for _ in range(count)],
        normal=trial.opens_to_frames(frames(card, NORMAL, rng)),
        hard=[trial.opens_to_frames(frames(card, HARD, rng)) for _ in range(_HARD_PRINTS)],
        upright=_upright(signer, path, holder, rng),
        crops_rejected=(trial.distances(prints(portrait(path), NORMAL, rng, 2 * count)).max(axis=1) > 1).tolist(),
    )


def _upright(signer: CardSigner, path: Path, holder: int, rng: Generator) -> list[bool]:
    try:
        trial = Trial.issue(signer, portrait(path), holder, UPRIGHT)
    except PhotoError:
        return [False] * _HARD_PRINTS
    card = trial.card(portrait(path))
    return [trial.opens_to_frames(frames(card, HARD, rng)) for _ in range(_HARD_PRINTS)]
