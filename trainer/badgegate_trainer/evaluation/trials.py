"""In a trial of the door's own hash, a card is issued, and then it or a forgery of it is shown to the door."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import islice

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Colour, Floats, Grey
from badgegate.formats import credential
from badgegate.formats.credential import Claims
from badgegate.policy import EVERYONE
from badgegate.presentation import MOST_FRAMES, Presentations
from badgegate.reasons import Reason
from badgegate.verifier import Verdict
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import CROP_SIZE, LANDSCAPE, Layout
from badgegate.vision.images import decode_colour
from badgegate_trainer.cards.render import CardText
from badgegate_trainer.cards.signer import CardSigner, draw
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import Conditions

NOW = 1_900_000_000
_FRAME_SECONDS = 1 / 30
_CARD_TEXT = CardText("Example School", "Alex Example", "Teacher", date(2033, 1, 1))


class Trial:
    """This is one card and a door that trusts it. Whatever is shown is judged under this card's code."""

    def __init__(self, signer: CardSigner, claims: Claims) -> None:
        self.claims, self._signer, self._verifier = claims, signer, signer.verifier()

    @classmethod
    def issue(cls, signer: CardSigner, portrait: Colour, holder: int, layout: Layout = LANDSCAPE) -> "Trial":
        """Start a trial of a new card with this portrait. Raises PhotoError if the portrait would be refused."""
        return cls(signer, signer.complete(signer.claims(layout.number, holder, NOW, 2 * NOW, EVERYONE), portrait))

    def card(self, portrait: Colour) -> Colour:
        """Return the card's artwork, with this portrait on it."""
        code = credential.write_code(self.claims, self._signer.private_key)
        return decode_colour(draw(code, portrait, _CARD_TEXT).png)

    def distances(self, captures: Iterable[Crop]) -> Floats:
        """Return the distances, as crops x zones. A crop matches if none of its zones is over 1."""
        return np.array([list(self._judge(each).zones.values()) for each in captures])

    def verify(self, frame: Grey | Colour) -> Verdict:
        return self._verifier.verify(frame, NOW)

    def opens_to_frames(self, frames: Iterable[Grey | Colour]) -> bool:
        """Return whether the door opens to one presentation of these frames."""
        return self._opens(map(self.verify, frames))

    def opens_to_crops(self, captures: Iterable[Crop]) -> bool:
        """Return whether the door opens to these crops. The check of quality is skipped, which favours a forger."""
        return self._opens(map(self._judge, captures))

    def _judge(self, capture: Crop) -> Verdict:
        crop = replace(capture, grey=cv2.resize(capture.grey, CROP_SIZE, interpolation=cv2.INTER_AREA))
        return self._verifier.judge(Verdict(Reason.OK, claims=self.claims, crop=crop))

    def _opens(self, verdicts: Iterable[Verdict]) -> bool:
        """Return whether the door opens at any point of one presentation."""
        door = Presentations()
        for number, verdict in enumerate(islice(verdicts, MOST_FRAMES)):
            if any(each.granted for each in door.see(verdict, number * _FRAME_SECONDS, self._verifier)):
                return True
        return any(each.granted for each in door.conclude())


def prints(portrait: Colour, conditions: Conditions, rng: Generator, count: int) -> Iterator[Crop]:
    """Yield one crop from each of `count` separate prints."""
    return (next(crops(portrait, conditions, rng)) for _ in range(count))


def blurred(portrait: Colour, rng: Generator) -> Colour:
    return cv2.GaussianBlur(portrait, (0, 0), rng.uniform(2, 8) * portrait.shape[1] / 256)


def faint(portrait: Colour, rng: Generator) -> Colour:
    kept = rng.uniform(0.1, 0.5)
    return cv2.convertScaleAbs(portrait, alpha=kept, beta=(1 - kept) * rng.uniform(150, 255))


def half_covered(portrait: Colour, rng: Generator) -> Colour:
    """Return the portrait with one half of it covered in plain grey."""
    covered = portrait.copy()
    turned = np.rot90(covered, int(rng.integers(4)))
    turned[: len(turned) // 2] = rng.integers(30, 255)
    return covered


DISGUISES = {"blurred": blurred, "faint": faint, "half covered": half_covered}
"""A forger might spoil a portrait in these ways, in the hope that a door in doubt will open."""
