"""Commissioning the check for screens: how late the lamp shows in the picture, and whether it is strong enough."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from random import SystemRandom
from statistics import median

from badgegate.errors import HardwareError
from badgegate.vision.reflection import LEAST_FIT, MOST_GLARE, Reflection
from badgegate.vision.scan import Code
from badgegate_doctor.camera.preview import Preview, watch
from badgegate_door.control.screens import DELAY_SLACK, Challenge, frames_needed, new_pattern
from badgegate_door.hardware.camera import Camera

AMPLE_GAIN = 0.5
"""A lamp that gives this share of the light still passes the check when the daylight is three times as strong."""
ROUNDS = 7
_DELAYS = (0.5, 7)
_SETTLING_FRAMES = 30
"""The exposure has this many frames to settle on a card before each round."""


@dataclass(frozen=True)
class Commissioning:
    """This is what the flashes showed of a lamp, and any problem that rules it out."""

    delay: float
    gain: float
    problem: str | None

    def added_seconds(self, frame_rate: float) -> float:
        return frames_needed(self.delay + DELAY_SLACK) / frame_rate


def commission(camera: Camera, set_lamp: Callable[[bool], None], preview: Preview, seconds: float) -> Commissioning:
    """Flash the lamp at a card several times. Raises HardwareError if no card is seen within `seconds`."""
    set_lamp(True)
    return _assess([_round(camera, set_lamp, _await_card(camera, preview, seconds)) for _ in range(ROUNDS)])


def _await_card(camera: Camera, preview: Preview, seconds: float) -> Code:
    cards = (verdict.code for verdict in map(preview, watch(camera, seconds)) if verdict.granted)
    if code := next(islice(cards, _SETTLING_FRAMES, None), None):
        return code
    raise HardwareError("no working card was seen for long enough; hold a printed one still, where people will")


def _round(camera: Camera, set_lamp: Callable[[bool], None], code: Code) -> Reflection:
    challenge = Challenge(code, new_pattern(SystemRandom()), frames_needed(_DELAYS[1]))
    camera.hold_exposure(True)
    while not challenge.done and (frame := camera.read()) is not None:
        set_lamp(challenge.lamp)
        challenge.see(frame)
    camera.hold_exposure(False)
    return challenge.result(*_DELAYS)


def _assess(rounds: Sequence[Reflection]) -> Commissioning:
    good = [each for each in rounds if each.fit >= LEAST_FIT]
    delay, gain = median(each.delay for each in good or rounds), median(each.gain for each in good or rounds)
    steady = sum(abs(each.delay - delay) <= DELAY_SLACK for each in good) >= len(rounds) - 1
    if not good:
        problem = (
            "the picture does not follow the lamp; check its wiring, that it lights the card, and that it is an LED"
        )
    elif median(each.glare for each in good) > MOST_GLARE:
        problem = "the lamp glares on the card, or this is a screen; move the lamp to one side, and use a printed card"
    elif gain < AMPLE_GAIN:
        problem = "the lamp is too weak; fit a brighter one, bring it nearer to the card, or shade the reader"
    elif not steady:
        problem = "the picture follows the lamp unevenly; hold the card still, and use a Pi camera"
    else:
        problem = None
    return Commissioning(round(delay, 1), gain, problem)
