"""Basic operations on a picture's pixels."""

import cv2
import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.errors import PhotoError

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
WHITE = 250
"""From about this level on, a pixel is clipped."""
LINEAR = (np.linspace(0, 1, 256) ** 2.2).astype(np.float32)
"""This table maps grey levels to linear light, in which blur and glare add up."""


def to_grey(picture: Grey | Colour) -> Grey:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def has_colour(frame: Grey | Colour) -> bool:
    """Return whether a frame is in colour. A monochrome camera may give three channels that are all the same."""
    return frame.ndim == 3 and any(np.diff(frame[::step, ::step]).any() for step in (256, 16))


def halve(image: Grey) -> Grey:
    """Return the mean of every 2 x 2 pixels. OpenCV is ten times faster at this than at any other reduction."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def check_frame(frame: Grey | Colour) -> None:
    """Raise PhotoError unless this is a picture of bytes, in grey or RGB."""
    if not isinstance(frame, np.ndarray):
        raise PhotoError(f"a frame must be a numpy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8 or not frame.size or frame.ndim < 2 or frame.shape[2:] not in ((), (3,)):
        raise PhotoError(f"a frame must be grey or RGB uint8, not {frame.dtype} of shape {frame.shape}")
