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
    steady: float
    """Seconds that never jump. Every duration is measured in these."""
    wall: float
    trusted: bool


@dataclass(frozen=True)
class Seen:
    verdict: Verdict
    verifier: Verifier
    frame_time: float
    """A recording runs faster than life, so frames carry a time of their own."""
    brightness: float = 128


@dataclass(frozen=True)
class FramesEnded:
    pass


@dataclass(frozen=True)
class Switch:
    name: str
    """exit, contact, tamper or lockdown."""
    active: bool


@dataclass(frozen=True)
class Keypress:
    key: str
    """A digit, ENTER, ERASE or CANCEL."""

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
    pass


class Signal(Enum):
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
    """Something to record that happened outside the machine."""

    kind: Kind
    detail: str | None = None
    code: DoorFault | None = None


@dataclass(frozen=True)
class Rhythm:
    """Two sets of outputs by turns."""

    on: tuple[str, ...]
    off: tuple[str, ...]
    on_seconds: float
    off_seconds: float
    seconds: float

    def at(self, elapsed: float) -> tuple[str, ...]:
        period = self.on_seconds + self.off_seconds
        return self.on if period and elapsed % period < self.on_seconds else self.off


class Layer(Enum):
    LIGHT = auto()
    FLASH = auto()
    """Hides LIGHT while it lasts."""
    SOUND = auto()


@dataclass(frozen=True)
class PanelCommand:
    """From an access panel. It replaces the last in its layer."""

    layer: Layer
    rhythm: Rhythm | None


@dataclass(frozen=True)
class OrderReceived:
    """A remote order whose signature and challenge hold."""

    order: RemoteOrder
    deadline: float
    """The steady time after which it is too late."""


Input = Seen | FramesEnded | Switch | Keypress | Loaded | Notice | Signal | PanelCommand | OrderReceived | Tick


@dataclass(frozen=True)
class Levels:
    """The outputs that stay as they are set."""

    relay: bool = False
    lamp: bool = False
    alarm: bool = False


@dataclass(frozen=True)
class Verified:
    """For the access panel to decide."""

    holder: int


Action = Levels | Signal | PanelCommand | Verified | Event | Cutoff | WrongPins | KnownTime
