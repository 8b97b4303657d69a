"""The disk's thread. A disk that is full, slow or broken loses records, and never holds up the lock."""

import logging
import queue
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress

from badgegate.formats.bundle import Bundle
from badgegate.formats.events import Event
from badgegate_door.control.facts import Cutoff, Fact, LostEvents, WrongPins
from badgegate_door.storage import state
from badgegate_door.storage.bundles import not_followed
from badgegate_door.storage.event_log import LogWriter
from badgegate_host import database
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import EXPECTED_ERRORS

Listener = Callable[[Event], None]
"""A listener hears of each event once it is on the disk. An event that could not be stored has the number 0.

It is called on the disk's thread, so it must not wait.
"""


class EventWriter:
    """This stores events and facts in batches, and then passes the events to the listeners."""

    def __init__(self, folder: DoorFolder, listeners: Sequence[Listener]) -> None:
        self._folder, self._listeners = folder, listeners
        self._queue: queue.SimpleQueue[Event | Fact | None] = queue.SimpleQueue()
        self._log = LogWriter(folder.log_file)
        self._unsaved: dict[tuple[type, int], Fact] = {}
        self._bundles: list[Bundle] = []
        self.failing = False

    def add(self, item: Event | Fact) -> None:
        self._queue.put(item)

    def finish(self) -> None:
        self._queue.put(None)

    def run(self) -> None:
        with suppress(*EXPECTED_ERRORS):
            self._log.lost = state.lost_events(self._folder)
        batch: list[Event | Fact | None] = []
        while None not in batch:
            batch = [self._queue.get()]
            batch += [self._queue.get() for _ in range(self._queue.qsize())]
            self._remember([item for item in batch if isinstance(item, Fact)])
            for event in self._store([item for item in batch if isinstance(item, Event)]):
                for listener in self._listeners:
                    listener(event)
        self._log.close()

    def _remember(self, facts: list[Fact]) -> None:
        """Save facts. Any that cannot be written now are tried again with the next batch."""
        for fact in facts:
            if isinstance(fact, Bundle):
                self._bundles = [*not_followed(self._bundles, [fact]), fact]
            self._unsaved[_subject(fact)] = fact
        try:
            if self._unsaved:
                self._save_or_repair()
        except EXPECTED_ERRORS as error:
            self._log_failure(error)

    def _save_or_repair(self) -> None:
        try:
            self._save()
        except sqlite3.Error as error:
            if not database.is_damage(error):
                raise
            state.repair(self._folder)
            self._unsaved |= {_subject(each): each for each in self._bundles}
            self._save()

    def _save(self) -> None:
        """Save each fact in its own transaction, since on a full disk the journal has room for no more."""
        for subject, fact in list(self._unsaved.items()):
            with state.remembering(self._folder) as db:
                state.remember(db, fact)
            del self._unsaved[subject]

    def _store(self, events: list[Event]) -> list[Event]:
        lost = self._log.lost
        try:
            if events:
                events = self._log.append(events)
                self.failing = bool(self._unsaved)
        except EXPECTED_ERRORS as error:
            self._log_failure(error)
        if self._log.lost != lost:
            self._remember([LostEvents(self._log.lost)])
        return events

    def _log_failure(self, error: Exception) -> None:
        if not self.failing:
            logging.getLogger(__name__).error("Cannot write in %s (%s). The door works on.", self._folder.path, error)
        self.failing = True


def _subject(fact: Fact) -> tuple[type, int]:
    """Return what a fact is about. A later fact about the same thing replaces it."""
    if isinstance(fact, Bundle):
        return Bundle, fact.id
    return type(fact), fact.holder if isinstance(fact, Cutoff | WrongPins) else 0
