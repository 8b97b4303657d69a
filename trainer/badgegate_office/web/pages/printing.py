"""The queue of unprinted cards, and printing one card."""

from litestar import Response

from badgegate_office.formatting import count
from badgegate_office.operations import overview, printing, test_sheet
from badgegate_office.registry import directory
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import Site
from badgegate_office.service.jobs import Job, Outcome
from badgegate_office.web import wording
from badgegate_office.web.pages.people import holder_to_issue
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

_ACTUAL_SIZE = 'Print at "Actual size" or 100%, and not "Fit to page".'
routes = Routes()


@routes.get("/print", Role.OFFICE)
def queue(visit: Visit) -> Reply:
    return visit.page("print", queue=directory.unprinted(visit.site, overview.MOST), most=overview.MOST)


@routes.post("/print", Role.OFFICE, queue)
def print_cards(visit: Visit) -> Reply:
    paper, start = _paper(visit), visit.number("start", 1, 10) or 1
    backs, which = bool(visit.text("backs")), visit.text("which")

    def work(site: Site, job: Job) -> Outcome:
        if which == "test":
            printed = test_sheet.print_test_sheet(site, paper, progress=job.progress)
        else:
            printed = printing.print_cards(site, (), paper, which != "all", None, job.progress, start, backs)
        problems = [f"{each.subject}: {wording.of_error(each.error)}" for each in printed.problems]
        message = f"{count(printed.count, 'card')} ready. {_ACTUAL_SIZE}" if printed.paths else "Nothing was printed."
        return Outcome(message, problems, printed.paths)

    return visit.start("Printing", Role.OFFICE, work)


@routes.post("/people/{number:int}/print", Role.RECEPTION)
def print_one(visit: Visit) -> Reply:
    printed = printing.print_cards(
        visit.site, [holder_to_issue(visit).id], _paper(visit), start=visit.number("start", 1, 10) or 1
    )
    if printed.problems:
        raise printed.problems[0].error
    pdf = printed.paths[0].read_bytes()
    printed.paths[0].unlink()
    return Response(
        pdf,
        media_type="application/pdf",
        status_code=200,
        headers={"Content-Disposition": 'inline; filename="card.pdf"'},
    )


def _paper(visit: Visit) -> str:
    if (paper := visit.text("paper") or "a4") not in ("a4", "letter", "card"):
        raise FieldError("paper", "choose a paper")
    return paper
