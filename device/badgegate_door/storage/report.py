"""What a door tells its site."""

import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from badgegate.faults import DoorFault
from badgegate.formats.events import Event, LiveStatus, Report, SyncRequest
from badgegate_door.storage import event_log, state
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import EXPECTED_ERRORS

EVENTS_IN_AN_ANSWER = 1000


@dataclass(frozen=True)
class Health:
    sequence: int
    """That of the bundle by which cards are being judged, or 0."""
    faults: tuple[DoorFault, ...]


def full_report(folder: DoorFolder) -> Report:
    remembered = state.recall(folder)
    name, events = "", list[Event]()
    with suppress(sqlite3.DatabaseError):  # The rest is worth sending, with as much of a damaged log as can be read.
        name = event_log.log_name(folder.log_file)
        events.extend(event_log.read_log(folder.log_file))
    return Report(time.time(), remembered.sequence, name, tuple(events), remembered.cutoffs, folder.config_text())


def answer(folder: DoorFolder, request: SyncRequest, health: Health) -> Report:
    """The next events that the site lacks. A door whose disk has failed still says how it is."""
    name, after, events, cutoffs, config = "", 0, list[Event](), dict[int, int](), None
    with suppress(*EXPECTED_ERRORS):
        after = request.received.get(name := event_log.log_name(folder.log_file), 0)
        found = list(islice(event_log.read_log(folder.log_file, after), EVENTS_IN_AN_ANSWER + 1))
        # A damaged log may have been replaced meanwhile, and the new one's numbers must not go under the old name.
        events = found if event_log.log_name(folder.log_file) == name else []
    with suppress(*EXPECTED_ERRORS):
        cutoffs = state.recall(folder).cutoffs if request.wants_cutoffs else {}
        config = folder.config_text()
    live = LiveStatus(request.nonce, len(events) > EVENTS_IN_AN_ANSWER, health.faults)
    return Report(time.time(), health.sequence, name, tuple(events[:EVENTS_IN_AN_ANSWER]), cutoffs, config, after, live)
