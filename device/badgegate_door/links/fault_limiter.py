"""A limit on how much a link may write in the door's log."""

import time
from collections.abc import Callable
from dataclasses import replace

from badgegate.faults import DoorFault
from badgegate.formats.events import Kind
from badgegate_door.control.messages import Input, Notice

QUIET_SECONDS = 3600
_LONGEST = 300


class FaultLimiter:
    """This logs each kind of notice at most once an hour, so that the far end cannot flood the log."""

    def __init__(self, post: Callable[[Input], None]) -> None:
        self._post = post
        self._quiet_until: dict[Kind, float] = {}
        self._fault: DoorFault | None = None

    def log(self, notice: Notice) -> None:
        if (now := time.monotonic()) >= self._quiet_until.get(notice.kind, now):
            self._quiet_until[notice.kind] = now + QUIET_SECONDS
            self._fault = notice.code or self._fault
            self._post(replace(notice, detail=notice.detail and notice.detail[:_LONGEST]))

    def recovered(self, detail: str) -> None:
        if self._fault:
            self._post(Notice(Kind.RECOVERED, detail, self._fault))
        self._fault = None
