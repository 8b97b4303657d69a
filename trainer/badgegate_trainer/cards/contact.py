"""The contact sheet shows every portrait over its name, to catch a wrong photo or crop before it is printed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import cv2

from badgegate.arrays import Colour
from badgegate.errors import SiteError
from badgegate.vision.geometry import PORTRAIT_SIZE
from badgegate_trainer.cards.typesetting import at_actual_size, pdf_of, typesetting
from badgegate_trainer.photos.portrait import to_jpeg


@dataclass(frozen=True)
class Entry:
    """One person's place on the sheet has a picture, a name and a line of details."""

    name: str
    details: str
    picture: bytes | str
    """This is a JPEG from `thumbnail`, or a sentence that says why there is none."""


def thumbnail(portrait: Colour) -> bytes:
    """Return a small JPEG of the portrait."""
    return to_jpeg(cv2.resize(portrait, PORTRAIT_SIZE, interpolation=cv2.INTER_AREA), quality=70)


def printable(entry: Entry) -> Entry:
    """Return the entry, or if no font has one of its letters, an entry in ASCII that says so."""
    words = " ".join([entry.name, entry.details, entry.picture if isinstance(entry.picture, str) else ""])
    try:
        if not (words.isascii() and words.replace("\n", "").isprintable()):
            contact_sheet("", [Entry("", words, "")])
    except SiteError as error:
        return Entry(*(re.sub(r"[^\n -~]", "?", each) for each in (entry.name, entry.details, str(error))))
    return entry


def contact_sheet(title: str, entries: Sequence[Entry]) -> bytes:
    """Return the sheet as a PDF. Raises SiteError unless the entries are `printable`."""
    pictures = {f"{n}.jpg": each.picture for n, each in enumerate(entries) if isinstance(each.picture, bytes)}
    described = [
        {"name": each.name, "details": each.details}
        | ({"picture": None, "problem": each.picture} if isinstance(each.picture, str) else {"picture": f"{n}.jpg"})
        for n, each in enumerate(entries)
    ]
    with typesetting("contact.typ", {"title": title, "entries": described}, pictures, "the contact sheet") as compiler:
        return at_actual_size(pdf_of(compiler))
