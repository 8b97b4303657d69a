"""This turns a portrait into a signed card, and checks that the door's verifier admits it."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, field

import cv2
import numpy as np

from badgegate.arrays import Colour
from badgegate.errors import PhotoError
from badgegate.formats import cose, credential
from badgegate.formats.bundle import Bundle
from badgegate.formats.credential import Claims
from badgegate.formats.model import Model
from badgegate.hashing.hasher import hasher_for
from badgegate.policy import Policy
from badgegate.verifier import Verifier
from badgegate.vision.geometry import LAYOUTS
from badgegate.vision.qr import qr_modules
from badgegate_trainer.cards.render import CardFiles, CardText, render_card
from badgegate_trainer.training.enrolment import enrol
from badgegate_trainer.training.trained import Trained

WELL_INSIDE = 0.75
"""A new card is not issued if its own picture is further than this from its hash."""


@dataclass(frozen=True)
class CardSigner:
    """This signs cards under one model and one card key. `model` and `key` are their numbers in a card's code."""

    trained: Trained
    private_key: bytes = field(repr=False)
    model: int = 1
    key: int = 1

    def claims(self, layout: int, holder: int, issued: int, expires: int, groups: int) -> Claims:
        """Return a card's claims without the hash and the tolerances, which `complete` adds."""
        return Claims(layout, self.key, self.model, holder, issued, expires, groups, b"", b"")

    def complete(self, claims: Claims, portrait: Colour, tries: int = 1) -> Claims:
        """Return the claims with the portrait's hash and tolerances. Raises PhotoError if it is not safe to check.

        The portrait seeds its own captures, so the answer is always the same. Each further try draws new captures.
        """
        hasher, rng = hasher_for(self.trained.model), np.random.default_rng(zlib.crc32(portrait.tobytes()))

        def attempt() -> Claims:
            enrolment = enrol(portrait, hasher, rng, LAYOUTS[claims.layout])
            return enrolment.completed(claims, hasher, self.trained.calibration)

        for _ in range(tries - 1):
            with suppress(PhotoError):
                return attempt()
        return attempt()

    def verifier(self) -> Verifier:
        """Return the verifier of a door that is open to every card from this signer."""
        return _open_door({self.model: self.trained.model}, {self.key: cose.public_key(self.private_key)})

    def make(self, claims: Claims, portrait: Colour, card_text: CardText, tries: int = 1) -> tuple[str, CardFiles]:
        """Sign, draw and verify a card, and return its code and its files. Raises PhotoError or SiteError."""
        code = credential.write_code(self.complete(claims, portrait, tries), self.private_key)
        public_key = cose.public_key(self.private_key)
        return code, draw_verified(code, portrait, card_text, self.trained.model, public_key, WELL_INSIDE)


def draw_verified(
    code: str, portrait: Colour, card_text: CardText, model: Model, public_key: bytes, within: float = 1
) -> CardFiles:
    """Draw a card. Raises PhotoError unless a door with this model and key finds it `within` this distance."""
    claims, files = credential.parse_code(code)[1], draw(code, portrait, card_text)
    door = _open_door({claims.model: model}, {claims.key: public_key})
    # The PNG is typst's own, and needs none of the care that makes `decode_colour` take twice as long.
    pixels = cv2.imdecode(np.frombuffer(files.png, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert pixels is not None
    if not (verdict := door.verify(pixels, claims.expires - 1)).granted:
        raise PhotoError(f"a door would refuse this card ({verdict.hint}); try another photo")
    if (verdict.distance or 0) > within:
        raise PhotoError("even a flawless print of this card would only just open a door; try another photo")
    return files


def draw(code: str, portrait: Colour, card_text: CardText) -> CardFiles:
    """Draw a card in the layout that its code names, without verifying it."""
    layout = LAYOUTS[credential.parse_code(code)[1].layout]
    size = (round(layout.portrait.width), round(layout.portrait.height))
    return render_card(layout, cv2.resize(portrait, size, interpolation=cv2.INTER_AREA), qr_modules(code), card_text)


def _open_door(models: dict[int, Model], keys: dict[int, bytes]) -> Verifier:
    return Verifier(Bundle(bytes(8), (0,), 0, models, keys, Policy(), {}))
