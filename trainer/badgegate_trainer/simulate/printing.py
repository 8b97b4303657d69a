"""This turns artwork into a physical card, with dyes, a halftone and wear."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Colour, Floats
from badgegate.vision.geometry import DOTS_PER_MM, DPI
from badgegate.vision.pixels import LUMA, halve
from badgegate_trainer.simulate import noise
from badgegate_trainer.simulate.conditions import Conditions

COLOUR_STEP = 4
"""Colour is sampled once in this many dots. Cameras keep less of it than of grey, and the hash needs less still."""
_SCRATCHES_PER_CM2 = 0.2


@dataclass(frozen=True)
class Print:
    """This is the reflectance of a used print, in linear light, where clean paper is 1."""

    grey: Floats
    """This is at 300 dpi, as one lamp shows it."""
    colour: Floats
    """This has red, green and blue, at every `COLOUR_STEP` dots."""


def print_and_wear(artwork: Colour, conditions: Conditions, rng: Generator) -> Print:
    """Print `artwork`, which is at 300 dpi, and add the scratches and grime of use."""
    curves = _dye_curves(conditions.severity, rng)
    grey = _halftone(_under_lamp(artwork, curves, conditions.severity, rng), conditions, rng)
    _scratch(grey, conditions.severity, rng)
    return Print(_soil(grey, conditions.severity, rng), _colours(artwork, curves, conditions.severity, rng))


def _dye_curves(severity: float, rng: Generator) -> Floats:
    """Return the reflectance of each level in each channel, after dot gain and the fading of each dye."""
    coverage = np.linspace(1, 0, 256)[:, None]
    gain = severity * (rng.uniform(-0.02, 0.11) + rng.uniform(-0.02, 0.02, 3))
    coverage = np.clip(coverage + 4 * gain * coverage * (1 - coverage), 0, 1)
    coverage = coverage * (1 - severity * rng.uniform(0, 0.2, 3))
    black = rng.uniform(0.02, 0.06)
    curves: Floats = (black + (1 - black) * (1 - coverage) ** 2.2).astype(np.float32)
    return curves


def _under_lamp(artwork: Colour, curves: Floats, severity: float, rng: Generator) -> Floats:
    """Return one channel, with the ink spread and the weight that the lamp's colour gives each dye."""
    warmth = severity * rng.uniform(-0.35, 0.35)
    lamp = LUMA * np.exp([warmth, 0, -warmth])
    table = (curves * lamp / lamp.sum()).T.astype(np.float32, order="C")
    red, green, blue = (cv2.LUT(plane, curve) for plane, curve in zip(cv2.split(artwork), table, strict=True))
    return cv2.GaussianBlur(red + green + blue, (0, 0), rng.uniform(0.3, 0.5 + 0.5 * severity))


def _colours(artwork: Colour, curves: Floats, severity: float, rng: Generator) -> Floats:
    """Return three channels. Cheap inks absorb some of each other's light, which dulls colours and turns them."""
    mixing = severity * rng.uniform(0, 0.08, (3, 3))
    mixing += np.diag(1 - mixing.sum(axis=1))
    return cv2.LUT(cv2.transform(halve(halve(artwork)), mixing), curves[None])


def _halftone(reflectance: Floats, conditions: Conditions, rng: Generator) -> Floats:
    """Add a printer's dots, which show in the mid-tones and vanish in solid black and bare paper."""
    rows, columns = reflectance.shape
    if rng.random() < conditions.laser_share:
        pattern = _screen(rows, columns, int(rng.choice(conditions.screens_lpi)), int(rng.choice([15, 45, 75])))
    else:
        inkjet = rng.random() < 0.5
        pattern = noise.white(rng, reflectance.shape) * (0.35 if inkjet else 0.04)
    dotted: Floats = pattern * reflectance
    dotted *= 1 - reflectance
    dotted += reflectance
    return dotted


@lru_cache(maxsize=32)
def _screen(rows: int, columns: int, lpi: int, degrees: int) -> Floats:
    """Return the fundamental of a clustered-dot screen. No camera at a door resolves its harmonics."""
    y, x = np.ogrid[:rows, :columns]
    cos, sin = 2 * np.pi * lpi / DPI * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    pattern: Floats = 0.5 * (np.cos(x * cos + y * sin) + np.cos(y * cos - x * sin))
    return pattern.astype(np.float32)


def _scratch(reflectance: Floats, severity: float, rng: Generator) -> None:
    """Add hairlines up to 15 mm long, in which part of the ink is gone. The array is changed in place."""
    rows, columns = reflectance.shape
    square_cm = rows * columns / (10 * DOTS_PER_MM) ** 2
    marks = np.zeros((rows, columns), np.uint8)
    for _ in range(rng.poisson(_SCRATCHES_PER_CM2 * severity * square_cm)):
        start, angle = rng.uniform((0, 0), (columns, rows)), rng.uniform(0, 2 * np.pi)
        end = start + rng.uniform(2, 15) * DOTS_PER_MM * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(marks, start.astype(int).tolist(), end.astype(int).tolist(), rng.uniform(30, 180), 1, cv2.LINE_AA)
    marked = np.flatnonzero(marks > 0)
    ink = reflectance.take(marked)
    reflectance.put(marked, ink + (1 - ink) * marks.take(marked) * np.float32(1 / 255))


def _soil(reflectance: Floats, severity: float, rng: Generator) -> Floats:
    """Add thumb-sized grime, and the finer mottle of paper and ink."""
    rows, columns = reflectance.shape
    coarse = (rows // 4, columns // 4)
    grime = np.maximum(noise.clouds(rng, coarse, rng.uniform(0.8, 2.5) * DOTS_PER_MM) - 0.5, 0)
    mottle = noise.clouds(rng, coarse, 2.5)
    kept = 1 - severity * (rng.uniform(0, 0.1) * grime + rng.uniform(0, 0.015) * mottle)
    soiled: Floats = cv2.resize(kept, (columns, rows))
    soiled *= reflectance
    return soiled
