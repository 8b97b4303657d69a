"""A PIN that is being typed, and the lockout that follows wrong ones. Times are monotonic seconds."""

from collections.abc import Iterable

from badgegate import pin
from badgegate.verifier import Verdict
from badgegate_door.control.facts import WrongPins
from badgegate_door.control.messages import ERASE

PIN_SECONDS = 15
TRIES = 5
FIRST_LOCKOUT_SECONDS = 15 * 60
_MOST_DOUBLINGS = 10


class PinEntry:
    """This holds the digits typed so far for a card that has passed every other check."""

    def __init__(self, verdict: Verdict, now: float) -> None:
        self.verdict, self.deadline, self.digits = verdict, now + PIN_SECONDS, ""

    def press(self, key: str) -> None:
        """Add or erase a digit. One digit too many is kept, so that a PIN with more after it does not match."""
        self.digits = self.digits[:-1] if key == ERASE else (self.digits + key)[: pin.LONGEST + 1]


class PinTries:
    """This counts each holder's wrong PINs, and locks the holder out after every five. Each change is returned.

    The wall clock cannot say how long the power was off, so a restart begins a running lockout again.
    """

    def __init__(self, remembered: Iterable[WrongPins], now: float) -> None:
        self._counts: dict[int, int] = {}
        self._locked_until: dict[int, float] = {}
        for each in remembered:
            self._set(each, now)

    def locked(self, holder: int) -> bool:
        return holder in self._locked_until

    def wrong(self, holder: int, now: float) -> WrongPins:
        count = self._counts.get(holder, 0) + 1
        return self._set(WrongPins(holder, count, locked=count % TRIES == 0), now)

    def right(self, holder: int) -> list[WrongPins]:
        return [WrongPins(holder, 0, locked=False)] if self._counts.pop(holder, 0) else []

    def ended(self, now: float) -> list[WrongPins]:
        holders = [holder for holder, until in self._locked_until.items() if now >= until]
        for holder in holders:
            del self._locked_until[holder]
        return [WrongPins(holder, self._counts[holder], locked=False) for holder in holders]

    def _set(self, tries: WrongPins, now: float) -> WrongPins:
        self._counts[tries.holder] = tries.count
        if tries.locked:
            doublings = min(tries.count // TRIES - 1, _MOST_DOUBLINGS)
            self._locked_until[tries.holder] = now + FIRST_LOCKOUT_SECONDS * 2**doublings
        return tries
