"""The event log: bounded, numbered without gaps unless events were lost, and free of names and pictures."""

import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import astuple, replace

from badgegate.faults import DoorFault
from badgegate.formats.events import Event, Kind
from badgegate_host import database

CAPACITY = 200_000
"""This holds about two months of a door that a thousand people pass each day, in under 15 MB."""

_SCHEMA = [
    [
        """CREATE TABLE events (kind TEXT NOT NULL, time REAL NOT NULL, clock_trusted INTEGER NOT NULL,
           number INTEGER PRIMARY KEY, holder INTEGER, issued INTEGER, reason TEXT, distance REAL, detail TEXT)""",
        "CREATE TABLE identity (name TEXT NOT NULL)",
    ],
    ["ALTER TABLE events ADD COLUMN code TEXT"],
]
_COLUMNS = ", ".join(Event.__struct_fields__)
"""Every query names these, so that a garbled name in the file counts as damage."""
_NUMBER = Event.__struct_fields__.index("number")


class LogWriter:
    """This appends to the log, and replaces one that is damaged. It belongs to one thread."""

    def __init__(self, path: Path, capacity: int = CAPACITY) -> None:
        self._path, self._capacity = path, capacity
        self._db: sqlite3.Connection | None = None
        self.lost = 0
        """The next event is to skip this many numbers."""

    def append(self, events: Sequence[Event]) -> list[Event]:
        """Store events, and return them with their numbers. Raises sqlite3.Error or OSError."""
        try:
            return self._append_or_restart(events)
        except (sqlite3.Error, OSError):
            self.lost += len(events)
            self.close()
            raise

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _append_or_restart(self, events: Sequence[Event]) -> list[Event]:
        try:
            return self._append(events)
        except sqlite3.Error as error:
            if not database.is_damage(error):
                raise
        self.close()
        database.set_aside(self._path)
        fault = DoorFault.LOG_DAMAGED
        notice = Event(Kind.FAULT, events[0].time, events[0].clock_trusted, detail=fault.message, code=fault)
        return self._append([notice, *events])

    def _append(self, events: Sequence[Event]) -> list[Event]:
        if self._db is None:
            self._db = database.connect(self._path, _SCHEMA)
            _check(self._db)
        db = self._db
        with database.transaction(db):
            last = db.execute("SELECT max(number) FROM events").fetchone()[0] or 0
            if not last:
                db.execute("INSERT INTO identity VALUES (?)", [secrets.token_hex(8)])
            numbered = [replace(event, number=number) for number, event in enumerate(events, last + self.lost + 1)]
            db.executemany(
                f"INSERT INTO events ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", map(astuple, numbered)
            )
            db.execute("DELETE FROM events WHERE number <= ?", [numbered[-1].number - self._capacity])
        self.lost = 0
        return numbered


def read_log(path: Path, after: int = 0, most: int = CAPACITY) -> Iterator[Event]:
    """Yield events, oldest first. They are read a page at a time, so that a slow reader never holds up the door."""
    if (db := database.connect_to_read(path, _SCHEMA)) is None:
        return
    with closing(db):
        db.text_factory = lambda data: data.decode(errors="replace")
        columns = _COLUMNS if database.schema_version(db) > 1 else _COLUMNS.removesuffix(", code")
        query = f"SELECT {columns} FROM events WHERE number > ? ORDER BY number LIMIT ?"
        while rows := db.execute(query, [after, min(most, 2000)]).fetchall():
            for row in rows:
                with suppress(msgspec.ValidationError):  # A garbled row shows as a gap.
                    yield msgspec.convert(row, Event, strict=False).with_code()
            after, most = rows[-1][_NUMBER], most - len(rows)


def log_name(path: Path) -> str:
    return str(_value(path, "SELECT max(name) FROM identity") or "")


def last_number(path: Path) -> int:
    return int(_value(path, "SELECT max(number) FROM events") or 0)


def _value(path: Path, query: str) -> str | int | None:
    if (db := database.connect_to_read(path, _SCHEMA)) is None:
        return None
    with closing(db):
        value: str | int | None = db.execute(query).fetchone()[0]
        return value


def _check(db: sqlite3.Connection) -> None:
    """Read the whole log, since appending touches only the last pages and would not notice damage elsewhere."""
    db.execute("SELECT count(detail), (SELECT name FROM identity) FROM events").fetchone()
