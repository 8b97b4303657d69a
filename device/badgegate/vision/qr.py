"""The card's QR code, as a grid of modules."""

import re

import numpy as np
import zxingcpp
from numpy.typing import NDArray

from badgegate.errors import FormatError
from badgegate.vision import geometry

CAPACITY = 335
"""Version 9 at level L holds this many alphanumeric characters (ISO/IEC 18004)."""
_CAPACITY_AT_M = 262
"""A code that is this short gets the stronger error correction of level M."""

_BASE45 = re.compile(r"[0-9A-Z $%*+\-./:]+")


def qr_modules(text: str) -> NDArray[np.bool_]:
    """Return the code's square of modules, which are True where dark, with no quiet zone.

    The version is the same for any length of text, because the door finds the portrait from the code's corners.
    """
    if not _BASE45.fullmatch(text):
        raise FormatError("a card's code must be Base45 text")
    if len(text) > CAPACITY:
        raise FormatError(f"a card's code holds {CAPACITY} characters, and this one has {len(text)}")
    level = "M" if len(text) <= _CAPACITY_AT_M else "L"
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode, ec_level=level, version=geometry.CODE_VERSION)
    return ~np.asarray(code.to_image(add_quiet_zones=False)).astype(np.bool_)
