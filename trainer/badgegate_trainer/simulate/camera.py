"""This turns a card's reflectance into a picture's levels, through the light, the lens and the sensor."""

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.geometry import DOTS_PER_MM, Box
from badgegate.vision.pixels import LUMA
from badgegate_trainer.simulate import noise
from badgegate_trainer.simulate.shot import Shot

_PAPER = 0.85
"""A correct exposure puts paper white at this share of the sensor's range."""
_LIGHT_GRID = 48


def illuminate(reflectance: Floats, part: Box, card_size: tuple[int, int], shot: Shot) -> Floats:
    """Return the light that leaves `part` of a card."""
    half = np.array(card_size) / 2
    steps = (np.arange(_LIGHT_GRID, dtype=np.float32) + 0.5) / _LIGHT_GRID
    x, y = (part.x + steps * part.width) / half[0] - 1, (part.y + steps[:, None] * part.height) / half[1] - 1
    light = (1 + shot.slope_x * x) * (1 + shot.slope_y * y)
    squared_mm = (((x - shot.sheen_x) * half[0]) ** 2 + ((y - shot.sheen_y) * half[1]) ** 2) / DOTS_PER_MM**2
    spot = squared_mm / (2 * shot.sheen_mm**2)
    reflection = shot.sheen * np.exp(-spot) + shot.glint * np.exp(-9 * spot)

    if reflectance.ndim == 3:
        warmth = np.broadcast_to(shot.warmth + shot.warmth_slope * x, light.shape)
        cast = np.exp(np.dstack([warmth, np.full(light.shape, shot.green), -warmth]))
        cast /= (cast @ LUMA)[..., None]
        light, reflection = light[..., None] * cast, reflection[..., None] * cast

    size = reflectance.shape[1::-1]
    lit: Floats = cv2.resize(light.astype(np.float32), size)
    lit *= reflectance
    lit += cv2.resize(reflection.astype(np.float32), size)
    return lit


def blur(light: Floats, shot: Shot, scale: float) -> Floats:
    """Apply defocus and shake. They act before the sensor samples, so halftones alias only as far as real ones do."""
    sigma, length = shot.defocus / scale, shot.shake / scale
    taps = 2 * int(np.ceil(2.5 * sigma)) + 1
    light = cv2.GaussianBlur(light, (taps, taps), sigma)
    if length < 1:
        return light
    reach, angle = int(np.ceil(length / 2)), np.radians(shot.shake_angle)
    path = np.linspace(-length / 2, length / 2, 8 * reach)[:, None] * (np.sin(angle), np.cos(angle))
    streak = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    np.add.at(streak, tuple(np.rint(path + reach).astype(int).T), 1 / len(path))
    return cv2.filter2D(light, -1, streak)


def expose(light: Floats, shot: Shot, rng: Generator) -> Grey:
    """Return the grey levels, with clipped whites, noise, the tone curve and sharpening."""
    grey = _levels(light, shot, shot.noise, rng)
    return cv2.addWeighted(grey, 1 + shot.sharpening, cv2.GaussianBlur(grey, (5, 5), 1.2), -shot.sharpening, 0)


def expose_colour(light: Floats, shot: Shot, rng: Generator) -> Colour:
    """Return each channel's levels, with the camera's saturation. A sample is the mean of several pixels."""
    levels = _levels(light.reshape(len(light), -1), shot, shot.noise / 2, rng).reshape(light.shape)
    return cv2.transform(levels, shot.saturation * np.eye(3) + (1 - shot.saturation) * LUMA)


def _levels(light: Floats, shot: Shot, noise_levels: float, rng: Generator) -> Grey:
    gain = 2 ** (shot.dim_stops / 2)
    # Photon noise is equally strong everywhere in the square root of the light, which also fits in a byte.
    root = cv2.sqrt(np.maximum(light, 0))
    brightness = 255 * np.sqrt(_PAPER * 2**shot.stops / gain)
    signal = cv2.addWeighted(root, brightness, noise.white(rng, light.shape), noise_levels * gain, 0, dtype=cv2.CV_8U)

    tone = np.linspace(0, 1, 256) ** (2 / shot.gamma)
    tone += shot.contrast * (tone**2 * (3 - 2 * tone) - tone)
    return cv2.LUT(signal, np.rint(255 * tone).astype(np.uint8))
