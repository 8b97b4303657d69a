"""From a roster's cells to what each row asks for, or what is wrong with it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path

from badgegate.errors import BadgegateError, ConfigError
from badgegate.limits import LAST_YEAR
from badgegate_office.config.names import folded, group_list, holder_id, tidy
from badgegate_office.issuing.request import Request
from badgegate_office.roster import columns as column_rules
from badgegate_office.roster.columns import STOPPED, YES, Columns, Field
from badgegate_office.roster.dates import Order, order_of, parse_date
from badgegate_office.roster.photos import Finder, name_key
from badgegate_office.roster.sheet import Sheet
from badgegate_office.roster.tables import UNCALCULATED, DateCell
from badgegate_trainer.photos.framing import parse_frame

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202c\u2060\x1a"))
_FORMULA_ERROR = re.compile(rf"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|#+)|{UNCALCULATED}")
_MANGLED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d|\d\d?-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_NO_DATE = {"", "-", "n/a", "na", "none", "null", "never", "0000-00-00", "00/00/0000"}
_NO = {"false", "no", "n", "0", "falsch", "faux"}
_WORKING = {"active", "enabled", "current", "employed", "enrolled", "on roll", "pending", "future", "pre-hire", "live"}
_OF_CARDS = {"not-started", "expired", "retired", "unrecorded"}
"""In the office's own list, these say something of the card and nothing of the person."""
_UNIX_ZERO, _LAST_OF_1999 = (date(1969, 12, 31), date(1970, 1, 1)), date(1999, 12, 31)
_DATES = (Field.STARTS, Field.EXPIRES, Field.LEAVES)

_Cells = dict[Field, list[str]]


@dataclass(frozen=True)
class Row:
    number: int
    """The row's number, as a spreadsheet shows it."""
    id: str
    """This is empty if the row may be anyone's."""
    name: str
    wanted: Request | BadgegateError
    ends: date | None = None
    """The earlier of its last day and its leaving date. This and `disabled` are read even from a faulty row."""
    leaves: date | None = None
    """This is None without such a column, and `date.max` for a blank cell."""
    disabled: bool | None = None
    doubt: BadgegateError | None = None
    """Why its status is not understood. That stops a first card, but must not hold up any other change."""

    def __str__(self) -> str:
        known = ", ".join(filter(None, (self.id[:64], self.name[:40])))
        return f"Row {self.number} ({known})" if known else f"Row {self.number}"


@dataclass(frozen=True)
class Roster:
    rows: list[Row]
    remarks: list[str]
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The headings that a person has explained."""


def interpret(
    sheet: Sheet, chosen: Mapping[str, str], finder: Finder, today: date, has_card: Callable[[str], bool]
) -> Roster:
    """Return what each row asks for. Raises ConfigError only for what spoils the whole sheet."""
    cells = list(sheet.rows.values())
    columns = column_rules.columns_of(sheet.header, cells, chosen)
    column_rules.check(sheet.header, cells, columns, chosen)
    if not cells:
        raise ConfigError("it lists no one below its headings")
    values = {number: _by_field(row, columns) for number, row in sheet.rows.items()}
    order = order_of(cell for row in values.values() for name in _DATES for cell in row.get(name, ()))
    names = Counter(name_key(_name(row)) for row in values.values())
    reader = _RowReader(finder, order, today, has_card, names, column_rules.is_own_list(sheet.header))
    rows = [reader.read(number, row, _misquoted(sheet, sheet.rows[number])) for number, row in values.items()]
    unused = [sheet.header[at] for at in column_rules.unused(sheet.header, columns)]
    skipped = ", ".join(_plain(cell)[:40] for cell in unused if column_rules.heading(cell) not in chosen)
    remarks = [sheet.remark, skipped and f"Columns not used: {skipped}."]
    return Roster(_unique(rows), list(filter(None, remarks)), chosen)


@dataclass(frozen=True)
class _RowReader:
    finder: Finder
    order: Order | None
    today: date
    has_card: Callable[[str], bool]
    names: Counter[tuple[str, ...]]
    own_list: bool

    def read(self, number: int, cells: _Cells, fault: str | None) -> Row:
        row = partial(Row, number, name=_plain(_name(cells)))
        try:
            if fault:
                raise ConfigError(fault)
            identifier = _identifier(cells[Field.ID][0])
        except BadgegateError as error:
            return row("", wanted=error)
        ends, (disabled, doubt) = None, _status(cells, self.own_list)
        for cell in [*cells.get(Field.EXPIRES, ()), *cells.get(Field.LEAVES, ())]:
            with suppress(BadgegateError):
                ends = min(self._day(cell) or date.max, ends or date.max)
        with suppress(BadgegateError):
            starts = self._day(cells.get(Field.STARTS, [""])[0])
            if disabled is False and ends and starts and ends < starts:
                problem = (
                    f"they are active, but end on {ends} and start on {starts}; if they were rehired, clear the end"
                )
                return row(identifier, wanted=ConfigError(problem))
        try:
            days = [self._day(cell) or date.max for cell in cells.get(Field.LEAVES, ())]
            wanted = self._request(identifier, cells)
        except BadgegateError as error:
            return row(identifier, wanted=error, ends=ends, disabled=disabled)
        return row(identifier, wanted=wanted, ends=ends, leaves=min(days, default=None), disabled=disabled, doubt=doubt)

    def _request(self, identifier: str, cells: _Cells) -> Request:
        """Return what a row asks for. An absent column or a blank photo or date changes nothing; other blanks clear."""
        values, name = {field: each[0] for field, each in cells.items()}, _name(cells)
        if values.get(Field.PHOTO) == "#VALUE!":
            raise ConfigError("a picture inside a cell cannot be read; save the photos as files, named by id")
        for column, value in values.items():
            if _FORMULA_ERROR.fullmatch(value):
                raise ConfigError(f"the {column} is {value}, from a formula that has no result; fix it and save again")
        if not name:
            raise ConfigError("the name is empty")
        photo = self._photo(identifier, name, values.get(Field.PHOTO, ""))
        if values.get(Field.FRAME) and not photo:
            raise ConfigError("there is a frame, but no photo")
        return Request(
            identifier,
            name,
            photo,
            frame=parse_frame(values[Field.FRAME]) if values.get(Field.FRAME) else None,
            role=tidy(values[Field.ROLE]) if Field.ROLE in values else None,
            last_day=self._day(values.get(Field.EXPIRES, "")),
            first_day=self._day(values.get(Field.STARTS, "")),
            groups=group_list(values.get(Field.GROUPS)),
        )

    def _photo(self, identifier: str, name: str, cell: str) -> Path | None:
        if "\0" in cell:
            raise ConfigError("the photo's name has an invisible character; type it again")
        if cell:
            return self.finder.named(cell)
        own_name = name if self.names[name_key(name)] == 1 else None
        found = self.finder.chosen(identifier, own_name)
        return found or (None if self.has_card(identifier) else self.finder.nearby(identifier, own_name))

    def _day(self, cell: str) -> date | None:
        if cell.casefold() in _NO_DATE:
            return None
        day = parse_date(tidy(cell), self.order, self.today)
        if day == _LAST_OF_1999 and "1999" not in cell:
            raise ConfigError(f"the date {cell} may mean 1999, or no end at all; write the year in full")
        # Many systems write a very early or a very late day for no end at all.
        return day if 1901 < day.year <= LAST_YEAR and day not in _UNIX_ZERO else None


def _by_field(cells: Sequence[str], columns: Columns) -> _Cells:
    return {name: [_bare(cells[at]) if at < len(cells) else "" for at in places] for name, places in columns.items()}


def _name(cells: _Cells) -> str:
    whole, first, last = (tidy(cells.get(each, [""])[0]) for each in (Field.NAME, Field.FIRST_NAME, Field.LAST_NAME))
    # Beside a surname, a column headed Name may hold the first name alone. Beside a first name, it may be the surname.
    if last and Field.FIRST_NAME not in cells and not set(name_key(last)) <= set(name_key(whole)):
        return tidy(f"{whole} {last}")
    if first and Field.LAST_NAME not in cells and not set(name_key(first)) & set(name_key(whole)):
        return tidy(f"{first} {whole}")
    return whole or tidy(f"{first} {last}")


def _status(cells: _Cells, own_list: bool) -> tuple[bool | None, ConfigError | None]:
    """Return whether any column says that the account is disabled, if any says anything, and what is not understood."""
    said, doubt = [], None
    for name, stopping, working in ((Field.ENABLED, _NO, YES), (Field.DISABLED, YES, _NO | {""})):
        for word in (tidy(cell).casefold() for cell in cells.get(name, ())):
            if word in working | _WORKING or (own_list and word in _OF_CARDS):
                said.append(False)
            elif word in stopping | STOPPED:
                return True, None
            elif word:
                doubt = ConfigError(f"the status {word[:40]!r} is not understood; write active or inactive")
    return (False if said and not doubt else None), doubt


def _misquoted(sheet: Sheet, cells: Sequence[str]) -> str | None:
    """Return how a line of CSV that was typed by hand has gone wrong, if it has."""
    width, separator = len(sheet.header), sheet.separator
    if separator and "".join(cells[width:]).strip():
        return f"it has more cells than there are headings; put quotes around a cell that has {separator!r} in it"
    if separator and any(line.count(separator) >= width - 1 for cell in cells for line in cell.splitlines()[1:]):
        return 'one cell has swallowed the rows below it, so they are not read; look for a stray "'
    return None


def _bare(cell: str) -> str:
    """Take off the guards that exports put around leading zeros, as in ="007", and before what looks like a formula."""
    if isinstance(cell, DateCell):
        return cell
    text = cell.translate(_INVISIBLE).strip()
    if re.match(r"'[-+=@%\\]", text):
        return text[1:].replace("\\|", "|")
    return text[2:-1] if re.fullmatch(r'="[^"]*"', text) else text


def _plain(text: str) -> str:
    """Return a text that is fit to be shown at a terminal."""
    return tidy("".join(each if each.isprintable() else " " for each in text[:200]))


def _identifier(text: str) -> str:
    if isinstance(text, DateCell) or _MANGLED_ID.fullmatch(text) or _FORMULA_ERROR.fullmatch(text):
        raise ConfigError(f"the spreadsheet has turned the id into {text}; format the column as text and type it again")
    return holder_id(text)


def _unique(rows: list[Row]) -> list[Row]:
    """Drop each row that simply repeats another, and refuse all those that disagree about an id."""
    by_id = defaultdict[str, list[Row]](list)
    for row in rows:
        by_id[folded(row.id)].append(row)
    kept = by_id.pop("", [])
    for first, *others in by_id.values():
        if all(replace(row, number=first.number) == first for row in others):
            kept.append(first)
        else:
            numbers = ", ".join(str(row.number) for row in [first, *others[:4]])
            clash = ConfigError(f"the same id is in rows {numbers}; each person needs one row and an id of their own")
            # Someone with a row for each of their jobs has left once all of those have ended.
            alone = all(name_key(row.name) == name_key(first.name) for row in others)
            ends = max(row.ends or date.max for row in (first, *others)) if alone else None
            disabled = (alone and all(row.disabled for row in (first, *others))) or None
            kept.append(Row(first.number, first.id, first.name, clash, ends, disabled=disabled))
            kept += [Row(row.number, row.id, row.name, clash) for row in others]
    return sorted(kept, key=lambda row: row.number)
