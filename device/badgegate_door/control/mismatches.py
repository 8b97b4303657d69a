"""The pause that stops a forger from trying one card again and again. Times are monotonic seconds."""

from badgegate.faults import Fault
from badgegate.formats.credential import Claims
from badgegate.reasons import Reason
from badgegate.verifier import Verdict

TRIES = 5
PAUSE_SECONDS = 60
_MISMATCH_MEMORY_SECONDS = 10 * 60


def failure_weight(verdict: Verdict) -> float:
    """Return how much a refusal counts towards a pause. One that accuses no one counts a little, or tries were free."""
    if verdict.reason in (Reason.PHOTO_MISMATCH, Reason.SCREEN):
        return 1
    return 0.25 if verdict.fault is Fault.UNSURE else 0


class Mismatches:
    """This counts each card's recent mismatches, and pauses the card after five."""

    def __init__(self) -> None:
        self._recent: dict[Claims, tuple[float, float]] = {}
        """For each card, this is the count of mismatches and the time of the last one."""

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
