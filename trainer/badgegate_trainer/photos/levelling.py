"""This measures how far a head leans, from the line about which its face is most nearly symmetrical.

YuNet's landmarks follow only a small part of a lean, and the cascade has none.
"""

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats
from badgegate.vision.geometry import Box
from badgegate_trainer.photos.frame import Frame, cut

_VIEW, _PIVOT = (64, 80), (31.5, 41)
_FACE = Box(18, 27, 28, 30)
"""This part of the view runs from the brows to the lips."""
_SLIDE = 10
"""The mirror image may lie this many pixels to either side, which is twice the frame's error."""
_STEP = 3
_LEAST_TILT = 2
"""A lean of fewer degrees moves each eye by one pixel, and is not worth wedges of padding."""


def levelled(photo: Colour, frame: Frame, reach: int) -> Frame:
    """Return the frame turned about the face by at most `reach` degrees, so that the face is upright in it."""
    grey = cv2.cvtColor(cut(photo, frame, _VIEW, "repeated"), cv2.COLOR_RGB2GRAY).astype(np.float32)
    view = cv2.GaussianBlur(np.sqrt(grey), (0, 0), 0.8)
    turns = np.arange(-reach, reach + 1, _STEP)
    scores = np.array([_symmetry(view, turn) for turn in turns.tolist()])
    best = int(scores.argmax())
    turn = float(turns[best])
    if 0 < best < len(turns) - 1:
        before, peak, after = scores[best - 1 : best + 2].tolist()
        turn += _STEP * (after - before) / max(2 * (2 * peak - before - after), 1e-6)
    pivot = 4 * (np.array(_PIVOT) + 0.5)
    tilt = frame.tilt + turn
    return Frame.placing(pivot, frame.to_photo(pivot), frame.width, tilt if abs(tilt) > _LEAST_TILT else 0)


def _symmetry(view: Floats, turn: float) -> float:
    """Return how well the face matches its mirror image once the view is turned by `turn` degrees.

    Only changes down the face are compared. Brows, eyes and lips make those, and a lamp at one side does not.
    """
    turned = cv2.warpAffine(view, cv2.getRotationMatrix2D(_PIVOT, turn, 1), _VIEW, borderMode=cv2.BORDER_REPLICATE)
    rows, columns = _FACE.slices
    band = cv2.Sobel(turned, cv2.CV_32F, 0, 1)[rows]
    band = band / np.sqrt(np.abs(band) + 0.5)  # One hard edge, such as a scarf's, must not outweigh the features.
    mirrored = cv2.flip(band[:, columns.start - _SLIDE : columns.stop + _SLIDE], 1)
    return float(cv2.matchTemplate(mirrored, band[:, columns], cv2.TM_CCOEFF_NORMED).max())
