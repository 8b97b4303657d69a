"""A door spends its life looking at a scene in which nothing moves. Such frames need not be searched."""

import cv2
import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.presentation import PATIENCE_SECONDS

SETTLE_SECONDS = 1.5
"""Every frame is searched until the scene has been still and empty for so long, in case a card is coming into focus."""
RECHECK_SECONDS = 2.0
"""One frame is searched this often however still the scene is."""
_ROWS, _COLUMNS, _BLOCK = 20, 32, 4
_LEAST_CHANGE, _MOST_NOISE = 5, 12
"""These are in grey levels."""


class Stillness:
    """This compares a few pixels of each frame with those of the last frame that was searched."""

    def __init__(self) -> None:
        self._searched: Grey | None = None
        self._searched_at = self._moved_at = float("-inf")
        self.shows_a_code = False
        """A poster's code is searched for more often, or it would seem to leave and return, and be logged each time."""
        self.brightness = 128.0
        """This is the mean level of the last frame that was searched."""

    def worth_searching(self, frame: Grey | Colour, at: float) -> bool:
        green = frame if frame.ndim == 2 else frame[..., 1]
        down, across = max(len(green) // _ROWS, 1), max(green.shape[1] // _COLUMNS, 1)
        sample = np.ascontiguousarray(green[down // 2 :: down, across // 2 :: across][:_ROWS, :_COLUMNS])
        if self._searched is None or self._searched.shape != sample.shape or _differ(sample, self._searched):
            self._moved_at = at
        recheck = 0.7 * PATIENCE_SECONDS if self.shows_a_code else RECHECK_SECONDS
        if at - self._moved_at >= SETTLE_SECONDS and at - self._searched_at < recheck:
            return False
        self._searched, self._searched_at, self.brightness = sample, at, cv2.mean(sample)[0]
        return True

    def wake(self, at: float) -> None:
        """Note that the last frame showed a card."""
        self._moved_at = at


def _differ(one: Grey, other: Grey) -> bool:
    """Return whether any block has changed by more than noise changes the usual one."""
    blocks = cv2.resize(cv2.absdiff(one, other), (_COLUMNS // _BLOCK, _ROWS // _BLOCK), interpolation=cv2.INTER_AREA)
    return cv2.minMaxLoc(blocks)[1] > _LEAST_CHANGE + 2 * min(cv2.mean(blocks)[0], _MOST_NOISE)
