"""The application: its routes, and the framework's guards around them."""

import logging
import secrets
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from litestar import Litestar, Request, Response
from litestar.config.allowed_hosts import AllowedHostsConfig
from litestar.config.csrf import CSRFConfig
from litestar.datastructures import State
from litestar.exceptions import HTTPException, NotAuthorizedException
from litestar.middleware.session.client_side import CookieBackendConfig
from litestar.plugins.jinja import JinjaTemplateEngine
from litestar.response import Redirect
from litestar.static_files import create_static_files_router
from litestar.template.config import TemplateConfig

from badgegate.errors import ErrorCode
from badgegate.faults import describe_door_fault
from badgegate.reasons import hint_for
from badgegate_host.terminal import EXPECTED_ERRORS
from badgegate_office.formatting import count
from badgegate_office.web import api, pages, security, wording
from badgegate_office.web.console import Console
from badgegate_office.web.visit import Reply

_HERE = Path(__file__).parent
_SESSION_SECONDS = 12 * 3600
_MOST_FORM_BYTES = 2 * 2**20
_NOT_FOUND = (ErrorCode.NO_SUCH_HOLDER, ErrorCode.NO_SUCH_DOOR, ErrorCode.BAD_LINK)


def create_app(console: Console, hosts: Collection[str]) -> Litestar:
    """Return the application, which answers only requests whose Host header is one of `hosts`."""
    secure = console.address.startswith("https:")
    # Cookies do not tell ports apart, so two consoles on one computer need cookies of their own.
    port = console.address.rpartition(":")[2]
    sessions = CookieBackendConfig(
        secrets.token_bytes(32),
        key=f"session{port}",
        max_age=_SESSION_SECONDS,
        secure=secure,
        exclude=f"^{security.API}",
    )
    csrf = CSRFConfig(
        secrets.token_hex(32), f"csrf{port}", cookie_secure=secure, cookie_httponly=True, exclude=f"^{security.API}"
    )
    static = create_static_files_router("/static", [_HERE / "static"], opt={"role": None})
    return Litestar(
        [*pages.HANDLERS, api.router, static],
        state=State({"console": console}),
        guards=[security.guard],
        middleware=[sessions.middleware],
        csrf_config=csrf,
        allowed_hosts=AllowedHostsConfig(list(hosts), www_redirect=False),
        request_max_body_size=_MOST_FORM_BYTES,
        response_headers=security.HEADERS,
        template_config=TemplateConfig(instance=JinjaTemplateEngine.from_environment(_templates())),
        exception_handlers={Exception: _failed, 500: _failed},
        openapi_config=api.DESCRIPTION,
        logging_config=None,
    )


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"words": wording, "count": count, "hint_for": hint_for}
    environment.filters |= {"sentence": wording.sentence, "door_fault": describe_door_fault}
    return environment


def _failed(request: Request[Any, Any, Any], error: Exception) -> Reply:
    """Answer an error that no form could show: as JSON to a program, and otherwise as a page."""
    code = getattr(error, "code", ErrorCode.FAILED)
    if isinstance(error, HTTPException):
        status, message = error.status_code, _about(error)
    elif isinstance(error, EXPECTED_ERRORS):
        status, message = 404 if code in _NOT_FOUND else 400, wording.of_error(error)
    else:
        logging.getLogger(__name__).error("%s failed.", request.scope["path"].partition("/join/")[0], exc_info=error)
        status, message = 500, "Something unexpected went wrong. The service's own output has the details."
    if request.scope["path"].startswith(security.API) or "html" not in request.headers.get("Accept", ""):
        return Response({"code": code, "message": message}, status_code=status, headers=security.HEADERS)
    if isinstance(error, NotAuthorizedException):
        wanted = f"?next={quote(request.url.path)}" if request.method == "GET" and request.url.path != "/" else ""
        return Redirect(f"/sign-in{wanted}", status_code=303)
    page = request.app.template_engine.get_template("error.html").render(status=status, message=message)  # type: ignore[union-attr]
    return Response(page, status_code=status, media_type="text/html", headers=security.HEADERS)


def _about(error: HTTPException) -> str:
    if error.status_code == 429:
        return "There have been too many tries. Wait a minute."
    if "CSRF" in error.detail:
        return "This page was opened before the service last started. Go back, reload it, and try again."
    details = [f"{each.get('key')}: {each.get('message')}" for each in error.extra or () if isinstance(each, dict)]
    return wording.sentence("; ".join(details) or error.detail)
