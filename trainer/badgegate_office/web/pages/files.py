"""Uploads, and the pages of long jobs with the files that they make."""

from pathlib import Path
from typing import Any

from litestar import Request, post
from litestar.concurrency import sync_to_thread
from litestar.exceptions import NotFoundException
from litestar.response import File

from badgegate_host import files
from badgegate_office.registry import audit
from badgegate_office.registry.operators import Role
from badgegate_office.service import uploads
from badgegate_office.service.jobs import Job
from badgegate_office.web import security
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import Reply, Visit

routes = Routes()


@post("/uploads", opt={"role": Role.RECEPTION}, request_max_body_size=uploads.MOST_BYTES, include_in_schema=False)
async def upload(request: Request[Any, Any, Any]) -> None:
    """Take one file, as the whole body. A form then names it."""
    site, query = security.console_of(request).site, request.query_params
    folder = uploads.batch_folder(site, request.state.operator.name, query.get("batch", ""))
    await sync_to_thread(_store, uploads.place_for(folder, query.get("name", "")), await request.body())


routes.handlers.append(upload)


@routes.get("/jobs", Role.RECEPTION)
def all_jobs(visit: Visit) -> Reply:
    return visit.page("jobs", jobs=list(visit.console.office.jobs.visible_to(visit.operator.role).values())[::-1])


@routes.get("/jobs/{number:int}", Role.RECEPTION)
def job(visit: Visit) -> Reply:
    if (found := _job(visit)).outcome and found.outcome.details and audit.erased_since(visit.site, found.started):
        found.outcome.details.clear()
    return visit.page("job", job=found)


@routes.get("/jobs/{number:int}/{file:int}", Role.RECEPTION)
def result(visit: Visit) -> Reply:
    outcome, number = _job(visit).outcome, visit.request.path_params["file"]
    if not (outcome and 0 <= number < len(outcome.files) and outcome.files[number].exists()):
        raise NotFoundException("That file is no longer there. Make it again.")
    return download(outcome.files[number])


def download(path: Path) -> Reply:
    return File(path, filename=path.name, content_disposition_type="inline" if path.suffix == ".pdf" else "attachment")


def _job(visit: Visit) -> Job:
    if not (
        found := visit.console.office.jobs.visible_to(visit.operator.role).get(visit.request.path_params["number"])
    ):
        raise NotFoundException("There is no such job. Jobs are forgotten when the service stops.")
    return found


def _store(path: Path, data: bytes) -> None:
    uploads.make_room(path)
    with files.open_afresh(path, private=True) as file:
        file.write(data)
