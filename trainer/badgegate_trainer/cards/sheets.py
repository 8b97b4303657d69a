"""Many cards in one PDF. Each card's own PDF is laid in as it is, so that what is printed is what was verified."""

from collections.abc import Sequence
from dataclasses import dataclass

import pikepdf

from badgegate.vision.geometry import CARD_MM
from badgegate_trainer.cards.typesetting import at_actual_size, open_pdf, pdf_of, typesetting

_POINTS_PER_MM = 72 / 25.4
_COLUMNS = 2
TRIAL_ROWS = 3
"""Few enough to leave room for the instructions."""


@dataclass(frozen=True)
class Paper:
    millimetres: tuple[float, float]
    rows: int

    @property
    def corner(self) -> tuple[float, float]:
        """Of a full block of cards, which is centred; from the top left."""
        width, height = self.millimetres
        return (width - _COLUMNS * CARD_MM[0]) / 2, (height - self.rows * CARD_MM[1]) / 2


PAPERS = {"a4": Paper((210, 297), rows=5), "letter": Paper((215.9, 279.4), rows=4)}


def card_pages(cards: Sequence[bytes]) -> bytes:
    """One card to a page, for card printers."""
    pdf, sources = pikepdf.new(), [open_pdf(card) for card in cards]
    pdf.pages.extend(source.pages[0] for source in sources)
    return at_actual_size(pdf)


def sheets(cards: Sequence[bytes], paper: Paper, trial: bool = False) -> bytes:
    """With cut marks and a ruler; for a `trial`, with instructions too."""
    rows = TRIAL_ROWS if trial else paper.rows
    values = {"paper": paper.millimetres, "corner": paper.corner, "card": CARD_MM, "columns": _COLUMNS, "rows": rows}
    with typesetting("sheet.typ", values | {"trial": trial}, {}, "the sheet") as compiler:
        backdrop = pdf_of(compiler)
    # Pictures and fonts are read from their sources only on saving, so those stay open until then.
    pdf, sources = pikepdf.new(), [open_pdf(card) for card in cards]
    marks = _as_form(pdf, backdrop)
    for first in range(0, len(sources), _COLUMNS * rows):
        page = pdf.add_blank_page(page_size=(_points(paper.millimetres[0]), _points(paper.millimetres[1])))
        _lay(page, marks, pikepdf.Matrix())
        for place, source in enumerate(sources[first : first + _COLUMNS * rows]):
            _lay(page, _as_form(pdf, source), _position(source.pages[0], paper, *divmod(place, _COLUMNS)))
    return at_actual_size(pdf)


def _position(card: pikepdf.Page, paper: Paper, row: int, column: int) -> pikepdf.Matrix:
    """An upright card lies on its side. PDF measures from the bottom left."""
    left = paper.corner[0] + column * CARD_MM[0]
    bottom = paper.millimetres[1] - paper.corner[1] - (row + 1) * CARD_MM[1]
    size = pikepdf.Rectangle(card.mediabox)
    if size.height > size.width:
        return pikepdf.Matrix(0, 1, -1, 0, _points(left + CARD_MM[0]), _points(bottom))
    return pikepdf.Matrix(1, 0, 0, 1, _points(left), _points(bottom))


def _as_form(pdf: pikepdf.Pdf, source: pikepdf.Pdf) -> pikepdf.Object:
    return pdf.copy_foreign(source.pages[0].as_form_xobject())


def _lay(page: pikepdf.Page, form: pikepdf.Object, position: pikepdf.Matrix) -> None:
    name = page.add_resource(form, pikepdf.Name.XObject)
    page.contents_add(b"q %s cm %s Do Q\n" % (position.encode(), name.unparse()))


def _points(millimetres: float) -> float:
    return millimetres * _POINTS_PER_MM
