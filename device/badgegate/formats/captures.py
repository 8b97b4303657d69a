"""A capture: a portrait as a door cut it out, for the site to learn from. It shows a face, so it is always sealed."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct

from badgegate import limits
from badgegate.arrays import Grey
from badgegate.formats import encoding
from badgegate.formats.doorkey import DoorKey
from badgegate.vision.geometry import CROP_SIZE

FORMAT = 1
SUFFIX = ".capture"
_PIXELS = CROP_SIZE[0] * CROP_SIZE[1]
MOST_BYTES = _PIXELS + 4096


class Capture(Struct, frozen=True, forbid_unknown_fields=True):
    code: Annotated[str, Meta(max_length=limits.CODE_CHARACTERS)]
    """The text of the card's code, so that the site can check its signature for itself."""
    pixels: Annotated[bytes, Meta(min_length=_PIXELS, max_length=_PIXELS)]
    """Grey, row by row."""

    def __repr__(self) -> str:
        return "<capture>"

    @classmethod
    def of(cls, code: str, crop: Grey) -> Self:
        return cls(code, crop.tobytes())

    @property
    def crop(self) -> Grey:
        return np.frombuffer(self.pixels, np.uint8).reshape(CROP_SIZE[::-1])


def seal_capture(capture: Capture, key: DoorKey) -> bytes:
    return key.seal(encoding.pack(FORMAT, capture), "captures")


def open_capture(data: bytes, key: DoorKey) -> Capture:
    """Raises FormatError or SignatureError."""
    return encoding.unpack(key.open(data, "captures"), FORMAT, Capture, "it")
