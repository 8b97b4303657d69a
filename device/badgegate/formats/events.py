"""What a door records."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from badgegate.formats import legacy
from badgegate.formats.credential import Word

Count = Annotated[int, Meta(ge=0, lt=2**62)]
"""A count stays within what SQLite can store, whatever a stolen door may send."""
_Code = Annotated[str, Meta(pattern="^[a-z0-9-]{1,80}$")]
"""Any code is kept, since it may come from a later release."""


class Kind(StrEnum):
    """These are the kinds of event that this release records."""

    STARTED = "started"
    STOPPED = "stopped"
    GRANTED = "granted"
    VERIFIED = "verified"
    """This takes the place of `granted` where an access panel makes the final decision."""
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
    RESTRICTIONS_TAKEN = "restrictions-taken"
    BUNDLE_REFUSED = "bundle-refused"
    FAULT = "fault"
    RECOVERED = "recovered"
    REMOTE_UNLOCK = "remote-unlock"
    REMOTE_HOLD = "remote-hold"
    REMOTE_LOCK = "remote-lock"
    ORDER_REFUSED = "order-refused"
    # The office records these.
    SILENT = "silent"
    POSSIBLE_COPY = "possible-copy"
    BACKUP_FAILED = "backup-failed"


class Event(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """An event is one entry in a door's log."""

    kind: _Code
    """This is a `Kind`, or a kind from a later release."""
    time: Annotated[float, Meta(ge=0, lt=2**34)]
    """This is Unix time by the door's clock."""
    clock_trusted: bool
    number: Count = 0
    """The log numbers events consecutively, so a missing number is a lost event."""
    holder: Word | None = None
    issued: Word | None = None
    """With `holder`, this names the card."""
    reason: _Code | None = None
    """This is a `Reason`, or a reason from a later release."""
    distance: float | None = None
    detail: str | None = None
    """This is a message for a person. No program should parse it."""
    code: str | None = None
    """This is a poor picture's `Fault`, a passed card's `Caveat`, or the `DoorFault` that has begun or ended."""

    def with_code(self) -> "Event":
        """Return the event with its code, which release 0.1.0 did not store."""
        if self.code or not self.detail:
            return self
        return replace(self, code=legacy.event_code(self.kind, self.detail))
