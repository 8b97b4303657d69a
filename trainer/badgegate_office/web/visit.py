"""One request for a page, with what its view needs."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

from litestar import Request, Response
from litestar.datastructures import MultiDict
from litestar.exceptions import NotFoundException
from litestar.response import Redirect, Template

from badgegate.errors import BadgegateError
from badgegate_office.config.calendar import check_year
from badgegate_office.registry import holders
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.operators import Operator, Role
from badgegate_office.registry.site import Site
from badgegate_office.service import uploads
from badgegate_office.service.jobs import Job, Outcome
from badgegate_office.sync.delivery import Delivery
from badgegate_office.web import security, wording
from badgegate_office.web.console import Console

T = TypeVar("T")
E = TypeVar("E", bound=StrEnum)
Reply = Response[Any]
_LONGEST_NOTICE = 700
"""Notices travel in the session's cookie, which browsers keep small."""


class FieldError(BadgegateError):
    """A mistake in one field of a form."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


@dataclass
class Visit:
    request: Request[Any, Any, Any]
    form: MultiDict[str]
    """What was posted, or else the query."""
    errors: dict[str, str] = field(default_factory=dict)
    """The errors by field. One of the whole form has an empty name."""

    @property
    def console(self) -> Console:
        return security.console_of(self.request)

    @property
    def operator(self) -> Operator:
        operator: Operator = self.request.state.operator
        return operator

    @property
    def site(self) -> Site:
        """The site, which records changes under the operator's name."""
        return self.console.site.acting_as(self.operator.name)

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    def may(self, role: str) -> bool:
        return bool(self.operator and self.operator.role.includes(Role(role)))

    def holder(self) -> Holder:
        """Return the holder whose number is in the address."""
        number = self.request.path_params["number"]
        if not (holder := holders.by_typed_number(self.site, number)):
            raise NotFoundException("No one has that number.")
        return holder

    def text(self, name: str) -> str:
        return self.form.get(name, "").strip()

    def required(self, name: str, what: str) -> str:
        if not (text := self.text(name)):
            raise FieldError(name, f"give {what}")
        return text

    def chosen(self, name: str) -> list[str]:
        return self.form.getall(name, [])

    def parsed(self, name: str, parse: Callable[[str], T], expected: str = "") -> T | None:
        """Return a field's value, or None if it is blank. What `parse` refuses is shown beside the field."""
        try:
            return parse(text) if (text := self.text(name)) else None
        except (ValueError, BadgegateError) as error:
            raise FieldError(name, f"give {expected}" if expected else str(error)) from error

    def day(self, name: str) -> date | None:
        if day := self.parsed(name, date.fromisoformat, "a date, such as 2030-05-17"):
            self.parsed(name, lambda _: check_year(day))
        return day

    def number(self, name: str, least: int = 0, most: int = 10**6) -> int | None:
        value = self.parsed(name, int, "a whole number")
        if value is not None and not least <= value <= most:
            raise FieldError(name, f"give a number from {least:,} to {most:,}")
        return value

    def option(self, name: str, kind: type[E]) -> E:
        if (value := self.parsed(name, kind, f"one of {', '.join(kind)}")) is None:
            raise FieldError(name, "choose one")
        return value

    @property
    def batch(self) -> str:
        """The name under which this form's files are uploaded. It stays the same when the form is shown again."""
        if not re.fullmatch("[0-9a-f]{16}", self.text("batch")):
            self.form["batch"] = secrets.token_hex(8)
        return self.text("batch")

    def uploaded(self, name: str) -> Path | None:
        """Return the file that a field names."""
        if not (file := self.text(name)):
            return None
        if not (path := uploads.place_for(self.upload_folder(self.batch), file)).is_file():
            raise FieldError(name, "the file did not arrive; choose it again")
        return path

    def upload_folder(self, batch: str) -> Path:
        return uploads.batch_folder(self.site, self.operator.name, batch)

    @contextmanager
    def errors_shown(self) -> Iterator[None]:
        """Let a page that only asks a question show a mistake in it, as a form would."""
        try:
            yield
        except BadgegateError as error:
            self.errors[error.name if isinstance(error, FieldError) else ""] = wording.of_error(error)

    def address(self, path: str = "", **changes: object) -> str:
        """Return this page's address, or another's, with the same query but for these changes."""
        query = {name: value for name, value in {**self.request.query_params, **changes}.items() if value}
        return f"{path or self.request.url.path}?{urlencode(query)}"

    def when(self, moment: float, trusted: bool = True) -> str:
        shown = wording.of_time(datetime.fromtimestamp(moment, self._zone), datetime.now(self._zone))
        return shown if trusted else f"{shown}?"

    @cached_property
    def _zone(self) -> tzinfo:
        return self.site.zone

    @cached_property
    def organisation(self) -> str:
        """The site's name, or nothing if site.toml has a mistake. The console must still be able to revoke a card."""
        with suppress(BadgegateError, OSError):
            return self.site.settings.organisation
        return ""

    def go_back(self, message: str = "") -> Redirect:
        """Go on to the page that the form names, which can only be one of the console's."""
        return self.done(self.text("next") if re.fullmatch(r"/\w[\w/.-]*", self.text("next")) else "/", message)

    def page(self, template: str, **values: object) -> Template:
        notice = self.request.session.pop("notice", None) if self.request.session else None
        context = {"visit": self, "notice": notice, **values}
        return Template(f"{template}.html", context=context, status_code=400 if self.errors else 200)

    def done(self, address: str, message: str = "", delivery: Delivery | None = None) -> Redirect:
        """Go on to another page, which says what has been done and which doors have it."""
        if message:
            doors, complete = wording.of_delivery(delivery) if delivery else ("", True)
            notice = {"text": message[:_LONGEST_NOTICE], "doors": doors[:_LONGEST_NOTICE], "complete": complete}
            self.request.session["notice"] = notice
        return Redirect(address, status_code=303)

    def start(self, title: str, role: Role, work: Callable[[Site, Job], Outcome]) -> Redirect:
        """Start a long job, and go on to its page."""
        site = self.site
        job = self.console.office.jobs.start(title, self.operator.name, role, lambda job: work(site, job))
        return self.done(f"/jobs/{job.number}")

    def sign_in(self, operator: Operator) -> None:
        self.request.set_session({"name": operator.name, "stamp": operator.stamp})
