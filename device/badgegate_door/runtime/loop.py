"""A running door: threads feed one queue, the machine reads it, and its actions go to the pins and the event writer."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sdnotify import SystemdNotifier

from badgegate.faults import DoorFault
from badgegate.formats.events import Kind
from badgegate_door.control.machine import Machine
from badgegate_door.control.messages import (
    Action,
    FramesEnded,
    Input,
    Levels,
    Loaded,
    Moment,
    Notice,
    PanelCommand,
    Seen,
    Signal,
    Tick,
    Verified,
)
from badgegate_door.hardware import keypad
from badgegate_door.hardware.camera import Camera
from badgegate_door.hardware.clock import Clock
from badgegate_door.hardware.indicators import Indicators
from badgegate_door.hardware.pins import Pins
from badgegate_door.runtime.bundle_watcher import BundleWatcher
from badgegate_door.runtime.camera_worker import CameraWorker
from badgegate_door.runtime.event_writer import EventWriter, Listener
from badgegate_door.storage.report import Health
from badgegate_host.config import DoorConfig
from badgegate_host.extras import needing
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import EXPECTED_ERRORS, explain

if TYPE_CHECKING:
    from badgegate_door.links.mqtt import MqttLink
    from badgegate_door.links.osdp import OsdpLink

TICK_SECONDS = 0.02
IDLE_SECONDS = 0.5
"""This is the tick while no switch is wired, no light is changing and no one is being let in."""
BLIND_SECONDS = 300
"""With no frame for this long the watchdog goes unfed, since only a restart frees a stuck camera driver."""
FEED_SECONDS = 1
_SHUTDOWN_SECONDS = 5


class Door:
    """This runs one door. A link hears of events as the `listeners` do, and sends inputs through `post`."""

    def __init__(
        self,
        folder: DoorFolder,
        config: DoorConfig,
        pins: Pins,
        open_camera: Callable[[], Camera],
        listeners: Sequence[Listener],
    ) -> None:
        self._config, self._pins, self._indicators = config, pins, Indicators(pins, config.screen_check is None)
        self._inbox: queue.SimpleQueue[Input | BaseException] = queue.SimpleQueue()
        self.post: Callable[[Input], None] = self._inbox.put
        self.stop = threading.Event()
        # A door runs on without its camera or its bundle for the sake of an exit button, or to tell its site.
        self._persist = config.inputs.exit is not None or config.mqtt is not None
        self._bundle_watcher = BundleWatcher(folder, Path(config.usb.sticks), Clock(folder), self.post)
        self._loaded = self._load()
        self.mqtt, self.osdp = self._open_mqtt(folder), self._open_osdp(folder)
        self._event_writer = EventWriter(folder, [*listeners, *(link.hear for link in (self.mqtt, self.osdp) if link)])
        self._machine = Machine(config, self._now())
        self._camera_worker = CameraWorker(
            open_camera,
            self._machine,
            self.post,
            self.stop,
            self._persist,
            config.screen_check,
            partial(pins.set, "lamp"),
        )
        self._keypad = keypad.Keypad(config.usb.keypad, self.post, self._wants_pins)
        self._systemd, self._fed = SystemdNotifier(), float("-inf")

    def run(self, terminal: bool = False) -> None:
        """Run until stopped, or until a recording has ended and the lock has closed. `terminal` replaces the keypad."""
        event_writer = self.spawn(self._event_writer.run)
        awaited = [event_writer]
        try:
            self._handle(self._loaded)
            self._handle(Notice(Kind.STARTED))
            self._settle()
            awaited.append(self.spawn(self._camera_worker.run))
            self.spawn(lambda: self._bundle_watcher.run(self.stop))
            if self.mqtt:  # Not awaited: it may be stuck in a handshake, and has nothing to save.
                self.spawn(partial(self.mqtt.run, self.stop))
            if self.osdp:
                awaited.append(self.spawn(partial(self.osdp.run, self.stop)))
            if not terminal:
                self.spawn(partial(self._keypad.run, self.stop))
            elif self._pins.inputs or self._wants_pins():
                self.spawn(lambda: keypad.read_terminal(self._pins, self.post, self.stop))
            self._systemd.notify("READY=1")
            self._serve()
        finally:
            self._act(self._machine.stop(self._now()))
            self.stop.set()
            self._camera_worker.free_slots.release()
            self._event_writer.finish()
            for thread in awaited:
                thread.join(_SHUTDOWN_SECONDS)

    def health(self) -> Health:
        faults = self._machine.faults | {
            DoorFault.CAMERA: self._camera_worker.failing,
            DoorFault.KEYPAD: self._keypad.failing,
            DoorFault.DISK: self._event_writer.failing,
            DoorFault.PANEL: bool(self.osdp and not self.osdp.secure),
        }
        loaded = self._machine.loaded
        held, now = loaded.verifier.rules.held_ids if loaded else (), self._now()
        believed = now.wall if now.trusted else self._machine.situation.earliest
        return Health(held, tuple(filter(faults.get, faults)), believed, now.trusted)

    def _serve(self) -> None:
        ended = False
        while not self.stop.is_set() and not (ended and not self._machine.busy):
            try:
                message = self._inbox.get(
                    timeout=TICK_SECONDS if self._indicators.busy or self._machine.busy else IDLE_SECONDS
                )
            except queue.Empty:
                message = Tick()
            if isinstance(message, BaseException):
                raise message
            self._handle(message)
            ended = ended or isinstance(message, FramesEnded)
            self._feed_watchdog()

    def _settle(self) -> None:
        """Read the switches before the first frame, so that a lockdown already called is not missed."""
        for _ in range(4 if self._pins.inputs else 0):
            self._handle(Tick())
            time.sleep(TICK_SECONDS)

    def _handle(self, message: Input) -> None:
        now = self._now()
        for each in [*self._indicators.tick(now.steady), message]:
            self._act(self._machine.handle(each, now))
        if isinstance(message, Seen):
            self._camera_worker.free_slots.release()
        elif isinstance(message, Loaded):
            for bundle in message.verifier.rules.held:
                self._event_writer.add(bundle)

    def _act(self, actions: list[Action]) -> None:
        for action in actions:
            if isinstance(action, Levels):
                self._indicators.set(action)
            elif isinstance(action, Signal):
                self._indicators.play(action, time.monotonic())
            elif isinstance(action, PanelCommand):
                self._indicators.obey(action, time.monotonic())
            elif isinstance(action, Verified):
                assert self.osdp
                self.osdp.offer(action.holder)
            else:
                self._event_writer.add(action)

    def _feed_watchdog(self) -> None:
        now = time.monotonic()
        if now - self._fed >= FEED_SECONDS and now - self._camera_worker.last_frame < BLIND_SECONDS:
            self._systemd.notify("WATCHDOG=1")
            self._fed = now

    def _load(self) -> Loaded | Notice:
        try:
            return self._bundle_watcher.load()
        except EXPECTED_ERRORS as error:
            if not self._persist:
                raise
            return Notice(Kind.FAULT, f"{explain(error)}. No card works", DoorFault.NO_BUNDLE)

    def _open_mqtt(self, folder: DoorFolder) -> "MqttLink | None":
        if not self._config.mqtt:
            return None
        try:
            with needing("mqtt"):
                from badgegate_door.links.mqtt import MqttLink
            return MqttLink(folder, self._config.mqtt, self.post, self.health, self._bundle_watcher.wake)
        except EXPECTED_ERRORS as error:
            if self._config.inputs.exit is None:
                raise
            self.post(Notice(Kind.FAULT, f"{explain(error)}. The door runs without MQTT", DoorFault.BROKER))
            return None

    def _open_osdp(self, folder: DoorFolder) -> "OsdpLink | None":
        if not self._config.osdp:
            return None
        with needing("osdp"):
            from badgegate_door.links.osdp import OsdpLink
        return OsdpLink(folder.key(), self._config.osdp, self.post)

    def _now(self) -> Moment:
        return Moment(time.monotonic(), time.time(), self._bundle_watcher.clock_trusted)

    def _wants_pins(self) -> bool:
        return bool(self._machine.loaded and self._machine.loaded.verifier.rules.asks_for_pins)

    def spawn(self, work: Callable[[], None]) -> threading.Thread:
        """Start a thread. If it fails, the door turns the relay off and exits, for systemd to start it again."""

        def guarded() -> None:
            try:
                work()
            except BaseException as error:  # noqa: BLE001 - raised again in the main thread
                self._inbox.put(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread
