"""From a roster's cells to what each row asks for, or what is wrong with it."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from badgegate.errors import BadgegateError, ConfigError
from badgegate_office.config.names import folded, group_list, holder_id, tidy
from badgegate_office.issuing.request import Request
from badgegate_office.roster.dates import parse_date
from badgegate_office.roster.tables import MOST_ROWS, UNCALCULATED, Table, tables_in
from badgegate_trainer.photos.framing import parse_frame

HEADINGS = {
    "id": ("id", "staffid", "employeeid", "staffnumber", "employeenumber"),
    "name": ("name", "fullname"),
    "photo": ("photo", "photofile", "photopath", "picture", "image"),
    "role": ("role", "jobtitle", "position"),
    "expires": ("expires", "expiry", "expirydate", "expiration", "expirationdate", "validuntil"),
    "groups": ("groups", "group"),
    "frame": ("frame",),
}
"""By column, in order of preference. Letter case, spaces and punctuation do not count."""
_NEEDED = ("id", "name", "photo")
_TITLE_ROWS = 50
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202c\u2060\x1a"))
_FORMULA_ERROR = re.compile(rf"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|#+)|{UNCALCULATED}")


@dataclass(frozen=True)
class Row:
    number: int
    """As a spreadsheet numbers it."""
    id: str
    """Empty if the row may be anyone's."""
    name: str
    wanted: Request | BadgegateError

    def __str__(self) -> str:
        known = ", ".join(filter(None, (self.id[:64], self.name[:40])))
        return f"Row {self.number} ({known})" if known else f"Row {self.number}"


@dataclass(frozen=True)
class Roster:
    rows: list[Row]
    remarks: list[str]


def read_roster(path: Path, encoding: str | None = None) -> Roster:
    """Raises ConfigError or FormatError only for what spoils the whole file."""
    nearest: Sequence[str] = ()
    for table in tables_in(path, encoding):
        for number, cells in enumerate(itertools.islice(table.rows, _TITLE_ROWS), 1):
            columns = _columns(cells)
            if len(found := [name for name in _NEEDED if name in columns]) == len(_NEEDED):
                return _below(path, table, number, cells)
            nearest = max(nearest, found, key=len)
    missing = " or ".join(name for name in _NEEDED if name not in nearest)
    raise ConfigError(f"{path} has no column headed {missing}; a roster needs a row with the headings id, name, photo")


def _heading(cell: str) -> str:
    return "".join(filter(str.isalnum, folded(cell[:100])))


def _columns(cells: Sequence[str]) -> dict[str, int]:
    headings = [_heading(cell) for cell in cells]
    found = {name: [each for each in known if each in headings] for name, known in HEADINGS.items()}
    return {name: headings.index(present[0]) for name, present in found.items() if present}


def _below(path: Path, table: Table, top: int, header: list[str]) -> Roster:
    columns, headings = _columns(header), [_heading(cell) for cell in header]
    if twice := [name for name, at in columns.items() if headings.count(headings[at]) > 1]:
        raise ConfigError(f"{path} has two columns headed {twice[0]}; rename or delete one")
    rows = [
        _row(number, cells, columns, _misquoted(cells, len(header), table.separator), path)
        for number, cells in _filled(table, top, header, path)
    ]
    if not rows:
        raise ConfigError(f"{path} lists no one below its headings")
    unused = ", ".join(
        _plain(cell)[:40] for at, cell in enumerate(header) if headings[at] and at not in columns.values()
    )
    return Roster(_unique(rows), list(filter(None, [table.remark, unused and f"Columns not used: {unused}."])))


def _filled(table: Table, top: int, header: list[str], path: Path) -> Iterator[tuple[int, list[str]]]:
    """Without empty rows, and without the headings where a report repeats them on every page."""
    filled = ((n, cells) for n, cells in enumerate(table.rows, top + 1) if "".join(cells).strip() and cells != header)
    yield from itertools.islice(filled, MOST_ROWS)
    if next(filled, None):
        raise ConfigError(f"{path} has more than {MOST_ROWS:,} rows, which is the limit")


def _misquoted(cells: Sequence[str], width: int, separator: str | None) -> str | None:
    """How a line of CSV that was typed by hand has gone wrong, if it has."""
    if separator and "".join(cells[width:]).strip():
        return f"it has more cells than there are headings; put quotes around a cell that has {separator!r} in it"
    if separator and any(line.count(separator) >= width - 1 for cell in cells for line in cell.splitlines()[1:]):
        return 'one cell has swallowed the rows below it, so they are not read; look for a stray "'
    return None


def _row(number: int, cells: Sequence[str], columns: Mapping[str, int], fault: str | None, path: Path) -> Row:
    values = {name: _bare(cells[at]) if at < len(cells) else "" for name, at in columns.items()}
    name = _plain(values["name"])
    if fault:
        return Row(number, "", name, ConfigError(fault))
    try:
        identifier = _identifier(values["id"])
    except BadgegateError as error:
        return Row(number, "", name, error)
    try:
        return Row(number, identifier, name, _request(identifier, values, path.parent))
    except BadgegateError as error:
        return Row(number, identifier, name, error)


def _bare(cell: str) -> str:
    """Without the ="007" in which exports guard leading zeros."""
    text = cell.translate(_INVISIBLE).strip()
    return text[2:-1] if re.fullmatch(r'="[^"]*"', text) else text


def _plain(text: str) -> str:
    """Fit to be shown at a terminal."""
    return tidy("".join(each if each.isprintable() else " " for each in text[:200]))


def _identifier(text: str) -> str:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d\d", text, re.IGNORECASE) or _FORMULA_ERROR.fullmatch(text):
        raise ConfigError(f"the spreadsheet has turned the id into {text}; format the column as text and type it again")
    return holder_id(text)


def _request(identifier: str, values: Mapping[str, str], folder: Path) -> Request:
    """A column that is absent changes nothing, and nor does a blank photo or expiry. Any other blank means none."""
    for name, value in values.items():
        if _FORMULA_ERROR.fullmatch(value):
            raise ConfigError(f"the {name} is {value}, from a formula that has no result; fix it and save again")
    if not values["name"]:
        raise ConfigError("the name is empty")
    if values.get("frame") and not values["photo"]:
        raise ConfigError("there is a frame, but no photo")
    if "\0" in values["photo"]:
        raise ConfigError("the photo's name has an invisible character; type it again")
    # Windows writes backslashes, and its "Copy as path" adds quotes.
    photo = values["photo"].strip('"').replace("\\", "/")
    return Request(
        identifier,
        tidy(values["name"]),
        photo=folder / photo if photo else None,
        frame=parse_frame(values["frame"]) if values.get("frame") else None,
        role=tidy(values["role"]) if "role" in values else None,
        last_day=parse_date(tidy(values["expires"])) if values.get("expires") else None,
        groups=group_list(values.get("groups")),
    )


def _unique(rows: list[Row]) -> list[Row]:
    """A row that is simply repeated counts once. Of rows that disagree about an id, none can be believed."""
    by_id = defaultdict[str, list[Row]](list)
    for row in rows:
        by_id[folded(row.id)].append(row)
    kept = by_id.pop("", [])
    for same in by_id.values():
        if all(row.wanted == same[0].wanted for row in same):
            kept.append(same[0])
        else:
            numbers = ", ".join(str(row.number) for row in same[:5])
            clash = ConfigError(f"the same id is in rows {numbers}; each person needs one row and an id of their own")
            kept += [replace(row, wanted=clash) for row in same]
    return sorted(kept, key=lambda row: row.number)
