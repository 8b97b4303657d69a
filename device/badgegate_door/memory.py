"""What a door must never forget: its highest sequence number, every cut-off that it has seen, and wrong PINs.

It is kept apart from the log, so that each survives damage to the other.
"""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from badgegate.bundle import Bundle
from badgegate.events import Kind
from badgegate_door import database
from badgegate_door.folder import DoorFolder
from badgegate_door.log import read_log

_SCHEMA = [
    [
        "CREATE TABLE bundle (sequence INTEGER NOT NULL)",
        "INSERT INTO bundle VALUES (0)",
        "CREATE TABLE cutoffs (holder INTEGER PRIMARY KEY, cutoff INTEGER NOT NULL)",
        "CREATE TABLE wrong_pins (holder INTEGER PRIMARY KEY, count INTEGER NOT NULL, locked INTEGER NOT NULL)",
    ]
]


@dataclass(frozen=True)
class Cutoff:
    holder: int
    issued: int


@dataclass(frozen=True)
class WrongPins:
    holder: int
    count: int
    locked: bool


@dataclass
class Memory:
    sequence: int = 0
    cutoffs: dict[int, int] = field(default_factory=dict)
    wrong_pins: list[WrongPins] = field(default_factory=list)


def recall(folder: DoorFolder) -> Memory:
    """Writes nothing. If the file is damaged, the cut-offs that came from cards are taken from the log."""
    try:
        if (db := database.connect_to_read(folder.memory_file, _SCHEMA)) is None:
            return Memory()
        with closing(db):
            return _read(db)
    except sqlite3.Error as error:
        if not database.is_damage(error):
            raise
        return Memory(cutoffs=_cutoffs_in_log(folder))


def repair(folder: DoorFolder) -> None:
    """Replaces a damaged file with what the log knows. The bundle in force supplies the rest."""
    try:
        with closing(database.connect(folder.memory_file, _SCHEMA)) as db:
            if db.execute("PRAGMA quick_check").fetchone() == ("ok",):
                return
    except sqlite3.Error as error:
        if not database.is_damage(error):
            raise
    logging.getLogger(__name__).warning("%s was damaged; it is rebuilt from the log.", folder.memory_file)
    database.set_aside(folder.memory_file)
    with remembering(folder) as db:
        _keep_cutoffs(db, _cutoffs_in_log(folder).items())


@contextmanager
def remembering(folder: DoorFolder) -> Iterator[sqlite3.Connection]:
    """A transaction, which is also the lock under which a bundle is swapped."""
    with closing(database.connect(folder.memory_file, _SCHEMA)) as db, database.transaction(db):
        yield db


def highest_sequence(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT sequence FROM bundle").fetchone()[0])


def remember(db: sqlite3.Connection, fact: Bundle | Cutoff | WrongPins, previous: Bundle | None = None) -> None:
    """`previous` is the bundle that a new one replaces."""
    match fact:
        case Bundle() if fact.sequence > highest_sequence(db):
            db.execute("UPDATE bundle SET sequence = ?", [fact.sequence])
            _keep_cutoffs(db, fact.cutoffs(previous).items())
        case Cutoff():
            _keep_cutoffs(db, [(fact.holder, fact.issued)])
        case WrongPins(count=0):
            db.execute("DELETE FROM wrong_pins WHERE holder = ?", [fact.holder])
        case WrongPins():
            db.execute("REPLACE INTO wrong_pins VALUES (?, ?, ?)", [fact.holder, fact.count, fact.locked])


def _read(db: sqlite3.Connection) -> Memory:
    wrong_pins = [
        WrongPins(holder, count, bool(locked)) for holder, count, locked in db.execute("SELECT * FROM wrong_pins")
    ]
    return Memory(highest_sequence(db), dict(db.execute("SELECT * FROM cutoffs")), wrong_pins)


def _keep_cutoffs(db: sqlite3.Connection, cutoffs: Iterable[tuple[int, int]]) -> None:
    db.executemany(
        "INSERT INTO cutoffs VALUES (?, ?) ON CONFLICT DO UPDATE SET cutoff = max(cutoff, excluded.cutoff)",
        cutoffs,
    )


def _cutoffs_in_log(folder: DoorFolder) -> dict[int, int]:
    cutoffs: dict[int, int] = {}
    with suppress(sqlite3.Error):  # Whatever can be read is better than nothing.
        for event in read_log(folder.log_file):
            if event.kind is Kind.GRANTED and event.holder and event.issued:
                cutoffs[event.holder] = max(event.issued, cutoffs.get(event.holder, 0))
    return cutoffs
