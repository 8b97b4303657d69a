"""The picture that goes with an explanation: the frame as the door read it, beside the portrait and its zones."""

import textwrap

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats, Grey
from badgegate.formats.bundle import Bundle
from badgegate.verifier import THRESHOLD, Verdict
from badgegate.vision import locate
from badgegate.vision.geometry import LAYOUTS, PORTRAIT_SIZE, Box, transform
from badgegate_doctor.camera.explain import Examination

_VIEW = Box(16, 16, 960, 540)
_ZOOM = 1.5
_PORTRAIT = Box(_VIEW.right + 16, 16, _ZOOM * PORTRAIT_SIZE[0], _ZOOM * PORTRAIT_SIZE[1])
_PAGE = (640, round(_PORTRAIT.right) + 16, 3)
# Blue and orange, which the colour-blind tell apart too.
_GOOD, _BAD, _INK = (0, 120, 255), (235, 90, 0), (20, 20, 20)


def draw(frame: Grey, found: Examination, bundle: Bundle) -> bytes:
    """A PNG."""
    page = np.full(_PAGE, 245, np.uint8)
    page[_VIEW.slices] = _view(frame, found)
    _draw_portrait(page, found.verdict, bundle)
    for row, line in enumerate(textwrap.wrap(found.sentence, 78)):
        _write(page, line, _VIEW.x, _VIEW.bottom + 34 + 30 * row, _INK, 0.7)
    return cv2.imencode(".png", cv2.cvtColor(page, cv2.COLOR_RGB2BGR))[1].tobytes()


def _view(frame: Grey, found: Examination) -> Colour:
    view = np.full((round(_VIEW.height), round(_VIEW.width), 3), 245, np.uint8)
    scale = min(_VIEW.width / frame.shape[1], _VIEW.height / frame.shape[0])
    rows, columns = (max(int(scale * length), 1) for length in frame.shape)
    view[:rows, :columns] = cv2.resize(frame, (columns, rows), interpolation=cv2.INTER_AREA)[..., None]
    verdict = found.verdict
    if found.diagnosis.corners is not None:
        _outline(view, scale * found.diagnosis.corners, _GOOD if verdict.code else _BAD)
    if verdict.code and verdict.claims and (verdict.placement or verdict.fault):
        layout = LAYOUTS[verdict.claims.layout]
        where = (
            verdict.placement.to_frame if verdict.placement else locate.rough_placement(verdict.code.corners, layout)
        )
        _outline(view, scale * transform(where, layout.keyline.corners), _BAD if verdict.crop is None else _GOOD)
    return view


def _draw_portrait(page: Colour, verdict: Verdict, bundle: Bundle) -> None:
    if verdict.crop is None or verdict.claims is None:
        _write(page, "The portrait was not reached.", _PORTRAIT.x, _PORTRAIT.y + 20, _INK)
        return
    size = (round(_PORTRAIT.width), round(_PORTRAIT.height))
    page[_PORTRAIT.slices] = cv2.resize(verdict.crop, size, interpolation=cv2.INTER_CUBIC)[..., None]
    if not verdict.zones:
        _write(page, "Too poor a picture to compare.", _PORTRAIT.x, _PORTRAIT.bottom + 26, _BAD)
        return
    for row, zone in enumerate(bundle.models[verdict.claims.model].recipe.zones):
        distance = verdict.zones[zone.name]
        colour, word = (_GOOD, "matches") if distance <= THRESHOLD else (_BAD, "disagrees")
        # Each is drawn a little inside the last, since zones may share an edge.
        corners = Box(*(_ZOOM * length for length in zone.box)).grown(-4 * row).corners + _PORTRAIT.corners[0]
        _outline(page, corners, colour)
        _label(page, zone.name, corners[3, 0], corners[3, 1], colour)
        _write(page, f"{zone.name} {word}: {distance:.2f}", _PORTRAIT.x, _PORTRAIT.bottom + 26 * (row + 1), colour)


def _outline(page: Colour, corners: Floats, colour: tuple[int, int, int]) -> None:
    cv2.polylines(page, [np.rint(corners).astype(np.int32)], True, colour, 2, cv2.LINE_AA)


def _label(page: Colour, text: str, x: float, y: float, colour: tuple[int, int, int]) -> None:
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, 0.45, 1)[0][0]
    page[Box(x, y - 16, width + 6, 16).slices] = colour
    _write(page, text, x + 3, y - 4, (255, 255, 255), 0.45)


def _write(page: Colour, text: str, x: float, y: float, colour: tuple[int, int, int], size: float = 0.6) -> None:
    cv2.putText(page, text, (round(x), round(y)), cv2.FONT_HERSHEY_DUPLEX, size, colour, 1, cv2.LINE_AA)
