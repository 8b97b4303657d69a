"""CSV for spreadsheets, in which no cell can become a formula."""

import io
import sys
from collections.abc import Iterable, Sequence

from defusedcsv import csv


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """To standard output, with the byte-order mark without which Excel garbles accents."""
    stream = io.TextIOWrapper(sys.stdout.buffer, "utf-8-sig", newline="")
    # Quoted throughout, or a spreadsheet that splits at semicolons could find a formula in the middle of a name.
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
    writer.writerow([name.lower() for name in header])
    for row in rows:
        writer.writerow([str(cell) for cell in row])
    stream.flush()
    stream.detach()
