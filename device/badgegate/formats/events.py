"""What a door records, the report in which it sends that to its site, and the sync request that asks for one."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from badgegate import limits
from badgegate.errors import FormatError
from badgegate.formats import encoding, legacy
from badgegate.formats.credential import Word
from badgegate.formats.doorkey import DoorKey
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
    """Words for a person. No program should read them."""
    code: str | None = None
    """The `Fault` of a poor picture, or the `DoorFault` that has begun or ended."""

    def with_code(self) -> "Event":
        """Return the event with its code, which release 0.1.0 did not store."""
        if self.code or not self.detail:
            return self
        return replace(self, code=legacy.event_code(self.kind, self.detail))


class SyncRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """From the site, over a link."""

    nonce: bytes
    """Comes back in the answer, which a recording of an earlier one cannot do."""
    received: dict[str, int]
    """By log, the number up to which the site has stored every event."""
    wants_cutoffs: bool = False


class LiveStatus(Struct, frozen=True, forbid_unknown_fields=True):
    """What only a running door can add to its report."""

    nonce: bytes
    more: bool
    """Whether later events are waiting."""
    faults: Annotated[tuple[Annotated[str, Meta(max_length=80)], ...], Meta(max_length=20)] = field(name="troubles")
    """The codes of the door's present faults."""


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
    answer: LiveStatus | None = None


def seal_report(report: Report, key: DoorKey) -> bytes:
    return key.seal(encoding.pack(FORMAT, report), "from door")


def open_report(data: bytes, key: DoorKey) -> Report:
    """Raises FormatError or SignatureError."""
    if len(data) > limits.REPORT_BYTES:
        raise FormatError(f"it is larger than {limits.REPORT_BYTES // 2**20} MB")
    report = encoding.unpack(key.open(data, "from door"), FORMAT, Report, "it")
    live = report.answer and replace(report.answer, faults=tuple(map(legacy.health_code, report.answer.faults)))
    return replace(report, events=tuple(event.with_code() for event in report.events), answer=live)


def seal_sync_request(request: SyncRequest, key: DoorKey) -> bytes:
    return key.seal(encoding.pack(FORMAT, request), "calls")


def open_sync_request(data: bytes, key: DoorKey) -> SyncRequest:
    """Raises FormatError or SignatureError."""
    return encoding.unpack(key.open(data, "calls"), FORMAT, SyncRequest, "the sync request")
