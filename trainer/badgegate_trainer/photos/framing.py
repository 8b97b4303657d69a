"""This turns an ordinary photo into a portrait: 4:5, level, and with the eyes where the hash's zones expect them."""

import math
import re
from dataclasses import astuple
from pathlib import Path

import cv2
import numpy as np

from badgegate.arrays import Colour
from badgegate.errors import ErrorCode, PhotoError
from badgegate.vision import geometry
from badgegate.vision.geometry import Box
from badgegate_trainer.photos import cascade, yunet
from badgegate_trainer.photos.cascade import FACE
from badgegate_trainer.photos.frame import Frame, cut, reduced
from badgegate_trainer.photos.sitter import sitter

PRINT_SIZE = (round(geometry.LANDSCAPE.portrait.width), round(geometry.LANDSCAPE.portrait.height))

SMALLEST_FACE = 64
"""A face must be this many pixels wide. It then prints at about 80 dpi, with more detail than the hash reads."""
LEAST_CONTRAST = 8
"""If the grey levels in a face have a smaller standard deviation, print and camera noise drown the features."""

_WIDTH, _HEIGHT = geometry.PORTRAIT_SIZE
_FEATURES = np.array([(78, 140), (96, 126), (160, 126), (178, 140), (156, 216), (100, 216)])
"""This outlines the eyes and mouth in a framed portrait. A photo must hold all of it."""
_IN_PLACE = 4
"""A photo of 4:5 is kept whole if its eyes are within this many of a portrait's pixels of their place."""


def frame_face(photo: Colour, size: tuple[int, int] = PRINT_SIZE, detector: Path | None = None) -> Colour:
    """Return the sitter in `photo`, as a portrait of `size` (width, height). A photo already framed so is kept whole.

    Raises PhotoError as `find_frame` does, or if the face is too small or too flat.
    """
    return _portrait(photo, find_frame(photo, detector), size)


def find_frame(photo: Colour, detector: Path | None = None) -> Frame:
    """Return the frame that is proposed for `photo`, in its pixels. `frame_by_hand` takes it back, moved or not.

    `detector` is the file of YuNet, or None for the built-in detector. Raises PhotoError unless there is one sitter,
    whose whole face is in the photo.
    """
    height, width = photo.shape[:2]
    if min(height, width) < SMALLEST_FACE:
        raise PhotoError(f"the photo is too small, {width} x {height} pixels; use the original, not a thumbnail")
    code = None if detector else ErrorCode.NEEDS_FACE_DETECTOR
    if not (faces := yunet.find_faces(photo, detector) if detector else cascade.find_faces(photo)):
        if cv2.cvtColor(reduced(photo, 224), cv2.COLOR_RGB2GRAY).std() < LEAST_CONTRAST:
            raise _too_flat()
        remedy = "use an upright photo of someone facing the camera, or frame it by hand"
        raise PhotoError(f"no face was found; {remedy}", code)
    frame, whole = sitter(faces, width, height), Frame(0, 0, width, height)
    if not _holds_features(frame, width, height):
        raise PhotoError("the face is cut off by the photo's edge; use a photo that shows all of it", code)
    in_place = np.linalg.norm(frame.eyes - whole.eyes, axis=1).max() < _IN_PLACE * width / _WIDTH
    return whole if in_place and math.isclose(width / height, _WIDTH / _HEIGHT, rel_tol=0.015) else frame


def frame_by_hand(photo: Colour, box: Box, size: tuple[int, int] = PRINT_SIZE) -> Colour:
    """Return the part of `photo` in `box`, trimmed about its centre to 4:5. No face is sought. Raises PhotoError.

    A `Frame` may be tilted and reach past the edges, as a proposed one does. Any other box must be inside the photo.
    """
    height, width = photo.shape[:2]
    across = min(box.width, box.height * _WIDTH / _HEIGHT)
    tilt = box.tilt if isinstance(box, Frame) else 0
    frame = Frame.centred(box.x + box.width / 2, box.y + box.height / 2, across, tilt)
    if isinstance(box, Frame):
        fits = all(map(math.isfinite, astuple(box))) and across > 0 and _holds_features(frame, width, height)
    else:
        fits = 0 <= box.x < box.right <= width and 0 <= box.y < box.bottom <= height
    if not fits:
        raise PhotoError(
            f"a frame of {box.width:g} x {box.height:g} at ({box.x:g}, {box.y:g}) is not inside the photo, which is "
            f"{width} x {height} pixels; give its left, top, width and height"
        )
    return _portrait(photo, frame, size)


def parse_frame(text: str) -> Box:
    """Read a box from four whole numbers, however they are separated. Raises PhotoError."""
    numbers = re.fullmatch(r"[ (\[]*" + "[ ,;x]+".join(["([0-9]{1,6})"] * 4) + r"[ )\]]*", text)
    if not numbers:
        raise PhotoError(f"the frame {text!r} is not left, top, width and height in pixels, such as 120,40,400,500")
    return Box(*map(int, numbers.groups()))


def _holds_features(frame: Frame, width: int, height: int) -> bool:
    outline = frame.to_photo(_FEATURES)
    return bool((outline >= 0).all() and (outline <= (width, height)).all())


def _portrait(photo: Colour, frame: Frame, size: tuple[int, int]) -> Colour:
    face_width = round(frame.width * FACE.width / _WIDTH)
    if face_width < SMALLEST_FACE:
        raise PhotoError(
            f"the face is too small, about {face_width} pixels wide where {SMALLEST_FACE} are needed; "
            "use the original photo, or one taken from closer"
        )
    portrait = cut(photo, frame, size)
    features = Box(*(length * size[0] / _WIDTH for length in astuple(FACE.grown(-FACE.width / 6))))
    if cv2.cvtColor(portrait[features.slices], cv2.COLOR_RGB2GRAY).std() < LEAST_CONTRAST:
        raise _too_flat()
    return portrait


def _too_flat() -> PhotoError:
    return PhotoError("the photo is too flat: dark, washed out or blank; take another with more light on the face")
