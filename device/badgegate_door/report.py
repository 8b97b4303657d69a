"""What a door tells its site."""

import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from badgegate.events import Answer, Call, Event, Report
from badgegate_door import log, memory
from badgegate_door.folder import DoorFolder
from badgegate_door.terminal import TROUBLE

EVENTS_IN_AN_ANSWER = 1000


@dataclass(frozen=True)
class Health:
    sequence: int
    """That of the bundle by which cards are being judged, or 0."""
    troubles: tuple[str, ...]


def full_report(folder: DoorFolder) -> Report:
    remembered = memory.recall(folder)
    name, events = "", list[Event]()
    with suppress(sqlite3.DatabaseError):  # The rest is worth sending, with as much of a damaged log as can be read.
        name = log.log_name(folder.log_file)
        events.extend(log.read_log(folder.log_file))
    return Report(time.time(), remembered.sequence, name, tuple(events), remembered.cutoffs, folder.config_text())


def answer(folder: DoorFolder, call: Call, health: Health) -> Report:
    """The next events that the site lacks. A door whose disk has failed still says how it is."""
    name, after, events, cutoffs, config = "", 0, list[Event](), dict[int, int](), None
    with suppress(*TROUBLE):
        after = call.received.get(name := log.log_name(folder.log_file), 0)
        found = list(islice(log.read_log(folder.log_file, after), EVENTS_IN_AN_ANSWER + 1))
        # A damaged log may have been replaced meanwhile, and the new one's numbers must not go under the old name.
        events = found if log.log_name(folder.log_file) == name else []
    with suppress(*TROUBLE):
        cutoffs = memory.recall(folder).cutoffs if call.wants_cutoffs else {}
        config = folder.config_text()
    live = Answer(call.nonce, len(events) > EVENTS_IN_AN_ANSWER, health.troubles)
    return Report(time.time(), health.sequence, name, tuple(events[:EVENTS_IN_AN_ANSWER]), cutoffs, config, after, live)
