"""The built-in face detector is OpenCV's Haar cascade, which needs no download and gives no landmarks.

It misses many faces, so the one that it sees may not be the sitter's. It refuses wherever that is in doubt.
"""

import functools
import math
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import cv2.data
import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.errors import ErrorCode, PhotoError
from badgegate.vision.geometry import PORTRAIT_SIZE, Box
from badgegate_trainer.photos.frame import Frame, cut, reduced
from badgegate_trainer.photos.levelling import levelled
from badgegate_trainer.photos.sitter import distinct

FACE = Box(44.5, 73.5, 167, 167)
"""This is the cascade's median box in a framed portrait."""

_WIDTH, _HEIGHT = PORTRAIT_SIZE
_MIDDLE = FACE.corners.mean(axis=0)
_WINDOW = 24

# A face draws dozens of overlapping hits from the cascade, and a tie or a bush a handful.
_SURE_VOTES, _POSSIBLE_VOTES = 10, 5
_TURNS = (-6, 0, 6)
_CLOSE_UP, _CLOSE_UP_ZOOM = (64, 80), 1.25
_REACH = 24

_lock = threading.Lock()  # A classifier keeps its working images inside itself.


@dataclass(frozen=True)
class _Hit:
    frame: Frame
    votes: int


@dataclass(frozen=True)
class _Search:
    side: int
    """The photo is reduced to about this many pixels square."""
    tilt: float = 0
    equalise: bool = False
    margin: float = 0
    """This share of the photo's size is added around it, for a face that fills it."""


# The searches after the first are for leaning heads, tight crops, dim faces and people who stand far off.
_SEARCHES = (
    _Search(224),
    _Search(224, tilt=25),
    _Search(224, tilt=-25),
    _Search(112, margin=0.2),
    _Search(256, equalise=True),
)
_FAR_OFF = _Search(560)


def find_faces(photo: Colour) -> list[Frame]:
    """Return a frame for each of the larger faces. Raises PhotoError if the sitter's may not be among them."""
    height, width = photo.shape[:2]
    hits: list[_Hit] = []
    for search in _SEARCHES:
        # Once a face is known, only one that could be the sitter's instead is sought, which takes little time.
        known = max((hit.frame.width for hit in hits if hit.votes >= _SURE_VOTES), default=0)
        hits += _detect(photo, search, 0.9 * known)
        # Even a weak hit counts where a framed portrait has its face: chance seldom gives that one place and size.
        if not search.tilt and any(_is_framed(hit.frame, width, height) for hit in hits):
            rivals = [hit.frame for hit in hits if hit.votes >= 2 * _SURE_VOTES]
            return distinct([Frame(0, 0, width, height), *rivals])
    if not any(hit.votes >= _SURE_VOTES for hit in hits):
        hits += _detect(photo, _FAR_OFF)

    hits.sort(key=lambda hit: -hit.votes)
    possible = distinct([hit.frame for hit in hits if hit.votes >= _POSSIBLE_VOTES])
    closer = [_confirmed(hit, _look_closer(photo, hit.frame)) for hit in hits if hit.frame in possible]
    faces = distinct([hit.frame for hit in closer if hit.votes >= 2 * _SURE_VOTES])
    if faces:
        largest = max(faces, key=lambda face: face.width)
        rivals = [hit.frame for hit in closer if hit.votes >= _SURE_VOTES and hit.frame.width > largest.width]
        if len(distinct([largest, *rivals])) > 1 or _is_aside(largest, width, height):
            raise PhotoError(
                "the face that was found may not be the sitter's; use a closer photo, or frame it by hand",
                ErrorCode.NEEDS_FACE_DETECTOR,
            )
    return faces


def _confirmed(hit: _Hit, closer: _Hit) -> _Hit:
    """Return the closer look with the votes of both, unless it saw next to nothing."""
    return _Hit(closer.frame, hit.votes + closer.votes if closer.votes >= _POSSIBLE_VOTES else 0)


def _look_closer(photo: Colour, frame: Frame) -> _Hit:
    """Level a face, count its votes at several tilts, and return their mean. A false hit seldom bears turning."""
    around, hits = levelled(photo, frame, _REACH).zoomed_out(_CLOSE_UP_ZOOM), []
    for turn in _TURNS:
        turned = replace(around, tilt=around.tilt + turn)
        grey = cv2.cvtColor(cut(photo, turned, _CLOSE_UP, "grey"), cv2.COLOR_RGB2GRAY)
        for x, y, side, votes in _boxes(_equalised(grey), _WINDOW, 1.06):
            centre = turned.to_photo(np.array([x, y]), _CLOSE_UP).tolist()
            hits.append((*centre, side * turned.width / _CLOSE_UP[0], votes))
    if not hits:
        return _Hit(frame, 0)
    table = np.array(hits)
    x, y, side = np.average(table[:, :3], axis=0, weights=table[:, 3]).tolist()
    return _Hit(_frame_around(x, y, side, around.tilt), int(table[:, 3].sum()))


def _detect(photo: Colour, search: _Search, least_width: float = 0) -> list[_Hit]:
    view = cv2.cvtColor(reduced(photo, search.side), cv2.COLOR_RGB2GRAY)
    scale = photo.shape[1] / view.shape[1]
    if search.equalise:
        view = _equalised(view)
    height, width = view.shape
    margin = round(search.margin * min(height, width))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), search.tilt, 1)
    turn[:, 2] += margin
    view = cv2.warpAffine(view, turn, (width + 2 * margin, height + 2 * margin), borderMode=cv2.BORDER_REPLICATE)
    back, hits = cv2.invertAffineTransform(turn), []
    for x, y, side, votes in _boxes(view, max(_WINDOW, int(least_width * FACE.width / _WIDTH / scale)), 1.1):
        across, down = (scale * back @ (x, y, 1)).tolist()
        hits.append(_Hit(_frame_around(across, down, side * scale, search.tilt), votes))
    return hits


def _equalised(view: Grey) -> Grey:
    """Raise the local contrast. The cascade skips a window of low contrast, which a dark face often is."""
    return cv2.createCLAHE(clipLimit=4, tileGridSize=(2, 2)).apply(view)


def _boxes(view: Grey, least: int, step: float) -> list[tuple[float, float, int, int]]:
    """Return the centre, side and votes of each hit."""
    with _lock:
        boxes, votes = _cascade().detectMultiScale2(view, scaleFactor=step, minNeighbors=1, minSize=(least, least))
    found = zip(np.asarray(boxes).tolist(), votes, strict=True)
    return [(left + side / 2, top + side / 2, side, int(count)) for (left, top, side, _), count in found]


@functools.cache
def _cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")))


def _frame_around(x: float, y: float, side: float, tilt: float) -> Frame:
    return Frame.placing(_MIDDLE, np.array([x, y]), side * _WIDTH / FACE.width, tilt)


def _is_framed(frame: Frame, width: int, height: int) -> bool:
    """Return whether the photo is 4:5 with the face in place, to within the cascade's own scatter."""
    return (
        not frame.tilt
        and math.isclose(width / height, _WIDTH / _HEIGHT, rel_tol=0.015)
        and math.dist(frame.to_photo(_MIDDLE) * _WIDTH / width, _MIDDLE) < 0.12 * FACE.width
        and 0.76 < frame.width / width < 1.36
    )


def _is_aside(frame: Frame, width: int, height: int) -> bool:
    """Return whether the face is small and off to one side, as a poster's is beside a sitter who was missed."""
    return frame.width < 0.4 * min(width, height) and abs(frame.centre[0] / width - 0.5) > 0.2
