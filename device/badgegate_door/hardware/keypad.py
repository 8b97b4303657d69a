"""Reading a USB keypad through evdev, or on mock pins the terminal in place of the keypad and the switches."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from badgegate.errors import HardwareError
from badgegate.faults import DoorFault
from badgegate.formats.events import Kind
from badgegate_door.control.messages import CANCEL, ENTER, ERASE, Input, Keypress, Notice
from badgegate_door.hardware.pins import Pins

Post = Callable[[Input], None]

KEYS = {f"KEY_{pad}{digit}": digit for pad in ("", "KP") for digit in "0123456789"} | {
    "KEY_ENTER": ENTER,
    "KEY_KPENTER": ENTER,
    "KEY_BACKSPACE": ERASE,
    "KEY_KPDOT": ERASE,
    "KEY_ESC": CANCEL,
    "KEY_KPASTERISK": CANCEL,
}
_RETRY_SECONDS = 2
_PRESS_SECONDS = 0.2


class Keypad:
    """This posts key presses whenever the keypad is plugged in. Its absence is a fault only while it is `wanted`."""

    def __init__(self, path: str, post: Post, wanted: Callable[[], bool]) -> None:
        self._path, self._post, self._wanted = path, post, wanted
        self._unreadable = self._logged = False

    @property
    def failing(self) -> bool:
        return self._unreadable and self._wanted()

    def run(self, stop: threading.Event) -> None:
        while True:
            try:
                self._read()
            except (OSError, HardwareError) as error:
                self._unreadable = True
                if self.failing and not self._logged:
                    self._logged = True
                    problem = f"this door asks for PINs, and the keypad cannot be read: {error}"
                    self._post(Notice(Kind.FAULT, problem, DoorFault.KEYPAD))
            if stop.wait(_RETRY_SECONDS):
                return

    def _read(self) -> None:
        """Post key presses until the keypad fails. Only a press logs a recovery, so a loose plug fills no log."""
        with _seized(self._path) as presses:
            self._unreadable = False
            for key in presses:
                if self._logged:
                    self._logged = False
                    self._post(Notice(Kind.RECOVERED, "the keypad works again", DoorFault.KEYPAD))
                self._post(Keypress(key))


@contextmanager
def _seized(path: str) -> Iterator[Iterator[str]]:
    """Take the keypad for this program alone, and yield its key presses."""
    os.stat(path)  # noqa: PTH116 - a missing keypad is the likelier fault, so it is named before a missing library
    try:
        import evdev
    except ImportError as error:
        raise HardwareError("install python3-evdev") from error
    keys = {evdev.ecodes.ecodes[name]: key for name, key in KEYS.items()}
    with closing(evdev.InputDevice(path)) as device:
        # Otherwise the digits would also be typed at the console's login prompt.
        device.grab()
        pressed = (each.code for each in device.read_loop() if each.type == evdev.ecodes.EV_KEY and each.value == 1)
        yield (keys[code] for code in pressed if code in keys)


def read_terminal(pins: Pins, post: Post, stop: threading.Event) -> None:
    """Post what is typed in the terminal.

    A line of digits is a PIN; `exit` presses the button; `contact`, `tamper` and `lockdown` flip those switches.
    """
    # Unbuffered, because Python cannot shut down while a thread waits on its buffered standard input.
    with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as terminal:
        for line in terminal:
            word = line.decode("ascii", "replace").strip().lower()
            if word.isdigit():
                for key in word + ENTER:
                    post(Keypress(key))
            elif word in pins.inputs:
                pins.imitate(word, not pins.read()[word])
                stop.wait(_PRESS_SECONDS)
                if word == "exit":
                    pins.imitate(word, False)
                    stop.wait(_PRESS_SECONDS)
