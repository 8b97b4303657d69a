"""This turns a photo's file into the portrait that is printed."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from badgegate.arrays import Colour
from badgegate.errors import PhotoError
from badgegate.vision.geometry import FACE, PORTRAIT_SIZE, Box
from badgegate.vision.images import decode_colour
from badgegate.vision.pixels import to_grey
from badgegate_trainer.photos.framing import frame_by_hand, frame_face
from badgegate_trainer.photos.photo import load_photo

_BRIGHTEST_SKIN = 215


def portrait_from(path: Path, frame: Box | None = None, detector: Path | None = None) -> Colour:
    """Return the portrait to print. Raises PhotoError, naming the file.

    `frame` is in the photo's own pixels. Without it the face is sought, by YuNet if `detector` is that model's file.
    """
    photo = load_photo(path, longest=None) if frame else load_photo(path)
    try:
        return tone_for_print(frame_by_hand(photo, frame) if frame else frame_face(photo, detector=detector))
    except PhotoError as error:
        raise PhotoError(f"{path}: {error}", error.code) from error


def tone_for_print(portrait: Colour) -> Colour:
    """Darken a face that is nearly as white as the paper, since a door's camera would burn it out."""
    face = cv2.cvtColor(cv2.resize(portrait, PORTRAIT_SIZE), cv2.COLOR_RGB2GRAY)[FACE.slices]
    highlights = float(np.percentile(face[::4, ::4], 92))
    return cv2.convertScaleAbs(portrait, alpha=_BRIGHTEST_SKIN / max(highlights, _BRIGHTEST_SKIN))


def to_jpeg(portrait: Colour, quality: int = 93) -> bytes:
    """Encode a portrait as the registry keeps it. Cards are made from this copy, so a redrawn card is the same."""
    file = io.BytesIO()
    Image.fromarray(portrait).save(file, "JPEG", quality=quality, subsampling=0)
    return file.getvalue()


def as_printed(jpeg: bytes, grey: bool) -> Colour:
    """Return the registry's portrait as a card shows it. That of a grey card has three equal channels."""
    portrait = decode_colour(jpeg)
    return cv2.cvtColor(to_grey(portrait), cv2.COLOR_GRAY2RGB) if grey else portrait
