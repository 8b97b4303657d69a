"""Where in a frame a QR code may be.

A code swings between its darkest and its lightest more often than almost anything else, both across and down. That
share of the local range is its *density*, which is the same for a dim code as for a bright one.
"""

import cv2
import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.vision.geometry import Box
from badgegate.vision.pixels import halve, to_grey

CELL = 16
"""Each value of a density map covers this many pixels each way."""
COARSE, POSSIBLE, LIKELY = 16, 31, 39
"""These densities are out of 255. A card's code has 40 to 70, a coarser code has less, and most scenes are under 40."""

_STEP, _ROW_STEP = 4, 8
_LEAST_RANGE = 12
"""This is added to every range, so that noise is not taken for a dim code."""
_MARGIN_CELLS = 5
_LEAST_CELLS = 5
_MOST_PLACES = 4
_MOST_FINDERS = 9
_TWO_TONED = 0.86
"""This is a mean deviation as a share of the standard one. It is 1 for pure black and white, and 0.8 for a scene."""
_WITHIN, _AROUND = np.ones((2, 4), np.uint8), np.ones((11, 11), np.uint8)
_CENTRES = np.s_[1::2, 2::4]


def densities(frame: Grey | Colour) -> Grey:
    """Return the density around each cell. Only every eighth row is read, since memory is slow."""
    rows, columns = (frame.shape[0] - _ROW_STEP) // CELL, (frame.shape[1] - _STEP) // CELL
    lines = to_grey(frame[: CELL * rows + 1 : _ROW_STEP, : CELL * columns + _STEP])
    small = cv2.resize(lines, (lines.shape[1] // _STEP, len(lines)))
    here = small[1:, 1:]
    across, down = (
        cv2.resize(halve(cv2.absdiff(here, other)), (columns, rows)) for other in (small[1:, :-1], small[:-1, 1:])
    )
    lightest, darkest = (extreme(extreme(here, _WITHIN)[_CENTRES], _AROUND) for extreme in (cv2.dilate, cv2.erode))
    half_ranges = cv2.addWeighted(lightest, 0.5, darkest, -0.5, _LEAST_RANGE / 2)
    return cv2.divide(cv2.blur(cv2.min(across, down), (7, 7)), half_ranges, scale=255 / 2)


def places(density: Grey, least: float) -> list[Box]:
    """Return the parts of the frame that are denser than `least`, each with a margin, and the densest first."""
    mask = cv2.threshold(density, least, 1, cv2.THRESH_BINARY)[1]
    found = []
    for x, y, width, height in map(
        cv2.boundingRect, cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ):
        if min(width, height) >= _LEAST_CELLS:
            margin = _MARGIN_CELLS + min(width, height) // 24
            left, top = max(x - margin, 0), max(y - margin, 0)
            cells = (left, top, x + width + margin - left, y + height + margin - top)
            found.append((density[y : y + height, x : x + width].max(), Box(*(CELL * count for count in cells))))
    return [box for _, box in sorted(found, key=lambda each: each[0], reverse=True)[:_MOST_PLACES]]


def is_two_toned(part: Grey | Colour) -> bool:
    """Return whether the middle of a place is mostly black and white, with little between."""
    rows, columns = part.shape[:2]
    sample = to_grey(part[rows // 4 : 3 * rows // 4 + 1 : 5, columns // 4 : 3 * columns // 4 + 1 : 5])
    mean, spread = (each.item() for each in cv2.meanStdDev(sample))
    return bool(np.abs(sample - np.float32(mean)).mean() > _TWO_TONED * spread)


def is_crowded(part: Grey | Colour) -> bool:
    """Return whether a place has more finder patterns than three codes do.

    The decoder tries every three of them together, so a wall of them would hold it up for many milliseconds.
    """
    if not is_two_toned(part):
        return False
    dark = cv2.threshold(to_grey(part[::2])[:, ::2], 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    _, _, blobs, centres = cv2.connectedComponentsWithStats(dark)
    # A finder pattern is a ring and a smaller blob with the same middle. Sorting puts the two side by side.
    order = np.lexsort((blobs[:, cv2.CC_STAT_AREA], *np.rint(centres / 2.5).T))
    together = np.abs(np.diff(centres[order], axis=0)).max(axis=1) < 1.5
    areas = blobs[order, cv2.CC_STAT_AREA]
    return int((together & (areas[1:] < 6 * areas[:-1])).sum()) > _MOST_FINDERS
