"""A capture: a portrait as a door cut it out, for the site to learn from. It shows a face, so it is always sealed."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct

from badgegate import limits
from badgegate.formats import encoding
from badgegate.formats.doorkey import DoorKey
from badgegate.vision.crop import COLOUR_SIZE, Crop
from badgegate.vision.geometry import CROP_SIZE

FORMAT = 2
"""Format 1 had only `code` and `pixels`, and opens as a grey capture."""
SUFFIX = ".capture"
_PIXELS = CROP_SIZE[0] * CROP_SIZE[1]
_COLOUR_BYTES = 3 * COLOUR_SIZE[0] * COLOUR_SIZE[1]
MOST_BYTES = _PIXELS + _COLOUR_BYTES + 4096

_Level = Annotated[float, Meta(ge=-1, le=1024)]
"""The paper's level is an estimate, which may lie outside the range of a pixel."""


class Capture(Struct, frozen=True, forbid_unknown_fields=True):
    """A capture holds one portrait and the code of its card."""

    code: Annotated[str, Meta(max_length=limits.CODE_CHARACTERS)]
    """This is the text of the card's code, so that the site can check its signature for itself."""
    pixels: Annotated[bytes, Meta(min_length=_PIXELS, max_length=_PIXELS)]
    """These are the grey pixels, row by row."""
    colour: Annotated[bytes, Meta(min_length=_COLOUR_BYTES, max_length=_COLOUR_BYTES)] | None = None
    """These are the RGB pixels, row by row, or None if the picture was grey."""
    paper: tuple[_Level, _Level, _Level] = (255, 255, 255)

    def __repr__(self) -> str:
        return "<capture>"

    @classmethod
    def of(cls, code: str, crop: Crop) -> Self:
        return cls(code, crop.grey.tobytes(), None if crop.colour is None else crop.colour.tobytes(), crop.paper)

    @property
    def crop(self) -> Crop:
        grey = np.frombuffer(self.pixels, np.uint8).reshape(CROP_SIZE[::-1])
        colour = np.frombuffer(self.colour, np.uint8).reshape(*COLOUR_SIZE[::-1], 3) if self.colour else None
        return Crop(grey, colour, self.paper)


def seal_capture(capture: Capture, key: DoorKey) -> bytes:
    return key.seal(encoding.pack(FORMAT, capture), "captures")


def open_capture(data: bytes, key: DoorKey) -> Capture:
    """Decrypt and decode a capture. Raises FormatError or SignatureError."""
    return encoding.unpack(key.open(data, "captures"), FORMAT, Capture, "it")
