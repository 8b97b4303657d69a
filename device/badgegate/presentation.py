"""Turning the verdicts on several frames into one decision for each time that a card is held up.

Noise makes one frame in many look better than the rest, so the first frame that matches does not decide. The mean of
a few does, unless a frame matches by a wide margin.
"""

from dataclasses import dataclass, field

from badgegate.arrays import Floats
from badgegate.reasons import Reason
from badgegate.verifier import SURE, Verdict, Verifier

FEWEST_FRAMES, MOST_FRAMES = 3, 15
PATIENCE_SECONDS = 1.0
"""This is how long frames are gathered, and how long a card must be out of view to have gone."""
REST_SECONDS = 1.5
"""After a mismatch, the holder has this long to tilt the card before it is judged again."""


@dataclass
class _Presentation:
    first_seen: float
    last_seen: float = 0
    gathering_since: float = 0
    resting_until: float = float("-inf")
    vectors: list[Floats] = field(default_factory=list)
    pending: Verdict | None = None
    """This is what would be decided if no more frames came."""
    announced: Reason | None = None

    def see(self, verdict: Verdict, at: float, verifier: Verifier) -> Verdict | None:
        self.last_seen = at
        if self.announced is Reason.OK:
            return None
        if verdict.reason is Reason.POOR_IMAGE and verdict.vector is None:
            if not self.vectors and self.announced is None:
                self.pending = verdict
            return None
        if verdict.vector is None or verdict.distance is None:
            self.pending = verdict if verdict.reason is not self.announced else None
            return self.decide(at)
        if verdict.distance <= SURE:
            self.pending = verdict
            return self.decide(at)
        if at < self.resting_until:
            return None
        if not self.vectors:
            self.gathering_since = at
        self.vectors.append(verdict.vector)
        self.pending = verifier.compare(verdict, self.vectors)
        if not self.pending.granted and len(self.vectors) > FEWEST_FRAMES:
            # A reflection moves as the card is tilted, so the newest frames may be better than all of them together.
            newest = verifier.compare(verdict, self.vectors[-FEWEST_FRAMES:])
            self.pending = newest if newest.granted else self.pending
        needed = FEWEST_FRAMES if self.pending.granted else MOST_FRAMES
        return self.decide(at) if len(self.vectors) >= needed else None

    def overdue(self, at: float) -> bool:
        return at - (self.gathering_since if self.vectors else self.first_seen) >= PATIENCE_SECONDS

    def decide(self, at: float) -> Verdict | None:
        decision, self.pending, self.vectors = self.pending, None, []
        if decision:
            self.announced = decision.reason
            if decision.vector is not None:
                self.resting_until = at + REST_SECONDS
        return decision


class Presentations:
    """This follows each card that is in view. Times are those of the frames, in seconds."""

    def __init__(self) -> None:
        self._in_view: dict[object, _Presentation] = {}

    def see(self, verdict: Verdict, at: float, verifier: Verifier) -> list[Verdict]:
        """Take the verdict on one frame, and return any decisions that it completes."""
        # Whatever the site did not sign counts as one thing for each reason, or a screen could flood the log.
        subject = verdict.claims or verdict.reason
        decisions = []
        for other, presentation in list(self._in_view.items()):
            if verdict.reason is Reason.SEVERAL_CARDS:
                presentation.last_seen = at
            if presentation.overdue(at) or (verdict.claims and other != subject):
                decisions.append(presentation.decide(at))
            if at - presentation.last_seen > PATIENCE_SECONDS:
                del self._in_view[other]
        if verdict.reason is not Reason.NO_CARD:
            decisions.append(self._in_view.setdefault(subject, _Presentation(at)).see(verdict, at, verifier))
        return [decision for decision in decisions if decision]

    def conclude(self) -> list[Verdict]:
        """Decide on the frames seen so far, since no more will come."""
        return [decision for each in self._in_view.values() if (decision := each.decide(each.last_seen))]

    def forget_frames(self) -> None:
        """Drop the frames gathered so far, as when a new verifier may lack the model that hashed them."""
        for each in self._in_view.values():
            each.pending, each.vectors = None, []
