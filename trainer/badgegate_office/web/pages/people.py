"""Finding people, and all that can be done for one."""

from litestar import Response
from litestar.exceptions import NotFoundException

from badgegate_office.config.names import group_list
from badgegate_office.operations import cards, people
from badgegate_office.operations.printing import card_picture
from badgegate_office.registry import events, groups
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.operators import Role
from badgegate_office.web import security
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

_PAGE, _EVENTS_SHOWN = 48, 8
routes = Routes()


def own_groups(visit: Visit) -> list[str]:
    """Return the groups that a person can be given."""
    return sorted(groups.group_bits(visit.site).keys() - {"everyone", "visitors"})


def groups_in(visit: Visit) -> list[str]:
    return [*visit.chosen("groups"), *(group_list(visit.text("new_groups")) or [])]


def holder_to_issue(visit: Visit) -> Holder:
    """Return the holder in the address, if this operator may make and end their cards."""
    security.require(visit.operator, security.role_to_issue(holder := visit.holder()))
    return holder


def version_of(holder: Holder) -> str:
    """Return a text that changes whenever the holder's card is replaced, or their access is narrowed."""
    return f"{holder.card.issued if holder.card else 0}-{holder.restricted_at}"


def holder_as_shown(visit: Visit) -> Holder:
    """Return the holder in the address, unless the form is so old that it could undo what someone else has done."""
    if visit.text("seen") != version_of(holder := visit.holder()):
        raise FieldError("", "someone else has changed this card meanwhile; look at it again, and then decide")
    return holder


@routes.get("/people", Role.VIEWER)
def search(visit: Visit) -> Reply:
    page = visit.number("page", 1) or 1
    found = people.search_people(
        visit.site, visit.text("q"), visit.text("group") or None, _PAGE * (page - 1), _PAGE + 1
    )
    return visit.page("people", people=found[:_PAGE], page=page, more=len(found) > _PAGE, groups=own_groups(visit))


@routes.get("/people/{number:int}", Role.VIEWER)
def person(visit: Visit) -> Reply:
    holder = visit.holder()
    entries = events.latest(visit.site, events.Selection(holder=holder.number), _EVENTS_SHOWN)
    details, may_issue = people.show_person(visit.site, holder.id), visit.may(security.role_to_issue(holder))
    return visit.page(
        "person",
        details=details,
        entries=entries,
        groups=own_groups(visit),
        may_issue=may_issue,
        seen=version_of(holder),
    )


@routes.get("/people/{number:int}/portrait.jpg", Role.VIEWER)
def portrait(visit: Visit) -> Reply:
    if not (jpeg := stored_jpeg(visit.site, visit.holder().number)):
        raise NotFoundException("There is no portrait.")
    return Response(jpeg, media_type="image/jpeg")


@routes.get("/people/{number:int}/card.png", Role.RECEPTION)
def card(visit: Visit) -> Reply:
    return Response(card_picture(visit.site, holder_to_issue(visit).id), media_type="image/png")


@routes.post("/people/{number:int}/revoke", Role.RECEPTION, person)
def revoke(visit: Visit) -> Reply:
    return _changed(visit, people.revoke(visit.site, holder_to_issue(visit).id), "The card is revoked.")


@routes.post("/people/{number:int}/leaving", Role.OFFICE, person)
def set_leaving(visit: Visit) -> Reply:
    if visit.text("cancel"):
        return _changed(
            visit, people.cancel_leaving(visit.site, holder_as_shown(visit).id), "The leaving date is withdrawn."
        )
    if not (day := visit.day("on")) or day <= visit.site.today():
        raise FieldError("on", "give a day after today, or revoke the card now")
    return _changed(
        visit, people.revoke(visit.site, holder_as_shown(visit).id, day), f"The card stops working on {day}."
    )


@routes.post("/people/{number:int}/suspend", Role.OFFICE, person)
def suspend(visit: Visit) -> Reply:
    return _changed(visit, people.suspend(visit.site, visit.holder().id), "The card is suspended.")


@routes.post("/people/{number:int}/resume", Role.OFFICE, person)
def resume(visit: Visit) -> Reply:
    return _changed(visit, people.resume(visit.site, holder_as_shown(visit).id), "The suspension has ended.")


@routes.post("/people/{number:int}/groups", Role.OFFICE, person)
def set_groups(visit: Visit) -> Reply:
    """Change only what was ticked or unticked, so that another operator's change to other groups stands."""
    shown, wanted = set(visit.chosen("shown")), set(groups_in(visit))
    change = people.change_groups(visit.site, visit.holder().id, add=wanted - shown, remove=shown - wanted)
    new = f" New: {', '.join(map(str, change.new_groups))}." if change.new_groups else ""
    return _changed(visit, change, f"The groups are now: {', '.join(change.groups) or 'none'}.{new}")


@routes.post("/people/{number:int}/pin", Role.OFFICE, person)
def set_pin(visit: Visit) -> Reply:
    if visit.text("remove"):
        return _changed(visit, people.set_pin(visit.site, visit.holder().id, None), "The PIN is removed.")
    if not (digits := visit.parsed("pin", people.checked_pin)):
        raise FieldError("pin", "give a PIN")
    return _changed(visit, people.set_pin(visit.site, visit.holder().id, digits), "The PIN is set.")


@routes.post("/people/{number:int}/reissue", Role.OFFICE, person)
def reissue(visit: Visit) -> Reply:
    issued = cards.reissue(
        visit.site, holder_as_shown(visit).id, last_day=visit.day("expires"), returning=bool(visit.text("returning"))
    )
    message = "A new card is ready to print, and the old one is revoked."
    return visit.done(f"/people/{issued.holder.number}", message, issued.delivery)


@routes.post("/people/{number:int}/forget", Role.OFFICE, person)
def forget(visit: Visit) -> Reply:
    return _changed(visit, people.forget(visit.site, visit.holder().id), "The name and the photo have been erased.")


def _changed(visit: Visit, change: people.HolderChange, message: str) -> Reply:
    return visit.done(f"/people/{change.holder.number}", message, change.delivery)
