"""An uploaded spreadsheet, with the columns and the cells that an operator has put right."""

import hashlib
from dataclasses import replace
from pathlib import Path

import msgspec

from badgegate_host import files
from badgegate_office.operations import roster as rosters
from badgegate_office.registry.rosters import columns as remembered_columns
from badgegate_office.registry.site import Site
from badgegate_office.roster import columns
from badgegate_office.roster.columns import Field
from badgegate_office.roster.photos import Finder
from badgegate_office.roster.reading import Roster
from badgegate_office.roster.sheet import Sheet, read_sheet
from badgegate_office.web.visit import FieldError

_SPREADSHEETS = (".csv", ".xlsx", ".xlsm", ".xls", ".ods", ".tsv", ".txt")


class Draft(msgspec.Struct):
    """What an operator has said about an uploaded spreadsheet. It is kept beside the files."""

    chosen: dict[str, str] = {}
    source: str = ""
    """Which spreadsheet the cells and the failures are of."""
    cells: dict[int, dict[int, str]] = {}
    """The cells that have been fixed, by row and by column."""
    failures: dict[int, str] = {}
    """Why each row's card could not be made, the last time that it was tried."""

    @staticmethod
    def path(folder: Path) -> Path:
        return folder / "draft.json"

    @classmethod
    def read(cls, folder: Path) -> "Draft":
        path = cls.path(folder)
        return msgspec.json.decode(path.read_bytes(), type=cls) if path.exists() else cls()

    def write(self, folder: Path) -> None:
        files.write_durably(self.path(folder), msgspec.json.encode(self), private=True)


def version_of(folder: Path, draft: Draft) -> str:
    """Return a text that changes with the files and with the edits, since what is applied must be what was shown."""
    uploaded = sorted((str(each), each.stat().st_mtime_ns) for each in folder.glob("*/*"))
    return hashlib.sha256(ascii((uploaded, draft.chosen, draft.cells)).encode()).hexdigest()


def amended_sheet(site: Site, folder: Path, draft: Draft) -> Sheet:
    """Return the spreadsheet as it has been fixed. One without a column for photos is given one."""
    found = [path for path in folder.glob("*/*") if path.suffix.lower() in _SPREADSHEETS and path.name[0] != "~"]
    if not found:
        raise FieldError("", "there is no spreadsheet among the files; add a .csv or .xlsx file")
    chosen = remembered_columns(site) | draft.chosen
    path = max(found, key=lambda each: (each.suffix.lower() != ".txt", each.stat().st_mtime_ns))
    sheet = read_sheet(path, None, chosen)
    if draft.source != (source := str(path.stat().st_mtime_ns)):
        draft.source, draft.cells, draft.failures = source, {}, {}
    width, has_photos = len(sheet.header), Field.PHOTO in columns.columns_of(sheet.header, (), chosen)
    added = [] if has_photos or "photo" in map(columns.heading, sheet.header) else ["Photo"]
    rows = {}
    for number, cells in sheet.rows.items():
        rows[number] = [*cells[:width], *[""] * (width - len(cells) + len(added)), *cells[width:]]
        if fixed := draft.cells.get(number):
            rows[number] = [fixed.get(at, cell) for at, cell in enumerate(rows[number][: width + len(added)])]
    return replace(sheet, header=sheet.header + added, rows=rows, remark=f"Read from {path.name}. {sheet.remark}")


def amended_roster(site: Site, folder: Path, sheet: Sheet, draft: Draft) -> Roster:
    return rosters.roster_of(site, sheet, Finder(None, folder), draft.chosen)
