"""SQLite files with a schema version, as the door and the site both keep them."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from badgegate.errors import ErrorCode, FormatError
from badgegate_host.files import give_to_owner_of_folder

DatabaseError = sqlite3.Error
Schema = Sequence[Sequence[str]]
"""For each version, a schema lists the statements that lead to it from the one before."""

_BUSY_TIMEOUT_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
"""The last two are how a garbled table's name, or a garbled row's number, shows."""
_MOST_VERSIONS = 100


def connect(path: Path, schema: Schema) -> sqlite3.Connection:
    """Open a database for writing. It is created, private to its owner, or brought up to date."""
    if not path.exists():
        path.touch(0o600)
        give_to_owner_of_folder(path)
    db = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None)
    try:
        version = _checked_version(db, path, schema)
        db.execute("PRAGMA synchronous = EXTRA")
        db.execute("PRAGMA secure_delete = ON")
        if version < len(schema):
            with transaction(db):
                for statements in schema[_checked_version(db, path, schema) :]:
                    for statement in statements:
                        db.execute(statement)
                db.execute(f"PRAGMA user_version = {len(schema)}")
    except BaseException:
        db.close()
        raise
    return db


def connect_to_read(path: Path, schema: Schema) -> sqlite3.Connection | None:
    """Open a database without creating or upgrading it, or return None if nothing has been stored yet."""
    if not path.exists():
        return None
    # Not mode=ro: after a crash, only a connection that may write can roll the journal back and read.
    db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=_BUSY_TIMEOUT_SECONDS)
    if _checked_version(db, path, schema):
        return db
    db.close()
    return None


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Commit the block whole or not at all, with one writer at a time. Inside another transaction, join that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def schema_version(db: sqlite3.Connection) -> int:
    """Return the version of the schema in the file. A reader upgrades nothing, so it may meet an old one."""
    version: int = db.execute("SELECT * FROM pragma_user_version").fetchone()[0]
    return version


def is_damage(error: sqlite3.Error) -> bool:
    """Return whether an error means a damaged file, and not something that passes, such as a full disk or a lock.

    An error without a code is about what was read.
    """
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE


def set_aside(path: Path) -> None:
    """Rename a damaged database, so that the latest one is kept for whoever wants to salvage it."""
    path.replace(path.with_name(f"{path.name}.damaged"))
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)


def _checked_version(db: sqlite3.Connection, path: Path, schema: Schema) -> int:
    try:
        version = schema_version(db)
    except UnicodeDecodeError as error:  # SQLite's message quotes the garbled schema.
        raise sqlite3.DatabaseError("its schema is garbled") from error
    if not 0 <= version <= _MOST_VERSIONS:
        raise sqlite3.DatabaseError("its header is garbled")
    if version > len(schema):
        raise FormatError(
            f"{path} was written by a later Badgegate (schema {version}); update Badgegate", ErrorCode.NEWER_FORMAT
        )
    return version
