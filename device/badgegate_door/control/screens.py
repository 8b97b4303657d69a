"""The check that a card is paper: the lamp goes off and on in a pattern that no video can know beforehand."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.formats.credential import PREFIX
from badgegate.presentation import PATIENCE_SECONDS
from badgegate.reasons import Reason
from badgegate.verifier import Verdict
from badgegate.vision.reflection import Reflection, reflection, white_and_black
from badgegate.vision.scan import Code, find_codes

STEPS = 14
"""A pattern sets the lamp once for each of this many frames."""
TRIES = 2
DELAY_SLACK = 1
"""The delay may be this many frames off. Rows are exposed one after another, so it depends on where the card is."""
_FEWEST_OF_EACH = 3


def new_pattern(random: Random, steps: int = STEPS) -> list[bool]:
    while True:
        pattern = [random.random() < 0.5 for _ in range(steps)]
        if _FEWEST_OF_EACH <= sum(pattern) <= steps - _FEWEST_OF_EACH:
            return pattern


def frames_needed(delay: float, steps: int = STEPS) -> int:
    """Return how many frames pass until the last step of a pattern has shown."""
    return steps + math.ceil(delay)


@dataclass
class Challenge:
    """A challenge is one pattern of the lamp, and what the camera sees of one code meanwhile."""

    code: Code
    pattern: list[bool]
    length: int
    samples: list[tuple[float, float]] = field(default_factory=list)
    reads: int = 0

    @property
    def lamp(self) -> bool:
        """Return the state that the lamp must take as the next frame arrives."""
        return len(self.samples) >= len(self.pattern) or self.pattern[len(self.samples)]

    @property
    def done(self) -> bool:
        return len(self.samples) >= self.length

    @property
    def stayed_in_view(self) -> bool:
        """Return whether the code was read in most lit frames. Otherwise any paper could be held up in its place."""
        return self.reads > (self.length - self.pattern.count(False)) / 2

    def see(self, frame: Grey | Colour) -> bool:
        """Measure the code where it was last read, since it may be too dark to read now. Return whether it was read."""
        if found := [code for code in find_codes(frame, PREFIX) if code.text == self.code.text]:
            self.code, self.reads = found[0], self.reads + 1
        self.samples.append(white_and_black(frame, self.code.corners))
        return bool(found)

    def result(self, least_delay: float, most_delay: float) -> Reflection:
        delays = np.arange(max(least_delay, 0), most_delay + 0.01, 0.1).tolist()
        return reflection(self.samples, self.pattern, delays)


@dataclass
class _Card:
    verdict: Verdict
    """This is the verdict on the frame before the check, which is held back until the check is over."""
    last_seen: float
    tries: int = 0
    is_paper: bool = False


class ScreenCheck:
    """This stands between the verifier and the door, which hears of a card only once it has been found to be paper."""

    def __init__(self, delay: float, random: Random) -> None:
        self._delay, self._random = delay, random
        self._card: _Card | None = None
        self._challenge: Challenge | None = None

    @property
    def busy(self) -> bool:
        return self._challenge is not None

    @property
    def lamp(self) -> bool:
        """Return the state that the lamp must take as the next frame arrives."""
        return self._challenge is None or self._challenge.lamp

    def see(
        self, frame: Grey | Colour, at: float, verify: Callable[[], Verdict], needs_paper: Callable[[Verdict], bool]
    ) -> Verdict | None:
        """Return the verdict for the door, or None while a check runs."""
        if self._card and self._challenge:
            return self._continue(self._card, self._challenge, frame, at)
        verdict, card = verify(), self._card
        if card and at - card.last_seen > PATIENCE_SECONDS:
            card = self._card = None
        if card and verdict.claims == card.verdict.claims:
            card.last_seen = at
        else:
            card = None
        if verdict.vector is None or not needs_paper(verdict) or (card and card.is_paper):
            return verdict
        if card and card.tries >= TRIES:
            return _refusal(card)
        assert verdict.code
        self._card = _Card(verdict, at, card.tries if card else 0)
        self._begin(self._card, verdict.code)
        return None

    def reset(self) -> None:
        """Forget the card, and any verdict that is being held back."""
        self._card = self._challenge = None

    def _begin(self, card: _Card, code: Code) -> None:
        card.tries += 1
        self._challenge = Challenge(code, new_pattern(self._random), frames_needed(self._delay + DELAY_SLACK))

    def _continue(self, card: _Card, challenge: Challenge, frame: Grey | Colour, at: float) -> Verdict | None:
        if challenge.see(frame):
            card.last_seen = at
        if not challenge.done:
            return None
        self._challenge = None
        result = challenge.result(self._delay - DELAY_SLACK, self._delay + DELAY_SLACK)
        if not challenge.stayed_in_view:
            return None
        if result.is_paper:
            card.is_paper = True
            return card.verdict
        if card.tries < TRIES:
            self._begin(card, challenge.code)
            return None
        return _refusal(card)


def _refusal(card: _Card) -> Verdict:
    return Verdict(Reason.SCREEN, card.verdict.code, card.verdict.claims)
