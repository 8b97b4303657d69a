"""What a camera makes of a card that is held before it, and the settings that would serve it best."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Protocol, runtime_checkable

from badgegate.arrays import Colour, Grey
from badgegate.caveats import caveat_of
from badgegate.errors import HardwareError
from badgegate.verifier import THRESHOLD, Verdict, Verifier
from badgegate.vision.diagnosis import diagnose
from badgegate.vision.optics import Focus
from badgegate.vision.pixels import WHITE
from badgegate_doctor.camera.mismatch import mismatch_of
from badgegate_doctor.camera.preview import Preview

SWEEP_CM = tuple(round(200 / halves, 1) for halves in range(40, 5, -1))
"""The sweep runs from 5 to 33 cm, in even steps of the lens."""
_LENS_FRAMES = 5
"""A new position takes a few frames to reach the picture."""
_IDEAL_PAPER, _DIMMEST_PAPER = 215, 150
_GAMMA = 2.2


@runtime_checkable
class Lens(Protocol):
    """This is a camera whose focus may be adjustable."""

    @property
    def can_focus(self) -> bool: ...

    def set_focus(self, cm: float) -> None: ...

    def read(self) -> Grey | Colour: ...


@dataclass(frozen=True)
class Reading:
    """A reading is what `aim` shows of one frame."""

    focus: Focus | None
    margin: float | None
    """This is how far inside its limit the portrait is: 1 is a perfect match, and below 0 is none."""
    advice: str

    def __str__(self) -> str:
        if not (focus := self.focus):
            return self.advice
        margin = "    -" if self.margin is None else f"{self.margin:+.2f}"
        measures = f"sharpness {focus.sharpness:.2f}  px/module {focus.module_pixels:.1f}  paper {focus.paper:3.0f}"
        return f"{measures}  margin {margin}  {self.advice}"


def read(preview: Preview, frame: Grey | Colour) -> Reading:
    verdict = preview(frame)
    found = diagnose(frame, verdict)
    margin = None if verdict.distance is None else THRESHOLD - verdict.distance
    return Reading(found.focus, margin, found.fault.message if found.fault else _comment(verdict, preview.verifier))


def _comment(verdict: Verdict, verifier: Verifier) -> str:
    """Return a few words on a sound picture. They must fit on one line, so `explain` gives the remedy."""
    if mismatch := mismatch_of(verdict, verifier):
        return mismatch.cause
    return verdict.hint or ("good, but grey" if caveat_of(verdict, verifier) else "good")


def sweep(lens: Lens, preview: Preview) -> Iterator[tuple[float, Reading]]:
    for cm in SWEEP_CM:
        lens.set_focus(cm)
        for _ in range(_LENS_FRAMES):
            lens.read()
        yield cm, read(preview, lens.read())


def best_focus(swept: Sequence[tuple[float, Reading]]) -> float:
    """Return the distance at the middle of the peak of sharpness, since its top is flat and noisy."""
    sharpness = {cm: reading.focus.sharpness for cm, reading in swept if reading.focus}
    if not any(reading.margin is not None for _, reading in swept):
        raise HardwareError("no card could be judged at any focus; hold a working card still until the sweep ends")
    return round(median(cm for cm, value in sharpness.items() if value >= 0.93 * max(sharpness.values())), 1)


def best_exposure(readings: Sequence[Reading], present: float) -> float:
    """Return the best `exposure_ev`, in half stops.

    Burnt-out paper does not show how far it is overexposed, so that is undone a step at a time.
    """
    papers = [each.focus.paper for each in readings if each.focus]
    if not papers or _DIMMEST_PAPER <= (paper := median(papers)) <= WHITE:
        return present
    stops = -0.5 if paper > WHITE else round(2 * _GAMMA * math.log2(_IDEAL_PAPER / max(paper, 1))) / 2
    return min(max(present + stops, -4), 4)
