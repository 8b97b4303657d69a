"""Who is asking, and whether they may. Every route names the least role that may use it, which is enforced here."""

from datetime import date
from typing import Any

from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler

from badgegate_office.operations.operators import bearer_of
from badgegate_office.registry import operators
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.operators import Operator, Role
from badgegate_office.web.console import Console

Connection = ASGIConnection[Any, Any, Any, Any]

RECEPTION_DAYS = 14
API = "/api/"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def console_of(connection: Connection) -> Console:
    console: Console = connection.app.state.console
    return console


def operator_of(connection: Connection) -> Operator | None:
    """Return the operator as the registry has them now. The API takes only tokens, and the pages only sessions."""
    if not (console := console_of(connection)).is_set_up:
        return None
    if connection.scope["path"].startswith(API):
        scheme, _, secret = connection.headers.get("Authorization", "").partition(" ")
        return bearer_of(console.site, secret.strip()) if scheme.lower() == "bearer" else None
    operator = operators.look_up(console.site, connection.session.get("name", ""))
    return operator if operator and operator.stamp == connection.session.get("stamp") else None


def guard(connection: Connection, handler: BaseRouteHandler) -> None:
    """Refuse a request unless its route is open to all or to its operator's role. A route that names none is shut."""
    needed = handler.opt.get("role", Role.ADMINISTRATOR)
    connection.state.operator = operator = operator_of(connection)
    if needed is not None:
        require(operator, needed)


def require(operator: Operator | None, role: Role) -> None:
    if not operator:
        raise NotAuthorizedException("Sign in first.")
    if not operator.role.includes(role):
        raise PermissionDeniedException(f"This needs the role {role}, and yours is {operator.role}.")


def role_to_issue(holder: Holder) -> Role:
    """Return the least role that may make or end this holder's card. Its picture is a key, so that needs the same."""
    return Role.RECEPTION if holder.visitor else Role.OFFICE


def role_for_visit(today: date, last_day: date | None) -> Role:
    """Return the least role that may issue a visitor's card that lasts until this day."""
    return Role.OFFICE if last_day and (last_day - today).days > RECEPTION_DAYS else Role.RECEPTION
