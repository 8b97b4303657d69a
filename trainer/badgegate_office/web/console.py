"""What all requests to one console share."""

import secrets
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats import cose
from badgegate_office.operations import operators
from badgegate_office.operations.sites import create_site
from badgegate_office.registry import preferences
from badgegate_office.registry.site import REGISTRY, Site, check_vacant
from badgegate_office.service.office import Office
from badgegate_trainer.training import train


class Demonstration(Protocol):
    """Simulated doors, which the demo adds to the first page."""

    doors: list[str]
    cards: list[str]
    operator: str
    secret: str
    """The secret of the link that signs that operator in."""

    def show(self, door: str, card: str) -> None: ...


class Console:
    def __init__(self, path: Path, address: str) -> None:
        """Open the site. If there is none yet, start training its model while someone fills in the first form."""
        self.path, self.address, self._lock = path, address, threading.Lock()
        self.demonstration: Demonstration | None = None
        self._office: Office | None = None
        self._setup: tuple[str, Future[train.Training]] | None = None
        if (path / REGISTRY).exists():
            self._open(Site.open(path))
        else:
            check_vacant(path)
            self._setup = secrets.token_urlsafe(24), ThreadPoolExecutor(1).submit(train.train, cose.new_key())

    @property
    def is_set_up(self) -> bool:
        return self._office is not None

    @property
    def office(self) -> Office:
        if not self._office:
            raise SiteError(
                "the site has not been set up; open the link that the service printed", ErrorCode.NOT_A_SITE
            )
        return self._office

    @property
    def site(self) -> Site:
        return self.office.site

    def first_link(self) -> str | None:
        """Return a one-time link, if no administrator can sign in yet."""
        secret = self._setup[0] if self._setup else operators.first_link(self.site)
        return secret and self.link(secret)

    def link(self, secret: str) -> str:
        return f"{self.address}/join/{secret}"

    def is_setup_secret(self, secret: str) -> bool:
        return bool(self._setup and secrets.compare_digest(secret.encode(errors="replace"), self._setup[0].encode()))

    def set_up(self, secret: str, organisation: str, timezone: str) -> str:
        """Make the site, and return the secret with which its first administrator joins."""
        with self._lock:
            if not (self._setup and self.is_setup_secret(secret)):
                raise SiteError("this link has been used", ErrorCode.BAD_LINK)
            site = create_site(self.path, self._setup[1].result().trained, organisation, timezone=timezone)
            self._setup = None
            self._open(site)
            return operators.first_link(site) or ""

    def close(self) -> None:
        if self._office:
            self._office.stop()
            self.site.close()

    def _open(self, site: Site) -> None:
        preferences.update(site, address=self.address)
        self._office = Office(site)
        self._office.start()
