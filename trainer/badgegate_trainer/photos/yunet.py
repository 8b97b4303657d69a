"""This finds faces, and their eyes, with the YuNet model of Wu, Peng and Yu."""

import hashlib
import math
import threading
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from badgegate.arrays import Colour, Floats
from badgegate.errors import ErrorCode, PhotoError
from badgegate.vision.geometry import EYES, PORTRAIT_SIZE
from badgegate_trainer.photos.frame import Frame, cut, reduced
from badgegate_trainer.photos.levelling import levelled
from badgegate_trainer.photos.sitter import distinct
from badgegate_trainer.photos.yunet_file import BYTES, SHA256

_SEARCHES = ((256, 0), (640, 0), (256, 30), (256, -30))
"""Each search reduces the photo to a side, and tilts it. The later ones are for distant people and leaning heads."""
_CLOSE_UP = (128, 160)
_POSSIBLE, _SURE = 0.45, 0.8
"""A hit with the first score is worth a close look, and a close look with the second is believed."""
_MOST_FACES, _MOST_LOOKS, _SETTLED_PIXELS = 8, 5, 5
_FIRST_REACH, _LATER_REACH = 39, 9
_FACE_WIDTH = 140
"""The model's median box in a framed portrait is this wide."""
_LEAST_SPACING = 0.8
"""A turned head's eyes close up. They count as this share of their height over the mouth, so that the face fits."""

_lock = threading.Lock()  # A network keeps its working images inside itself.


def find_faces(photo: Colour, model: Path) -> list[Frame]:
    """Return a frame for each of the larger faces, which levels it and puts its eyes in place. Raises PhotoError."""
    faces: list[Frame] = []
    for side, tilt in _SEARCHES:
        found = (_refined(photo, hit, model) for hit in _search(photo, side, tilt, model))
        faces = distinct([*faces, *filter(None, found)])
        # A small face may be on the wall, behind a sitter whom only a later search can see.
        if any(face.width > min(photo.shape[:2]) / 3 for face in faces):
            break
    return faces


def _search(photo: Colour, side: int, tilt: float, model: Path) -> list[Frame]:
    """Return a rough frame for each hit. A leaning head's landmarks are drawn together, so its box gives the size."""
    view = reduced(photo, side)
    size, whole = (view.shape[1], view.shape[0]), Frame(0, 0, photo.shape[1], photo.shape[0], tilt)
    if tilt:
        view = cv2.warpAffine(view, cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), tilt, 1), size)
    hits, frames = _detect(view, model, "search"), []
    for hit in hits[np.argsort(-hits[:, 2])][:_MOST_FACES]:
        centre = _frame_on(whole.to_photo(hit[4:14].reshape(5, 2), size), tilt).centre
        width = float(hit[2]) * whole.width / size[0] * PORTRAIT_SIZE[0] / _FACE_WIDTH
        frames.append(Frame.centred(*centre, max(width, 1), tilt))
    return frames


def _refined(photo: Colour, frame: Frame, model: Path) -> Frame | None:
    """Look again at the levelled face until its eyes stay put. The landmarks are true only on an upright head."""
    reach = _FIRST_REACH
    for _ in range(_MOST_LOOKS):
        around = levelled(photo, frame, reach)
        close_up = cut(photo, around, _CLOSE_UP, "grey")
        straight, mirrored = (_detect(each, model, "close-up") for each in (close_up, cv2.flip(close_up, 1)))
        if not (len(straight) and len(mirrored)):
            return None
        one, other = (hits[hits[:, 2].argmax()] for hits in (straight, mirrored))
        # The mean with the mirror image halves the noise, and cancels the model's lean to one side.
        unmirrored = other[4:14].reshape(5, 2)[[1, 0, 2, 4, 3]] * (-1, 1) + (_CLOSE_UP[0], 0)
        frame = _frame_on(around.to_photo((one[4:14].reshape(5, 2) + unmirrored) / 2, _CLOSE_UP), around.tilt)
        moved = np.linalg.norm(frame.eyes - around.eyes, axis=1).max() * PORTRAIT_SIZE[0] / frame.width
        if moved < _SETTLED_PIXELS:
            break
        reach = _FIRST_REACH if moved > 2 * _SETTLED_PIXELS else _LATER_REACH
    return frame if (one[14] + other[14]) / 2 >= _SURE else None


def _frame_on(landmarks: Floats, tilt: float) -> Frame:
    """Return the frame for a face with these landmarks: two eyes, the nose, and the two corners of the mouth."""
    eyes, mouth = landmarks[:2].mean(axis=0), landmarks[3:].mean(axis=0)
    spacing = max(math.dist(landmarks[0], landmarks[1]), _LEAST_SPACING * math.dist(eyes, mouth), 1)
    width = spacing * PORTRAIT_SIZE[0] / math.dist(*EYES)
    return Frame.placing(np.mean(EYES, axis=0), eyes, width, tilt)


def _detect(view: Colour, model: Path, purpose: str) -> Floats:
    """Return a row for each hit: its box, five landmarks and a score."""
    with _lock:
        network = _network(model, purpose)
        network.setInputSize(view.shape[1::-1])
        hits = network.detect(cv2.cvtColor(view, cv2.COLOR_RGB2BGR))[1]
    return np.zeros((0, 15), np.float32) if hits is None else hits[np.isfinite(hits).all(axis=1)]


@lru_cache(maxsize=4)
def _network(model: Path, purpose: str) -> cv2.FaceDetectorYN:
    """Load the model. Each purpose has its own copy, since a change of picture size makes one plan its memory again."""
    try:
        with model.open("rb") as file:
            data = file.read(BYTES + 1)
    except OSError as error:
        raise PhotoError(f"{model} cannot be read ({error.strerror})", ErrorCode.NEEDS_FACE_DETECTOR) from error
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise PhotoError(f"the face detector {model} is damaged", ErrorCode.NEEDS_FACE_DETECTOR)
    return cv2.FaceDetectorYN.create("onnx", np.frombuffer(data, np.uint8), np.zeros(0, np.uint8), _CLOSE_UP, _POSSIBLE)
