"""Draws a card, as a PNG for card printers and a PDF for all others, from the one template card.typ."""

import functools
import io
import re
import struct
import unicodedata
import zlib
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from badgegate import limits
from badgegate.arrays import Colour
from badgegate.errors import SiteError
from badgegate.vision import geometry
from badgegate.vision.geometry import Layout
from badgegate_trainer.cards.places import places
from badgegate_trainer.cards.typesetting import FONT as FONT
from badgegate_trainer.cards.typesetting import at_actual_size, pdf_of, typesetting
from badgegate_trainer.photos.photo import load_photo
from badgegate_trainer.photos.portrait import to_jpeg

DEFAULT_COLOUR = "#16406e"


@dataclass(frozen=True)
class CardText:
    """What a card shows to people. A door checks none of it."""

    organisation: str
    name: str
    role: str
    expires: date
    colour: str = DEFAULT_COLOUR
    logo: Path | None = None
    id: str = ""
    starts: date | None = None
    """The first day, if that was still to come when the card was issued."""
    visitor: bool = False
    host: str = ""
    """Whom a visitor has come to see."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", self.colour):
            raise SiteError(f"the colour {self.colour!r} is not of the form #rrggbb, such as {DEFAULT_COLOUR}")
        for field, words in self.texts.items():
            if len(words) > limits.NAME_CHARACTERS:
                raise SiteError(f"the {field} has over {limits.NAME_CHARACTERS} characters; shorten it")
            if any(unicodedata.category(character) in ("Cc", "Cs") or character == "\ufffd" for character in words):
                raise SiteError(f"the {field} {words!r} has a character that is not text; check its encoding")

    @property
    def as_printed(self) -> "CardText":
        """The same for two cards that would look the same."""
        return replace(self, role=self.role.upper())

    @property
    def texts(self) -> dict[str, str]:
        """Each on one line, with accents composed: spreadsheets bring line breaks, and macOS loose accents."""
        written = {"organisation": self.organisation, "name": self.name, "role": self.role}
        return {field: unicodedata.normalize("NFC", " ".join(words.split())) for field, words in written.items()}


@dataclass(frozen=True)
class CardFiles:
    png: bytes
    """One pixel per printer dot, at 300 dpi."""
    pdf: bytes
    """One page of true ID-1 size."""


def render_card(layout: Layout, portrait: Colour, modules: NDArray[np.bool_], card_text: CardText) -> CardFiles:
    """`portrait` has the size of `layout.portrait`; `modules` is from `qr_modules`.

    Raises SiteError for a character that no font has, and PhotoError for a logo that cannot be read.
    """
    _check_shapes(layout, portrait, modules)
    logo = read_logo(card_text.logo) if card_text.logo else None
    # Typst passes a JPEG into the PDF as it is. Bare pixels take six times the room, and longer than all the rest.
    pictures = {"portrait.jpg": to_jpeg(portrait)} | ({"logo.png": logo.data} if logo else {})
    values = _description(layout, modules, card_text, logo)
    with typesetting("card.typ", values, pictures, f"the card for {card_text.name!r}") as compiler:
        pdf, png = pdf_of(compiler), compiler.compile(format="png", ppi=geometry.DPI)
    assert isinstance(png, bytes), "the template makes one page"
    return CardFiles(png=_with_resolution(png), pdf=at_actual_size(pdf))


def _check_shapes(layout: Layout, portrait: Colour, modules: NDArray[np.bool_]) -> None:
    shape = (round(layout.portrait.height), round(layout.portrait.width), 3)
    if portrait.shape != shape or portrait.dtype != np.uint8:
        raise ValueError(f"the portrait must be uint8 of shape {shape}, not {portrait.dtype} of {portrait.shape}")
    if modules.shape != (geometry.CODE_MODULES, geometry.CODE_MODULES):
        raise ValueError(f"the code must be {geometry.CODE_MODULES} modules square, not {modules.shape}")


@dataclass(frozen=True)
class Logo:
    data: bytes
    aspect: float


def read_logo(path: Path) -> Logo:
    """Raises PhotoError. A batch decodes it only once."""
    return _logo(path, path.stat().st_mtime_ns if path.exists() else 0)


@functools.lru_cache(maxsize=1)
def _logo(path: Path, changed: int) -> Logo:
    picture = Image.fromarray(load_photo(path, longest=240))
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return Logo(file.getvalue(), picture.width / picture.height)


def _description(
    layout: Layout, modules: NDArray[np.bool_], card_text: CardText, logo: Logo | None
) -> dict[str, object]:
    """Everything that the template reads."""
    return {
        **card_text.texts,
        "expires": card_text.expires.isoformat(),
        "colour": card_text.colour,
        "band_text": _legible_on(card_text.colour),
        "logo": logo is not None,
        "upright": layout.upright,
        "dpi": geometry.DPI,
        "millimetres": sorted(geometry.CARD_MM, reverse=not layout.upright),
        "places": {name: asdict(box) for name, box in places(layout, logo.aspect if logo else None).items()},
        "code": _outline(modules),
    }


def _legible_on(colour: str) -> str:
    """Black or white, whichever has the greater contrast ratio as WCAG defines it."""
    encoded = np.array(ImageColor.getrgb(colour)) / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    luminance = linear @ (0.2126, 0.7152, 0.0722)
    return "#000000" if (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) else "#ffffff"


def _outline(modules: NDArray[np.bool_]) -> str:
    """The code as one filled SVG path: a viewer may smooth an image, and shows seams between separate squares."""
    rows, columns = np.nonzero(np.diff(modules, axis=1, prepend=False, append=False))
    runs = zip(rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True)
    path = "".join(f"M{start} {row}H{end}v1H{start}z" for row, start, end in runs)
    side = len(modules)
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {side}"><path d="{path}"/></svg>'


def _with_resolution(png: bytes) -> bytes:
    """Adds the pHYs chunk that typst leaves out. Saving through Pillow would compress the whole card again."""
    per_metre = round(geometry.DOTS_PER_MM * 1000)
    chunk = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
    header_end = 33  # The signature and IHDR, which always come first.
    return png[:header_end] + struct.pack(">I13sI", 9, chunk, zlib.crc32(chunk)) + png[header_end:]
