"""This films frames that are normal but for one known cause of refusal."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from msgspec import structs
from numpy.random import Generator

from badgegate.arrays import Colour
from badgegate.policy import EVERYONE, Access, HolderStatus, Policy, Span
from badgegate.verifier import Verifier
from badgegate.vision.geometry import CARD_MM, LANDSCAPE, transform
from badgegate_trainer.evaluation.trials import NOW
from badgegate_trainer.simulate.capture import film
from badgegate_trainer.simulate.conditions import NORMAL
from badgegate_trainer.simulate.pose import FRAME_SIZE, Pose
from badgegate_trainer.simulate.printing import print_and_wear
from badgegate_trainer.simulate.scenes import scene
from badgegate_trainer.simulate.shot import Shot, shots

CAUSES = (
    *("too far", "out of focus", "shaken", "glare on the portrait", "too dark", "card cut off", "printed too small"),
    *("photo changed", "revoked", "outside hours"),
)
FOCUS_CM = 18.0
# Camera Module 3: 4.74 mm at f/1.8.
_FOCAL_PIXELS, _APERTURE_MM = 1478, 2.63


@dataclass(frozen=True)
class Spoiled:
    cause: str
    frame: Colour
    focus_cm: float | None
    """This is as in door.toml. Half of the doors focus by themselves, unless only a held focus shows the cause."""


def spoil(cause: str, card: Colour, rng: Generator) -> Spoiled:
    """Return a frame of the card with this fault. For a changed photo, `card` must be the forged one."""
    shot, focus = next(shots(NORMAL, rng)), FOCUS_CM if rng.random() < 0.5 else None
    match cause:
        case "too far":
            shot = replace(shot, span=rng.uniform(0.15, 0.3))
            shot = replace(shot, defocus=float(np.hypot(shot.defocus, _defocus(shot.span)))) if focus else shot
        case "out of focus":
            shot = replace(shot, defocus=rng.uniform(2, 6))
        case "shaken":
            shot = replace(shot, shake=rng.uniform(7, 24))
        case "glare on the portrait":
            x, y = rng.uniform((-0.65, -0.1), (-0.38, 0.45)).tolist()
            shot = replace(shot, sheen=rng.uniform(0.4, 2), sheen_x=x, sheen_y=y, sheen_mm=rng.uniform(3, 12))
        case "too dark":
            shot = replace(shot, stops=rng.uniform(-8, -4), dim_stops=1.5)
        case "card cut off":
            shot = _over_the_edge(shot, rng)
        case "printed too small":
            scale, focus = rng.uniform(0.28, 0.5), FOCUS_CM
            card = cv2.resize(card, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            shot = replace(shot, span=shot.span * scale)
    return Spoiled(cause, film(print_and_wear(card, NORMAL, rng), scene(rng), shot, rng), focus)


def door_for(cause: str, verifier: Verifier, holder: int) -> Verifier:
    """Return the verifier, with a bundle that refuses the holder if the cause is a rule of access."""
    if cause == "revoked":
        return Verifier(structs.replace(verifier.bundle, holders={holder: HolderStatus(cutoff=NOW + 1)}))
    if cause == "outside hours":
        return Verifier(structs.replace(verifier.bundle, policy=Policy(access=(Access(EVERYONE, (Span(0, 0, 60),)),))))
    return verifier


def _defocus(span: float) -> float:
    """Return the blur of a thin lens focused at FOCUS_CM. A disc's standard deviation is a quarter of its width."""
    distance_mm = _FOCAL_PIXELS * CARD_MM[0] / (span * FRAME_SIZE[0])
    return _FOCAL_PIXELS * _APERTURE_MM * abs(0.1 / FOCUS_CM - 1 / distance_mm) / 4


def _over_the_edge(shot: Shot, rng: Generator) -> Shot:
    """Slide the card sideways until the frame's edge crosses whichever of the portrait and the code leads."""
    side = rng.choice([-1, 1])

    def across(x: float) -> list[float]:
        to_frame = Pose(replace(shot, x=x), LANDSCAPE.size).to_frame
        boxes = [side * transform(to_frame, box.corners)[:, 0] for box in (LANDSCAPE.portrait, LANDSCAPE.code)]
        leading = max(boxes, key=np.max)
        return [leading.min(), leading.max()]

    lost = rng.uniform(0.15, 0.5)
    at_rest, moved = (np.dot(across(x), (lost, 1 - lost)) for x in (0, 1))
    return replace(shot, x=float((max(side, 0) * FRAME_SIZE[0] - at_rest) / (moved - at_rest)))
