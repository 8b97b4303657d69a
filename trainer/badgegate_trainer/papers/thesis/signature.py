"""The thesis signs with RSA (figure 2.1). A longer signature makes a denser code, which a camera reads less often."""

from collections.abc import Sequence
from dataclasses import dataclass

import base45
import cbor2
import cv2
import numpy as np
import zxingcpp
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from badgegate.arrays import Colour, Floats, Grey
from badgegate.formats import cose, credential, encoding
from badgegate.vision.geometry import LANDSCAPE
from badgegate.vision.pixels import to_grey
from badgegate.vision.scan import find_codes
from badgegate_trainer.evaluation.findings import Claim, Outcome, Section, Table
from badgegate_trainer.evaluation.rates import Rate, rate
from badgegate_trainer.papers.plan import random_for
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import CONDITIONS

_OURS = "Ed25519"
_RSA_BITS = (2048, 3072)
_PS256 = cbor2.dumps({1: -37})


@dataclass(frozen=True)
class TestCard:
    """This is a card's artwork, with a code that is signed in one way."""

    signature: str
    text: str
    modules: int
    card: Colour


def with_rsa(code: str, bits: int) -> str:
    """Return a code with the same claims in the same envelope, signed with RSA-PSS. No door accepts it."""
    payload = credential.parse_code(code)[0].payload
    scheme = padding.PSS(padding.MGF1(hashes.SHA256()), padding.PSS.DIGEST_LENGTH)
    signature = rsa.generate_private_key(65537, bits).sign(payload, scheme, hashes.SHA256())
    text: bytes = base45.b45encode(encoding.encode(cose.Sign1(_PS256, {}, payload, signature)))
    return credential.PREFIX + text.decode()


def test_cards(code: str, card: Colour) -> list[TestCard]:
    """Return the card under each signature. Every code fills the same square, with the same error correction."""
    found = []
    for name, text in {_OURS: code, **{f"RSA-PSS {bits}": with_rsa(code, bits) for bits in _RSA_BITS}}.items():
        modules, printed = _smallest_code(text), card.copy()
        place = printed[LANDSCAPE.code.slices]
        place[:] = cv2.resize(modules, place.shape[:2], interpolation=cv2.INTER_NEAREST_EXACT)[..., None]
        found.append(TestCard(name, text, len(modules), printed))
    return found


def reads(cards: Sequence[TestCard], number: int) -> Floats:
    """Return whether each code was read, as cards x conditions. The cards share one print, pose and light."""
    return np.array(
        [
            [
                _read(card, next(frames(card.card, each, random_for("frame", name, number))))
                for name, each in CONDITIONS.items()
            ]
            for card in cards
        ]
    )


def signatures(cards: Sequence[TestCard], results: Sequence[Floats]) -> Section:
    """Report how often each code was read, given the `reads` of many frames."""
    rates = {
        card.signature: {name: rate(column) for name, column in zip(CONDITIONS, outcomes, strict=True)}
        for card, outcomes in zip(cards, np.stack(results, axis=-1), strict=True)
    }
    rows: dict[str, dict[str, float | str]] = {
        card.signature: {"Characters": len(card.text), "Modules across": card.modules}
        | {f"Read, {name}": str(each) for name, each in rates[card.signature].items()}
        for card in cards
    }
    ours, theirs = (rates[card.signature] for card in cards[:2])
    return Section(
        "RSA against Ed25519",
        f"One card is signed in three ways, and each is printed and filmed {len(results)} times in each condition. A "
        "frame counts if the door's scanner reads its code. Intervals are 95%.",
        [
            Claim(
                "Thesis, figure 2.1",
                "RSA serves to sign the card: here, its code reads as often as one with Ed25519.",
                f"{cards[1].signature} against {_OURS}: "
                + "; ".join(f"{theirs[name].share:.1%} and {ours[name].share:.1%} of {name} frames" for name in ours)
                + ".",
                Outcome.of(_as_often(theirs[name], ours[name]) for name in ours),
            )
        ],
        [Table("Codes read", "Signature", rows, "d")],
    )


def _as_often(one: Rate, other: Rate) -> bool | None:
    """Return whether `one` is at least as frequent as `other`, or None if it is less so only by chance."""
    return True if one.share >= other.share else None if one.high >= other.low else False


def _smallest_code(text: str) -> Grey:
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode, ec_level="L")
    return np.array(code.to_image(add_quiet_zones=False))


def _read(card: TestCard, frame: Colour) -> bool:
    return any(code.text == card.text for code in find_codes(to_grey(frame)))
