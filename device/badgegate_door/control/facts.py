"""The facts that a door must remember across a restart."""

from dataclasses import dataclass, field

from badgegate.formats.bundle import Bundle
from badgegate.formats.cutoffs import Cutoffs


@dataclass(frozen=True)
class Cutoff:
    holder: int
    issued: int


@dataclass(frozen=True)
class WrongPins:
    holder: int
    count: int
    locked: bool


@dataclass(frozen=True)
class LostEvents:
    """How many the log has failed to take since its last, so that the gap shows even after a restart."""

    count: int


@dataclass(frozen=True)
class KnownTime:
    """The latest time that the door has had good reason to believe."""

    time: float


Fact = Bundle | Cutoff | WrongPins | LostEvents | KnownTime


@dataclass(frozen=True)
class DoorState:
    held: frozenset[int] = frozenset()
    """The ids of the latest bundles that the door has had. It uses no bundles that do not follow them all."""
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    wrong_pins: list[WrongPins] = field(default_factory=list)
    time: float = 0
