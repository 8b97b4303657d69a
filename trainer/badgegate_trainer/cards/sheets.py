"""This gathers cards in one PDF. Each card's own PDF is laid in as it is, so what is printed is what was verified."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pikepdf

from badgegate.vision.geometry import CARD_MM
from badgegate_trainer.cards.typesetting import at_actual_size, open_pdf, pdf_of, typesetting

_POINTS_PER_MM = 72 / 25.4
_COLUMNS = 2
_CROSS_MM = 1.5
"""The arms of a cross at a corner are this long, and so stop short of an upright card's quiet zone."""
TRIAL_ROWS = 3
"""A trial sheet has few rows, to leave room for the instructions."""


@dataclass(frozen=True)
class Paper:
    millimetres: tuple[float, float]
    rows: int

    @property
    def places(self) -> int:
        """Return how many cards a sheet holds."""
        return _COLUMNS * self.rows

    @property
    def corner(self) -> tuple[float, float]:
        """Return the top left corner of a full, centred block of cards, in millimetres from that of the sheet."""
        width, height = self.millimetres
        return (width - _COLUMNS * CARD_MM[0]) / 2, (height - self.rows * CARD_MM[1]) / 2


PAPERS = {"a4": Paper((210, 297), rows=5), "letter": Paper((215.9, 279.4), rows=4)}


Backs = Mapping[bool, bytes]
"""This maps whether a card is upright to the PDF of its back."""


def card_pages(cards: Sequence[bytes], backs: Backs | None = None) -> bytes:
    """Put one card on each page, for card printers. With `backs`, each is followed by its back."""
    pdf, sources = pikepdf.new(), [open_pdf(card) for card in cards]
    reverses = {upright: open_pdf(back) for upright, back in (backs or {}).items()}
    for source in sources:
        pdf.pages.append(source.pages[0])
        if reverses:
            pdf.pages.append(reverses[_is_upright(source)].pages[0])
    return at_actual_size(pdf)


def sheets(
    cards: Sequence[bytes], paper: Paper, trial: bool = False, skip: int = 0, backs: Backs | None = None
) -> bytes:
    """Lay cards on sheets with cut marks and a ruler, and for a `trial` with instructions too.

    The first `skip` places stay empty. With `backs`, each page is followed by its reverse, as it is when the sheet is
    turned on its long edge.
    """
    rows = TRIAL_ROWS if trial else paper.rows
    values = {"paper": paper.millimetres, "corner": paper.corner, "card": CARD_MM, "columns": _COLUMNS, "rows": rows}
    with typesetting("sheet.typ", values | {"trial": trial}, {}, "the sheet") as compiler:
        backdrop = pdf_of(compiler)
    # Pictures and fonts are read from their sources only on saving, so those stay open until then.
    pdf, sources = pikepdf.new(), [open_pdf(card) for card in cards]
    reverses = {upright: open_pdf(back) for upright, back in (backs or {}).items()}
    marks, back_forms = _as_form(pdf, backdrop), {upright: _as_form(pdf, each) for upright, each in reverses.items()}
    size, places = (_points(paper.millimetres[0]), _points(paper.millimetres[1])), _COLUMNS * rows
    for first in range(-skip, len(sources), places):
        laid = [
            (sources[at], *divmod(at - first, _COLUMNS))
            for at in range(first, first + places)
            if 0 <= at < len(sources)
        ]
        page = pdf.add_blank_page(page_size=size)
        _lay(page, marks, pikepdf.Matrix())
        for source, row, column in laid:
            _lay(page, _as_form(pdf, source), _position(_is_upright(source), paper, row, column))
        page.contents_add(_cut_lines([_bottom_left(paper, row, column) for _, row, column in laid]))
        if backs:
            page = pdf.add_blank_page(page_size=size)
            for source, row, column in laid:
                upright = _is_upright(source)
                _lay(page, back_forms[upright], _position(upright, paper, row, _COLUMNS - 1 - column, reverse=True))
    if backs:
        pdf.Root.ViewerPreferences = pikepdf.Dictionary(Duplex=pikepdf.Name.DuplexFlipLongEdge)
    return at_actual_size(pdf)


def _is_upright(card: pikepdf.Pdf) -> bool:
    size = pikepdf.Rectangle(card.pages[0].mediabox)
    return size.height > size.width


def _bottom_left(paper: Paper, row: int, column: int) -> tuple[float, float]:
    """Return the corner of a place in points. PDF measures from the bottom left."""
    left, top = paper.corner
    return _points(left + column * CARD_MM[0]), _points(paper.millimetres[1] - top - (row + 1) * CARD_MM[1])


def _position(upright: bool, paper: Paper, row: int, column: int, reverse: bool = False) -> pikepdf.Matrix:
    """Return the matrix that puts a card in its place.

    An upright card lies with its top to the left, which is to the right on the reverse of the sheet.
    """
    left, bottom = _bottom_left(paper, row, column)
    if not upright:
        return pikepdf.Matrix(1, 0, 0, 1, left, bottom)
    if reverse:
        return pikepdf.Matrix(0, -1, 1, 0, left, bottom + _points(CARD_MM[1]))
    return pikepdf.Matrix(0, 1, -1, 0, left + _points(CARD_MM[0]), bottom)


def _cut_lines(corners: Sequence[tuple[float, float]]) -> bytes:
    """Draw a grey hairline around each card, and at its corners black crosses on white, which show on any colour."""
    width, height, arm = (_points(length) for length in (*CARD_MM, _CROSS_MM))
    outlines = " ".join(f"{x:.3f} {y:.3f} {width:.3f} {height:.3f} re" for x, y in corners)
    crosses = " ".join(
        f"{x - arm:.3f} {y:.3f} m {x + arm:.3f} {y:.3f} l {x:.3f} {y - arm:.3f} m {x:.3f} {y + arm:.3f} l"
        for left, bottom in corners
        for x in (left, left + width)
        for y in (bottom, bottom + height)
    )
    return f"q 0.7 G 0.25 w {outlines} S 1 G 0.9 w {crosses} S 0 G 0.3 w {crosses} S Q\n".encode()


def _as_form(pdf: pikepdf.Pdf, source: pikepdf.Pdf) -> pikepdf.Object:
    return pdf.copy_foreign(source.pages[0].as_form_xobject())


def _lay(page: pikepdf.Page, form: pikepdf.Object, position: pikepdf.Matrix) -> None:
    name = page.add_resource(form, pikepdf.Name.XObject)
    page.contents_add(b"q %s cm %s Do Q\n" % (position.encode(), name.unparse()))


def _points(millimetres: float) -> float:
    return millimetres * _POINTS_PER_MM
