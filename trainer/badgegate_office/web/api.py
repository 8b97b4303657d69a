"""The JSON API. A program sends `Authorization: Bearer TOKEN`, and may do what the token's role may."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import msgspec
from litestar import Request, Response, Router, delete, get, post, put
from litestar.di import NamedDependency, Provide
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter, SkipValidation
from litestar.response import ServerSentEvent

from badgegate.errors import ErrorCode, SiteError
from badgegate_office.issuing.request import Request as CardRequest
from badgegate_office.operations import cards, overview, people, policy, records, remote
from badgegate_office.operations.printing import card_picture
from badgegate_office.operations.roll_call import roll_call
from badgegate_office.registry import audit, events, holders
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import Site
from badgegate_office.service.uploads import MOST_BYTES
from badgegate_office.web import security, streams
from badgegate_office.web.schemas import (
    Changed,
    Doors,
    DoorState,
    Groups,
    Hold,
    Leaving,
    NewCard,
    NewVisitor,
    Person,
    RollCall,
    Status,
)

AnyRequest = Request[Any, Any, Any]
OwnSite = NamedDependency[SkipValidation[Site]]
Number = FromPath[int]
Limit = Annotated[int, QueryParameter(ge=1, le=500)]
Count = Annotated[int, QueryParameter(ge=0, lt=2**62)]

DESCRIPTION = OpenAPIConfig(
    title="Badgegate",
    version=metadata.version("badgegate"),
    description=__doc__,
    use_handler_docstrings=True,
    render_plugins=[JsonRenderPlugin()],
    openapi_router=Router("/api", route_handlers=[], opt={"role": None}, include_in_schema=False),
    components=Components(security_schemes={"token": SecurityScheme("http", scheme="bearer")}),
    security=[{"token": []}],
)


def _for(role: Role, **options: Any) -> dict[str, Any]:
    """Return the options of a route that needs this role."""
    return {"opt": {"role": role}, "tags": [role], "sync_to_thread": True, **options}


def _site(request: AnyRequest) -> Site:
    return security.console_of(request).site.acting_as(request.state.operator.name)


def _holder(site: Site, number: int) -> Holder:
    if not (holder := holders.by_typed_number(site, number)):
        raise SiteError(f"no one has the number {number}", ErrorCode.NO_SUCH_HOLDER)
    return holder


@contextmanager
def _photo_file(data: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "photo")).write_bytes(data)
        yield path


@get("/status", **_for(Role.VIEWER))
def status(site: OwnSite) -> Status:
    """Return each door's state, the open alarms and whether there is a lockdown."""
    found = overview.overview(site)
    return Status(found.lockdown, [DoorState.of(each) for each in found.doors], found.alarms)


@get("/people", **_for(Role.VIEWER))
def search_people(site: OwnSite, text: FromQuery[str] = "", skip: Count = 0, limit: Limit = 50) -> list[Person]:
    """Return those whose name, id or role has every word of `text`, in the order of their names."""
    return [Person.of(site, each) for each in people.search_people(site, text, None, skip, limit)]


@get("/people/{number:int}", **_for(Role.VIEWER))
def show_person(site: OwnSite, number: Number) -> Person:
    """Return one person, by the number that doors know them by."""
    return Person.of(site, people.describe(site, _holder(site, number)))


@post("/people", **_for(Role.OFFICE, request_max_body_size=MOST_BYTES))
def issue_card(site: OwnSite, data: JSONBody[NewCard]) -> Changed:
    """Issue a card. An earlier card of that id works until this one is first used, or for two weeks."""
    with _photo_file(data.photo or b"") as photo:
        request = CardRequest(
            data.id,
            data.name,
            photo if data.photo else None,
            None,
            data.role,
            data.expires,
            data.groups,
            first_day=data.starts,
        )
        issued = cards.issue(site, request)
    return Changed.of(site, issued.holder, issued.delivery)


@post("/visitors", **_for(Role.RECEPTION, request_max_body_size=MOST_BYTES))
def issue_visitor(request: AnyRequest, site: OwnSite, data: JSONBody[NewVisitor]) -> Changed:
    """Issue a visitor's card, which by default ends at midnight. One for over two weeks needs the role office."""
    security.require(request.state.operator, security.role_for_visit(site.today(), data.until))
    with _photo_file(data.photo) as photo:
        issued = cards.issue_visitor(site, data.name, photo, last_day=data.until, host=data.host)
    return Changed.of(site, issued.holder, issued.delivery)


@get("/people/{number:int}/card.png", **_for(Role.RECEPTION, media_type="image/png"))
def card(request: AnyRequest, site: OwnSite, number: Number) -> Response[bytes]:
    """Return a working card's picture, which is a key. That of a member of staff needs the role office."""
    security.require(request.state.operator, security.role_to_issue(holder := _holder(site, number)))
    return Response(card_picture(site, holder.id), media_type="image/png")


@post("/people/{number:int}/reissue", **_for(Role.OFFICE, status_code=200))
def reissue(site: OwnSite, number: Number) -> Changed:
    """Replace a lost card. The old one is revoked."""
    issued = cards.reissue(site, _holder(site, number).id)
    return Changed.of(site, issued.holder, issued.delivery)


@post("/people/{number:int}/revoke", **_for(Role.RECEPTION, status_code=200))
def revoke(request: AnyRequest, site: OwnSite, number: Number) -> Changed:
    """Revoke a card now. That of a member of staff needs the role office."""
    security.require(request.state.operator, security.role_to_issue(holder := _holder(site, number)))
    return _changed(site, people.revoke(site, holder.id))


@put("/people/{number:int}/leaving", **_for(Role.OFFICE))
def set_leaving(site: OwnSite, number: Number, data: JSONBody[Leaving]) -> Changed:
    """Revoke a card from the start of a day, or with null withdraw that day."""
    day: date | None = data.on
    identifier = _holder(site, number).id
    return _changed(site, people.revoke(site, identifier, day) if day else people.cancel_leaving(site, identifier))


@put("/people/{number:int}/suspension", **_for(Role.OFFICE))
def suspend(site: OwnSite, number: Number) -> Changed:
    """Stop a card until the suspension is deleted."""
    return _changed(site, people.suspend(site, _holder(site, number).id))


@delete("/people/{number:int}/suspension", **_for(Role.OFFICE, status_code=200))
def resume(site: OwnSite, number: Number) -> Changed:
    """End a suspension."""
    return _changed(site, people.resume(site, _holder(site, number).id))


@put("/people/{number:int}/groups", **_for(Role.OFFICE))
def set_groups(site: OwnSite, number: Number, data: JSONBody[Groups]) -> Changed:
    """Give a person these groups in place of their present ones."""
    return _changed(site, people.set_groups(site, _holder(site, number).id, data.groups))


@put("/lockdown", **_for(Role.RECEPTION))
def start_lockdown(site: OwnSite) -> Doors:
    """Shut every door to all but the policy's lockdown groups."""
    return Doors.of(policy.set_lockdown(site, True).delivery)


@delete("/lockdown", **_for(Role.OFFICE, status_code=200))
def end_lockdown(site: OwnSite) -> Doors:
    """End a lockdown."""
    return Doors.of(policy.set_lockdown(site, False).delivery)


@post("/doors/{name:str}/unlock", **_for(Role.RECEPTION, status_code=204))
def unlock(site: OwnSite, name: FromPath[str]) -> None:
    """Unlock a door for a moment. The reply comes once the door has done so."""
    remote.unlock(site, name)


@post("/doors/{name:str}/hold", **_for(Role.OFFICE, status_code=204))
def hold_open(site: OwnSite, name: FromPath[str], data: JSONBody[Hold]) -> None:
    """Keep a door unlocked until a time today, in the site's time zone."""
    if data.until.tzinfo:
        raise SiteError("give the time at the site, without an offset")
    remote.hold_open(site, name, data.until)


@post("/doors/{name:str}/lock", **_for(Role.RECEPTION, status_code=204))
def lock(site: OwnSite, name: FromPath[str]) -> None:
    """Lock a door now, which ends a hold."""
    remote.lock(site, name)


@get("/inside", **_for(Role.VIEWER))
def inside(site: OwnSite) -> RollCall:
    """Return who is inside, and the time up to which each entry's and exit's record is known."""
    return RollCall.of(roll_call(site))


@get("/events", **_for(Role.VIEWER))
def list_events(site: OwnSite, after: Count = 0, limit: Limit = 500) -> list[events.Entry]:
    """Return the events that were stored after the one at this position, in the order in which they were stored."""
    return events.stored_after(site, after, limit)


@get("/events/stream", opt={"role": Role.VIEWER}, tags=[Role.VIEWER])
async def stream_events(
    request: AnyRequest, after: Annotated[int | None, QueryParameter(ge=0, lt=2**62)] = None
) -> ServerSentEvent:
    """Send each event as it is stored. `after` or Last-Event-ID resumes from a position, so that none is missed."""
    return ServerSentEvent(streams.follow(request, after, lambda entry: msgspec.json.encode(entry).decode()))


@get("/audit", **_for(Role.OFFICE))
def list_changes(site: OwnSite, limit: Limit = 100) -> list[audit.Change]:
    """Return the latest changes, oldest first."""
    return list(records.read_audit(site, last=limit))


def _changed(site: Site, change: people.HolderChange) -> Changed:
    return Changed.of(site, change.holder, change.delivery)


router = Router(
    "/api",
    route_handlers=[
        *(status, search_people, show_person, issue_card, issue_visitor, card, reissue, revoke, set_leaving),
        *(unlock, hold_open, lock, inside),
        *(suspend, resume, set_groups, start_lockdown, end_lockdown, list_events, stream_events, list_changes),
    ],
    dependencies={"site": Provide(_site, sync_to_thread=False)},
)
