"""Who is inside: the roll call, and the screen at reception."""

from litestar import Response

from badgegate.formats.events import Kind
from badgegate_office.operations.roll_call import roll_call, start_afresh
from badgegate_office.registry import events, presence
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.operators import Role
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import Reply, Visit

_EVENTS_READ, _CARDS_SHOWN = 100, 9
routes = Routes()


@routes.get("/inside", Role.VIEWER)
def everyone(visit: Visit) -> Reply:
    return visit.page("inside", roll=roll_call(visit.site))


@routes.post("/inside/{number:int}", Role.RECEPTION)
def tick(visit: Visit) -> Reply:
    presence.set_counted(visit.site, visit.holder().number, bool(visit.text("counted")))
    return Response(b"", status_code=204)


@routes.post("/inside", Role.RECEPTION, everyone)
def afresh(visit: Visit) -> Reply:
    start_afresh(visit.site, bool(visit.text("empty")))
    return visit.done("/inside")


@routes.get("/inside/screen", Role.VIEWER)
def screen(visit: Visit) -> Reply:
    latest = events.latest(visit.site, events.Selection(visit.text("door") or None), _EVENTS_READ)
    shown = [each for each in latest if each.holder and each.kind in (Kind.GRANTED, Kind.VERIFIED, Kind.REFUSED)]
    return visit.page("screen", entries=shown[:_CARDS_SHOWN], doors=[door.name for door in all_doors(visit.site)])
