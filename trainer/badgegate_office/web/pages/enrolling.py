"""Adding a person or a visitor, and changing what a card says. The card is shown before it is issued."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from litestar import Response

from badgegate.arrays import Colour
from badgegate.errors import PhotoError
from badgegate.vision.images import decode_colour
from badgegate_office.issuing.request import Request
from badgegate_office.operations import cards, design
from badgegate_office.registry import directory, holders
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.operators import Role
from badgegate_office.web import security
from badgegate_office.web.pages.people import groups_in, holder_as_shown, own_groups, version_of
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit
from badgegate_trainer.photos.frame import Frame
from badgegate_trainer.photos.framing import find_frame
from badgegate_trainer.photos.photo import load_photo
from badgegate_trainer.photos.portrait import to_jpeg

_MOST_VISITORS = 200
routes = Routes()


@routes.get("/people/new", Role.OFFICE)
def new_person(visit: Visit) -> Reply:
    return visit.page("enrol", holder=None, groups=own_groups(visit))


@routes.post("/people/new", Role.OFFICE, new_person)
def add_person(visit: Visit) -> Reply:
    visit.required("name", "a name")
    if known := holders.look_up(visit.site, visit.required("id", "an id, such as a staff number")):
        raise FieldError("id", f"that is the id of {known}")
    visit.required("photo", "a photo")
    return _issued(visit, cards.issue(visit.site, replace(_request(visit), groups=groups_in(visit))))


@routes.get("/people/{number:int}/edit", Role.OFFICE)
def edit_person(visit: Visit) -> Reply:
    return visit.page("enrol", holder=(holder := visit.holder()), seen=version_of(holder), groups=[])


@routes.post("/people/{number:int}/edit", Role.OFFICE, edit_person)
def change_card(visit: Visit) -> Reply:
    holder = holder_as_shown(visit)
    visit.required("name", "a name")
    cards.working_holders(visit.site, [holder.id])
    request = replace(
        _request(visit), id=holder.id, visitor=holder.visitor, first_day=visit.day("starts") or visit.site.today()
    )
    return _issued(visit, cards.issue(visit.site, request))


@routes.get("/visitors", Role.RECEPTION)
def visitors(visit: Visit) -> Reply:
    return visit.page("visitors", visitors=directory.visitors(visit.site, _MOST_VISITORS))


@routes.post("/visitors", Role.RECEPTION, visitors)
def add_visitor(visit: Visit) -> Reply:
    name, request = visit.required("name", "the visitor's name"), _request(visit)
    if request.photo is None:
        raise FieldError("photo", "take or choose a photo")
    if not visit.may(security.role_for_visit(visit.site.today(), request.last_day or request.first_day)):
        raise FieldError(
            "expires", f"only the office may give a card that ends over {security.RECEPTION_DAYS} days from now"
        )
    issued = cards.issue_visitor(
        visit.site, name, request.photo, request.frame, request.last_day, None, request.host, request.first_day
    )
    return _issued(visit, issued)


@routes.post("/preview", Role.RECEPTION)
def preview(visit: Visit) -> Reply:
    request = replace(_request(visit), groups=groups_in(visit), visitor=bool(visit.text("visitor")))
    if request.photo is None and (jpeg := stored_jpeg(visit.site, visit.number("number", most=2**32) or 0)):
        request = replace(request, photo=decode_colour(jpeg))
    return Response(design.preview_card(visit.site, request), media_type="image/png", status_code=200)


@routes.get("/photo.jpg", Role.RECEPTION)
def uploaded_photo(visit: Visit) -> Reply:
    """Return an uploaded photo as any browser can show it, with its full size and the frame that is proposed."""
    visit.required("photo", "a photo")
    path = visit.uploaded("photo")
    assert path
    photo = load_photo(path, longest=None)
    step, box = 1 + max(photo.shape) // 1400, proposed_frame(photo, visit.site.face_detector)
    numbers = (photo.shape[1], photo.shape[0], box.x, box.y, box.width, box.tilt)
    headers = {"X-Frame": " ".join(f"{each:.1f}" for each in numbers)}
    return Response(to_jpeg(photo[::step, ::step], 85), media_type="image/jpeg", headers=headers)


def proposed_frame(photo: Colour, detector: Path | None) -> Frame:
    """Return the frame around the face, or if there is no one face, a frame in the middle to start dragging from."""
    with suppress(PhotoError):
        return find_frame(photo, detector)
    height = 0.9 * min(len(photo), photo.shape[1] * 5 / 4)
    return Frame.centred(photo.shape[1] / 2, len(photo) / 2, 0.8 * height)


def _frame(text: str) -> Frame:
    x, y, width, tilt = map(float, text.split())
    return Frame(x, y, width, width * 5 / 4, tilt)


def _request(visit: Visit) -> Request:
    photo = visit.uploaded("photo")
    return Request(
        visit.text("id"),
        visit.text("name"),
        photo,
        frame=visit.parsed("frame", _frame, "a frame by dragging it") if photo else None,
        role=visit.text("role"),
        last_day=visit.day("expires"),
        first_day=visit.day("starts"),
        host=visit.text("host") if "host" in visit.form else None,
    )


def _issued(visit: Visit, issued: cards.Issued) -> Reply:
    shutil.rmtree(visit.upload_folder(visit.batch), ignore_errors=True)
    if not issued.is_new:
        message = "Nothing that is printed has changed, so the card stays."
    elif issued.holder.successor:
        message = "A new card is ready to print. The old one works until this is first used, or for two weeks."
    else:
        message = "The card is ready to print." + ("" if issued.delivery else " No door needs an update for it.")
    return visit.done(f"/people/{issued.holder.number}", message, issued.delivery)
