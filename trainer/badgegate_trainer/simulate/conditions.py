"""How roughly cards are printed, treated and filmed. Every random draw of the simulator stays within these ranges."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conditions:
    severity: float
    """Scales fading, wear, tilt, uneven light, exposure error, defocus, shake, noise and lens distortion."""
    span: tuple[float, float]
    """The card's long side as a share of the frame's width."""
    bow_mm: float = 0.0
    """How far the middle of the card may stand off the line between its ends."""
    dim_stops: float = 0.0
    """How much light may be missing. The camera makes up half of that with gain, and so with noise."""
    gloss: float = 0.0
    """The brightest reflection in a badge holder, as a share of paper white."""
    screens_lpi: tuple[int, ...] = (85, 106, 141)
    """Rulings of the laser printers in use."""
    laser_share: float = 0.4
    """The other prints are inkjet or continuous tone, half each."""


NORMAL = Conditions(severity=1.0, span=(0.45, 0.68))
HARD = Conditions(severity=1.6, span=(0.38, 0.68), bow_mm=2.0, dim_stops=1.5, gloss=0.35)
CONDITIONS = {"normal": NORMAL, "hard": HARD}
