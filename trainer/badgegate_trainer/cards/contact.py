"""The contact sheet: every portrait over its name, to catch a wrong photo or a bad crop before it is printed."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2

from badgegate.arrays import Colour
from badgegate.geometry import PORTRAIT_SIZE
from badgegate_trainer.cards.portrait import to_jpeg
from badgegate_trainer.cards.typesetting import typesetting


@dataclass(frozen=True)
class Entry:
    name: str
    details: str
    picture: bytes | str
    """From `thumbnail`, or why there is none."""


def thumbnail(portrait: Colour) -> bytes:
    return to_jpeg(cv2.resize(portrait, PORTRAIT_SIZE, interpolation=cv2.INTER_AREA), quality=70)


def contact_sheet(title: str, entries: Sequence[Entry]) -> bytes:
    """A PDF. A name that no font can print does not stop it, since it has to show the faulty rows too."""
    pictures = {f"{n}.jpg": each.picture for n, each in enumerate(entries) if isinstance(each.picture, bytes)}
    described = [
        {"name": each.name, "details": each.details}
        | ({"picture": None, "problem": each.picture} if isinstance(each.picture, str) else {"picture": f"{n}.jpg"})
        for n, each in enumerate(entries)
    ]
    with typesetting("contact.typ", {"title": title, "entries": described}, pictures, "the contact sheet") as compiler:
        pdf = compiler.compile(format="pdf", pdf_tags=False)
    assert isinstance(pdf, bytes)
    return pdf
