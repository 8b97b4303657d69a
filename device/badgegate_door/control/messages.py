"""What goes into the door's state machine, and what comes out."""

from dataclasses import dataclass
from enum import Enum, auto

from badgegate.faults import DoorFault
from badgegate.formats.doorkey import DoorKey
from badgegate.formats.events import Event, Kind
from badgegate.formats.orders import RemoteOrder
from badgegate.verifier import Verdict, Verifier
from badgegate_door.control.facts import Cutoff, DoorState, KnownTime, WrongPins


@dataclass(frozen=True)
class Moment:
    """A moment is one reading of both clocks, and says whether the wall clock is trusted."""

    steady: float
    """This is monotonic time, which never jumps. Every duration is measured by it."""
    wall: float
    trusted: bool


@dataclass(frozen=True)
class Seen:
    """The camera worker has judged a frame."""

    verdict: Verdict
    verifier: Verifier
    frame_time: float
    """A recording runs faster than life, so frames carry a time of their own."""
    brightness: float = 128


@dataclass(frozen=True)
class FramesEnded:
    """A recording has come to its end."""


@dataclass(frozen=True)
class Switch:
    """A switch has settled in a new position."""

    name: str
    """This is exit, contact, tamper or lockdown."""
    active: bool


@dataclass(frozen=True)
class Keypress:
    """A key has been pressed on the keypad."""

    key: str
    """This is a digit, ENTER, ERASE or CANCEL."""

    def __repr__(self) -> str:
        return "Keypress(hidden)"


ENTER, ERASE, CANCEL = "\n", "\b", "\x1b"


@dataclass(frozen=True)
class Loaded:
    """A bundle has come into force."""

    key: DoorKey
    verifier: Verifier
    state: DoorState


@dataclass(frozen=True)
class Tick:
    """Time has passed, and nothing else has happened."""


class Signal(Enum):
    """A signal is a short pattern of the lights and the buzzer."""

    GRANTED = auto()
    REFUSED = auto()
    TRY_AGAIN = auto()
    PIN_WANTED = auto()
    KEY = auto()
    STICK_DONE = auto()
    STICK_AGAIN = auto()
    """The door took only the restrictions, so the stick must go to the office and come back."""
    STICK_FAILED = auto()


@dataclass(frozen=True)
class Notice:
    """A notice asks the machine to log something that happened outside it."""

    kind: Kind
    detail: str | None = None
    code: DoorFault | None = None


@dataclass(frozen=True)
class Rhythm:
    """A rhythm switches between two sets of outputs, for `seconds` in all."""

    on: tuple[str, ...]
    off: tuple[str, ...]
    on_seconds: float
    off_seconds: float
    seconds: float

    def at(self, elapsed: float) -> tuple[str, ...]:
        period = self.on_seconds + self.off_seconds
        return self.on if period and elapsed % period < self.on_seconds else self.off


class Layer(Enum):
    """An access panel controls each of these layers separately."""

    LIGHT = auto()
    FLASH = auto()
    """This hides LIGHT while it lasts."""
    SOUND = auto()


@dataclass(frozen=True)
class PanelCommand:
    """An access panel has set a light or the buzzer. This replaces the last command in its layer."""

    layer: Layer
    rhythm: Rhythm | None


@dataclass(frozen=True)
class OrderReceived:
    """A remote order has arrived, and its signature and challenge are valid."""

    order: RemoteOrder
    deadline: float
    """From this monotonic time on, the order is too late."""


Input = Seen | FramesEnded | Switch | Keypress | Loaded | Notice | Signal | PanelCommand | OrderReceived | Tick


@dataclass(frozen=True)
class Levels:
    """These are the outputs that stay as they are set."""

    relay: bool = False
    lamp: bool = False
    alarm: bool = False


@dataclass(frozen=True)
class Verified:
    """A holder's card has been verified, and the access panel is to decide."""

    holder: int


Action = Levels | Signal | PanelCommand | Verified | Event | Cutoff | WrongPins | KnownTime
