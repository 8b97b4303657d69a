"""The facts that a door must remember across a restart."""

from dataclasses import dataclass, field

from badgegate.formats.bundle import Bundle
from badgegate.formats.cutoffs import Cutoffs


@dataclass(frozen=True)
class Cutoff:
    """The holder's cards from before this time of issue are revoked."""

    holder: int
    issued: int


@dataclass(frozen=True)
class WrongPins:
    """The holder has typed this many wrong PINs in a row, and may be locked out."""

    holder: int
    count: int
    locked: bool


@dataclass(frozen=True)
class LostEvents:
    """The log has failed to store this many events since its last one. Saving this shows the gap after a restart."""

    count: int


@dataclass(frozen=True)
class KnownTime:
    """This is the latest time that the door has had good reason to believe."""

    time: float


Fact = Bundle | Cutoff | WrongPins | LostEvents | KnownTime


@dataclass(frozen=True)
class DoorState:
    """This is all that the door remembered when it read its state."""

    held: frozenset[int] = frozenset()
    """These are the ids of the latest bundles that the door has had. It uses no bundles that do not follow them all."""
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    wrong_pins: list[WrongPins] = field(default_factory=list)
    time: float = 0
