"""The events and the audit trail: filtered, a page at a time, or all of them as CSV."""

from collections.abc import Iterable, Sequence

from litestar.response import Stream

from badgegate_office.formatting import csv_chunks
from badgegate_office.operations import people
from badgegate_office.operations.periods import Moment, period
from badgegate_office.registry import audit, events
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.operators import Role
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import Reply, Visit

_PAGE = 50
routes = Routes()


@routes.get("/events", Role.VIEWER)
def all_events(visit: Visit) -> Reply:
    found: list[events.Entry] = []
    with visit.errors_shown():
        found = events.latest(visit.site, _events(visit), _PAGE, visit.parsed("before", _cursor))
    before = f"{found[-1].time!r}_{found[-1].position}" if len(found) == _PAGE else None
    return visit.page("events", entries=found, before=before, doors=[door.name for door in all_doors(visit.site)])


@routes.get("/events.csv", Role.VIEWER)
def events_csv(visit: Visit) -> Reply:
    zone, entries = visit.site.zone, events.entries(visit.site, _events(visit))
    return _csv("events.csv", events.HEADER, (each.row(zone) for each in entries))


@routes.get("/audit", Role.OFFICE)
def all_changes(visit: Visit) -> Reply:
    found: list[audit.Change] = []
    with visit.errors_shown():
        found = audit.latest(visit.site, _changes(visit), _PAGE, visit.number("before", most=2**62))
    return visit.page("audit", changes=found, before=found[-1].number if len(found) == _PAGE else None)


@routes.get("/audit.csv", Role.OFFICE)
def changes_csv(visit: Visit) -> Reply:
    zone, changes = visit.site.zone, audit.changes(visit.site, _changes(visit))
    return _csv("audit.csv", audit.HEADER, (each.row(zone) for each in changes))


def _events(visit: Visit) -> events.Selection:
    show = visit.text("show")
    return events.Selection(
        visit.text("door") or None, _holder(visit), *_period(visit), show == "all", show == "refused"
    )


def _changes(visit: Visit) -> audit.Selection:
    return audit.Selection(_holder(visit), visit.text("author") or None, *_period(visit))


def _holder(visit: Visit) -> int | None:
    holder = visit.parsed("who", lambda text: people.only_match(visit.site, text))
    return holder.number if holder else None


def _period(visit: Visit) -> tuple[float | None, float | None]:
    return period(visit.site, visit.parsed("since", Moment.parse), visit.parsed("until", Moment.parse))


def _cursor(text: str) -> tuple[float, int]:
    time, _, position = text.partition("_")
    return float(time), int(position[:18])


def _csv(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Reply:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Stream(csv_chunks(header, rows), media_type="text/csv", headers=headers)
