"""The disk's thread. A disk that is full, slow or broken loses records, and never holds up the lock."""

import logging
import queue
import sqlite3
from collections.abc import Callable, Sequence

from badgegate.bundle import Bundle
from badgegate.errors import FormatError
from badgegate.events import Event
from badgegate_door import memory
from badgegate_door.folder import DoorFolder
from badgegate_door.log import LogWriter
from badgegate_door.memory import Cutoff, WrongPins

Fact = Bundle | Cutoff | WrongPins
Listener = Callable[[Event], None]
"""Hears of each event once it is on the disk. One that could not be stored has the number 0."""

_DISK_ERRORS = (sqlite3.Error, OSError, FormatError)


class Recorder:
    def __init__(self, folder: DoorFolder, listeners: Sequence[Listener]) -> None:
        self._folder, self._listeners = folder, listeners
        self._queue: queue.SimpleQueue[Event | Fact | None] = queue.SimpleQueue()
        self._log = LogWriter(folder.log_file)
        self._unsaved: dict[tuple[type, int], Fact] = {}
        self._failing = False

    def add(self, item: Event | Fact) -> None:
        self._queue.put(item)

    def finish(self) -> None:
        self._queue.put(None)

    def run(self) -> None:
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
        """What cannot be written now is tried again with the next batch."""
        for fact in facts:
            self._unsaved[type(fact), fact.sequence if isinstance(fact, Bundle) else fact.holder] = fact
        if not self._unsaved:
            return
        try:
            with memory.remembering(self._folder) as db:
                for fact in self._unsaved.values():
                    memory.remember(db, fact)
            self._unsaved.clear()
        except _DISK_ERRORS as error:
            self._complain(error)

    def _store(self, events: list[Event]) -> list[Event]:
        try:
            if events:
                events = self._log.append(events)
                self._failing = bool(self._unsaved)
        except _DISK_ERRORS as error:
            self._complain(error)
        return events

    def _complain(self, error: Exception) -> None:
        if not self._failing:
            logging.getLogger(__name__).error("Cannot write in %s (%s). The door works on.", self._folder.path, error)
        self._failing = True
