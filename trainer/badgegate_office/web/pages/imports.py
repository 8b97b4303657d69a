"""Importing a spreadsheet: its files, its columns, its changes, and the rows that need fixing."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
from litestar.exceptions import NotFoundException

from badgegate.errors import BadgegateError
from badgegate_host import files
from badgegate_office.operations import people
from badgegate_office.operations import roster as rosters
from badgegate_office.registry.operators import Role
from badgegate_office.registry.rosters import columns as remembered_columns
from badgegate_office.registry.site import Site
from badgegate_office.roster import columns
from badgegate_office.roster.columns import Field
from badgegate_office.roster.photos import Finder
from badgegate_office.roster.reading import Roster
from badgegate_office.roster.sheet import Sheet, read_sheet
from badgegate_office.service import uploads
from badgegate_office.service.jobs import Job, Outcome
from badgegate_office.web import wording
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

_SPREADSHEETS = (".csv", ".xlsx", ".xlsm", ".xls", ".ods", ".tsv", ".txt")
_MOST_ROWS_TO_FIX = 100
routes = Routes()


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


@routes.get("/import", Role.OFFICE)
def start(visit: Visit) -> Reply:
    return visit.page("import")


@routes.post("/import", Role.OFFICE, start)
def take_files(visit: Visit) -> Reply:
    _sheet(visit.site, folder := visit.upload_folder(visit.batch), draft := Draft.read(folder))
    draft.write(folder)
    return visit.done(f"/import/{visit.batch}")


@routes.get("/import/{batch:str}", Role.OFFICE)
def review(visit: Visit) -> Reply:
    site, folder = visit.site, _folder(visit)
    sheet = _sheet(site, folder, draft := Draft.read(folder))
    chosen = remembered_columns(site) | draft.chosen
    found = columns.columns_of(sheet.header, list(sheet.rows.values()), chosen)
    fields = {at: field for field, places in found.items() for at in places}
    page = {
        "sheet": sheet,
        "fields": fields,
        "choices": list(Field),
        "batch": visit.request.path_params["batch"],
        "source": draft.source,
        "seen": _version(folder, draft),
    }
    try:
        roster = _roster(site, folder, sheet, draft)
    except BadgegateError as error:
        return visit.page("review", **page, problem=wording.of_error(error), report=None)
    report = rosters.preview_roster(site, roster)
    pending = {change.row.number for change in report.changes if change.card}
    bad = {number: why for number, why in draft.failures.items() if number in pending}
    bad |= {row.number: wording.of_error(error) for row, error in report.failures}
    changes = [change for change in report.changes if change.row.number not in bad]
    return visit.page(
        "review",
        **page,
        problem=None,
        report=report,
        remark=sheet.remark,
        changes=changes,
        bad=sorted(bad.items())[:_MOST_ROWS_TO_FIX],
        bad_count=len(bad),
    )


@routes.post("/import/{batch:str}", Role.OFFICE, review)
def amend(visit: Visit) -> Reply:
    folder = _folder(visit)
    draft = Draft.read(folder)
    if uploads.replace_older(folder, draft.path(folder).stat().st_mtime_ns):
        draft.failures = {}
    sheet = _sheet(visit.site, folder, draft)
    if visit.text("sheet") == draft.source:
        _take_columns(visit, sheet, draft)
        _take_cells(visit, sheet, draft)
    for name in [each for each in visit.form if each.startswith(("cell-", "column-"))]:
        del visit.form[name]  # The draft has them now, or else they were typed for another spreadsheet.
    draft.write(folder)
    if not visit.text("apply"):
        return review(visit)
    if visit.text("seen") != _version(folder, draft):
        raise FieldError(
            "", "nothing has been applied yet, since the files or the cells have changed; look again, and apply"
        )
    address, overrule, complete = (
        visit.request.url.path,
        bool(visit.text("overrule")),
        set(visit.text("complete").split()),
    )
    _ = visit.site.vault

    def work(site: Site, job: Job) -> Outcome:
        imported = rosters.import_roster(site, _roster(site, folder, sheet, draft), overrule, job.progress)
        report, delivery = imported.report, imported.delivery
        # Only those who were shown are revoked, and not someone who has been enrolled since.
        if absent := [each for each in report.absent or () if str(each.number) in complete]:
            delivery = people.revoke_many(site, absent).delivery
        draft.failures = {row.number: wording.of_error(error) for row, error in report.failures}
        if draft.failures:
            draft.write(folder)
        else:
            shutil.rmtree(folder, ignore_errors=True)
        links = {"Print the cards": "/print"} if report.cards else {}
        links |= {f"Fix {wording.count(len(draft.failures), 'row')}": address} if draft.failures else {}
        message = f"Issued {wording.count(report.cards, 'card')}. {wording.of_delivery(delivery)[0]}"
        details = [
            *map(str, report.changes),
            *(f"{each}: revoked, since they are not in the roster" for each in absent),
        ]
        return Outcome(message, details, links=links)

    return visit.start("Importing", Role.OFFICE, work)


def _folder(visit: Visit) -> Path:
    if not Draft.path(folder := visit.upload_folder(visit.request.path_params["batch"])).exists():
        raise NotFoundException("This import is finished, or its files were deleted after a day.")
    return folder


def _version(folder: Path, draft: Draft) -> str:
    """Return a text that changes with the files and with the edits, since what is applied must be what was shown."""
    uploaded = sorted((str(each), each.stat().st_mtime_ns) for each in folder.glob("*/*"))
    return hashlib.sha256(ascii((uploaded, draft.chosen, draft.cells)).encode()).hexdigest()


def _sheet(site: Site, folder: Path, draft: Draft) -> Sheet:
    """Return the spreadsheet as it has been fixed. One without a column for photos is given one."""
    found = [path for path in folder.glob("*/*") if path.suffix.lower() in _SPREADSHEETS and path.name[0] != "~"]
    if not found:
        raise FieldError("", "there is no spreadsheet among the files; add a .csv or .xlsx file")
    chosen = remembered_columns(site) | draft.chosen
    sheet = read_sheet(
        path := max(found, key=lambda each: (each.suffix.lower() != ".txt", each.stat().st_mtime_ns)), None, chosen
    )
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


def _roster(site: Site, folder: Path, sheet: Sheet, draft: Draft) -> Roster:
    return rosters.roster_of(site, sheet, Finder(None, folder), draft.chosen)


def _take_columns(visit: Visit, sheet: Sheet, draft: Draft) -> None:
    for at, cell in enumerate(sheet.header):
        if visit.text(f"column-{at}") != visit.text(f"was-{at}") and visit.text(f"column-{at}") in list(Field):
            draft.chosen[columns.heading(cell)] = visit.text(f"column-{at}")


def _take_cells(visit: Visit, sheet: Sheet, draft: Draft) -> None:
    for name in visit.form:
        kind, *place = name.split("-")
        if kind == "cell" and len(place) == 2 and all(each.isdecimal() and len(each) < 9 for each in place):
            (number, at), text = map(int, place), visit.text(name)
            if at < len(cells := sheet.rows.get(number, [])) and text != " ".join(cells[at].split()) != " ".join(
                text.split()
            ):
                draft.cells.setdefault(number, {})[at] = text
                draft.failures.pop(number, None)
