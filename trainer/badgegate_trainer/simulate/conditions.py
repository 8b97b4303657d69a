"""Conditions say how roughly cards are printed, treated and filmed. Every random draw stays within their ranges."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conditions:
    severity: float
    """This scales fading, wear, tilt, uneven light, exposure error, defocus, shake, noise and lens distortion."""
    span: tuple[float, float]
    """The card's long side takes a share of the frame's width in this range."""
    bow_mm: float = 0.0
    """The middle of the card may stand this far off the line between its ends."""
    dim_stops: float = 0.0
    """This much light may be missing. The camera makes up half of that with gain, and so with noise."""
    gloss: float = 0.0
    """A reflection in a badge holder is at most this share of paper white."""
    screens_lpi: tuple[int, ...] = (85, 106, 141)
    """The laser printers' halftones have these numbers of lines to the inch."""
    laser_share: float = 0.4
    """This share of prints come from a laser. The others are inkjet or continuous tone, half each."""


NORMAL = Conditions(severity=1.0, span=(0.45, 0.68))
HARD = Conditions(severity=1.6, span=(0.38, 0.68), bow_mm=2.0, dim_stops=1.5, gloss=0.35)
CONDITIONS = {"normal": NORMAL, "hard": HARD}
