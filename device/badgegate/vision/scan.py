"""Find and read the QR codes in a frame.

Decoding a whole frame takes milliseconds, nearly all spent where there is no code. A code is the densest texture in
view, so that is sought on a reduced frame, and only there is anything decoded.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
import zxingcpp

from badgegate.arrays import Floats, Grey
from badgegate.vision.geometry import Box, halve

_CELL = 16
_MARGIN_CELLS = 2
_LEAST_CELLS = 6
"""Across a code: fewer would leave under two pixels for a module."""
_LEAST_TEXTURE = 5
"""In grey levels. A noisy, empty scene has about 3, and a faint, blurred code 15."""
_CRISP_TEXTURE = 24
_SQUARISH = 1.5
_SHARE_OF_DENSEST = 0.55
_MOST_PLACES = 6
_SMALL_FRAME = 640 * 480
_LARGE_FRAME = 1920 * 1200
_QR = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCodeModel2)


@dataclass(frozen=True)
class Code:
    text: str
    corners: Floats
    """4 x 2 frame pixels, from the symbol's own top left corner and on clockwise, even if it is seen in a mirror."""


class _Effort(Enum):
    QUICK = auto()
    """One threshold for the whole place."""
    LOCAL = auto()
    SHARPENED = auto()


def find_codes(frame: Grey) -> list[Code]:
    """A large picture is tried at half its size first, where the card most likely still has pixels enough."""
    if frame.size > _LARGE_FRAME and min(frame.shape) > 1 and (codes := find_codes(halve(frame))):
        return [Code(code.text, 2 * code.corners) for code in codes]
    for places, effort in _attempts(frame):
        if codes := _distinct([code for place in places for code in _decode(frame, place, effort)]):
            return codes
    return []


def code_at_edge(frame: Grey) -> bool:
    """Whether something as crisp and dense as a code runs out of the frame."""
    if min(frame.shape) < _CELL:
        return False
    texture = _texture(frame)
    return bool(max(texture[[0, -1]].max(), texture[:, [0, -1]].max()) >= _CRISP_TEXTURE)


def _attempts(frame: Grey) -> Iterator[tuple[list[Box], _Effort]]:
    """Where to decode, and how: the cheapest way first."""
    if frame.size <= _SMALL_FRAME or min(frame.shape) < _CELL:
        everywhere = [Box(0, 0, frame.shape[1], frame.shape[0])]
    else:
        texture = _texture(frame)
        if (densest := int(texture.max())) <= _LEAST_TEXTURE:
            return
        likely = _places(texture, max(_SHARE_OF_DENSEST * densest, _LEAST_TEXTURE))
        # Where there may be two cards, both have to be read.
        alone = len(likely) == 1 and likely[0].width < _SQUARISH * likely[0].height < _SQUARISH**2 * likely[0].width
        yield likely, _Effort.QUICK if alone else _Effort.LOCAL
        everywhere = _places(texture, _LEAST_TEXTURE)
    yield everywhere, _Effort.LOCAL
    yield everywhere, _Effort.SHARPENED


def _texture(frame: Grey) -> Grey:
    """For each cell, how much fine detail is around it. Noise averages out, and the median drops lone edges."""
    small = halve(halve(frame))
    return cv2.medianBlur(halve(halve(cv2.absdiff(small, cv2.blur(small, (3, 3))))), 5)


def _places(texture: Grey, least: float) -> list[Box]:
    mask = cv2.threshold(texture, least, 1, cv2.THRESH_BINARY)[1]
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    places = []
    for x, y, width, height in sorted(map(cv2.boundingRect, outlines), key=lambda box: -box[2] * box[3]):
        if min(width, height) >= _LEAST_CELLS:
            left, top = max(x - _MARGIN_CELLS, 0), max(y - _MARGIN_CELLS, 0)
            cells = (left, top, x + width + _MARGIN_CELLS - left, y + height + _MARGIN_CELLS - top)
            places.append(Box(*(_CELL * count for count in cells)))
    return places[:_MOST_PLACES]


def _decode(frame: Grey, place: Box, effort: _Effort) -> list[Code]:
    image, zoom = np.ascontiguousarray(frame[place.slices]), 1.0
    if effort is _Effort.SHARPENED:
        # Recovers soft and distant codes, whose lone modules otherwise fall on the wrong side of the threshold.
        image = cv2.addWeighted(cv2.GaussianBlur(image, (3, 3), 0.7), 3, cv2.GaussianBlur(image, (0, 0), 2.5), -2, 0)
        if image.size <= _SMALL_FRAME:
            zoom = 1.5
            image = cv2.resize(image, None, fx=zoom, fy=zoom)
    binarizer = zxingcpp.Binarizer.GlobalHistogram if effort is _Effort.QUICK else zxingcpp.Binarizer.LocalAverage
    symbols = zxingcpp.read_barcodes(
        image, _QR, try_rotate=False, try_downscale=False, try_invert=False, binarizer=binarizer
    )
    origin = np.array([place.x, place.y], np.float32)
    return [Code(symbol.text, _corners(symbol.position) / zoom + origin) for symbol in symbols]


def _corners(position: zxingcpp.Position) -> Floats:
    points = (position.top_left, position.top_right, position.bottom_right, position.bottom_left)
    return np.array([(point.x, point.y) for point in points], np.float32)


def _distinct(codes: list[Code]) -> list[Code]:
    """Places may overlap, and then show one code twice."""
    return [
        code
        for index, code in enumerate(codes)
        if all(cv2.pointPolygonTest(other.corners, code.corners.mean(axis=0), False) < 0 for other in codes[:index])
    ]
