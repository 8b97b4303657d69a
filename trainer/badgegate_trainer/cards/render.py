"""This draws a card from the one template card.typ, as a PNG for card printers and a PDF for all others."""

import struct
import zlib
from contextlib import AbstractContextManager
from dataclasses import dataclass

import msgspec
import numpy as np
import typst
from numpy.typing import NDArray

from badgegate.arrays import Colour
from badgegate.vision import geometry
from badgegate.vision.geometry import Layout
from badgegate_trainer.cards import design
from badgegate_trainer.cards.drawing import CODE, LOGO, PORTRAIT, Element
from badgegate_trainer.cards.logo import ON_BACK, read_logo
from badgegate_trainer.cards.text import DEFAULT_COLOUR as DEFAULT_COLOUR
from badgegate_trainer.cards.text import BackText
from badgegate_trainer.cards.text import CardText as CardText
from badgegate_trainer.cards.typesetting import FONT as FONT
from badgegate_trainer.cards.typesetting import at_actual_size, pdf_of, typesetting
from badgegate_trainer.photos.portrait import to_jpeg


@dataclass(frozen=True)
class CardFiles:
    png: bytes
    """It has one pixel for each printer dot, at 300 dpi."""
    pdf: bytes
    """It has one page of true ID-1 size."""


def render_card(layout: Layout, portrait: Colour, modules: NDArray[np.bool_], card_text: CardText) -> CardFiles:
    """Draw the front of a card. `portrait` has the size of `layout.portrait`, and `modules` is from `qr_modules`.

    Raises SiteError for a character that no font has, and PhotoError for a logo that cannot be read.
    """
    _check_shapes(layout, portrait, modules)
    logo = read_logo(card_text.logo) if card_text.logo else None
    # Typst passes a JPEG into the PDF as it is. Bare pixels take six times the room, and longer than all the rest.
    pictures = {PORTRAIT: to_jpeg(portrait), CODE: _outline(modules)}
    pictures |= {LOGO: logo.data} if logo else {}
    elements = design.front(layout, card_text, logo.aspect if logo else None)
    return _files(_side(layout, elements, pictures, card_text.name, f"the card for {card_text.name!r}"))


def render_back(layout: Layout, text: BackText) -> CardFiles:
    """Draw the back for cards of this layout. It raises what `render_card` does."""
    logo = read_logo(text.logo, ON_BACK) if text.logo else None
    elements = design.back(layout, text, logo.aspect if logo else None)
    pictures = {LOGO: logo.data} if logo else {}
    return _files(_side(layout, elements, pictures, text.organisation, "the back of the cards"))


def _side(
    layout: Layout, elements: list[Element], pictures: dict[str, bytes], title: str, what: str
) -> AbstractContextManager[typst.Compiler]:
    millimetres = sorted(geometry.CARD_MM, reverse=not layout.upright)
    values = {
        "title": title,
        "dpi": geometry.DPI,
        "millimetres": millimetres,
        "elements": msgspec.to_builtins(elements),
    }
    return typesetting("card.typ", values, pictures, what)


def _files(side: AbstractContextManager[typst.Compiler]) -> CardFiles:
    with side as compiler:
        pdf, png = pdf_of(compiler), compiler.compile(format="png", ppi=geometry.DPI)
    assert isinstance(png, bytes), "the template makes one page"
    return CardFiles(png=_with_resolution(png), pdf=at_actual_size(pdf))


def _check_shapes(layout: Layout, portrait: Colour, modules: NDArray[np.bool_]) -> None:
    shape = (round(layout.portrait.height), round(layout.portrait.width), 3)
    if portrait.shape != shape or portrait.dtype != np.uint8:
        raise ValueError(f"the portrait must be uint8 of shape {shape}, not {portrait.dtype} of {portrait.shape}")
    if modules.shape != (geometry.CODE_MODULES, geometry.CODE_MODULES):
        raise ValueError(f"the code must be {geometry.CODE_MODULES} modules square, not {modules.shape}")


def _outline(modules: NDArray[np.bool_]) -> bytes:
    """Return the code as one filled SVG path. A viewer may smooth an image, and shows seams between squares."""
    rows, columns = np.nonzero(np.diff(modules, axis=1, prepend=False, append=False))
    starts, ends, rows = columns[::2], columns[1::2], rows[::2]
    runs = np.column_stack([starts, rows, ends, starts])
    path = "M%d %dH%dv1H%dz" * len(runs) % tuple(runs.ravel().tolist())
    side = len(modules)
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {side}"><path d="{path}"/></svg>'.encode()


def _with_resolution(png: bytes) -> bytes:
    """Add the pHYs chunk that typst leaves out. Saving through Pillow would compress the whole card again."""
    per_metre = round(geometry.DOTS_PER_MM * 1000)
    chunk = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
    header_end = 33  # The signature and IHDR, which always come first.
    return png[:header_end] + struct.pack(">I13sI", 9, chunk, zlib.crc32(chunk)) + png[header_end:]
