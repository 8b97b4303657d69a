"""From a portrait to the normalised views in which its zones lie."""

import cv2
import numpy as np

from badgegate.arrays import Floats, Grey, Indices
from badgegate.formats.model import Normalisation, Recipe, View
from badgegate.vision.geometry import CROP_SIZE, PORTRAIT_SIZE, Box, halve

_TO_CROP = CROP_SIZE[0] / PORTRAIT_SIZE[0]
_ANTI_ALIAS = 0.4
_SWING = 0.4
_CLIP = 2
_HAIRLINE = np.ones((3, 3), np.uint8)


class Atlas:
    """Every view of a portrait, end to end in one array, so that the patches of all zones are taken in one step."""

    def __init__(self, recipe: Recipe) -> None:
        self._views = [_Normaliser(view, recipe.normalisation) for view in recipe.views]
        ends = np.cumsum([0] + [view.size[0] * view.size[1] for view in recipe.views])
        self.zones: list[Indices] = []
        """For each zone, the grid of its positions in the atlas."""
        for zone in recipe.zones:
            view = recipe.views[zone.view]
            (left, top, *extent), (x, y, width, height) = view.box, zone.box
            across, down = np.divide(view.size, extent)
            grid = np.arange(ends[zone.view], ends[zone.view + 1]).reshape(view.size[::-1])
            self.zones.append(grid[Box((x - left) * across, (y - top) * down, width * across, height * down).slices])

    def __call__(self, portrait: Grey) -> Floats:
        """Positive values around 1, from a portrait of any size."""
        if portrait.shape != CROP_SIZE[::-1]:
            portrait = cv2.resize(portrait, CROP_SIZE, interpolation=cv2.INTER_AREA)
        # A scratch is a light hairline, and would otherwise be the strongest detail on a smooth face.
        portrait = cv2.morphologyEx(portrait, cv2.MORPH_OPEN, _HAIRLINE)
        detail = np.concatenate([view(portrait) for view in self._views], axis=None)
        return 1 + _SWING * np.maximum(np.minimum(detail, _CLIP), -_CLIP)  # type: ignore[no-any-return]


class _Normaliser:
    """Takes out what printing and lighting change most: tone, slow shading and local contrast."""

    def __init__(self, view: View, settings: Normalisation) -> None:
        self._part, self._size = Box(*(_TO_CROP * length for length in view.box)).slices, view.size
        reduction = _TO_CROP * view.box[2] / view.size[0]
        self._halved, self._equalisation = reduction >= 4, view.equalisation
        self._smooth = _gaussian(_ANTI_ALIAS * (reduction / 2 if self._halved else reduction))
        self._detail, self._strength = _gaussian(settings.detail_blur), _gaussian(settings.strength_blur)
        self._floor = settings.floor / 128**2

    def __call__(self, crop: Grey) -> Floats:
        part = halve(crop[self._part]) if self._halved else crop[self._part]
        if self._equalisation:
            ranks = (cv2.calcHist([part], [0], None, [256], [0, 256]) ** self._equalisation).cumsum()
            part = cv2.LUT(part, ranks * (255 / ranks[-1]))
        grey = cv2.resize(cv2.sepFilter2D(part, cv2.CV_32F, self._smooth, self._smooth), self._size)
        detail = grey - cv2.sepFilter2D(grey, -1, self._detail, self._detail)
        floor = self._floor * max(cv2.mean(grey)[0], 1) ** 2
        strength = cv2.sepFilter2D(detail * detail, -1, self._strength, self._strength, delta=floor)
        normalised: Floats = detail / np.sqrt(strength)
        return normalised


def _gaussian(sigma: float) -> Floats:
    return cv2.getGaussianKernel(2 * int(np.ceil(2.5 * sigma)) + 1, sigma, cv2.CV_32F)
