"""What a door tells its site."""

import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from itertools import islice

from msgspec.structs import replace

from badgegate import limits
from badgegate.faults import DoorFault
from badgegate.formats.bundle import Bundle
from badgegate.formats.cutoffs import Cutoffs
from badgegate.formats.events import Event
from badgegate.formats.reports import LiveStatus, Report, SyncRequest, pack_cutoffs
from badgegate_door.storage import bundles, event_log, state
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import EXPECTED_ERRORS

EVENTS_IN_AN_ANSWER = 1000


@dataclass(frozen=True)
class Health:
    """This is the state of a running door."""

    held: tuple[int, ...]
    """These are the ids of the bundles by which cards are being judged."""
    faults: tuple[DoorFault, ...]
    time: float
    clock_trusted: bool


def log_report(folder: DoorFolder, received: dict[str, int] | None = None) -> Report:
    """Return a report of the door's events, cut-offs and settings, which says nothing of its bundles."""
    name, after, events = "", 0, list[Event]()
    with suppress(sqlite3.DatabaseError):  # The rest is worth sending, with as much of a damaged log as can be read.
        after = (received or {}).get(name := event_log.log_name(folder.log_file), 0)
        events.extend(event_log.read_log(folder.log_file, after))
    cutoffs, config = pack_cutoffs(state.recall(folder).cutoffs), folder.config_text()
    return Report(time=time.time(), log=name, after=after, events=tuple(events), cutoffs=cutoffs, config=config)


def full_report(folder: DoorFolder, clock_trusted: bool = False, offered: Bundle | None = None) -> Report:
    """Return the report for a stick. It carries each held bundle that the one `offered` there does not follow."""
    from badgegate.verifier import Verifier  # The office, which reads logs too, is spared OpenCV.

    remembered, held, faults = state.recall(folder), tuple[int, ...](), [DoorFault.NO_BUNDLE]
    earliest = remembered.time
    with suppress(*EXPECTED_ERRORS):
        rules = bundles.load_rules(folder, remembered.held)
        faults = [DoorFault.NOT_UNDERSTOOD] if Verifier(rules).problems else []
        held = rules.held_ids
        earliest = max(earliest, rules.bundle.created)
    health = Health(held, tuple(faults), time.time() if clock_trusted else earliest, clock_trusted)
    return _with_health(log_report(folder), folder, health, lambda each: not (offered and offered.follows(each)))


def answer(folder: DoorFolder, request: SyncRequest, health: Health, challenge: bytes = b"") -> Report:
    """Return the next events that the site lacks. A door whose disk has failed still says how it is."""
    name, after, events, cutoffs, config = "", 0, list[Event](), Cutoffs(), None
    with suppress(*EXPECTED_ERRORS):
        after = request.received.get(name := event_log.log_name(folder.log_file), 0)
        found = list(islice(event_log.read_log(folder.log_file, after), EVENTS_IN_AN_ANSWER + 1))
        # A damaged log may have been replaced meanwhile, and the new one's numbers must not go under the old name.
        events = found if event_log.log_name(folder.log_file) == name else []
    with suppress(*EXPECTED_ERRORS):
        cutoffs = state.recall(folder).cutoffs if request.wants_cutoffs else cutoffs
        config = folder.config_text()
    report = Report(
        time=health.time,
        log=name,
        after=after,
        events=tuple(events[:EVENTS_IN_AN_ANSWER]),
        cutoffs=pack_cutoffs(cutoffs),
        config=config,
        answer=LiveStatus(request.nonce, len(events) > EVENTS_IN_AN_ANSWER, challenge),
    )
    return _with_health(report, folder, health, request.wanted_bundles.__contains__)


def _with_health(report: Report, folder: DoorFolder, health: Health, wanted: Callable[[int], bool]) -> Report:
    lost, carried = list[int](), tuple[bytes, ...]()
    with suppress(*EXPECTED_ERRORS):
        if not health.held or any(map(wanted, health.held)):
            current, others = bundles.bundle_in(folder), bundles.restrictions_in(folder)
            lost = [] if health.held else sorted(state.recall(folder).held)
            paths = {each.id: folder.restriction_file(each.id) for each in others}
            paths |= {current.id: folder.bundle_file} if current else {}
            carried = _as_many_as_fit(bundles.read_bundle(path) for each, path in paths.items() if wanted(each))
    return replace(
        report,
        time=health.time,
        clock_trusted=health.clock_trusted,
        version=_version(),
        held=health.held,
        lost=tuple(lost),
        bundles=carried,
        faults=health.faults,
    )


def _as_many_as_fit(contents: Iterable[bytes]) -> tuple[bytes, ...]:
    """Return as many bundles as fit in one report. Any that are left over go in a later one."""
    chosen: list[bytes] = []
    for data in contents:
        if sum(map(len, chosen)) + len(data) <= limits.BUNDLE_BYTES:
            chosen.append(data)
    return tuple(chosen)


@cache
def _version() -> str:
    return metadata.version("badgegate")
