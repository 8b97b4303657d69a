"""The demo's six cards."""

import time
from dataclasses import replace
from datetime import timedelta

import cv2
import numpy as np

from badgegate.arrays import Colour
from badgegate.formats import cose
from badgegate.policy import EVERYONE
from badgegate.vision.geometry import FACE, LANDSCAPE, PORTRAIT_SIZE
from badgegate_office.issuing.card_files import artwork_of
from badgegate_office.issuing.request import Request
from badgegate_office.operations.cards import issue
from badgegate_office.operations.people import revoke
from badgegate_office.operations.sites import confirm_clock
from badgegate_office.registry import keys
from badgegate_office.registry.holders import Holder, card_files
from badgegate_office.registry.site import Site
from badgegate_trainer.cards.render import CardFiles
from badgegate_trainer.cards.signer import CardSigner, draw
from badgegate_trainer.cards.specimen import specimen_portrait
from badgegate_trainer.simulate.forgeries import face_swap

_YEAR = timedelta(365)
_HEAD = ((128, 160), (66, 92))
"""The centre and the half axes of a framed face."""


def make_cards(site: Site, portrait: Colour | None) -> dict[str, CardFiles]:
    """Return the cards by title. The first is the only one that should open a door."""
    rng = np.random.default_rng(7)
    drawn = [specimen_portrait(rng) for _ in range(4)]
    site.clock = lambda: time.time() - 2 * _YEAR.total_seconds()
    confirm_clock(site)
    expired = issue(site, Request("3", "Robin Former", drawn[2], role="Trainee", last_day=site.today() + _YEAR)).holder
    site.clock = time.time
    confirm_clock(site)
    genuine = issue(
        site, Request("1", "Alex Example", drawn[0] if portrait is None else portrait, role="Teacher")
    ).holder
    revoked = issue(site, Request("2", "Sam Sample", drawn[1], role="Caretaker")).holder
    revoke(site, revoked.id)

    real = artwork_of(site, genuine)
    # This forger has even stolen the model, and lacks only the site's key.
    forger = CardSigner(keys.trained(site, 1), cose.new_key())
    claims = forger.claims(LANDSCAPE.number, 1, site.now(), site.midnight(real.card_text.expires, 1), EVERYONE)
    return {
        "genuine": _files(site, genuine),
        "photo-swapped": draw(real.code, face_swap(real.portrait, drawn[3]), real.card_text),
        "skin-changed": draw(real.code, _with_other_skin(real.portrait), real.card_text),
        "revoked": _files(site, revoked),
        "expired": _files(site, expired),
        "self-signed": forger.make(claims, drawn[3], replace(real.card_text, name="Kim Nobody"))[1],
    }


def _with_other_skin(portrait: Colour) -> Colour:
    """Darken a light face or lighten a dark one, and keep all of its detail."""
    face = cv2.resize(portrait, PORTRAIT_SIZE)[FACE.slices]
    head = cv2.ellipse(np.zeros(PORTRAIT_SIZE[::-1], np.float32), *_HEAD, 0, 0, 360, [1], cv2.FILLED)
    weight = cv2.resize(cv2.GaussianBlur(head, (0, 0), 6), portrait.shape[1::-1])[..., None]
    gain = 0.5 if face.mean() > 100 else 1.8
    return cv2.convertScaleAbs(portrait * (1 + (gain - 1) * weight))


def _files(site: Site, holder: Holder) -> CardFiles:
    return CardFiles(*(path.read_bytes() for path in card_files(site, holder.id)))
