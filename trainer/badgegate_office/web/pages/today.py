"""The first page: what needs attention, the doors, and events as they happen."""

from typing import Any

from litestar import Request, get
from litestar.exceptions import NotFoundException
from litestar.response import ServerSentEvent

from badgegate_office.operations import overview, policy, records, sites
from badgegate_office.registry import events
from badgegate_office.registry.operators import Role
from badgegate_office.web import streams
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import Reply, Visit

_EVENTS_SHOWN = 12
routes = Routes()


@routes.get("/", Role.VIEWER)
def today(visit: Visit) -> Reply:
    site = visit.site
    position, entries = events.last_position(site), events.latest(site, events.Selection(), _EVENTS_SHOWN)
    found = {"view": overview.overview(site), "entries": entries, "position": position, "most": overview.MOST}
    return visit.page(
        "today", **found, demo=visit.console.demonstration, link_failure=visit.console.office.link.failure
    )


@get("/changes", opt={"role": Role.VIEWER}, include_in_schema=False)
async def changes(request: Request[Any, Any, Any]) -> ServerSentEvent:
    """Tell an open page that it has something new to fetch."""
    return ServerSentEvent(streams.follow(request, None, lambda entry: entry.kind))


routes.handlers.append(changes)


@routes.post("/lockdown", Role.RECEPTION, today)
def start_lockdown(visit: Visit) -> Reply:
    return visit.done("/", "A lockdown has been called.", policy.set_lockdown(visit.site, True).delivery)


@routes.post("/lockdown/end", Role.OFFICE, today)
def end_lockdown(visit: Visit) -> Reply:
    return visit.done("/", "The lockdown has been ended.", policy.set_lockdown(visit.site, False).delivery)


@routes.post("/acknowledge", Role.RECEPTION, today)
def acknowledge(visit: Visit) -> Reply:
    records.acknowledge_seen(
        visit.site, visit.text("door"), visit.text("kind"), visit.number("through", most=2**62) or 0
    )
    return visit.done("/")


@routes.post("/unlock", Role.RECEPTION, today)
def unlock(visit: Visit) -> Reply:
    visit.site.require_keys()
    return visit.go_back("The signing keys are unlocked until the service stops.")


@routes.post("/clock", Role.OFFICE, today)
def confirm_clock(visit: Visit) -> Reply:
    sites.confirm_clock(visit.site)
    return visit.done("/", "The clock is believed from now on.")


@routes.post("/differences", Role.OFFICE, today)
def review_differences(visit: Visit) -> Reply:
    policy.review_differences(visit.site)
    return visit.done("/", "The audit trail keeps that list.")


@routes.post("/reconcile", Role.ADMINISTRATOR, today)
def reconcile(visit: Visit) -> Reply:
    change = policy.reconcile(visit.site, "site" if visit.text("keep") == "site" else "doors")
    return visit.done("/", "The disagreement is settled.", change.delivery)


@routes.post("/demo", Role.OFFICE)
def show_card(visit: Visit) -> Reply:
    demo = visit.console.demonstration
    if not (demo and visit.text("door") in demo.doors and visit.text("card") in demo.cards):
        raise NotFoundException("There is no such simulated door or card.")
    demo.show(visit.text("door"), visit.text("card"))
    return visit.done("/")
