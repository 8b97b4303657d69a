"""Cutting a card's portrait out of a frame, and deciding whether the picture is good enough to judge it by."""

import math
from dataclasses import dataclass

from badgegate.arrays import Colour, Floats, Grey
from badgegate.faults import Fault
from badgegate.vision import locate, optics, quality
from badgegate.vision.crop import Crop, crop_in
from badgegate.vision.geometry import KEYLINE, Layout
from badgegate.vision.locate import Placement
from badgegate.vision.pixels import has_colour
from badgegate.vision.quality import Quality


@dataclass(frozen=True)
class Portrait:
    """This is what a frame shows of a portrait. If none was found, only the fault is set."""

    fault: Fault | None
    placement: Placement | None = None
    crop: Crop | None = None
    quality: Quality | None = None


def cut_out(frame: Grey | Colour, code_corners: Floats, layout: Layout, colour_camera: bool) -> Portrait:
    """Find the portrait beside a code, cut it out, and take the quick measures of its quality."""
    rough = locate.rough_placement(code_corners, layout)
    # Without the paper outside it, something else may be taken for the keyline.
    cut_off = quality.cut_off(frame, rough, layout.keyline.grown(1.5 * KEYLINE))
    placement = None if cut_off else locate.register(frame, rough, layout)
    if placement is None:
        if locate.register(frame, locate.rough_placement(code_corners[[0, 3, 2, 1]], layout), layout):
            return Portrait(Fault.MIRRORED)
        return Portrait(Fault.CUT_OFF if cut_off else Fault.NO_KEYLINE)
    grey, in_colour = locate.rectify(frame, placement.to_frame, layout.portrait), colour_camera or has_colour(frame)
    crop = crop_in(frame, grey, placement.to_frame, layout, in_colour and frame.ndim == 3)
    measured = quality.measure(code_corners, placement, crop.grey)
    return Portrait(measured.fault, placement, crop, measured)


def look_closer(
    frame: Grey | Colour, code_corners: Floats, layout: Layout, portrait: Portrait
) -> tuple[Fault | None, float]:
    """Take the slower measures of focus and glare, and return the picture's fault and its doubt.

    They may find a fault that the quick measures missed, or name one more exactly. Only a picture with no fault has a
    doubt, which is how far past its limit a genuine card might seem in it.
    """
    if (focus := optics.measure_focus(frame, code_corners)).fault:
        return focus.fault, 0
    to_frame = portrait.placement.to_frame if portrait.placement else locate.rough_placement(code_corners, layout)
    grey = locate.rectify(frame, to_frame, layout.portrait) if portrait.crop is None else portrait.crop.grey
    glare = optics.measure_glare(frame, to_frame, layout, grey)
    if fault := (glare and glare.fault) or portrait.fault:
        return fault, 0
    assert portrait.quality
    certain = locate.is_certain(frame, to_frame, layout)
    return None, optics.doubt(focus, glare, portrait.quality) if glare and certain else math.inf
