"""This chooses the sitter, the person whom a photo is of, among the faces in it."""

import math
from collections.abc import Sequence

from badgegate.errors import PhotoError
from badgegate_trainer.photos.frame import Frame

_RIVAL = 0.55
"""A face at least this share of the largest one's width may as well be the sitter's."""
_CENTRAL_RIVAL = 0.3
"""A face that is nearer to the middle needs only this share, since someone may stand before a large poster."""


def sitter(faces: Sequence[Frame], width: int, height: int) -> Frame:
    """Return the frame of the one face that stands out in a photo of this size. Raises PhotoError if none does."""
    largest, middle = max(faces, key=lambda face: face.width), (width / 2, height / 2)

    def is_rival(face: Frame) -> bool:
        central = math.dist(face.centre, middle) < math.dist(largest.centre, middle)
        return face.width >= largest.width * (_CENTRAL_RIVAL if central else _RIVAL)

    if (count := sum(map(is_rival, faces))) > 1:
        shown = "two" if count == 2 else count
        raise PhotoError(f"the photo shows {shown} faces; use one of this person alone, or frame it by hand")
    return largest


def distinct(faces: Sequence[Frame]) -> list[Frame]:
    """Return the faces without any that overlaps an earlier one."""
    kept: list[Frame] = []
    for face in faces:
        if not any(math.dist(face.centre, each.centre) < max(face.width, each.width) / 3 for each in kept):
            kept.append(face)
    return kept
