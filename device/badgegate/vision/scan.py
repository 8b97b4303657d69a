"""Find and read the QR codes in a frame.

Decoding a whole frame takes milliseconds, nearly all spent where there is no code. So only its likely places are
decoded, in the cheapest way first.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
import zxingcpp

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.geometry import Box
from badgegate.vision.pixels import halve, to_grey
from badgegate.vision.places import CELL, COARSE, LIKELY, POSSIBLE, densities, is_crowded, is_two_toned, places

_SQUARISH = 1.5
_SHARE_OF_DENSEST = 0.7
_SMALL_FRAME = 640 * 480
_LARGE_FRAME = 1600 * 900


@dataclass(frozen=True)
class Code:
    """This is a QR code that has been read, and its place in the frame."""

    text: str
    corners: Floats
    """These are 4 x 2 frame pixels, clockwise from the symbol's own top left corner, even if it is seen in a mirror."""


class _Effort(Enum):
    QUICK = auto()
    """This decodes at half the size, with one threshold for the whole place."""
    LOCAL = auto()
    SHARPENED = auto()


def find_codes(frame: Grey | Colour, prefix: str = "") -> list[Code]:
    """Return the codes in a frame. The search goes on until the text of one of them starts with `prefix`."""
    found: list[Code] = []
    for codes in _attempts(frame):
        if any(code.text.startswith(prefix) for code in codes):
            return _distinct(codes)
        found = found or codes
    return _distinct(found)


def code_at_edge(frame: Grey) -> bool:
    """Return whether something as dense as a code runs out of the frame."""
    if min(frame.shape) < 2 * CELL:
        return False
    density = densities(frame)
    return bool(max(density[[0, -1]].max(), density[:, [0, -1]].max()) > LIKELY)


def _attempts(frame: Grey | Colour) -> Iterator[list[Code]]:
    rows, columns = frame.shape[:2]
    if rows * columns > _LARGE_FRAME and min(rows, columns) > 1:
        # At half the size, a card most likely still has pixels enough.
        yield from ([Code(code.text, 2 * code.corners) for code in codes] for codes in _attempts(halve(frame)))
    if rows * columns <= _SMALL_FRAME or min(rows, columns) < 2 * CELL:
        whole = Box(0, 0, columns, rows)
        yield from (_decode(frame, [whole], effort) for effort in (_Effort.LOCAL, _Effort.SHARPENED))
        return
    density = densities(frame)
    if (densest := int(density.max())) <= COARSE:
        return
    likely = places(density, max(_SHARE_OF_DENSEST * densest, POSSIBLE)) if densest > LIKELY else []
    # The densest place nearly always holds the card, so it is spared the test for a crowd until it has failed.
    first = likely[:1] if likely and _may_be_one_code(likely[0]) else []
    others = _uncrowded(frame, likely[len(first) :])
    yield _decode(frame, first, _Effort.QUICK) + _decode(frame, others, _Effort.LOCAL)
    yield _decode(frame, _uncrowded(frame, places(density, POSSIBLE)), _Effort.LOCAL)
    square = [place for place in likely if _may_be_one_code(place)]
    yield _decode(frame, _uncrowded(frame, square[:2]), _Effort.SHARPENED)
    coarse = [box for box in places(density, COARSE)[:1] if _may_be_one_code(box) and is_two_toned(frame[box.slices])]
    yield _decode(frame, _uncrowded(frame, coarse), _Effort.QUICK)


def _uncrowded(frame: Grey | Colour, boxes: list[Box]) -> list[Box]:
    return [box for box in boxes if not is_crowded(frame[box.slices])]


def _may_be_one_code(place: Box) -> bool:
    return place.width < _SQUARISH * place.height < _SQUARISH**2 * place.width


def _decode(frame: Grey | Colour, boxes: list[Box], effort: _Effort) -> list[Code]:
    return [code for box in boxes for code in _decode_place(frame, box, effort)]


def _decode_place(frame: Grey | Colour, place: Box, effort: _Effort) -> list[Code]:
    if effort is _Effort.QUICK:
        lines = to_grey(frame[place.slices][::2])
        image, zoom = cv2.resize(lines, None, fx=0.5, fy=1), 0.5
    else:
        image, zoom = np.ascontiguousarray(to_grey(frame[place.slices])), 1.0
    if effort is _Effort.SHARPENED:
        # Recovers soft and distant codes, whose lone modules otherwise fall on the wrong side of the threshold.
        image = cv2.addWeighted(cv2.GaussianBlur(image, (3, 3), 0.7), 3, cv2.GaussianBlur(image, (0, 0), 2.5), -2, 0)
        if image.size <= _SMALL_FRAME:
            zoom = 1.5
            image = cv2.resize(image, None, fx=zoom, fy=zoom)
    binarizer = zxingcpp.Binarizer.GlobalHistogram if effort is _Effort.QUICK else zxingcpp.Binarizer.LocalAverage
    formats = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCodeModel2)  # One that is kept is reported as a leak.
    symbols = zxingcpp.read_barcodes(
        image, formats, try_rotate=False, try_downscale=False, try_invert=False, binarizer=binarizer
    )
    origin = np.array([place.x, place.y], np.float32)
    return [Code(symbol.text, _corners(symbol.position) / zoom + origin) for symbol in symbols]


def _corners(position: zxingcpp.Position) -> Floats:
    points = (position.top_left, position.top_right, position.bottom_right, position.bottom_left)
    return np.array([(point.x, point.y) for point in points], np.float32)


def _distinct(codes: list[Code]) -> list[Code]:
    """Return each code once, since places that overlap may show it twice."""
    return [
        code
        for index, code in enumerate(codes)
        if all(cv2.pointPolygonTest(other.corners, code.corners.mean(axis=0), False) < 0 for other in codes[:index])
    ]
