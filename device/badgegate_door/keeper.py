"""The thread for slow chores: keeping the newest bundle in force, serving USB sticks and watching the clock."""

import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path

from badgegate.errors import BadgegateError
from badgegate.events import Kind
from badgegate.verifier import Verifier
from badgegate_door.clock import Clock
from badgegate_door.folder import DoorFolder
from badgegate_door.messages import Input, Loaded, Notice, Signal
from badgegate_door.sticks import Sticks, exchange

_POLL_SECONDS = 0.25
_CLOCK_POLLS = 20


class Keeper:
    def __init__(self, folder: DoorFolder, mounts: Path, clock: Clock, post: Callable[[Input], None]) -> None:
        self._folder, self._sticks, self._clock, self._post = folder, Sticks(mounts), clock, post
        self._stamp: object = None
        self._sequence: int | None = None
        self.clock_trusted = clock.source() is not None

    def load(self) -> Loaded:
        self._stamp = self._read_stamp()
        loaded = Loaded(self._folder.key(), Verifier(self._folder.bundle()))
        self._sequence = loaded.verifier.bundle.sequence
        return loaded

    def run(self, stop: threading.Event) -> None:
        polls = 0
        while not stop.wait(_POLL_SECONDS):
            for stick in self._sticks.arrived():
                self._serve(stick)
            if self._read_stamp() != self._stamp:
                self._reload()
            if (polls := polls + 1) % _CLOCK_POLLS == 0:
                self.clock_trusted = self._clock.source() is not None

    def _serve(self, stick: Path) -> None:
        try:
            exchange(self._folder, stick)
        except (BadgegateError, OSError, sqlite3.Error) as error:
            self._post(Notice(Kind.BUNDLE_REFUSED, str(error)))
            self._post(Signal.STICK_FAILED)
        else:
            self._post(Signal.STICK_DONE)

    def _reload(self) -> None:
        """Whoever installs a bundle only replaces the file. If that cannot be used, the one in force stays."""
        in_force = self._sequence
        try:
            loaded = self.load()
        except (BadgegateError, OSError) as error:
            self._post(Notice(Kind.FAULT, str(error)))
            return
        if in_force is not None and loaded.verifier.bundle.sequence <= in_force:
            self._sequence = in_force
            return
        self._post(loaded)
        self._post(Notice(Kind.BUNDLE_INSTALLED, f"sequence {self._sequence}"))

    def _read_stamp(self) -> object:
        try:
            status = self._folder.bundle_file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
