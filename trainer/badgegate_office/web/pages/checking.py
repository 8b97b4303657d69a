"""The attended checkpoint: a guard shows a card to the browser's camera, and sees whom it was issued to."""

from typing import Any

from litestar import Request, post
from litestar.concurrency import sync_to_thread

from badgegate.reasons import Reason
from badgegate.vision.images import decode_picture
from badgegate_office.operations.access import check_card
from badgegate_office.registry.doors import names_in_service
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import Site
from badgegate_office.web import security, wording
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import Reply, Visit

_MOST_BYTES = 30 * 2**20
_LONGEST_SIDE = 2600
routes = Routes()


@routes.get("/check", Role.RECEPTION)
def checkpoint(visit: Visit) -> Reply:
    return visit.page("check", doors=names_in_service(visit.site))


@post(
    "/check", opt={"role": Role.RECEPTION}, status_code=200, request_max_body_size=_MOST_BYTES, include_in_schema=False
)
async def check(request: Request[Any, Any, Any]) -> dict[str, object]:
    """Judge one picture, which is the whole body. It is not kept."""
    site = security.console_of(request).site
    return await sync_to_thread(_judged, site, request.query_params.get("door", ""), await request.body())


routes.handlers.append(check)


def _judged(site: Site, door: str, picture: bytes) -> dict[str, object]:
    checked = check_card(site, door, decode_picture(picture))
    verdict, holder = checked.verdict, checked.holder
    return {
        "reason": verdict.reason,
        "settled": verdict.reason not in (Reason.NO_CARD, Reason.POOR_IMAGE, Reason.SEVERAL_CARDS),
        "hint": wording.sentence(verdict.hint) or "Compare the face in front of you with this portrait.",
        "holder": holder and {"number": holder.number, "name": holder.name, "role": holder.role, "host": holder.host},
    }
