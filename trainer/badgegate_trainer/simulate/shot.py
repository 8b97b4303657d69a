"""A shot holds everything about one exposure of a card. It drifts while someone holds the card up."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from badgegate_trainer.simulate.conditions import Conditions


@dataclass(frozen=True)
class Shot:
    """The defaults are a flawless exposure. Angles are degrees; places on the card run from -1 to 1."""

    span: float = 0.55
    x: float = 0.0
    """As `x` or `y` goes from -1 to 1, the card goes from one edge of the frame to the other."""
    y: float = 0.0
    roll: float = 0.0
    tilt: float = 0.0
    tilt_axis: float = 0.0
    bow_mm: float = 0.0
    distortion: float = 0.0
    slope_x: float = 0.0
    """The light at the card's edge differs from that in its middle by the shares `slope_x` and `slope_y`."""
    slope_y: float = 0.0
    sheen: float = 0.0
    sheen_x: float = 0.0
    sheen_y: float = 0.0
    sheen_mm: float = 20.0
    glint: float = 0.0
    """A smaller and brighter reflection of this strength lies in the middle of the sheen."""
    stops: float = 0.0
    dim_stops: float = 0.0
    defocus: float = 0.4
    """The lens's blur has this standard deviation, in pixels."""
    shake: float = 0.0
    """The motion blur is this many pixels long."""
    shake_angle: float = 0.0
    noise: float = 1.0
    """This is the sensor's noise in full light, in grey levels."""
    gamma: float = 2.2
    contrast: float = 0.0
    """The camera's S-shaped tone curve has this strength."""
    sharpening: float = 0.0
    warmth: float = 0.0
    """`warmth` and `green` are the cast that the camera's white balance leaves, as the log of a channel's gain."""
    green: float = 0.0
    warmth_slope: float = 0.0
    """One end of the card is this much warmer than its middle, as between a window and a lamp."""
    saturation: float = 1.0


def _ranges(conditions: Conditions) -> dict[str, tuple[float, float, float]]:
    """Return each field's least and greatest value, and its typical step between frames as a share of that range."""
    k = conditions.severity
    return {
        "span": (*conditions.span, 0.08),
        "x": (-1, 1, 0.08),
        "y": (-1, 1, 0.08),
        "roll": (0, 360, 0.005),
        "tilt": (0, 15 * k, 0.15),
        "tilt_axis": (0, 360, 0.05),
        "bow_mm": (-conditions.bow_mm, conditions.bow_mm, 0),
        "distortion": (-0.01 * k, 0.01 * k, 0),
        "slope_x": (-0.25 * k, 0.25 * k, 0.1),
        "slope_y": (-0.2 * k, 0.2 * k, 0.1),
        "sheen": (0, 0.08 * k, 0.15),
        "sheen_x": (-1.2, 1.2, 0.15),
        "sheen_y": (-1.2, 1.2, 0.15),
        "sheen_mm": (10, 30, 0),
        "glint": (0, conditions.gloss, 0.15),
        "stops": (-0.5 * k, 0.5 * k, 0.1),
        "dim_stops": (0, conditions.dim_stops, 0),
        "defocus": (0.4, 1.1 * k, 0.2),
        "shake": (0, 3 * k, 0.5),
        "shake_angle": (0, 180, 0.3),
        "noise": (1, 4 * k, 0),
        "gamma": (2.1 - 0.3 * k, 2.1 + 0.3 * k, 0),
        "contrast": (0, 0.35 * k, 0),
        "sharpening": (0, 0.8 * k, 0),
        "warmth": (-0.35 * k, 0.35 * k, 0.02),
        "green": (-0.12 * k, 0.12 * k, 0.02),
        "warmth_slope": (-0.05 * k, 0.05 * k, 0.05),
        "saturation": (1 - 0.15 * k, 1 + 0.15 * k, 0),
    }


def shots(conditions: Conditions, rng: Generator) -> Iterator[Shot]:
    """Yield one endless presentation. Each shot is uniform over the ranges, and near the one before it."""
    ranges = _ranges(conditions)
    least, greatest, step = np.array(list(ranges.values())).T
    walk = rng.random(len(ranges))
    while True:
        folded = 1 - np.abs(walk % 2 - 1)
        yield Shot(**dict(zip(ranges, (least + folded * (greatest - least)).tolist(), strict=True)))
        walk += step * rng.standard_normal(len(ranges))
