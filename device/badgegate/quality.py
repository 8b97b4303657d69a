"""Whether a picture shows a portrait well enough to judge it. How well the portrait matches plays no part."""

from dataclasses import dataclass
from enum import Enum

import cv2

from badgegate.arrays import Floats, Grey
from badgegate.geometry import CODE_MODULES, CROP_SIZE, FACE, PORTRAIT_SIZE, Box, transform
from badgegate.locate import Placement

LEAST_MODULE_PIXELS = 2.6
LEAST_PAPER = 40
LEAST_DEPTH = 0.2
MOST_CLIPPED = 0.25

WHITE = 250
FACE_IN_CROP = Box(
    *(length * CROP_SIZE[0] / PORTRAIT_SIZE[0] for length in (FACE.x, FACE.y, FACE.width, FACE.height))
).slices


class Fault(Enum):
    MIRRORED = "the picture is mirrored; turn off the camera's mirroring"
    CUT_OFF = "the card is cut off; bring all of it into view"
    NO_KEYLINE = "no framed portrait is beside the code; show the whole card, with no fingers on the frame"
    TOO_FAR = "the card is too far away; bring it closer"
    TOO_DARK = "it is too dark; light the card"
    GLARE = "there is glare on the portrait; tilt the card a little"
    BLURRED = "the card is blurred; hold it still, at the distance that the camera is focused for"
    # Only a closer look gives these.
    SHAKEN = "the card was moving; hold it still, or add light so that the exposure is shorter"
    OUT_OF_FOCUS = "the card is out of focus; hold it at the distance that the camera is focused for"
    UNREADABLE = "the code is in view but cannot be read; wipe it, uncover it, or tilt it out of any glare"
    PRINTED_SMALL = "the card is printed too small; print it again at its actual size, 85.6 mm long"


@dataclass(frozen=True)
class Quality:
    module_pixels: float
    paper: float
    """The grey level of the card's white."""
    depth: float
    """See `Placement.depth`."""
    clipped: float
    """The share of the face that is burnt out to white."""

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


def cut_off(frame: Grey, to_frame: Floats, box: Box) -> bool:
    """Whether part of `box`, on the card, lies outside the frame."""
    rows, columns = frame.shape
    return not all(0 <= x <= columns and 0 <= y <= rows for x, y in transform(to_frame, box.corners).tolist())
