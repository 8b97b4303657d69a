"""A roster's headings and cells, found among a file's sheets, titles and empty rows."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from badgegate.errors import ConfigError
from badgegate_office.roster.columns import Field, columns_of, names_someone
from badgegate_office.roster.tables import MOST_ROWS, Table, tables_in

_TITLE_ROWS = 50


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: dict[int, list[str]]
    """The rows, by their numbers in the spreadsheet."""
    remark: str = ""
    separator: str | None = None


def read_sheet(path: Path, encoding: str | None, chosen: Mapping[str, str]) -> Sheet:
    """Return the first table with an id and a name, or else the likeliest. Raises ConfigError or FormatError."""
    best: tuple[tuple[int, int], Table, int, list[list[str]]] | None = None
    for table in tables_in(path, encoding):
        top: list[list[str]] = []
        for cells in itertools.islice(table.rows, _TITLE_ROWS):
            top.append(cells)
            columns = columns_of(cells, (), chosen)
            if Field.ID in columns and names_someone(columns):
                return _below(path, table, len(top), top)
            merit = (len(columns), sum(bool(cell.strip()) for cell in cells))
            if not best or merit > best[0]:
                best = (merit, table, len(top), top)
    if not best:
        raise ConfigError(f"{path} is empty; a roster needs a row of headings, such as id, name and photo")
    return _below(path, *best[1:])


def _below(path: Path, table: Table, number: int, top: list[list[str]]) -> Sheet:
    """Return the sheet whose header is row `number`. `top` are the rows that have been read already."""
    header = top[number - 1]
    rows = dict(_filled(itertools.chain(top[number:], table.rows), number + 1, header, path))
    return Sheet(header, rows, table.remark, table.separator)


def _filled(rows: Iterator[list[str]], first: int, header: list[str], path: Path) -> Iterator[tuple[int, list[str]]]:
    """Leave out empty rows, and the headings where a report repeats them on every page."""
    filled = ((n, cells) for n, cells in enumerate(rows, first) if "".join(cells).strip() and cells != header)
    yield from itertools.islice(filled, MOST_ROWS)
    if next(filled, None):
        raise ConfigError(f"{path} has more than {MOST_ROWS:,} rows, which is the limit")
