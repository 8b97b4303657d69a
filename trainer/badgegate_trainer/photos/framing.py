"""Turns an ordinary photo into a card's portrait: 4:5, with the face where the hash's zones expect it."""

import functools
import math
import re
import threading
from dataclasses import dataclass
from pathlib import Path

import cv2
import cv2.data
import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.errors import PhotoError
from badgegate.vision import geometry
from badgegate.vision.geometry import Box

PRINT_SIZE = (round(geometry.LANDSCAPE.portrait.width), round(geometry.LANDSCAPE.portrait.height))

FACE = Box(44.5, 73.5, 167, 167)
"""The cascade's median box in portraits of geometry.PORTRAIT_SIZE whose eyes are at geometry.EYES."""
SMALLEST_FACE = 64
"""In the photo's pixels. This prints at about 80 dpi, and still has more detail than the hash reads."""
LEAST_CONTRAST = 8
"""Standard deviation of the grey levels inside the face. Below it, print and camera noise drown the features."""

_WIDTH, _HEIGHT = geometry.PORTRAIT_SIZE

# A face draws dozens of overlapping hits from the cascade, and a tie or a bush a handful.
_SURE_VOTES = 10

# How far a frame may give way to the photo's edge before the rest is padded. The zones still cover the face.
_MOST_ZOOM = 1.12
_MOST_SHIFT = 0.03

_cascade_lock = threading.Lock()  # A classifier keeps its working images inside itself.


@dataclass(frozen=True)
class _Face:
    box: Box
    votes: int


@dataclass(frozen=True)
class _Search:
    side: int
    """The photo is reduced to about this many pixels square, which fixes the cost whatever its size."""
    tilt: float = 0
    equalise: bool = False


# Nearly every photo stops at the first. The others are for dim faces, leaning heads and people who stand far off.
_SEARCHES = (_Search(224), _Search(256, equalise=True), _Search(224, tilt=20), _Search(224, tilt=-20), _Search(560))


def frame_face(photo: Colour, size: tuple[int, int] = PRINT_SIZE) -> Colour:
    """The one person in `photo`, as a portrait of `size` (width, height). A photo already framed so is kept whole.

    Raises PhotoError if the photo has no face or several, or if the face is too small or too flat.
    """
    return _portrait(photo, find_frame(photo), size)


def find_frame(photo: Colour) -> Box:
    """The part of `photo` that `frame_face` takes. It may reach past the edges."""
    height, width = photo.shape[:2]
    if min(height, width) < SMALLEST_FACE:
        raise PhotoError(f"the photo is too small, {width} x {height} pixels; use the original, not a thumbnail")
    face = _only_face(photo)
    if _is_framed(face, width, height):
        return Box(0, 0, width, height)
    return _nudged_inside(_frame_around(face), width, height)


def frame_by_hand(photo: Colour, box: Box, size: tuple[int, int] = PRINT_SIZE) -> Colour:
    """The part of `photo` in `box`, trimmed about its centre to 4:5. No face is sought. Raises PhotoError."""
    height, width = photo.shape[:2]
    if not (0 <= box.x < box.x + box.width <= width and 0 <= box.y < box.y + box.height <= height):
        raise PhotoError(
            f"a frame of {box.width:g} x {box.height:g} at ({box.x:g}, {box.y:g}) is not inside the photo, which is "
            f"{width} x {height} pixels; give its left, top, width and height"
        )
    scale = min(box.width / _WIDTH, box.height / _HEIGHT)
    return _portrait(photo, _centred(*_centre(box), _WIDTH * scale, _HEIGHT * scale), size)


def parse_frame(text: str) -> Box:
    """From four whole numbers, however they are separated. Raises PhotoError."""
    numbers = re.fullmatch(r"[ (\[]*" + "[ ,;x]+".join(["([0-9]{1,6})"] * 4) + r"[ )\]]*", text)
    if not numbers:
        raise PhotoError(f"the frame {text!r} is not left, top, width and height in pixels, such as 120,40,400,500")
    return Box(*map(int, numbers.groups()))


def _only_face(photo: Colour) -> Box:
    grey = cv2.cvtColor(_reduced(photo, max(search.side for search in _SEARCHES)), cv2.COLOR_RGB2GRAY)
    faces = _faces(grey)
    if not faces:
        if grey.std() < LEAST_CONTRAST:
            raise _too_flat()
        raise PhotoError("no face was found; use an upright photo of someone facing the camera, or frame it by hand")
    if len(subjects := _subjects(faces)) > 1:
        raise PhotoError(f"the photo shows {len(subjects)} faces; use one of this person alone, or frame it by hand")
    return _scaled(subjects[0].box, photo.shape[1] / grey.shape[1])


def _faces(grey: Grey) -> list[_Face]:
    """The faces seen by the first search that sees any."""
    height, width = grey.shape
    for search in _SEARCHES:
        # A weak hit counts where a framed portrait has its face: chance seldom gives that one place and size.
        hits = _detect(grey, search)
        if faces := [hit for hit in hits if hit.votes >= _SURE_VOTES or _is_framed(hit.box, width, height)]:
            return faces
    return []


def _detect(grey: Grey, search: _Search) -> list[_Face]:
    view = _reduced(grey, search.side)
    height, width = view.shape
    if search.equalise:
        view = cv2.createCLAHE(clipLimit=4, tileGridSize=(2, 2)).apply(view)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), search.tilt, 1)
    view = cv2.warpAffine(view, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    with _cascade_lock:
        boxes, votes = _cascade().detectMultiScale2(view, scaleFactor=1.1, minNeighbors=1, minSize=(24, 24))
    back = cv2.invertAffineTransform(turn)
    faces = []
    for (left, top, side, _), count in zip(np.asarray(boxes).tolist(), votes, strict=True):
        x, y = (back @ (left + side / 2, top + side / 2, 1)).tolist()
        faces.append(_Face(_scaled(_centred(x, y, side, side), grey.shape[1] / width), int(count)))
    return faces


@functools.cache
def _cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")))


def _subjects(faces: list[_Face]) -> list[_Face]:
    """The people that the photo is of: not false hits, second hits on one head, or passers-by far behind."""
    best = max(faces, key=lambda face: face.votes)
    enough = max(_SURE_VOTES, best.votes / 4)
    others = [face for face in faces if face.votes >= enough and not _overlap(face.box, best.box)]
    widest = max(face.box.width for face in (best, *others))
    return [face for face in (best, *others) if face.box.width > widest / 2]


def _is_framed(face: Box, width: int, height: int) -> bool:
    """Whether the photo is 4:5 with the face in place, to within the cascade's own scatter."""
    placed = _scaled(face, _WIDTH / width)
    return (
        math.isclose(width / height, _WIDTH / _HEIGHT, rel_tol=0.015)
        and math.dist(_centre(placed), _centre(FACE)) < 0.12 * FACE.width
        and 0.76 < placed.width / FACE.width < 1.36
    )


def _frame_around(face: Box) -> Box:
    scale = face.width / FACE.width
    return Box(face.x - FACE.x * scale, face.y - FACE.y * scale, _WIDTH * scale, _HEIGHT * scale)


def _nudged_inside(frame: Box, width: int, height: int) -> Box:
    """Shifts the frame, and closes in on the face, as little as brings it inside the photo and never far."""
    face_x, face_y = (frame.width / _WIDTH * length for length in _centre(FACE))
    for zoom in np.linspace(1, _MOST_ZOOM, 7).tolist():
        x, y = frame.x + face_x * (1 - 1 / zoom), frame.y + face_y * (1 - 1 / zoom)
        across, down = frame.width / zoom, frame.height / zoom
        nudged = Box(_shifted(x, across, width), _shifted(y, down, height), across, down)
        if 0 <= nudged.x <= width - across and 0 <= nudged.y <= height - down:
            break
    return nudged


def _shifted(start: float, length: float, room: int) -> float:
    inside = float(np.median([0, start, room - length]))
    return min(max(inside, start - _MOST_SHIFT * length), start + _MOST_SHIFT * length)


def _portrait(photo: Colour, frame: Box, size: tuple[int, int]) -> Colour:
    face_width = round(frame.width * FACE.width / _WIDTH)
    if face_width < SMALLEST_FACE:
        raise PhotoError(
            f"the face is too small, about {face_width} pixels wide where {SMALLEST_FACE} are needed; "
            "use the original photo, or one taken from closer"
        )
    portrait = _cut(photo, frame, size)
    features = _scaled(FACE.grown(-FACE.width / 6), size[0] / _WIDTH)
    if cv2.cvtColor(portrait[features.slices], cv2.COLOR_RGB2GRAY).std() < LEAST_CONTRAST:
        raise _too_flat()
    return portrait


def _too_flat() -> PhotoError:
    return PhotoError("the photo is too flat: dark, washed out or blank; take another with more light on the face")


def _cut(photo: Colour, frame: Box, size: tuple[int, int]) -> Colour:
    height, width = photo.shape[:2]
    rows, columns = frame.slices
    part = photo[max(rows.start, 0) : rows.stop, max(columns.start, 0) : columns.stop]
    scale = size[0] / frame.width
    beyond = (-rows.start, rows.stop - height, -columns.start, columns.stop - width)
    top, bottom, left, right = (round(max(length, 0) * scale) for length in beyond)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    part = cv2.resize(part, (size[0] - left - right, size[1] - top - bottom), interpolation=method)
    return _padded(part, top, bottom, left, right) if top or bottom or left or right else part


def _padded(part: Colour, top: int, bottom: int, left: int, right: int) -> Colour:
    """Continues the edge's colours outwards and out of focus: plain repeats would streak, and a mirror doubles hair."""
    streaked = cv2.copyMakeBorder(part, top, bottom, left, right, cv2.BORDER_REPLICATE)
    outside = np.pad(np.zeros(part.shape[:2], np.uint8), ((top, bottom), (left, right)), constant_values=1)
    reach = streaked.shape[1] / 30
    weight = np.minimum(cv2.distanceTransform(outside, cv2.DIST_L2, 3) / reach, 1).astype(np.float32)
    return cv2.blendLinear(cv2.GaussianBlur(streaked, (0, 0), reach), streaked, weight, 1 - weight)


def _reduced(image: Colour | Grey, side: int) -> Colour | Grey:
    """`image` with at most about `side` squared pixels."""
    height, width = image.shape[:2]
    scale = side / math.sqrt(width * height)
    if scale >= 1:
        return image
    size = math.ceil(width * scale), math.ceil(height * scale)
    if scale < 0.5:  # Averaging every pixel of a large photo would take longer than the search.
        image = cv2.resize(image, (2 * size[0], 2 * size[1]))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _centre(box: Box) -> tuple[float, float]:
    return box.x + box.width / 2, box.y + box.height / 2


def _centred(x: float, y: float, width: float, height: float) -> Box:
    return Box(x - width / 2, y - height / 2, width, height)


def _scaled(box: Box, scale: float) -> Box:
    return Box(box.x * scale, box.y * scale, box.width * scale, box.height * scale)


def _overlap(one: Box, other: Box) -> bool:
    """Whether the centre of the smaller lies within the larger."""
    return math.dist(_centre(one), _centre(other)) < max(one.width, other.width) / 2
