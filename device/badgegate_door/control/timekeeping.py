"""The latest time that a door has had good reason to believe. It judges by that while its clock is not trusted."""

from badgegate_door.control.facts import KnownTime
from badgegate_door.control.messages import Moment

SAVE_SECONDS = 3600


class Timekeeper:
    """This keeps the earliest that the time can be.

    A trusted clock sets it, even backwards, so one wrong reading does no lasting harm.

    Otherwise the time only moves on: as the door runs, and up to the date of a bundle.
    """

    def __init__(self, at: Moment) -> None:
        self.earliest, self._steady, self._saved = 0.0, at.steady, 0.0

    def advance(self, at: Moment, trusted: bool) -> None:
        self.earliest = at.wall if trusted else self.earliest + at.steady - self._steady
        self._steady = at.steady

    def reach(self, time: float) -> None:
        self.earliest = max(self.earliest, time)

    def to_save(self) -> list[KnownTime]:
        if abs(self.earliest - self._saved) < SAVE_SECONDS:
            return []
        self._saved = self.earliest
        return [KnownTime(self.earliest)]
