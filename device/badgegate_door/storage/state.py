"""What a door must never forget: its latest bundles, every cut-off that it has seen, the time, and wrong PINs.

It is kept apart from the log, so that each survives damage to the other.
"""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from typing import Annotated

import msgspec
from msgspec import Meta

from badgegate.formats.bundle import Bundle
from badgegate.formats.credential import Word
from badgegate.formats.cutoffs import Cutoffs
from badgegate.formats.events import Kind
from badgegate_door.control.facts import Cutoff, DoorState, Fact, KnownTime, LostEvents, WrongPins
from badgegate_door.storage.event_log import read_log
from badgegate_host import database
from badgegate_host.folder import DoorFolder

_SCHEMA = [
    [
        "CREATE TABLE bundle (sequence INTEGER NOT NULL)",
        "INSERT INTO bundle VALUES (0)",
        "CREATE TABLE lost_events (count INTEGER NOT NULL)",
        "INSERT INTO lost_events VALUES (0)",
        "CREATE TABLE cutoffs (holder INTEGER PRIMARY KEY, cutoff INTEGER NOT NULL)",
        "CREATE TABLE wrong_pins (holder INTEGER PRIMARY KEY, count INTEGER NOT NULL, locked INTEGER NOT NULL)",
    ],
    [
        "CREATE TABLE held (id INTEGER PRIMARY KEY)",
        "INSERT INTO held SELECT sequence FROM bundle WHERE sequence",
        "DROP TABLE bundle",
        "CREATE TABLE clock (time REAL NOT NULL)",
        "INSERT INTO clock VALUES (0)",
    ],
]
_Pair = tuple[Word, Word]
_Tries = tuple[Word, Word, Word]


def recall(folder: DoorFolder) -> DoorState:
    """Return the door's state, and write nothing. Without a sound file, the cut-offs are taken from the log."""
    return _intact(folder) or DoorState(cutoffs=_cutoffs_in_log(folder))


def repair(folder: DoorFolder) -> DoorState:
    """Return the door's state, after replacing a missing or damaged file with what the log knows.

    The bundle in force supplies the rest.
    """
    found = _intact(folder)
    if found and found.held:
        return found
    if not found:
        logging.getLogger(__name__).warning("%s was damaged; it is rebuilt from the log.", folder.state_file)
        database.set_aside(folder.state_file)
    # Until a bundle is remembered this is done every time, so that a repair which was cut short is finished.
    with remembering(folder) as db:
        _keep_cutoffs(db, _cutoffs_in_log(folder).pairs())
        return _read(db)


@contextmanager
def remembering(folder: DoorFolder) -> Iterator[sqlite3.Connection]:
    """Open a transaction on the state, which is also the lock under which a bundle is swapped."""
    with closing(database.connect(folder.state_file, _SCHEMA)) as db:
        # The journal keeps its place on the disk, so that a wrong PIN can still be counted when the disk is full.
        db.execute("PRAGMA journal_mode = PERSIST")
        with database.transaction(db):
            yield db


def lost_events(folder: DoorFolder) -> int:
    if (db := database.connect_to_read(folder.state_file, _SCHEMA)) is None:
        return 0
    with closing(db):
        return int(db.execute("SELECT total(count) FROM lost_events WHERE count BETWEEN 0 AND 1e9").fetchone()[0])


def held_ids(db: sqlite3.Connection) -> frozenset[int]:
    query = "SELECT id FROM held" if database.schema_version(db) > 1 else "SELECT sequence FROM bundle WHERE sequence"
    return frozenset(msgspec.convert([each for (each,) in db.execute(query)], list[int]))


def remember(db: sqlite3.Connection, fact: Fact) -> None:
    match fact:
        case Bundle():
            _keep_bundle(db, fact)
        case Cutoff():
            _keep_cutoffs(db, [(fact.holder, fact.issued)])
        case KnownTime():
            db.execute("UPDATE clock SET time = ?", [fact.time])
        case LostEvents():
            db.execute("UPDATE lost_events SET count = ?", [fact.count])
        case WrongPins(count=0):
            db.execute("DELETE FROM wrong_pins WHERE holder = ?", [fact.holder])
        case WrongPins():
            db.execute("REPLACE INTO wrong_pins VALUES (?, ?, ?)", [fact.holder, fact.count, fact.locked])


def _keep_bundle(db: sqlite3.Connection, bundle: Bundle) -> None:
    """Remember a bundle's id in place of those that it follows.

    An old bundle's id may be added beside a later one's, which does no harm: whatever follows the later follows it too.
    """
    if bundle.id not in (held := held_ids(db)):
        db.executemany("DELETE FROM held WHERE id = ?", [[each] for each in held if bundle.follows(each)])
        db.execute("INSERT INTO held VALUES (?)", [bundle.id])
        _keep_cutoffs(db, bundle.cutoffs().pairs())


def _intact(folder: DoorFolder) -> DoorState | None:
    try:
        if (db := database.connect_to_read(folder.state_file, _SCHEMA)) is None:
            # Empty, if it is there at all: another process may be making it at this moment.
            return DoorState(cutoffs=_cutoffs_in_log(folder))
        with closing(db):
            return _read(db) if db.execute("PRAGMA quick_check").fetchone() == ("ok",) else None
    except msgspec.ValidationError:
        return None
    except sqlite3.Error as error:
        if not database.is_damage(error):
            raise
        return None


def _read(db: sqlite3.Connection) -> DoorState:
    """Read the state and validate it, since SQLite has no checksums and a garbled row may hold anything."""
    has_clock = database.schema_version(db) > 1
    query = "SELECT time, count FROM clock, lost_events" if has_clock else "SELECT 0, count FROM lost_events"
    time, _ = msgspec.convert(db.execute(query).fetchone(), tuple[Annotated[float, Meta(ge=0, lt=2**34)], Word])
    rows = db.execute("SELECT holder, cutoff FROM cutoffs ORDER BY holder")
    pages = (msgspec.convert(page, list[_Pair]) for page in iter(lambda: rows.fetchmany(1000), []))
    cutoffs = Cutoffs(chain.from_iterable(pages))
    tries = msgspec.convert(db.execute("SELECT holder, count, locked FROM wrong_pins").fetchall(), list[_Tries])
    wrong_pins = [WrongPins(holder, count, bool(locked)) for holder, count, locked in tries]
    return DoorState(held_ids(db), cutoffs, wrong_pins, time)


def _keep_cutoffs(db: sqlite3.Connection, cutoffs: Iterable[tuple[int, int]]) -> None:
    db.executemany(
        "INSERT INTO cutoffs VALUES (?, ?) ON CONFLICT DO UPDATE SET cutoff = max(cutoff, excluded.cutoff)",
        cutoffs,
    )


def _cutoffs_in_log(folder: DoorFolder) -> Cutoffs:
    cutoffs: dict[int, int] = {}
    with suppress(sqlite3.Error):  # Whatever can be read is better than nothing.
        for event in read_log(folder.log_file):
            if event.kind in (Kind.GRANTED, Kind.VERIFIED) and event.holder is not None and event.issued:
                cutoffs[event.holder] = max(event.issued, cutoffs.get(event.holder, 0))
    return Cutoffs(sorted(cutoffs.items()))
