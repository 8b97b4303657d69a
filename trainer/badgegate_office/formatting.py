"""Counts, times and rows as people read them, and CSV in which no cell can become a formula."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import chain, islice

_ROWS_AT_ONCE = 500


def shown_time(time: float, zone: tzinfo, trusted: bool = True) -> str:
    return datetime.fromtimestamp(time, zone).isoformat(" ")[:19] + ("" if trusted else "?")


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Yield rows as they come, after the byte-order mark without which Excel garbles accents."""
    from defusedcsv import csv  # Quick commands do without it.

    remaining, encoding = chain([[name.lower() for name in header]], rows), "utf-8-sig"
    while page := list(islice(remaining, _ROWS_AT_ONCE)):
        text = io.StringIO()
        # Quoted throughout, or a spreadsheet that splits at semicolons could find a formula in the middle of a name.
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows([_text(str(cell)) for cell in row] for row in page)
        yield text.getvalue().encode(encoding)
        encoding = "utf-8"


def _text(cell: str) -> str:
    """Blank out control characters, since CSV reaches terminals too. None is left to hide a formula's first sign."""
    return cell if cell.isprintable() else printable(cell).strip()


def printable(text: str) -> str:
    """Blank out control characters, so that a door's report cannot steer a terminal."""
    return (
        text if text.isprintable() else "".join(" " if each < " " or "\x7f" <= each < "\xa0" else each for each in text)
    )


def count(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, such as "1 card" or "1,200 cards"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
