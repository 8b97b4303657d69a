"""The picture that goes with an explanation: the frame as the door read it, beside the portrait and its zones."""

import textwrap
from collections.abc import Sequence

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.faults import Fault
from badgegate.formats.bundle import Bundle
from badgegate.formats.credential import PREFIX
from badgegate.formats.model import Zone
from badgegate.verifier import THRESHOLD, Verdict
from badgegate.vision import locate
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import CODE_MODULES, LAYOUTS, PORTRAIT_SIZE, Box, transform
from badgegate.vision.scan import find_codes
from badgegate_doctor.camera.explain import Examination

_VIEW = Box(16, 16, 960, 540)
_ZOOM = 1.5
_PORTRAIT = Box(_VIEW.right + 16, 16, _ZOOM * PORTRAIT_SIZE[0], _ZOOM * PORTRAIT_SIZE[1])
_PAGE_WIDTH, _LEAST_HEIGHT, _LINE = round(_PORTRAIT.right) + 16, 640, 30
_LABEL_WIDTH = 64
_RIM_MODULES = 7
"""A rim this wide holds about a third of a code's data, which is far too little for error correction."""
# Blue and orange, which the colour-blind tell apart too.
_GOOD, _BAD, _INK = (0, 120, 255), (235, 90, 0), (20, 20, 20)


def draw(frame: Grey | Colour, found: Examination, bundle: Bundle) -> bytes:
    """Draw the explanation of a frame, and return it as a PNG."""
    lines = textwrap.wrap(found.sentence, 78)
    height = max(_LEAST_HEIGHT, round(_VIEW.bottom) + 24 + _LINE * len(lines))
    page = np.full((height, _PAGE_WIDTH, 3), 245, np.uint8)
    page[_VIEW.slices] = _view(frame, found)
    _draw_portrait(page, found.verdict, bundle)
    for row, line in enumerate(lines):
        _write(page, line, _VIEW.x, _VIEW.bottom + 34 + _LINE * row, _INK, 0.7)
    return cv2.imencode(".png", cv2.cvtColor(page, cv2.COLOR_RGB2BGR))[1].tobytes()


def _view(frame: Grey | Colour, found: Examination) -> Colour:
    view = np.full((round(_VIEW.height), round(_VIEW.width), 3), 245, np.uint8)
    scale = min(_VIEW.width / frame.shape[1], _VIEW.height / frame.shape[0])
    rows, columns = (max(int(scale * length), 1) for length in frame.shape[:2])
    view[:rows, :columns] = np.atleast_3d(cv2.resize(frame, (columns, rows), interpolation=cv2.INTER_AREA))
    verdict = found.verdict
    for code in find_codes(frame, PREFIX):
        _cover(view, scale * code.corners)
    if found.diagnosis.corners is not None:
        _cover(view, scale * found.diagnosis.corners)
        _outline(view, scale * found.diagnosis.corners, _GOOD if verdict.code else _BAD)
    if verdict.code and verdict.claims and (verdict.placement or verdict.fault not in (None, Fault.MIRRORED)):
        layout = LAYOUTS[verdict.claims.layout]
        where = (
            verdict.placement.to_frame if verdict.placement else locate.rough_placement(verdict.code.corners, layout)
        )
        _outline(view, scale * transform(where, layout.keyline.corners), _BAD if verdict.crop is None else _GOOD)
    return view


def _cover(view: Colour, corners: Floats) -> None:
    """Paint over the middle of a code, so that the picture is no copy of the card. Its rim still shows the focus."""
    code = Box(0, 0, CODE_MODULES, CODE_MODULES)
    middle = transform(cv2.getPerspectiveTransform(code.corners, corners), code.grown(-_RIM_MODULES).corners)
    cv2.fillConvexPoly(view, np.rint(middle).astype(np.int32), (128, 128, 128))


def _draw_portrait(page: Colour, verdict: Verdict, bundle: Bundle) -> None:
    if verdict.crop is None or verdict.claims is None:
        _write(page, "The portrait was not examined.", _PORTRAIT.x, _PORTRAIT.y + 20, _INK)
        return
    size = (round(_PORTRAIT.width), round(_PORTRAIT.height))
    page[_PORTRAIT.slices] = _enlarged(verdict.crop, size)
    if not verdict.zones:
        _write(page, "The picture is too poor to judge.", _PORTRAIT.x, _PORTRAIT.bottom + 26, _BAD)
        return
    _draw_zones(page, bundle.models[verdict.claims.model].recipe.zones, verdict.zones)


def _enlarged(crop: Crop, size: tuple[int, int]) -> Colour:
    """Return the crop's sharp grey picture, in the hues of its smaller colour one."""
    grey = cv2.resize(crop.grey, size, interpolation=cv2.INTER_CUBIC)
    if crop.colour is None:
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    hues = cv2.resize(cv2.cvtColor(crop.colour, cv2.COLOR_RGB2YCrCb), size)
    return cv2.cvtColor(cv2.insertChannel(grey, hues, 0), cv2.COLOR_YCrCb2RGB)


def _draw_zones(page: Colour, zones: Sequence[Zone], distances: dict[str, float]) -> None:
    labels = []
    for row, zone in enumerate(zones):
        baseline = _PORTRAIT.bottom + 26 * (row + 1)
        if (distance := distances.get(zone.name)) is None:
            _write(page, f"{zone.name} was not checked", _PORTRAIT.x, baseline, _INK)
            continue
        colour, word = (_GOOD, "matches") if distance <= THRESHOLD else (_BAD, "disagrees")
        # Each is drawn a little inside the last, since zones may share an edge.
        corners = Box(*(_ZOOM * length for length in zone.box)).grown(-4 * row).corners + _PORTRAIT.corners[0]
        _outline(page, corners, colour)
        earlier_labels = sum(each.box == zone.box for each in zones[:row])
        labels.append((zone.name, corners[3, 0] + _LABEL_WIDTH * earlier_labels, corners[3, 1], colour))
        _write(page, f"{zone.name} {word}: {distance:.2f}", _PORTRAIT.x, baseline, colour)
    for label in labels:  # Last, so that no outline crosses one.
        _label(page, *label)


def _outline(page: Colour, corners: Floats, colour: tuple[int, int, int]) -> None:
    cv2.polylines(page, [np.rint(corners).astype(np.int32)], True, colour, 2, cv2.LINE_AA)


def _label(page: Colour, text: str, x: float, y: float, colour: tuple[int, int, int]) -> None:
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, 0.45, 1)[0][0]
    page[Box(x, y - 16, width + 6, 16).slices] = colour
    _write(page, text, x + 3, y - 4, (255, 255, 255), 0.45)


def _write(page: Colour, text: str, x: float, y: float, colour: tuple[int, int, int], size: float = 0.6) -> None:
    cv2.putText(page, text, (round(x), round(y)), cv2.FONT_HERSHEY_DUPLEX, size, colour, 1, cv2.LINE_AA)
