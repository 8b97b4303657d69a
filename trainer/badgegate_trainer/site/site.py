"""An open site."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from badgegate.errors import SiteError
from badgegate_door import database, files
from badgegate_door.folder import DoorFolder
from badgegate_trainer.site.policy_file import PolicyFile
from badgegate_trainer.site.schema import SCHEMA
from badgegate_trainer.site.settings import Settings
from badgegate_trainer.site.vault import Vault

REGISTRY, SETTINGS, POLICY, DOORS, CARDS, PRINTS = "registry.db", "site.toml", "policy.toml", "doors", "cards", "print"


def _no_passphrase() -> str:
    raise SiteError("the site's signing keys need their passphrase")


class Site:
    def __init__(self, path: Path, db: sqlite3.Connection, ask_passphrase: Callable[[], str] = _no_passphrase) -> None:
        self.path, self.db, self._ask_passphrase = path, db, ask_passphrase
        self.clock: Callable[[], float] = time.time
        self.passphrase: str | None = None
        self._opened: tuple[bytes, Vault] | None = None

    @classmethod
    def open(cls, path: Path, ask_passphrase: Callable[[], str] = _no_passphrase) -> Self:
        registry = path / REGISTRY
        if not registry.is_file() or not registry.stat().st_size:
            raise SiteError(f"{path} is not a site: it has no {REGISTRY}. Make one with `badgegate init`")
        site = cls(path, database.connect(registry, SCHEMA), ask_passphrase)
        if not site.value("SELECT count(*) FROM generations"):
            site.db.close()
            raise SiteError(f"`badgegate init` was interrupted; delete the folder {path}, and run it again")
        return site

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(query, parameters).fetchone()
        return row[0] if row else None

    @cached_property
    def settings(self) -> Settings:
        return files.parse_toml(files.read_text(self.path / SETTINGS), Settings, self.path / SETTINGS)

    @property
    def logo(self) -> Path | None:
        return self.path / self.settings.logo.replace("\\", "/") if self.settings.logo else None

    @cached_property
    def policy(self) -> PolicyFile:
        return files.parse_toml(files.read_text(self.path / POLICY), PolicyFile, self.path / POLICY)

    @property
    def vault(self) -> Vault:
        """Asks for the passphrase, if there is one, the first time."""
        stored, locked = self.db.execute("SELECT vault, locked FROM site").fetchone()
        if self._opened is None or self._opened[0] != stored:
            self.passphrase = (self.passphrase or self._ask_passphrase()) if locked else None
            self._opened = stored, Vault.open(stored, self.passphrase)
        return self._opened[1]

    def keep(self, vault: Vault) -> None:
        """Stores the signing keys, under `passphrase` if that is set."""
        self._opened = vault.seal(self.passphrase), vault
        self.db.execute("UPDATE site SET vault = ?, locked = ?", [self._opened[0], self.passphrase is not None])

    @property
    def next_sequence(self) -> int:
        """Every bundle with this sequence number or a higher one will carry what is being changed now."""
        return int(self.value("SELECT sequence + 1 FROM site"))

    def door_folder(self, name: str) -> DoorFolder:
        return DoorFolder(self.path / DOORS / name)

    def now(self) -> int:
        return int(self.clock())

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, ZoneInfo(self.policy.timezone))

    def today(self) -> date:
        return self.local(self.clock()).date()

    def midnight(self, day: date, days_later: int = 0) -> int:
        """When a day starts at the site."""
        if not 1971 <= day.year <= 2100:
            raise SiteError(f"{day} is out of range: give a year up to 2100")
        start = datetime.combine(day + timedelta(days_later), datetime.min.time(), ZoneInfo(self.policy.timezone))
        return int(start.timestamp())


def check_vacant(path: Path) -> None:
    """Other files may be in the folder, but nothing that a site would write over."""
    if path.exists() and not path.is_dir():
        raise SiteError(f"{path} is a file; name a folder for the site")
    if taken := [name for name in (REGISTRY, SETTINGS, POLICY, DOORS, CARDS, PRINTS) if (path / name).exists()]:
        raise SiteError(f"{path} holds {taken[0]} already, and a site is never overwritten; name a new folder")
