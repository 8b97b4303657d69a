"""Reading a USB keypad through evdev, or on mock pins the terminal in place of the keypad and the switches."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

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


def read_keypad(path: str, post: Post, wanted: Callable[[], bool], stop: threading.Event) -> None:
    """Post key presses until stopped, whenever the keypad is plugged in. Its absence is a fault only if `wanted`."""
    reported = False
    while True:
        try:
            for key in _presses(path):
                reported = False
                post(Keypress(key))
        except (OSError, HardwareError) as error:
            if wanted() and not reported:
                reported = True
                problem = f"this door asks for PINs, and the keypad cannot be read: {error}"
                post(Notice(Kind.FAULT, problem, DoorFault.KEYPAD))
        if stop.wait(_RETRY_SECONDS):
            return


def _presses(path: str) -> Iterator[str]:
    os.stat(path)  # noqa: PTH116 - a missing keypad is the likelier fault, so it is named before a missing library
    try:
        import evdev
    except ImportError as error:
        raise HardwareError("install python3-evdev") from error
    keys = {evdev.ecodes.ecodes[name]: key for name, key in KEYS.items()}
    with closing(evdev.InputDevice(path)) as device:
        # Otherwise the digits would also be typed at the console's login prompt.
        device.grab()
        for event in device.read_loop():
            if event.type == evdev.ecodes.EV_KEY and event.value == 1 and event.code in keys:
                yield keys[event.code]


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
