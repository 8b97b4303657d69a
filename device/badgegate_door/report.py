"""What a door tells its site."""

import sqlite3
import time
from contextlib import suppress

from badgegate.events import Event, Report
from badgegate_door import log, memory
from badgegate_door.folder import DoorFolder


def full_report(folder: DoorFolder) -> Report:
    remembered = memory.recall(folder)
    name, events = "", list[Event]()
    with suppress(sqlite3.DatabaseError):  # The rest is worth sending, with as much of a damaged log as can be read.
        name = log.log_name(folder.log_file)
        events.extend(log.read_log(folder.log_file))
    return Report(time.time(), remembered.sequence, name, tuple(events), remembered.cutoffs, folder.config_text())
