"""What a door's log shows over time, as counts and numbers. No text from the log passes through."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from statistics import median

from badgegate.faults import Fault
from badgegate.formats.events import Event, Kind
from badgegate.verifier import THRESHOLD

_DECISIONS = (Kind.GRANTED, Kind.VERIFIED, Kind.REFUSED)
_SAMPLE, _FEWEST = 10, 6
_NEAR, _RISE = 0.55 * THRESHOLD, 1.25


@dataclass(frozen=True)
class Creeping:
    """This is a card whose distance has been rising towards the limit."""

    holder: int
    """This is a random number, which only the site's registry can put a name to."""
    issued: int
    showings: int
    at_first: float
    lately: float


@dataclass
class History:
    """This counts a log's events, and keeps each card's distances."""

    zone: tzinfo
    events: Counter[str] = field(default_factory=Counter)
    refusals: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """Refusals are counted by the hour of the day, which shows the effect of the sun and the lamps."""
    _distances: defaultdict[tuple[int, int], list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            self.events[event.kind] += 1
            if event.kind == Kind.REFUSED:
                hour = f"{datetime.fromtimestamp(event.time, self.zone):%H}:00" if event.clock_trusted else "unknown"
                fault = event.code if event.code in list(Fault) else None
                self.refusals[hour][f"{event.reason} ({fault})" if fault else str(event.reason)] += 1
            if event.kind in _DECISIONS and event.holder is not None and event.distance is not None:
                self._distances[event.holder, event.issued or 0].append(event.distance)

    def creeping(self) -> list[Creeping]:
        """Return the creeping cards, worst first. Medians are compared, so that one bad day names no one."""
        cards = []
        for (holder, issued), distances in self._distances.items():
            sample = min(_SAMPLE, len(distances) // 2)
            if len(distances) >= _FEWEST:
                at_first, lately = median(distances[:sample]), median(distances[-sample:])
                if lately >= max(_NEAR, _RISE * at_first):
                    cards.append(Creeping(holder, issued, len(distances), round(at_first, 2), round(lately, 2)))
        return sorted(cards, key=lambda card: -card.lately)
