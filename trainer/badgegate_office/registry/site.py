"""An open site, which any number of threads may share."""

import copy
import getpass
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from datetime import date, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from badgegate.errors import ErrorCode, SiteError
from badgegate_host import database, files
from badgegate_host.folder import DoorFolder
from badgegate_host.toml_files import parse_toml
from badgegate_office.config.calendar import DAY_SECONDS, check_year
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.config.settings import Settings
from badgegate_office.registry.schema import SCHEMA
from badgegate_office.registry.vault import Keyring, Vault

REGISTRY, SETTINGS, POLICY, DOORS, CARDS, PRINTS = "registry.db", "site.toml", "policy.toml", "doors", "cards", "print"
FACE_DETECTOR, UPLOADS = "face-detector.onnx", "uploads"
DOUBTFUL_SECONDS = 180 * DAY_SECONDS
"""A clock further than this from the site's last change is not believed until a person or a door bears it out."""


class Site:
    """A site's folder and its registry.

    with Site.open(Path("school")) as site:
        people.revoke(site.acting_as("amara"), "0007")
    """

    def __init__(self, path: Path, ask_passphrase: Callable[[], str] | None = None) -> None:
        self.path, self.keyring, self.author = path, Keyring(ask_passphrase), _login_name()
        self.clock: Callable[[], float] = time.time
        self._thread = threading.local()

    @classmethod
    def open(cls, path: Path, ask_passphrase: Callable[[], str] | None = None) -> Self:
        """Open a site. `ask_passphrase` is called the first time that locked signing keys are needed."""
        registry = path / REGISTRY
        if not registry.is_file() or not registry.stat().st_size:
            raise SiteError(f"{path} is not a site: it has no {REGISTRY}", ErrorCode.NOT_A_SITE)
        site = cls(path, ask_passphrase)
        if not site.value("SELECT count(*) FROM generations"):
            site.close()
            raise SiteError(f"the making of {path} was interrupted", ErrorCode.UNFINISHED_SITE)
        if not site.has_policy():
            from badgegate_office.registry.upgrade import adopt_policy  # That needs the modules that need this one.

            adopt_policy(site)
        return site

    def acting_as(self, author: str) -> Self:
        """Return a view of this site whose changes are recorded under another name."""
        view = copy.copy(self)
        view.author = author
        return view

    @property
    def db(self) -> sqlite3.Connection:
        """The calling thread's own connection, which ends with the thread or with `close`."""
        if (db := getattr(self._thread, "db", None)) is None:
            db = self._thread.db = database.connect(self.path / REGISTRY, SCHEMA)
        return db

    def close(self) -> None:
        if db := vars(self._thread).pop("db", None):
            db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    def value(self, query: str, *parameters: object) -> Any:
        """Return the first column of the first row, or None."""
        row = self.db.execute(query, parameters).fetchone()
        return row[0] if row else None

    def assign(self, table: str, columns: Mapping[str, object], condition: str = "1", *parameters: object) -> None:
        """Set these columns in the rows that meet a condition."""
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.db.execute(f"UPDATE {table} SET {assignments} WHERE {condition}", [*columns.values(), *parameters])

    @property
    def settings(self) -> Settings:
        """The contents of site.toml as it is now."""
        return parse_toml(files.read_text(self.path / SETTINGS), Settings, self.path / SETTINGS)

    @property
    def logo(self) -> Path | None:
        return self.settings.logo_in(self.path)

    @property
    def face_detector(self) -> Path | None:
        """The model that finds faces in photos, if the site has been given one."""
        return path if (path := self.path / FACE_DETECTOR).exists() else None

    @property
    def policy(self) -> PolicyFile:
        """The applied policy."""
        return parse_policy(self.value("SELECT text FROM policies ORDER BY number"))

    def has_policy(self) -> bool:
        return bool(self.value("SELECT count(*) FROM policies"))

    @property
    def vault(self) -> Vault:
        """The signing keys. If they have a passphrase, it is asked for the first time."""
        return self.keyring.open(*self._sealed_vault())

    @property
    def is_locked(self) -> bool:
        """Whether the signing keys wait for their passphrase."""
        sealed, locked = self._sealed_vault()
        return locked and not self.keyring.has_opened(sealed)

    def require_keys(self) -> None:
        """Ask for the passphrase now, if there is one, and not later while a lock is held or a job is running."""
        _ = self.vault

    def unlock(self, passphrase: str) -> None:
        if self.is_locked:
            self.keyring.unlock(self._sealed_vault()[0], passphrase)

    def _sealed_vault(self) -> tuple[bytes, bool]:
        sealed, locked = self.db.execute("SELECT vault, locked FROM site").fetchone()
        return sealed, bool(locked)

    def store_vault(self, vault: Vault, passphrase: str | None) -> None:
        sealed = self.keyring.seal(vault, passphrase)
        self.db.execute("UPDATE site SET vault = ?, locked = ?", [sealed, passphrase is not None])

    def door_folder(self, name: str) -> DoorFolder:
        return DoorFolder(self.path / DOORS / name)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.policy.timezone)

    def now(self) -> int:
        return int(self.clock())

    @property
    def last_change(self) -> int:
        """The time of the last change that was made under a clock that could be believed."""
        return int(self.value("SELECT last_change FROM site"))

    def clock_is_doubtful(self) -> bool:
        return abs(self.now() - self.last_change) > DOUBTFUL_SECONDS

    def trusted_now(self) -> int:
        """Return the time, or that of the last change while the clock is in doubt."""
        return self.last_change if self.clock_is_doubtful() else self.now()

    def signing_time(self) -> int:
        """Return the date for a bundle. An early one does no harm, and a late one would expire cards."""
        return max(min(self.now(), self.trusted_now()), 0)

    def require_clock(self) -> None:
        """Refuse work that depends on the date while the clock is in doubt."""
        if self.clock_is_doubtful():
            raise SiteError(f"{self.describe_clock()}, so the clock may be wrong", ErrorCode.DOUBTFUL_CLOCK)

    def describe_clock(self) -> str:
        last = self.local(self.last_change)
        return f"this computer says that it is {self.today()}, and the site was last changed on {last:%Y-%m-%d}"

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)

    def today(self) -> date:
        return self.local(self.clock()).date()

    def midnight(self, day: date, days_later: int = 0) -> int:
        """Return the time at which a day starts at the site."""
        return int(
            datetime.combine(check_year(day) + timedelta(days_later), datetime.min.time(), self.zone).timestamp()
        )


@lru_cache(maxsize=8)
def parse_policy(text: str, source: Path | str = POLICY) -> PolicyFile:
    return parse_toml(text, PolicyFile, source)


def check_vacant(path: Path) -> None:
    """Refuse a folder that holds anything that a site would write over. Other files may be there."""
    if path.exists() and not path.is_dir():
        raise SiteError(f"{path} is a file; name a folder for the site")
    if taken := [name for name in (REGISTRY, SETTINGS, POLICY, DOORS, CARDS, PRINTS) if (path / name).exists()]:
        raise SiteError(f"{path} holds {taken[0]} already, and a site is never overwritten; name a new folder")


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # An account may have no name, as in a container.
        return "unknown"
