"""Training leaves a site with the model that doors get, and the calibration that only the issuer needs."""

from msgspec import Struct

from badgegate.formats.model import Model


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """For each zone, a card's limit is min(factor * spread ** exponent, widest), given its portrait's spread."""

    factors: tuple[float, ...]
    exponent: float
    widest: tuple[float, ...]


class Trained(Struct, frozen=True, forbid_unknown_fields=True):
    model: Model
    calibration: Calibration
