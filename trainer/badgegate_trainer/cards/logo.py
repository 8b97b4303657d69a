"""This makes the organisation's logo ready for a card."""

import functools
import io
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from badgegate_trainer.photos.photo import load_photo

ON_FRONT, ON_BACK = (400, 200), (900, 400)
"""On each side of a card, the logo is reduced to at most this many dots across and down."""
_BLANK = 245


@dataclass(frozen=True)
class Logo:
    """A logo is held as a PNG, with its width over its height."""

    data: bytes
    aspect: float


def read_logo(path: Path, within: tuple[int, int] = ON_FRONT) -> Logo:
    """Return the logo on white, without its blank margins. A batch decodes it only once. Raises PhotoError."""
    try:
        changed = path.stat().st_mtime_ns
    except (OSError, ValueError):
        changed = 0  # `load_photo` says what is wrong with it.
    return _logo(path, changed, within)


@functools.lru_cache(maxsize=4)
def _logo(path: Path, changed: int, within: tuple[int, int]) -> Logo:
    pixels = load_photo(path)
    x, y, width, height = cv2.boundingRect((pixels.min(axis=2) < _BLANK).astype(np.uint8))
    picture = Image.fromarray(pixels[y : y + height, x : x + width] if width else pixels)
    picture.thumbnail(within, Image.Resampling.LANCZOS)
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return Logo(file.getvalue(), picture.width / picture.height)
