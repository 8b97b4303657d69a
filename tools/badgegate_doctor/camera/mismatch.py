"""How a portrait differs from the one that was issued. It may be a forgery in every case, so each remedy says so."""

from enum import Enum

import cv2
import numpy as np

from badgegate.reasons import HINTS, Reason
from badgegate.verifier import THRESHOLD, Verdict, Verifier
from badgegate.vision.crop import Crop

_CELLS = (16, 20)
_LEAST_COLOUR = 0.015
"""Simulated prints in black and white stay under 0.01, and those of colour photos are over 0.025."""
_IF_GENUINE = "if the photo is the holder's own"


class Mismatch(Enum):
    """Each kind of mismatch has a cause to show, and advice."""

    DETAIL = "photo changed", HINTS[Reason.PHOTO_MISMATCH]
    BLACK_AND_WHITE = (
        "printed in black and white",
        f"the portrait has next to no colour; {_IF_GENUINE} and was issued in colour, print it in colour, "
        'or set portraits = "grey" in site.toml and reissue it',
    )
    TONE = (
        "tone changed",
        "the skin, hair or background is lighter or darker than was issued, as on a retouched or badly faded card; "
        f"{_IF_GENUINE}, print it again",
    )
    COLOUR = (
        "colour changed",
        "the colours are not those that were issued, as on a retouched or badly faded card, or if an ink ran out; "
        f"{_IF_GENUINE}, print it again, and show it under white light",
    )

    def __init__(self, cause: str, advice: str) -> None:
        self.cause, self.advice = cause, advice


def mismatch_of(verdict: Verdict, verifier: Verifier) -> Mismatch | None:
    """Return the gravest way in which the portrait differs, or None if that is not why the card was refused."""
    if verdict.granted or not (verdict.zones and verdict.claims and verdict.crop):
        return None
    recipe = verifier.hashers[verdict.claims.model].model.recipe
    zones = zip(recipe.zones, recipe.kinds, strict=True)
    failed = {kind for zone, kind in zones if verdict.zones.get(zone.name, 0) > THRESHOLD}
    if "detail" in failed:
        return Mismatch.DETAIL if verdict.reason is Reason.PHOTO_MISMATCH else None
    if "colour" in failed and _colourfulness(verdict.crop) < _LEAST_COLOUR:
        return Mismatch.BLACK_AND_WHITE
    if verdict.reason is not Reason.PHOTO_MISMATCH:
        return None
    return Mismatch.TONE if "tone" in failed else Mismatch.COLOUR


def _colourfulness(crop: Crop) -> float:
    """Return the spread of the colour that lightness does not account for, as a share of the paper's level.

    The tint of an ink or a lamp is the same wherever a print is equally light, so it counts for nothing.
    """
    if crop.colour is None:
        return 0
    cells = cv2.resize(crop.colour, _CELLS, interpolation=cv2.INTER_AREA)[1:-1, 1:-1]
    colours = cells.reshape(-1, 3) / np.maximum(crop.paper, 1)
    tones = np.vander(colours.mean(axis=1), 3)
    return float(np.std(colours - tones @ np.linalg.lstsq(tones, colours)[0]))
