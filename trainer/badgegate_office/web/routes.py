"""How a view becomes a route. A view is a plain function from a visit to a reply, and runs in a thread."""

from collections.abc import Callable
from typing import Any, TypeVar

from litestar import HttpMethod, Request, route
from litestar.concurrency import sync_to_thread
from litestar.datastructures import MultiDict
from litestar.handlers import HTTPRouteHandler

from badgegate.errors import ErrorCode
from badgegate_host.terminal import EXPECTED_ERRORS
from badgegate_office.registry.operators import Role
from badgegate_office.web import wording
from badgegate_office.web.visit import FieldError, Reply, Visit

View = Callable[[Visit], Reply]
V = TypeVar("V", bound=View)

_FIELDS = {
    ErrorCode.BAD_PHOTO: "photo",
    ErrorCode.NEEDS_FACE_DETECTOR: "photo",
    ErrorCode.NO_PHOTO: "photo",
    ErrorCode.ID_IN_USE: "id",
    ErrorCode.NO_SUCH_HOLDER: "id",
    ErrorCode.CARD_EXPIRED: "expires",
    ErrorCode.DOOR_EXISTS: "name",
    ErrorCode.BAD_NAME: "name",
    ErrorCode.WEAK_PASSWORD: "password",
    ErrorCode.NO_SUCH_FOLDER: "folder",
    ErrorCode.BAD_HOST: "host",
    ErrorCode.WRONG_PASSPHRASE: "unlock",
}
"""The field beside which each kind of error is shown, in a form that has it."""


class Routes:
    """The routes of one part of the console. A role of None opens a route to everyone."""

    def __init__(self) -> None:
        self.handlers: list[HTTPRouteHandler] = []

    def get(self, path: str, role: Role | None) -> Callable[[V], V]:
        return lambda view: self._add(HttpMethod.GET, path, role, view, None, {})

    def post(self, path: str, role: Role | None, again: View | None = None, **options: Any) -> Callable[[V], V]:
        """After a mistake, the view `again` shows the form as it was typed."""
        return lambda view: self._add(HttpMethod.POST, path, role, view, again, options)

    def _add(
        self, method: HttpMethod, path: str, role: Role | None, view: V, again: View | None, options: dict[str, Any]
    ) -> V:
        async def handle(request: Request[Any, Any, Any]) -> Reply:
            given = await request.form() if method is HttpMethod.POST else request.query_params
            form = MultiDict([(name, value) for name, value in given.multi_items() if isinstance(value, str)])
            return await sync_to_thread(_run, Visit(request, form), view, again)

        name = f"{method} {path}"
        self.handlers.append(
            route(path, http_method=method, name=name, opt={"role": role}, include_in_schema=False, **options)(handle)
        )
        return view


def _run(visit: Visit, view: View, again: View | None) -> Reply:
    try:
        if visit.posted and visit.form.get("unlock") and visit.may(Role.RECEPTION):
            visit.site.unlock(visit.form["unlock"])
        return view(visit)
    except EXPECTED_ERRORS as error:
        if not again:
            raise
        name = (
            error.name if isinstance(error, FieldError) else _FIELDS.get(getattr(error, "code", ErrorCode.FAILED), "")
        )
        visit.errors[name if name in visit.form else ""] = wording.of_error(error)
        return again(visit)
