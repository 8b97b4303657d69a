"""Find and read the QR codes in a frame.

Decoding a whole frame takes milliseconds, nearly all spent where there is no code. A code is the densest texture in
view, so that is sought on a reduced frame, and only there is anything decoded.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import zxingcpp

from badgegate.arrays import Floats, Grey
from badgegate.geometry import Box, halve

_CELL = 16
_MARGIN_CELLS = 2
_LEAST_CELLS = 6
"""Across a code: fewer would leave under two pixels for a module."""
_LEAST_CONTRAST = 12
_SHARE_OF_DENSEST = 0.5
_MOST_PLACES = 6
_SMALL_FRAME = 640 * 480
_LARGE_FRAME = 1920 * 1200
_QR = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCodeModel2)
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Code:
    text: str
    corners: Floats
    """4 x 2 frame pixels, from the symbol's own top left corner to its top right and on."""

    @property
    def mirrored(self) -> bool:
        return cv2.contourArea(self.corners, oriented=True) < 0


def find_codes(frame: Grey) -> list[Code]:
    """A large picture is tried at half its size first, where the card most likely still has pixels enough."""
    if frame.size > _LARGE_FRAME and min(frame.shape) > 1 and (codes := find_codes(halve(frame))):
        return [Code(code.text, 2 * code.corners) for code in codes]
    for places, sharpen in _attempts(frame):
        if codes := _distinct([code for place in places for code in _decode(frame, place, sharpen)]):
            return codes
    return []


def _attempts(frame: Grey) -> Iterator[tuple[list[Box], bool]]:
    """Where to decode, and whether to sharpen first: the cheapest way first."""
    if frame.size <= _SMALL_FRAME or min(frame.shape) < _CELL:
        everywhere = [Box(0, 0, frame.shape[1], frame.shape[0])]
    else:
        texture = _texture(frame)
        if not (densest := int(texture.max())):
            return
        yield _places(texture, _SHARE_OF_DENSEST * densest), False
        everywhere = _places(texture, 0)
    yield everywhere, False
    yield everywhere, True


def _texture(frame: Grey) -> Grey:
    """For each cell, the contrast around it relative to its brightness, or 0 if that is only noise or an edge."""
    small = halve(halve(frame))
    lightest, darkest = halve(halve(cv2.dilate(small, _SQUARE))), halve(halve(cv2.erode(small, _SQUARE)))
    contrast = cv2.addWeighted(lightest, 0.95, darkest, -1, -_LEAST_CONTRAST)
    return cv2.medianBlur(cv2.divide(contrast, lightest, scale=255), 5)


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


def _decode(frame: Grey, place: Box, sharpen: bool) -> list[Code]:
    image, zoom = np.ascontiguousarray(frame[place.slices]), 1.0
    if sharpen:
        # Recovers soft and distant codes, whose lone modules otherwise fall on the wrong side of the threshold.
        image = cv2.addWeighted(cv2.GaussianBlur(image, (3, 3), 0.7), 3, cv2.GaussianBlur(image, (0, 0), 2.5), -2, 0)
        if image.size <= _SMALL_FRAME:
            zoom = 1.5
            image = cv2.resize(image, None, fx=zoom, fy=zoom)
    symbols = zxingcpp.read_barcodes(image, _QR, try_rotate=False, try_downscale=False, try_invert=False)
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
