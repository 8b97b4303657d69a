"""The pages of long jobs, and the files that they make."""

from pathlib import Path

from litestar.exceptions import NotFoundException
from litestar.response import File

from badgegate_office.registry import audit
from badgegate_office.registry.operators import Role
from badgegate_office.service.jobs import Job
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import Reply, Visit

routes = Routes()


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
    return _download(outcome.files[number])


def _download(path: Path) -> Reply:
    return File(path, filename=path.name, content_disposition_type="inline" if path.suffix == ".pdf" else "attachment")


def _job(visit: Visit) -> Job:
    visible = visit.console.office.jobs.visible_to(visit.operator.role)
    if not (found := visible.get(visit.request.path_params["number"])):
        raise NotFoundException("There is no such job. Jobs are forgotten when the service stops.")
    return found
