"""What is asked for when a card is issued."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from badgegate import limits
from badgegate.arrays import Colour
from badgegate.errors import ErrorCode, SiteError
from badgegate.vision.geometry import Box
from badgegate_office.config import names
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site

VALID_YEARS = 3


@dataclass(frozen=True)
class Request:
    """A request for one card. Whatever is None stays as the holder has it."""

    id: str
    name: str | None = None
    photo: Path | Colour | None = None
    """A file, or a portrait that is framed already."""
    frame: Box | None = None
    role: str | None = None
    last_day: date | None = None
    """By default that of a working card, or else three years on. For a visitor it is the first day."""
    groups: Sequence[str] | None = None
    visitor: bool = False
    newcomer: bool = False
    """The id passes to someone new, and its present holder is revoked."""
    returning: bool = False
    """The holder's leaving date has passed, and a person has said to withdraw it."""
    first_day: date | None = None
    host: str | None = None
    lost: bool = False
    """The old card ends at once. Otherwise it works until the new one is used, and stays if the two would be alike."""


def default_last_day(today: date, first_day: date | None = None) -> date:
    day = max(today, first_day or today)
    return day.replace(year=day.year + VALID_YEARS, day=1) + timedelta(day.day - 1)


def is_someone_else(holder: Holder, request: Request) -> bool:
    """Return whether both the name and the photo are new, so that the id may have slipped a row or been reused."""
    if request.name is None or request.photo is None or _words(holder.name) == _words(request.name) != set():
        return False
    same_photo = holder.card and holder.card.source and holder.card.source == source_of(request.photo, request.frame)
    return not (same_photo or holder.name == request.name)


def is_stranger(holder: Holder, request: Request) -> bool:
    """Return whether it is plainly someone else. A name with words added or dropped might be either."""
    old, new = _words(holder.name), _words(request.name or "")
    return is_someone_else(holder, request) and not (old and new and (old <= new or new <= old))


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", names.folded(name)))


def renewal(
    site: Site, holder: Holder, photo: Path | None = None, frame: Box | None = None, last_day: date | None = None
) -> Request:
    """Return a request for a card like the holder's last. Losing a card never extends it."""
    if holder.card and not last_day and holder.card.last_day < site.today():
        raise SiteError(f"the card of {holder} expired on {holder.card.last_day}", ErrorCode.CARD_EXPIRED)
    last_day = last_day or (holder.card.last_day if holder.card else None)
    return Request(holder.id, photo=photo, frame=frame, last_day=last_day, visitor=holder.visitor, lost=True)


def source_of(photo: Path | Colour | None, frame: Box | None) -> bytes | None:
    """Return a digest of the photo's file and its framing, or None if there is no such file."""
    with suppress(OSError):
        if isinstance(photo, Path) and photo.is_file() and photo.stat().st_size <= limits.IMAGE_BYTES:
            with photo.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
            digest.update(frame.corners.tobytes() if frame else b"")
            digest.update(repr(tilt).encode() if (tilt := getattr(frame, "tilt", 0)) else b"")
            return digest.digest()
    return None
