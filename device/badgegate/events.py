"""What a door records, and the report in which it sends that to its site."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from badgegate import encoding, limits
from badgegate.credential import Word
from badgegate.doorkey import DoorKey
from badgegate.errors import FormatError
from badgegate.reasons import Reason

FORMAT = 1


class Kind(StrEnum):
    STARTED = "started"
    STOPPED = "stopped"
    GRANTED = "granted"
    REFUSED = "refused"
    PIN_WANTED = "pin-wanted"
    EXIT_REQUEST = "exit-request"
    UNLOCK = "unlock"
    LOCK = "lock"
    DOOR_OPENED = "door-opened"
    DOOR_CLOSED = "door-closed"
    HELD_OPEN = "held-open"
    FORCED_OPEN = "forced-open"
    TAMPER = "tamper"
    TAMPER_ENDED = "tamper-ended"
    LOCKDOWN = "lockdown"
    LOCKDOWN_ENDED = "lockdown-ended"
    BUNDLE_INSTALLED = "bundle-installed"
    BUNDLE_REFUSED = "bundle-refused"
    FAULT = "fault"
    RECOVERED = "recovered"


class Event(Struct, frozen=True, array_like=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    kind: Kind
    time: Annotated[float, Meta(ge=0, lt=2**34)]
    """Unix time by the door's clock."""
    clock_trusted: bool
    number: int = 0
    """Given by the log, and rising by one: a missing number is a lost event."""
    holder: Word | None = None
    issued: Word | None = None
    """With `holder`, this names the card."""
    reason: Reason | None = None
    distance: float | None = None
    detail: str | None = None


class Report(Struct, frozen=True, forbid_unknown_fields=True):
    time: float
    sequence: int
    """That of the bundle in force."""
    log: str
    """Names the log that numbered the events. A door whose log is lost starts one of another name."""
    events: tuple[Event, ...]
    cutoffs: dict[Word, Word] = {}
    config: str | None = None
    """The text of door.toml."""


def seal_report(report: Report, key: DoorKey) -> bytes:
    return key.seal(encoding.pack(FORMAT, report), "from door")


def open_report(data: bytes, key: DoorKey) -> Report:
    """Raises FormatError or SignatureError."""
    if len(data) > limits.REPORT_BYTES:
        raise FormatError(f"it is larger than {limits.REPORT_BYTES // 2**20} MB")
    return encoding.unpack(key.open(data, "from door"), FORMAT, Report, "it")
