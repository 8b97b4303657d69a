"""What a door records, the report in which it sends that to its site, and the call that asks for one."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from badgegate import encoding, limits
from badgegate.credential import Word
from badgegate.doorkey import DoorKey
from badgegate.errors import FormatError
from badgegate.reasons import Reason

FORMAT = 1

_Count = Annotated[int, Meta(ge=0, lt=2**62)]
"""Within what SQLite stores, whatever a stolen door may send."""


class Kind(StrEnum):
    STARTED = "started"
    STOPPED = "stopped"
    GRANTED = "granted"
    VERIFIED = "verified"
    """In place of `granted`, where a panel has the last word."""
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
    number: _Count = 0
    """Given by the log, and rising by one: a missing number is a lost event."""
    holder: Word | None = None
    issued: Word | None = None
    """With `holder`, this names the card."""
    reason: Reason | None = None
    distance: float | None = None
    detail: str | None = None


class Call(Struct, frozen=True, forbid_unknown_fields=True):
    """From the site, over a link."""

    nonce: bytes
    """Comes back in the answer, which a recording of an earlier one cannot do."""
    received: dict[str, int]
    """By log, the number up to which the site has stored every event."""
    wants_cutoffs: bool = False


class Answer(Struct, frozen=True, forbid_unknown_fields=True):
    """What only a running door can add to its report."""

    nonce: bytes
    more: bool
    """Whether later events are waiting."""
    troubles: Annotated[tuple[Annotated[str, Meta(max_length=80)], ...], Meta(max_length=20)]


class Report(Struct, frozen=True, forbid_unknown_fields=True):
    time: float
    sequence: _Count
    """That of the bundle in force."""
    log: str
    """Names the log that numbered the events. A door whose log is lost starts one of another name."""
    events: tuple[Event, ...]
    cutoffs: dict[Word, Word] = {}
    config: str | None = None
    """The text of door.toml."""
    after: int = 0
    """The events are all that the log has from this number, exclusive, to the last of them."""
    answer: Answer | None = None


def seal_report(report: Report, key: DoorKey) -> bytes:
    return key.seal(encoding.pack(FORMAT, report), "from door")


def open_report(data: bytes, key: DoorKey) -> Report:
    """Raises FormatError or SignatureError."""
    if len(data) > limits.REPORT_BYTES:
        raise FormatError(f"it is larger than {limits.REPORT_BYTES // 2**20} MB")
    return encoding.unpack(key.open(data, "from door"), FORMAT, Report, "it")


def seal_call(call: Call, key: DoorKey) -> bytes:
    return key.seal(encoding.pack(FORMAT, call), "calls")


def open_call(data: bytes, key: DoorKey) -> Call:
    """Raises FormatError or SignatureError."""
    return encoding.unpack(key.open(data, "calls"), FORMAT, Call, "the call")
