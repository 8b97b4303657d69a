"""Importing a spreadsheet: its files, its columns, its changes, and the rows that need fixing."""

import shutil
from pathlib import Path

from litestar.exceptions import NotFoundException

from badgegate.errors import BadgegateError
from badgegate_office.formatting import count
from badgegate_office.operations import people
from badgegate_office.operations import roster as rosters
from badgegate_office.registry.operators import Role
from badgegate_office.registry.rosters import columns as remembered_columns
from badgegate_office.registry.site import Site
from badgegate_office.roster import columns
from badgegate_office.roster.columns import Field
from badgegate_office.roster.sheet import Sheet
from badgegate_office.service import uploads
from badgegate_office.service.jobs import Job, Outcome
from badgegate_office.web import wording
from badgegate_office.web.pages.import_draft import Draft, amended_roster, amended_sheet, version_of
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

_MOST_ROWS_TO_FIX = 100
routes = Routes()


@routes.get("/import", Role.OFFICE)
def start(visit: Visit) -> Reply:
    return visit.page("import")


@routes.post("/import", Role.OFFICE, start)
def take_files(visit: Visit) -> Reply:
    amended_sheet(visit.site, folder := visit.upload_folder(visit.batch), draft := Draft.read(folder))
    draft.write(folder)
    return visit.done(f"/import/{visit.batch}")


@routes.get("/import/{batch:str}", Role.OFFICE)
def review(visit: Visit) -> Reply:
    site, folder = visit.site, _folder(visit)
    sheet = amended_sheet(site, folder, draft := Draft.read(folder))
    chosen = remembered_columns(site) | draft.chosen
    found = columns.columns_of(sheet.header, list(sheet.rows.values()), chosen)
    fields = {at: field for field, places in found.items() for at in places}
    page = {
        "sheet": sheet,
        "fields": fields,
        "choices": list(Field),
        "batch": visit.request.path_params["batch"],
        "source": draft.source,
        "seen": version_of(folder, draft),
    }
    try:
        roster = amended_roster(site, folder, sheet, draft)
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
    sheet = amended_sheet(visit.site, folder, draft)
    if visit.text("sheet") == draft.source:
        _take_columns(visit, sheet, draft)
        _take_cells(visit, sheet, draft)
    for name in [each for each in visit.form if each.startswith(("cell-", "column-"))]:
        del visit.form[name]  # The draft has them now, or else they were typed for another spreadsheet.
    draft.write(folder)
    if not visit.text("apply"):
        return review(visit)
    if visit.text("seen") != version_of(folder, draft):
        raise FieldError(
            "", "nothing has been applied yet, since the files or the cells have changed; look again, and apply"
        )
    return _start_import(visit, folder, sheet, draft)


def _start_import(visit: Visit, folder: Path, sheet: Sheet, draft: Draft) -> Reply:
    address, overrule = visit.request.url.path, bool(visit.text("overrule"))
    complete = set(visit.text("complete").split())
    visit.site.require_keys()

    def work(site: Site, job: Job) -> Outcome:
        imported = rosters.import_roster(site, amended_roster(site, folder, sheet, draft), overrule, job.progress)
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
        links |= {f"Fix {count(len(draft.failures), 'row')}": address} if draft.failures else {}
        message = f"Issued {count(report.cards, 'card')}. {wording.of_delivery(delivery)[0]}"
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


def _take_columns(visit: Visit, sheet: Sheet, draft: Draft) -> None:
    for at, cell in enumerate(sheet.header):
        if visit.text(f"column-{at}") != visit.text(f"was-{at}") and visit.text(f"column-{at}") in list(Field):
            draft.chosen[columns.heading(cell)] = visit.text(f"column-{at}")


def _take_cells(visit: Visit, sheet: Sheet, draft: Draft) -> None:
    for name in visit.form:
        kind, *place = name.split("-")
        if kind == "cell" and len(place) == 2 and all(each.isdecimal() and len(each) < 9 for each in place):
            (number, at), text = map(int, place), visit.text(name)
            cells = sheet.rows.get(number, [])
            if at < len(cells) and text.split() != cells[at].split():
                draft.cells.setdefault(number, {})[at] = text
                draft.failures.pop(number, None)
