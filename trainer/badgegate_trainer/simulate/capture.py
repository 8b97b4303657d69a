"""The simulator is used through this module. It gives a portrait as the door would cut it out, or a whole frame."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Colour, Floats, Grey
from badgegate.vision.crop import COLOUR_SIZE, Crop
from badgegate.vision.geometry import KEYLINE, LANDSCAPE, PORTRAIT_SIZE, Box, Layout, transform
from badgegate_trainer.simulate import camera
from badgegate_trainer.simulate.conditions import Conditions
from badgegate_trainer.simulate.pose import FRAME_SIZE, Pose
from badgegate_trainer.simulate.printing import COLOUR_STEP, Print, print_and_wear
from badgegate_trainer.simulate.scenes import scene
from badgegate_trainer.simulate.shot import Shot, shots

_REGISTRATION_DOTS = 0.45
"""The door finds each coordinate of a keyline's corner with this standard deviation."""
_WALL_TINT = (1.1, 1, 0.8)
_MESH_PIXELS = 16
_MARGIN = 3 * KEYLINE
"""The door measures the paper this many dots from the portrait."""


def crops(portrait: Colour, conditions: Conditions, rng: Generator, layout: Layout = LANDSCAPE) -> Iterator[Crop]:
    """Yield an endless presentation of one print of `portrait`, as rectified crops."""
    place = layout.portrait
    artwork = cv2.resize(portrait, (round(place.width), round(place.height)), interpolation=cv2.INTER_CUBIC)
    printed = print_and_wear(artwork, conditions, rng)
    for shot in shots(conditions, rng):
        yield _crop(printed, layout, shot, _REGISTRATION_DOTS * conditions.severity, rng)


def frames(card: Colour, conditions: Conditions, rng: Generator, backdrop: Floats | None = None) -> Iterator[Colour]:
    """Yield an endless presentation of one print of `card` (300 dpi), as whole frames."""
    printed = print_and_wear(card, conditions, rng)
    backdrop = scene(rng) if backdrop is None else backdrop
    for shot in shots(conditions, rng):
        yield film(printed, backdrop, shot, rng)


def film(printed: Print, backdrop: Floats, shot: Shot, rng: Generator) -> Colour:
    """Return one frame of a printed card in front of a scene."""
    size = (printed.grey.shape[1], printed.grey.shape[0])
    pose, card = Pose(shot, size), Box(0, 0, *size)
    light = camera.blur(camera.illuminate(printed.grey, card, size, shot), shot, pose.scale)
    x, y = _maps(pose.to_card(_mesh(Box(0, 0, *FRAME_SIZE), FRAME_SIZE)), FRAME_SIZE)
    grey = camera.expose(_in_front(light, x, y, backdrop), shot, rng)

    light = camera.blur(camera.illuminate(printed.colour, card, size, shot), shot, pose.scale * COLOUR_STEP)
    x, y, behind = (cv2.resize(each, None, fx=0.25, fy=0.25) for each in (x, y, backdrop))
    x, y = ((axis + 0.5) / COLOUR_STEP - 0.5 for axis in (x, y))
    colour = camera.expose_colour(_in_front(light, x, y, cv2.merge([behind] * 3)), shot, rng)
    return _tinted(grey, colour)


def empty_frame(backdrop: Floats, shot: Shot, rng: Generator) -> Colour:
    """Return one frame of a scene with no card in it."""
    light = cv2.resize(backdrop, None, fx=0.25, fy=0.25)
    colour = camera.expose_colour(cv2.merge([light * np.float32(each) for each in _WALL_TINT]), shot, rng)
    return _tinted(camera.expose(backdrop, shot, rng), colour)


def _tinted(grey: Grey, colour: Colour) -> Colour:
    both = cv2.resize(cv2.cvtColor(colour, cv2.COLOR_RGB2YCrCb), FRAME_SIZE)
    return cv2.cvtColor(cv2.insertChannel(grey, both, 0), cv2.COLOR_YCrCb2RGB)


def _in_front(light: Floats, x: Floats, y: Floats, backdrop: Floats) -> Floats:
    return cv2.remap(light, x, y, cv2.INTER_LINEAR, backdrop.copy(), cv2.BORDER_TRANSPARENT)


def _crop(printed: Print, layout: Layout, shot: Shot, registration: float, rng: Generator) -> Crop:
    """Sample the portrait alone, at the camera's scale, with what registration on four corners leaves uncorrected."""
    place, keyline = layout.portrait, layout.keyline.corners
    pose = Pose(shot, layout.size)
    light = camera.blur(camera.illuminate(printed.grey, place, layout.size, shot), shot, pose.scale)

    found = pose.to_card(transform(pose.to_frame, keyline)) + rng.normal(0, registration, keyline.shape)
    correction = cv2.getPerspectiveTransform(found.astype(np.float32), keyline)
    size = (round(place.width * pose.scale), round(place.height * pose.scale))
    dots = transform(correction, pose.to_card(transform(pose.to_frame, _mesh(place, size)))) - (place.x, place.y)
    seen = cv2.remap(light, *_maps(dots, size), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return Crop(
        cv2.resize(camera.expose(seen, shot, rng), PORTRAIT_SIZE), *_colour_and_paper(printed, layout, shot, rng)
    )


def _colour_and_paper(
    printed: Print, layout: Layout, shot: Shot, rng: Generator
) -> tuple[Colour, tuple[float, float, float]]:
    border = _MARGIN // COLOUR_STEP
    framed = cv2.copyMakeBorder(printed.colour, border, border, border, border, cv2.BORDER_CONSTANT, value=(1, 1, 1))
    seen = camera.expose_colour(camera.illuminate(framed, layout.portrait.grown(_MARGIN), layout.size, shot), shot, rng)
    red, green, blue = np.median(np.vstack([seen[0], seen[-1], seen[:, 0], seen[:, -1]]), axis=0).tolist()
    return cv2.resize(seen[border:-border, border:-border], COLOUR_SIZE), (red, green, blue)


def _mesh(box: Box, size: tuple[int, int]) -> Floats:
    """Return a point for each block of pixels of an image of `size` that shows `box`, and for a ring around them."""
    x, y = ((np.arange(-1, pixels // _MESH_PIXELS + 2) + 0.5) * _MESH_PIXELS / pixels for pixels in size)
    return np.dstack(np.meshgrid(box.x + x * box.width, box.y + y * box.height))


def _maps(dots: Floats, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Fill in a mesh to the maps that `cv2.remap` takes."""
    inside = Box(_MESH_PIXELS, _MESH_PIXELS, *size).slices
    axes = cv2.split((dots - 0.5).astype(np.float32))
    x, y = (cv2.resize(axis, None, fx=_MESH_PIXELS, fy=_MESH_PIXELS) for axis in axes)
    return x[inside], y[inside]
