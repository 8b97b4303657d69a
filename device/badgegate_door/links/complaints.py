"""What a link may write in the door's log."""

import time
from collections.abc import Callable

from badgegate.events import Kind
from badgegate_door.messages import Input, Notice

QUIET_SECONDS = 3600
_LONGEST = 300


class Complaints:
    """Each kind at most once an hour, so that whoever is at the far end cannot push real events out of the log."""

    def __init__(self, post: Callable[[Input], None]) -> None:
        self._post = post
        self._quiet_until: dict[Kind, float] = {}
        self._fault_stands = False

    def make(self, kind: Kind, detail: str) -> None:
        if (now := time.monotonic()) >= self._quiet_until.get(kind, now):
            self._quiet_until[kind] = now + QUIET_SECONDS
            self._fault_stands |= kind is Kind.FAULT
            self._post(Notice(kind, detail[:_LONGEST]))

    def recovered(self, detail: str) -> None:
        if self._fault_stands:
            self._post(Notice(Kind.RECOVERED, detail))
        self._fault_stands = False
