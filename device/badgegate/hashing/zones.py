"""From a portrait to the normalised views in which its zones lie."""

import cv2
import numpy as np

from badgegate.arrays import Floats, Indices
from badgegate.formats.model import Recipe
from badgegate.hashing.views import viewer
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import CROP_SIZE, Box

_SWING = 0.4
_CLIP = 2
_HAIRLINE = np.ones((3, 3), np.uint8)


class Atlas:
    """An atlas lays a portrait's views end to end in one array, so that all patches are taken in one step."""

    def __init__(self, recipe: Recipe) -> None:
        self._views = [viewer(view, recipe.normalisation) for view in recipe.views]
        ends = np.cumsum([0] + [view.size[0] * view.size[1] for view in recipe.views])
        self.zones: list[Indices] = []
        """For each zone, this is the grid of its positions in the atlas."""
        for zone in recipe.zones:
            view = recipe.views[zone.view]
            (left, top, *extent), (x, y, width, height) = view.box, zone.box
            across, down = np.divide(view.size, extent)
            grid = np.arange(ends[zone.view], ends[zone.view + 1]).reshape(view.size[::-1])
            self.zones.append(grid[Box((x - left) * across, (y - top) * down, width * across, height * down).slices])

    def __call__(self, crop: Crop) -> Floats:
        """Return positive values around 1."""
        grey = crop.grey
        if grey.shape != CROP_SIZE[::-1]:
            grey = cv2.resize(grey, CROP_SIZE, interpolation=cv2.INTER_AREA)
        # A scratch is a light hairline, and would otherwise be the strongest detail on a smooth face.
        crop = Crop(cv2.morphologyEx(grey, cv2.MORPH_OPEN, _HAIRLINE), crop.colour, crop.paper)
        views = np.concatenate([view(crop) for view in self._views], axis=None)
        return 1 + _SWING * np.maximum(np.minimum(views, _CLIP), -_CLIP)  # type: ignore[no-any-return]
