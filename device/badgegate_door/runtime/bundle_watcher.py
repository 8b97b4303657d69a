"""The thread for slow chores: keeping the newest bundle in force, serving USB sticks and watching the clock."""

import threading
from collections.abc import Callable
from pathlib import Path

from badgegate.errors import BundleError
from badgegate.faults import DoorFault
from badgegate.formats.events import Kind
from badgegate.verifier import Verifier
from badgegate_door.control.messages import Input, Loaded, Notice, Signal
from badgegate_door.hardware.clock import Clock
from badgegate_door.storage import state
from badgegate_door.storage.bundles import load_rules
from badgegate_door.storage.usb import UsbMounts, exchange
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import EXPECTED_ERRORS, explain

POLL_SECONDS = 0.25
_CLOCK_POLLS = 20


def update_failure(error: Exception, prefix: str = "") -> Notice:
    """Return what to log when a bundle is refused, or cannot be stored."""
    if isinstance(error, BundleError):
        return Notice(Kind.BUNDLE_REFUSED, prefix + explain(error))
    return Notice(Kind.FAULT, prefix + explain(error), DoorFault.BUNDLE_UPDATE)


class BundleWatcher:
    """This loads each new bundle and posts it to the door."""

    def __init__(self, folder: DoorFolder, mounts: Path, clock: Clock, post: Callable[[Input], None]) -> None:
        self._folder, self._sticks, self._clock, self._post = folder, UsbMounts(mounts), clock, post
        self._woken = threading.Event()
        self._signature: object = None
        self._held: tuple[int, ...] = ()
        self.clock_trusted = clock.source() is not None

    def load(self) -> Loaded:
        """Load the first bundle. A door that has no usable one tries its sticks before it gives up."""
        try:
            return self._load()
        except EXPECTED_ERRORS:
            for stick in self._sticks.arrived():
                self._post(self._serve(stick))
            return self._load()

    def wake(self) -> None:
        """Look at the files now, since another thread has installed a bundle."""
        self._woken.set()

    def run(self, stop: threading.Event) -> None:
        polls = 0
        while True:
            self._woken.wait(POLL_SECONDS)
            self._woken.clear()
            if stop.is_set():
                return
            outcomes = [self._serve(stick) for stick in self._sticks.arrived()]
            if self._file_signature() != self._signature:
                self._reload()
            for outcome in outcomes:  # Only now, so that success means that the bundle is in force.
                self._post(outcome)
            if (polls := polls + 1) % _CLOCK_POLLS == 0:
                self.clock_trusted = self._clock.source() is not None

    def _serve(self, stick: Path) -> Signal:
        try:
            installed = exchange(self._folder, stick, self.clock_trusted)
        except EXPECTED_ERRORS as error:
            self._post(update_failure(error))
            return Signal.STICK_FAILED
        return Signal.STICK_AGAIN if installed and installed.restrictions_only else Signal.STICK_DONE

    def _reload(self) -> None:
        """Load the bundles again after their files have changed. If they cannot be used, those in force stay."""
        before = self._held
        try:
            loaded = self._load()
        except EXPECTED_ERRORS as error:
            self._post(Notice(Kind.FAULT, explain(error), DoorFault.BUNDLE_UPDATE))
            return
        if self._held == before:
            return
        self._post(loaded)
        for each in loaded.verifier.rules.held:
            if each.id not in before:
                kind = Kind.BUNDLE_INSTALLED if each is loaded.verifier.bundle else Kind.RESTRICTIONS_TAKEN
                self._post(Notice(kind, f"sequence {each.sequence}"))

    def _load(self) -> Loaded:
        self._signature = self._file_signature()
        # The state is read first. An install in between then makes the bundles newer than it, and never older.
        try:
            remembered = state.repair(self._folder)
        except EXPECTED_ERRORS:
            remembered = state.recall(self._folder)
        verifier = Verifier(load_rules(self._folder, {*remembered.held, *self._held}))
        for problem in verifier.problems:
            self._post(Notice(Kind.FAULT, problem, DoorFault.NOT_UNDERSTOOD))
        self._held = verifier.rules.held_ids
        return Loaded(self._folder.key(), verifier, remembered)

    def _file_signature(self) -> object:
        try:
            status = self._folder.bundle_file.stat()
            return status.st_ino, status.st_mtime_ns, status.st_size, self._folder.restriction_files()
        except OSError:
            return None
