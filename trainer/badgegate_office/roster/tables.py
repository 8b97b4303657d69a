"""A CSV or xlsx file as rows of text."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import chardet

from badgegate.errors import ConfigError
from badgegate_host import files

MOST_BYTES = 16 * 2**20
MOST_ROWS = 50_000
_MOST_COLUMNS = 200
_MOST_CELLS_IN_LINE = 16_384
_MOST_CHARACTERS = 4 * MOST_BYTES

UNCALCULATED = "#UNCALCULATED"
"""This stands for a formula that was saved without its result."""

_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "mac_roman"),
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)),
]
"""The encodings in which spreadsheets save CSV."""
_ODDS = {"Windows-1252": 1.5, "MacRoman": 1.49}
"""A few accents fit several code pages about equally well, and then Excel's Western ones are the best bet."""


class DateCell(str):
    """The text of a cell that the spreadsheet holds as a date."""


@dataclass(frozen=True)
class Table:
    rows: Iterator[list[str]]
    """The first is row 1."""
    remark: str = ""
    """What the user should know of how it was read."""
    separator: str | None = None


def tables_in(path: Path, encoding: str | None) -> Iterator[Table]:
    """Yield each of a workbook's sheets, or a text split by each separator. Raises ConfigError or FormatError."""
    data = files.read_limited(path, MOST_BYTES)
    if data.startswith(b"PK\x03\x04"):
        yield from _sheets(data, path)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ConfigError(f"{path} is an old .xls workbook, or has a password; save it as plain .xlsx or CSV")
    else:
        text, remark = _decoded(data, encoding, path)
        yield from (Table(_split(text, separator, path), remark, separator) for separator in ",;\t|")


def _decoded(data: bytes, encoding: str | None, path: Path) -> tuple[str, str]:
    """Return the text and, if it was in a legacy code page, a remark that shows how its accents were read."""
    guesses = chardet.detect_all(data, ignore_threshold=True, max_bytes=MOST_BYTES, include_encodings=_ENCODINGS)
    best = max(guesses, key=lambda each: each["confidence"] * _ODDS.get(each["encoding"] or "", 1))
    chosen = encoding or best["encoding"] or "utf-8"
    try:
        text = data.decode(chosen)
    except LookupError:
        raise ConfigError(f"{chosen!r} is not an encoding; examples are utf-8, cp1252 and cp1251") from None
    except UnicodeError:
        raise ConfigError(f"{path} is not in the encoding {chosen}; save it as CSV UTF-8") from None
    if encoding or chosen.lower().startswith(("ascii", "utf")):
        return text, ""
    cells = [cell for cell in re.split(rb"[,;\t\r\n]", data) if not cell.isascii()]
    # Any code page would garble most of a file that is UTF-8 but for a few cells.
    if 0 < 2 * len(legacy := [cell for cell in cells if "\ufffd" in cell.decode(errors="replace")]) < len(cells):
        where = legacy[0].decode(errors="replace")[:40]
        raise ConfigError(f"{path} mixes UTF-8 with another encoding, at {where!r}; type that again, and save it")
    examples = ", ".join(dict.fromkeys(cell.decode(chosen, "replace")[:40] for cell in cells[:4]))
    return text, f"Read as {chosen}: {examples}. If that is garbled, save it as CSV UTF-8."


def _split(text: str, separator: str, path: Path) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text.lstrip("\ufeff"), newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if len(cells) > _MOST_CELLS_IN_LINE:
                raise ConfigError(f"{path} has over {_MOST_CELLS_IN_LINE:,} cells in line {reader.line_num}")
            yield cells
    except csv.Error as error:
        raise ConfigError(f'{path} cannot be read at line {reader.line_num}; look above for a stray "') from error


def _sheets(data: bytes, path: Path) -> Iterator[Table]:
    from badgegate_office.roster.workbook import open_workbook  # openpyxl is slow to import.

    try:
        with warnings.catch_warnings(action="ignore"):
            results, formulas = open_workbook(data, path)
    except ConfigError:
        raise
    except Exception as error:  # Damage is reported with almost every built-in exception.
        raise ConfigError(f"{path} is damaged, or no Excel workbook; save it as .xlsx or CSV") from error
    visible = [sheet for sheet in results.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        remark = f"Read only the sheet {sheet.title!r}." if len(visible) > 1 else ""
        if b"xl/media/" in data:
            remark = f"{remark} Pictures inside a workbook cannot be read; save the photos as files.".strip()
        yield Table(_limited(_cells(sheet, formulas[sheet.title], path), path), remark)


def _limited(rows: Iterator[list[str]], path: Path) -> Iterator[list[str]]:
    """Pass rows on until they hold too much text. A small workbook can show one long text in many cells."""
    characters = 0
    for cells in rows:
        if (characters := characters + sum(map(len, cells))) > _MOST_CHARACTERS:
            raise ConfigError(f"{path} is too large: its cells hold over {_MOST_CHARACTERS // 2**20} MB of text")
        yield cells


def _cells(results: Any, formulas: Any, path: Path) -> Iterator[list[str]]:
    try:
        for sheet in (results, formulas):
            sheet.reset_dimensions()  # Some programs state a wrong size, and rows past it would be lost.
        for row, written in zip(results.iter_rows(), formulas.iter_rows(), strict=True):
            pairs = itertools.islice(zip(row, written, strict=True), _MOST_COLUMNS)
            yield [_shown(cell, formula=other.data_type == "f") for cell, other in pairs]
    except Exception as error:
        raise ConfigError(f"{path} is damaged; open it in a spreadsheet and save it again") from error


def _shown(cell: Any, formula: bool) -> str:
    """Return a cell as the spreadsheet shows it, where that matters: 7 in the format 0000 is the id 0007."""
    value = cell.value
    if value is None:
        return UNCALCULATED if formula and cell.data_type == "n" else ""
    if isinstance(value, date):
        return DateCell(f"{value:%Y-%m-%d}")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if not (abs(value) < 1e15 and value == int(value)):
        return f"{value:.15G}"
    return _formatted(int(value), cell.number_format or "")


def _formatted(number: int, form: str) -> str:
    """Return a whole number in a format of zeros and literal text, such as 000-000. Other formats change nothing."""
    tokens = re.findall(r'"[^"]*"|\\.|.', form[:100])
    if number < 0 or "0" not in tokens or not all(len(each) > 1 or each in "0- ()/+" for each in tokens):
        return str(number)
    places = tokens.count("0")
    digits = f"{number:0{places}}"
    surplus = len(digits) - places
    parts = iter([digits[: surplus + 1], *digits[surplus + 1 :]])
    return "".join(next(parts) if each == "0" else each.strip('"').removeprefix("\\") for each in tokens)
