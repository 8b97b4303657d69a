"""The facts that a door must remember across a restart."""

from dataclasses import dataclass, field

from badgegate.formats.bundle import Bundle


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


Fact = Bundle | Cutoff | WrongPins | LostEvents


@dataclass(frozen=True)
class DoorState:
    sequence: int = 0
    cutoffs: dict[int, int] = field(default_factory=dict)
    wrong_pins: list[WrongPins] = field(default_factory=list)
