"""The full diagnosis of one picture, for a technician. A door has no time for it."""

from dataclasses import dataclass

from badgegate.arrays import Colour, Floats, Grey
from badgegate.faults import Fault
from badgegate.reasons import Reason
from badgegate.verifier import Verdict
from badgegate.vision import optics, scan
from badgegate.vision.geometry import CODE_MODULES, DOTS_PER_MM, LANDSCAPE, LAYOUTS
from badgegate.vision.optics import Focus, Glare
from badgegate.vision.pixels import to_grey
from badgegate.vision.quality import LEAST_PAPER
from badgegate.vision.sighting import sight_code

LEAST_PRINT_SCALE = 0.65
_FOCAL_WIDTHS = 0.77
"""This is the focal length, in sensor widths, of a lens that sees 66 degrees across, as Camera Module 3 does."""
_CROPPED_MODE, _CROPPED_SHARE = (864, 1536), 2 / 3
"""For a frame of up to this height and width, libcamera uses only this share of Module 3's sensor, at its centre."""
_MODULE_CM = LANDSCAPE.code.width / CODE_MODULES / DOTS_PER_MM / 10
_IN_FOCUS_PIXELS = 1.9
_READABLE_SHARPNESS = 0.6
_UNMISTAKABLE = 0.85


@dataclass(frozen=True)
class Diagnosis:
    """A diagnosis says what is wrong with a picture, and gives the measurements that show it."""

    fault: Fault | None = None
    corners: Floats | None = None
    """These are the corners of the code, whether it was read or only seen."""
    focus: Focus | None = None
    glare: Glare | None = None
    print_scale: float | None = None
    """This is the card's size, as a share of the right one. It is known only for a sharp card at a fixed focus."""


def diagnose(picture: Grey | Colour, verdict: Verdict, focus_cm: float | None = None) -> Diagnosis:
    """Explain the verifier's `verdict` on this picture. The verdict itself is never changed."""
    frame = to_grey(picture)
    if verdict.code:
        corners, fault = verdict.code.corners, verdict.fault
        focus = optics.measure_focus(frame, corners)
    elif verdict.reason is not Reason.NO_CARD:
        return Diagnosis()
    else:
        sighting = sight_code(frame)
        if (not sighting or sighting.similarity < _UNMISTAKABLE) and scan.code_at_edge(frame):
            return Diagnosis(Fault.CUT_OFF)
        if not sighting:
            return Diagnosis(Fault.TOO_DARK if optics.brightest(frame) < LEAST_PAPER else None)
        corners, focus = sighting.corners, sighting.focus
        fault = focus.fault or (focus.kind_of_blur if focus.sharpness < _READABLE_SHARPNESS else Fault.UNREADABLE)
    scale = _print_scale(frame, focus, focus_cm)
    if fault is Fault.TOO_FAR and scale and scale < LEAST_PRINT_SCALE:
        fault = Fault.PRINTED_SMALL
    return Diagnosis(fault, corners, focus, _glare(frame, verdict), scale)


def _print_scale(frame: Grey, focus: Focus, focus_cm: float | None) -> float | None:
    """Return the card's size as a share of the right one, or None if that cannot be told.

    So near a lens, little is in focus. A sharp card is therefore at the distance of focus, and that gives its size.
    """
    if focus_cm is None or focus.blur_pixels > _IN_FOCUS_PIXELS:
        return None
    return focus.module_pixels * focus_cm / (_focal_pixels(frame) * _MODULE_CM)


def _focal_pixels(frame: Grey) -> float:
    height, width = sorted(map(int, frame.shape))
    cropped = height <= _CROPPED_MODE[0] and width <= _CROPPED_MODE[1]
    return _FOCAL_WIDTHS * width / (_CROPPED_SHARE if cropped else 1)


def _glare(frame: Grey, verdict: Verdict) -> Glare | None:
    if not (verdict.claims and verdict.placement) or verdict.crop is None:
        return None
    return optics.measure_glare(frame, verdict.placement.to_frame, LAYOUTS[verdict.claims.layout], verdict.crop.grey)
