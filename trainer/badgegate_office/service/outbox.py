"""Sending each destination what it has not had yet. Its position moves only after it has taken a message.

So nothing is lost, and a message may come twice if the service is killed just as it is sent.
"""

import math
import time
from collections import defaultdict
from dataclasses import dataclass, field

from badgegate.errors import LinkError
from badgegate_office.operations import notifying
from badgegate_office.registry import alarms, destinations, events
from badgegate_office.registry.destinations import Destination, Kind
from badgegate_office.registry.site import Site

GAP_SECONDS = 10.0
"""Alarms that follow one another so closely share a message."""
REPEAT_SECONDS = 900.0
"""More of the same alarm at the same door wait this long, unless another brings them along."""
RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 300
_QUIET_EVENTS = 1000
"""A position is stored after this many events without an alarm, so that they are not looked through again."""


@dataclass
class _Pace:
    due: float = -math.inf
    failures: int = 0
    told: dict[tuple[str, str], float] = field(default_factory=dict)


class Outbox:
    def __init__(self, kind: Kind) -> None:
        self._kind, self._paces = kind, defaultdict[int, _Pace](_Pace)

    def send(self, site: Site) -> None:
        for each in destinations.all_destinations(site):
            pace = self._paces[each.number]
            if each.kind != self._kind or each.position is None or time.monotonic() < pace.due:
                continue
            try:
                if each.kind == "alerts":
                    _send_alarms(site, each, each.position, pace)
                elif entries := events.stored_after(site, each.position):
                    notifying.send_events(site, each, entries)
                    destinations.advance(site, each.number, entries[-1].position)
                pace.failures = 0
            except Exception as error:  # noqa: BLE001 - whatever one destination does, the others must be served
                pace.due = time.monotonic() + min(RETRY_SECONDS * 2 ** min(pace.failures, 20), _LONGEST_RETRY_SECONDS)
                pace.failures += 1
                destinations.set_failure(
                    site, each.number, str(error) if isinstance(error, LinkError) else type(error).__name__
                )


def _send_alarms(site: Site, destination: Destination, position: int, pace: _Pace) -> None:
    now, last = time.monotonic(), events.last_position(site)
    waiting = alarms.raised_between(site, position, last)
    if any(now - pace.told.get((each.door, each.kind), -math.inf) >= REPEAT_SECONDS for each in waiting):
        notifying.send_alarms(site, destination, waiting)
        destinations.advance(site, destination.number, last)
        pace.due, pace.told = now + GAP_SECONDS, pace.told | {(each.door, each.kind): now for each in waiting}
    elif not waiting and last - position > _QUIET_EVENTS:
        destinations.advance(site, destination.number, last)
