"""The real loop on a thread, with mock pins and a camera that sees nothing."""

import threading
import time
from contextlib import contextmanager

import numpy as np
from gpiozero.pins.mock import MockFactory

from badgegate_door.hardware.pins import Pins
from badgegate_door.runtime import loop

EMPTY = np.full((480, 640), 128, np.uint8)


class Camera:
    live, frame_rate = True, 30.0

    def __init__(self, give=lambda: EMPTY):
        self._give = give

    def read(self):
        time.sleep(0.01)
        return self._give()

    def hold_exposure(self, hold):
        pass

    def close(self):
        pass


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Running:
    def __init__(self, folder, open_camera):
        self.events, self.errors, config = [], [], folder.config()
        self.pins = Pins(config, factory := MockFactory())
        self.pin, self.relay = factory.pin, factory.pin(17)
        self.door = loop.Door(folder, config, self.pins, open_camera, [self.events.append])

    def run(self):
        try:
            with self.pins:
                self.door.run()
        except ZeroDivisionError as error:
            self.errors.append(error)

    def heard(self, kind):
        until(lambda: any(event.kind == kind for event in self.events))
        return next(event for event in self.events if event.kind == kind)

    def leave(self):
        self.pins.imitate("exit", True)
        self.heard("lock")
        assert [each.state for each in self.relay.states] == [False, True, False]


@contextmanager
def running(folder, open_camera=Camera):
    door = Running(folder, open_camera)
    (thread := threading.Thread(target=door.run)).start()
    try:
        door.heard("started")
        yield door
    finally:
        door.door.stop.set()
        thread.join()
