"""Whether a picture shows a portrait well enough to judge it. How well the portrait matches plays no part."""

from dataclasses import dataclass

import cv2

from badgegate.arrays import Colour, Floats, Grey
from badgegate.faults import Fault
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import CODE_MODULES, CROP_SIZE, FACE, PORTRAIT_SIZE, Box, transform
from badgegate.vision.locate import Placement
from badgegate.vision.pixels import WHITE

LEAST_MODULE_PIXELS = 2.6
LEAST_PAPER = 40
LEAST_DEPTH = 0.2
MOST_CLIPPED = 0.25

FACE_IN_CROP = Box(
    *(length * CROP_SIZE[0] / PORTRAIT_SIZE[0] for length in (FACE.x, FACE.y, FACE.width, FACE.height))
).slices


@dataclass(frozen=True)
class Quality:
    """These are the quick measures that are taken of every frame with a portrait."""

    module_pixels: float
    paper: float
    """This is the grey level of the card's white."""
    depth: float
    """See `Placement.depth`."""
    clipped: float
    """This is the share of the face that is burnt out to white."""

    @property
    def fault(self) -> Fault | None:
        if self.module_pixels < LEAST_MODULE_PIXELS:
            return Fault.TOO_FAR
        if self.paper < LEAST_PAPER:
            return Fault.TOO_DARK
        if self.clipped > MOST_CLIPPED:
            return Fault.GLARE
        return Fault.BLURRED if self.depth < LEAST_DEPTH else None


def measure(code_corners: Floats, placement: Placement, crop: Grey) -> Quality:
    face = crop[FACE_IN_CROP]
    clipped = cv2.countNonZero(cv2.threshold(face, WHITE, 1, cv2.THRESH_BINARY)[1]) / face.size
    return Quality(cv2.contourArea(code_corners) ** 0.5 / CODE_MODULES, placement.paper, placement.depth, clipped)


def is_burnt_out(crop: Crop) -> bool:
    """Return whether both the paper and much of the portrait are too bright to show their tone."""
    return min(crop.paper) > WHITE and bool((crop.grey > WHITE).mean() > MOST_CLIPPED)


def cut_off(frame: Grey | Colour, to_frame: Floats, box: Box) -> bool:
    """Return whether part of `box`, on the card, lies outside the frame."""
    rows, columns = frame.shape[:2]
    return not all(0 <= x <= columns and 0 <= y <= rows for x, y in transform(to_frame, box.corners).tolist())
