"""The report that a door sends to its site, and the sync request that asks for one.

A reader skips any field that it does not know, and keeps any event, so that a newer door can report to an older office.
"""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from badgegate import limits
from badgegate.errors import FormatError
from badgegate.formats import encoding, history, legacy
from badgegate.formats.credential import Word
from badgegate.formats.doorkey import DoorKey
from badgegate.formats.events import Count, Event

FORMAT = 2
FIRST_RELEASE = "0.1.0"
"""This release wrote format 1, which has no field for the version."""
_PAGE_EVENTS = 1000

_Ids = Annotated[tuple[Annotated[int, Meta(ge=0, le=2**63 - 1)], ...], Meta(max_length=1000)]
_Words = Annotated[str, Meta(max_length=80)]
_Faults = Annotated[tuple[_Words, ...], Meta(max_length=40)]


class SyncRequest(Struct, frozen=True):
    """A sync request asks a linked door for a report."""

    nonce: bytes
    """This comes back in the report, which a recording of an earlier one cannot do."""
    received: dict[str, int]
    """For each log, this is the number up to which the site has stored every event."""
    wants_cutoffs: bool = False
    wanted_bundles: _Ids = ()


class LiveStatus(Struct, frozen=True):
    """This is what only a running door can add to its report."""

    nonce: bytes
    more: bool
    """This says whether later events are waiting."""
    challenge: bytes = b""
    """A remote order must repeat this."""


class Report(Struct, frozen=True, kw_only=True):
    """A report tells the site of a door's bundles, faults and events."""

    time: Annotated[float, Meta(ge=0, lt=2**34)]
    """This is the time by the door's clock, or without a trusted clock the earliest that it can be."""
    clock_trusted: bool = False
    version: _Words = ""
    """This is the release of Badgegate that the door runs."""
    held: _Ids = ()
    """These are the ids of the bundle in force, and then of those from which the door took only the restrictions."""
    lost: _Ids = ()
    """If the door cannot use its files, these are the ids of the bundles that it has had.

    No card works until it gets a bundle that follows them.
    """
    bundles: tuple[bytes, ...] = ()
    """These are the files of those held bundles that the site may not know."""
    faults: _Faults = ()
    log: _Words = ""
    """This names the log that numbered the events. A door whose log is lost starts one of another name."""
    after: Count = 0
    """The events are all that the log has from this number, exclusive, to the last of them."""
    events: tuple[Event, ...] = ()
    cutoffs: bytes = b""
    """This is every cut-off that the door remembers, as `pack_cutoffs` packs them."""
    config: Annotated[str, Meta(max_length=limits.CONFIG_BYTES)] | None = None
    """This is the text of door.toml."""
    answer: LiveStatus | None = None


class _Stored(Struct, frozen=True, array_like=True):
    """The events are in pages, so that the site need not decode those that it has."""

    report: Report
    pages: tuple[tuple[Count, bytes], ...]
    """Each page is the number of its last event, and its events."""


class _AnswerV1(Struct, frozen=True):
    nonce: bytes
    more: bool
    faults: _Faults = field(name="troubles")


class _ReportV1(Struct, frozen=True):
    time: float
    sequence: Count
    log: str
    events: tuple[Event, ...]
    cutoffs: dict[Word, Word] = {}
    config: str | None = None
    after: Count = 0
    answer: _AnswerV1 | None = None


def pack_cutoffs(cutoffs: Mapping[int, int]) -> bytes:
    """Pack each holder's number and cut-off as the high and low halves of one number."""
    return history.pack([holder << 32 | cutoff for holder, cutoff in cutoffs.items()])


def seal_report(report: Report, key: DoorKey) -> bytes:
    pages = [report.events[start : start + _PAGE_EVENTS] for start in range(0, len(report.events), _PAGE_EVENTS)]
    stored = _Stored(replace(report, events=()), tuple((page[-1].number, encoding.encode(page)) for page in pages))
    return key.seal(encoding.pack(FORMAT, stored), "from door")


def open_report(data: bytes, key: DoorKey, received: Mapping[str, int] | None = None) -> Report:
    """Open a report, which may leave out events that are `received` already. Raises FormatError or SignatureError."""
    if len(data) > limits.REPORT_BYTES:
        raise FormatError(f"it is larger than {limits.REPORT_BYTES // 2**20} MB")
    version, content = encoding.versioned(key.open(data, "from door"), FORMAT, "it")
    if version < FORMAT:
        return _from_v1(encoding.decode(content, _ReportV1, "it"))
    stored = encoding.decode(content, _Stored, "it")
    through = (received or {}).get(stored.report.log, -1)
    pages = (encoding.decode(page, tuple[Event, ...], "it") for last, page in stored.pages if last > through)
    if len(stored.report.cutoffs) % 8:
        raise FormatError("it is damaged: its cut-offs have the wrong length")
    return replace(stored.report, events=tuple(event for page in pages for event in page))


def seal_sync_request(request: SyncRequest, key: DoorKey) -> bytes:
    return key.seal(encoding.pack(FORMAT, request), "calls")


def open_sync_request(data: bytes, key: DoorKey) -> SyncRequest:
    """Open a request of any released format. Raises FormatError or SignatureError."""
    content = encoding.versioned(key.open(data, "calls"), FORMAT, "the sync request")[1]
    return encoding.decode(content, SyncRequest, "the sync request")


def _from_v1(old: _ReportV1) -> Report:
    return Report(
        time=old.time,
        version=FIRST_RELEASE,
        held=(old.sequence,) if old.sequence else (),
        faults=tuple(map(legacy.health_code, old.answer.faults)) if old.answer else (),
        log=old.log,
        after=old.after,
        events=tuple(event.with_code() for event in old.events),
        cutoffs=pack_cutoffs(old.cutoffs),
        config=old.config,
        answer=LiveStatus(old.answer.nonce, old.answer.more) if old.answer else None,
    )
