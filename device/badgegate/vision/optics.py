"""The slower measurements of focus and glare, which say why a picture is poor.

The code is the test chart. Whatever it says, it is half black and half white, with as many edges one way as another.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.faults import Fault
from badgegate.vision import locate
from badgegate.vision.geometry import CODE_MODULES, KEYLINE, Box, Layout
from badgegate.vision.pixels import LINEAR, WHITE
from badgegate.vision.quality import FACE_IN_CROP, LEAST_MODULE_PIXELS, Quality

AMPLE_PAPER = 64
LEAST_SHARPNESS = 0.45
MOST_STREAK = 1.2
MOST_SHINE = 0.1
MOST_VEIL = 0.25
AMPLE_MODULE_PIXELS = 3.2
"""A soft code with fewer pixels to a module counts as too far away: coming closer cures it, and focusing may not."""

QUIET = 3
"""This many modules of paper are taken around a code."""
_CODE = Box(0, 0, CODE_MODULES, CODE_MODULES)
_SAMPLES = 2
"""Each module is sampled this many times each way."""
_CRISP_DEPTH = 0.8
"""A keyline so deep is that of a scan or a file, which leaves no doubt."""
_LEAST_INK = 0.15
"""Anything that is printed takes away at least this share of the paper's light."""


@dataclass(frozen=True)
class Focus:
    """This says how large, bright and sharp a code is in a picture."""

    module_pixels: float
    paper: float
    """This is the grey level around the code."""
    sharpness: float
    """This is the share of the code's contrast that is left. A camera that sharpens can take it past 1."""
    streak: float
    """The code's edges are this many times stronger one way than the other. Shake raises it, and defocus does not."""

    @property
    def blur_pixels(self) -> float:
        """Return the standard deviation of the Gaussian that would leave random modules so much contrast."""
        return self.module_pixels * float(np.sqrt((np.clip(self.sharpness, 0.01, 1) ** -2 - 1) / (4 * np.pi)))

    @property
    def fault(self) -> Fault | None:
        if self.paper < AMPLE_PAPER:
            return Fault.TOO_DARK
        if self.module_pixels < LEAST_MODULE_PIXELS:
            return Fault.TOO_FAR
        return self.kind_of_blur if self.sharpness < LEAST_SHARPNESS or self.streak > MOST_STREAK else None

    @property
    def kind_of_blur(self) -> Fault:
        if self.module_pixels < AMPLE_MODULE_PIXELS:
            return Fault.TOO_FAR
        return Fault.SHAKEN if self.streak > MOST_STREAK else Fault.OUT_OF_FOCUS


@dataclass(frozen=True)
class Glare:
    """This says how much light a card reflects straight into the camera."""

    shine: float
    """This is the share of the face that is as bright as the paper around it, which no ink is."""
    veil: float
    """This is the light on the blacks of both the face and the keyline, as a share of the paper's."""

    @property
    def fault(self) -> Fault | None:
        return Fault.GLARE if self.shine > MOST_SHINE or self.veil > MOST_VEIL else None


def doubt(focus: Focus, glare: Glare, quality: Quality) -> float:
    """Return how far past its limit softness, glare and dim light may put a genuine card.

    The weights are about the least that covered every frame of a sweep over the tuning set.
    """
    if quality.depth >= _CRISP_DEPTH:
        return 0
    soft, faint, dim = 0.9 - focus.sharpness, 0.7 - quality.depth, 1 - quality.paper / 180
    return 4.4 * max(soft, 0) + max(faint, 0) + 2 * max(dim, 0) + 6 * glare.veil


def brightest(frame: Grey) -> float:
    return float(_percentile(frame[::4, ::4], 99))


def code_with_margin(frame: Grey | Colour, corners: Floats, samples: int) -> Grey:
    """Return the code, upright, with QUIET modules around it."""
    side = samples * (CODE_MODULES + 2 * QUIET)
    return locate.rectify(frame, cv2.getPerspectiveTransform(_CODE.corners, corners), _CODE.grown(QUIET), (side, side))


def measure_focus(frame: Grey | Colour, corners: Floats) -> Focus:
    grey = code_with_margin(frame, corners, _SAMPLES)
    light, inside = cv2.LUT(grey, LINEAR), _SAMPLES * (QUIET + 2)
    code = light[inside:-inside, inside:-inside]
    paper = float(_percentile(np.array([grey[1], grey[-2], grey[:, 1], grey[:, -2]]), 60))
    white = float(LINEAR[round(paper)])
    mean, spread = (each.item() for each in cv2.meanStdDev(code))
    # Smoothed first, or noise would even the two directions out.
    smooth = cv2.GaussianBlur(code, (5, 5), 0.5 * _SAMPLES)
    slopes = np.array([cv2.Scharr(smooth, -1, *order)[2:-2, 2:-2].ravel() for order in ((1, 0), (0, 1))])
    weak, strong = np.linalg.eigvalsh(slopes @ slopes.T).clip(0) + 1e-9
    sharpness = spread / max(white - mean, _LEAST_INK * white, 1e-6)
    return Focus(cv2.contourArea(corners) ** 0.5 / CODE_MODULES, paper, sharpness, float(strong / weak) ** 0.5)


def measure_glare(frame: Grey | Colour, to_frame: Floats, layout: Layout, crop: Grey) -> Glare | None:
    """Measure the glare on a portrait, or return None if no keyline shows, since blank paper is as bright as glare."""
    box, band = layout.keyline.grown(1.5 * KEYLINE), 3 * KEYLINE // 2
    framed = locate.rectify(frame, to_frame, box, (round(box.width / 2), round(box.height / 2)))
    sides = [np.rot90(framed, turn)[:band, band:-band] for turn in range(4)]
    lines, papers = (np.concatenate([pick(side, axis=0) for side in sides]) for pick in (np.min, np.max))
    face, paper = crop[FACE_IN_CROP], _percentile(papers, 50)
    if LINEAR[_percentile(lines, 10)] >= (1 - 2 * _LEAST_INK) * LINEAR[paper]:
        return None
    black = min(_percentile(face, 1), _percentile(lines, 90))
    return Glare(float((face >= min(paper, WHITE)).mean()), float(LINEAR[black] / LINEAR[paper]))


def _percentile(levels: Grey, percent: int) -> int:
    """Return a percentile without interpolating, in a tenth of the time that numpy's takes."""
    return int(np.sort(levels, axis=None, kind="stable")[(levels.size - 1) * percent // 100])
