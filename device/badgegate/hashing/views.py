"""The views of a portrait. Each takes out what printing and lighting change most, and gives values from -2 to 2.

Whatever a view ignores, a forger can spend. So the views of tone and colour ignore nothing: they only scale a nuisance
down, to the share that the recipe says is `kept`.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np

from badgegate.arrays import Floats
from badgegate.formats.model import Normalisation, View
from badgegate.vision.crop import COLOUR_SIZE, Crop
from badgegate.vision.geometry import CROP_SIZE, PORTRAIT_SIZE, Box
from badgegate.vision.pixels import LUMA, halve

_ANTI_ALIAS = 0.4
_WEIGHTS: list[float] = LUMA.tolist()
_USUAL_TONE, _USUAL_CONTRAST, _LEAST_CONTRAST = 0.55, 0.22, 0.08
_TONE_GAIN, _COLOUR_GAIN = 2.5, 5
_DAMPING = np.diag(np.array([0, 0.1, 0.1], np.float32))
_OPPONENTS_AND_LUMA = np.array([[1, -1, 0], [0.4, 0.4, -0.8], LUMA], np.float32)
"""The opponents are red against green, and yellow against blue, scaled about as CIELAB scales them."""


def viewer(view: View, settings: Normalisation) -> Callable[[Crop], Floats]:
    """Return the function that makes this view of a crop of `CROP_SIZE`."""
    if view.kind == "detail":
        return _Detail(view, settings)
    return _Tone(view) if view.kind == "tone" else _Colour(view)


class _Detail:
    """This view is one band of detail in grey, without tone, slow shading or local contrast."""

    def __init__(self, view: View, settings: Normalisation) -> None:
        self._part, self._size = _part(view, CROP_SIZE), view.size
        reduction = CROP_SIZE[0] / PORTRAIT_SIZE[0] * view.box[2] / view.size[0]
        self._halved, self._equalisation = reduction >= 4, view.equalisation
        self._smooth = _gaussian(_ANTI_ALIAS * (reduction / 2 if self._halved else reduction))
        self._detail, self._strength = _gaussian(settings.detail_blur), _gaussian(settings.strength_blur)
        self._floor = settings.floor / 128**2

    def __call__(self, crop: Crop) -> Floats:
        part = halve(crop.grey[self._part]) if self._halved else crop.grey[self._part]
        if self._equalisation:
            ranks = (cv2.calcHist([part], [0], None, [256], [0, 256]) ** self._equalisation).cumsum()
            part = cv2.LUT(part, ranks * (255 / ranks[-1]))
        grey = cv2.resize(cv2.sepFilter2D(part, cv2.CV_32F, self._smooth, self._smooth), self._size)
        detail = grey - cv2.sepFilter2D(grey, -1, self._detail, self._detail)
        floor = self._floor * max(cv2.mean(grey)[0], 1) ** 2
        strength = cv2.sepFilter2D(detail * detail, -1, self._strength, self._strength, delta=floor)
        normalised: Floats = detail / np.sqrt(strength)
        return normalised


class _Tone:
    """This view is each cell's lightness against the paper, with most of the overall level and contrast taken out."""

    def __init__(self, view: View) -> None:
        self._part, self._size, self._kept = _part(view, CROP_SIZE), view.size, view.kept

    def __call__(self, crop: Crop) -> Floats:
        cells = cv2.resize(halve(crop.grey[self._part]).astype(np.float32), self._size, interpolation=cv2.INTER_AREA)
        paper = max(_luma(crop.paper), 1)
        mean, spread = (each.item() / paper for each in cv2.meanStdDev(cells))
        stretch = (1 - self._kept) * _USUAL_CONTRAST / max(spread, _LEAST_CONTRAST)
        gain, offset = (stretch + self._kept) / paper, stretch * mean + self._kept * _USUAL_TONE
        view: Floats = cells * (_TONE_GAIN * gain) - _TONE_GAIN * offset
        return view


class _Colour:
    """This view is the two opponent colours of each cell against the paper, one above the other.

    A lamp, or a dye that has faded, tints all cells of one lightness alike. Most of that is taken out.
    """

    def __init__(self, view: View) -> None:
        self._part, self._size, self._kept = _part(view, COLOUR_SIZE), view.size, view.kept
        self._cells = (view.size[0], view.size[1] // 2)

    def __call__(self, crop: Crop) -> Floats:
        if crop.colour is None:
            return np.zeros(self._size[::-1], np.float32)
        cells = cv2.resize(crop.colour[self._part].astype(np.float32), self._cells, interpolation=cv2.INTER_AREA)
        paper = np.array([max(each, 1) for each in crop.paper], np.float32)
        mixed = (_OPPONENTS_AND_LUMA / paper) @ cells.reshape(-1, 3).T
        colours, tone = mixed[:2], mixed[2]
        mean, spread = (each.item() for each in cv2.meanStdDev(tone))
        contrast, terms = math.hypot(spread, _LEAST_CONTRAST), np.ones_like(mixed)
        terms[1] = (tone - mean) / contrast
        terms[2] = terms[1] * terms[1] - 1
        tint = cv2.solve(np.dot(terms, terms.T) + len(tone) * _DAMPING, np.dot(terms, colours.T))[1].T @ terms
        view: Floats = (_COLOUR_GAIN * _USUAL_CONTRAST / contrast) * (colours - (1 - self._kept) * tint)
        return view


def _luma(colour: tuple[float, float, float]) -> float:
    return sum(weight * level for weight, level in zip(_WEIGHTS, colour, strict=True))


def _part(view: View, size: tuple[int, int]) -> tuple[slice, slice]:
    return Box(*(size[0] / PORTRAIT_SIZE[0] * length for length in view.box)).slices


def _gaussian(sigma: float) -> Floats:
    return cv2.getGaussianKernel(2 * int(np.ceil(2.5 * sigma)) + 1, sigma, cv2.CV_32F)
