"""A copy of the registry as it is at one moment, made while other commands go on changing it.

No change can be committed while the registry is being read, and SQLite's own backup starts again after every change.
So the portraits, which are nearly all of it, are copied a few at a time. One short read then takes the other tables,
and any portrait that has changed meanwhile.
"""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from badgegate_office.registry.site import REGISTRY, Site

_PREFIX = ".snapshot-"
_PORTRAITS_AT_ONCE = 200
_PATIENCE_SECONDS = 60
_VERSIONS = """SELECT holder, issued, length(jpeg)
    FROM live.portraits LEFT JOIN live.holders ON holders.number = holder WHERE holder > ? ORDER BY holder LIMIT ?"""
"""A portrait changes only along with its holder's latest card."""

_Versions = dict[int, tuple[int | None, int]]


@contextmanager
def snapshot(site: Site) -> Iterator[BinaryIO]:
    """Yield a copy of the registry's file. It lies in the site's folder, and is gone afterwards."""
    if os.name != "posix":
        for left_behind in site.path.glob(f"{_PREFIX}*"):
            with suppress(PermissionError):  # Another backup is still using it.
                left_behind.unlink()
    descriptor, name = tempfile.mkstemp(prefix=_PREFIX, dir=site.path)
    try:
        with os.fdopen(descriptor, "rb") as file:
            with closing(sqlite3.connect(name, timeout=_PATIENCE_SECONDS, isolation_level=None)) as db:
                db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
                if os.name == "posix":
                    Path(name).unlink()  # Without a name, the copy does not outlive even a process that is killed.
                db.execute("ATTACH ? AS live", [os.fsencode(site.path / REGISTRY)])
                _copy(db)
            yield file
    finally:
        Path(name).unlink(missing_ok=True)


def _copy(db: sqlite3.Connection) -> None:
    _create(db, "table", "index")
    copied: _Versions = {}
    while True:
        with _reading(db):
            if not (batch := _versions(db, next(reversed(copied), -1), _PORTRAITS_AT_ONCE)):
                break
            _copy_portraits(db, list(batch))
        copied |= batch
    with _reading(db):
        _catch_up(db, copied)
        _copy_other_tables(db)
    _create(db, "view", "trigger")


@contextmanager
def _reading(db: sqlite3.Connection) -> Iterator[None]:
    """Hold the registry still. This does not take its write lock."""
    db.execute("BEGIN")
    yield
    db.execute("COMMIT")


def _create(db: sqlite3.Connection, *kinds: str) -> None:
    query = "SELECT sql FROM live.sqlite_master WHERE type = ? AND name NOT GLOB 'sqlite_*' ORDER BY rowid"
    for kind in kinds:
        for (statement,) in db.execute(query, [kind]).fetchall():
            db.execute(statement)


def _versions(db: sqlite3.Connection, after: int = -1, most: int = -1) -> _Versions:
    return {holder: (issued, size) for holder, issued, size in db.execute(_VERSIONS, [after, most])}


def _copy_portraits(db: sqlite3.Connection, holders: list[int]) -> None:
    db.executemany("INSERT INTO main.portraits SELECT * FROM live.portraits WHERE holder = ?", zip(holders))


def _catch_up(db: sqlite3.Connection, copied: _Versions) -> None:
    now = _versions(db)
    changed = [holder for holder in copied.keys() | now.keys() if copied.get(holder) != now.get(holder)]
    db.executemany("DELETE FROM main.portraits WHERE holder = ?", zip(changed))
    _copy_portraits(db, changed)


def _copy_other_tables(db: sqlite3.Connection) -> None:
    """Copy whatever tables there are. The counters of AUTOINCREMENT go last, since copying rows moves them."""
    query = """SELECT name FROM main.sqlite_master WHERE type = 'table' AND name != 'portraits'
        ORDER BY name = 'sqlite_sequence'"""
    for (table,) in db.execute(query).fetchall():
        db.execute(f'DELETE FROM main."{table}"')
        db.execute(f'INSERT INTO main."{table}" SELECT * FROM live."{table}"')
    db.execute(f"PRAGMA main.user_version = {db.execute('PRAGMA live.user_version').fetchone()[0]}")
