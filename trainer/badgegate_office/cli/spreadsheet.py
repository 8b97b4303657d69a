"""CSV for spreadsheets, in which no cell can become a formula."""

import io
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from defusedcsv import csv

from badgegate_office.cli.output import printable

_ROWS_AT_ONCE = 500


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows to standard output as they come, after the byte-order mark without which Excel garbles accents."""
    remaining, encoding = chain([[name.lower() for name in header]], rows), "utf-8-sig"
    while page := list(islice(remaining, _ROWS_AT_ONCE)):
        text = io.StringIO()
        # Quoted throughout, or a spreadsheet that splits at semicolons could find a formula in the middle of a name.
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows([_text(str(cell)) for cell in row] for row in page)
        sys.stdout.buffer.write(text.getvalue().encode(encoding))
        sys.stdout.buffer.flush()
        encoding = "utf-8"


def _text(cell: str) -> str:
    """Blank out control characters, since CSV reaches terminals too. None is left to hide a formula's first sign."""
    return cell if cell.isprintable() else printable(cell).strip()
