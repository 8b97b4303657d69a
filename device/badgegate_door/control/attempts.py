"""Limits on trying again, for a forger with a card and for a thief with a keypad. Times are steady seconds."""

from collections.abc import Iterable

from badgegate.faults import Fault
from badgegate.formats.credential import Claims
from badgegate.reasons import Reason
from badgegate.verifier import Verdict
from badgegate_door.control.facts import WrongPins

TRIES = 5
PAUSE_SECONDS = 60
FIRST_LOCKOUT_SECONDS = 15 * 60
_MISMATCH_MEMORY_SECONDS = 10 * 60
_MOST_DOUBLINGS = 10


def failure_weight(verdict: Verdict) -> float:
    """Return how much a refusal counts towards a pause. One that accuses no one counts a little, or tries were free."""
    if verdict.reason in (Reason.PHOTO_MISMATCH, Reason.SCREEN):
        return 1
    return 0.25 if verdict.fault is Fault.UNSURE else 0


class Mismatches:
    def __init__(self) -> None:
        self._recent: dict[Claims, tuple[float, float]] = {}
        """For each card, how many mismatches, and when the last was."""

    def paused(self, card: Claims, now: float) -> bool:
        count, last = self._recent.get(card, (0, now))
        return count >= TRIES and now - last < PAUSE_SECONDS

    def add(self, card: Claims, weight: float, now: float) -> None:
        self._recent = {
            each: tally for each, tally in self._recent.items() if now - tally[1] < _MISMATCH_MEMORY_SECONDS
        }
        count = self._recent.get(card, (0, now))[0]
        self._recent[card] = ((count if count < TRIES else 0) + weight, now)

    def clear(self, card: Claims) -> None:
        self._recent.pop(card, None)


class PinTries:
    """The wall clock cannot say how long the power was off, so a restart begins a running lockout again."""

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
