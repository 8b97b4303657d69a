"""The lock and the door contact: when the relay is on, and when an open door is an alarm."""

from datetime import datetime

from badgegate.formats.events import Kind
from badgegate_host.config import InputsConfig

_GRACE_SECONDS = 2
"""A door that starts to move as the relay drops has not been forced."""
_DAY_SECONDS = 25 * 3600


class Lock:
    """This tracks why the lock is released, and how long the door has been open. Times are monotonic seconds."""

    def __init__(self, inputs: InputsConfig) -> None:
        self._inputs = inputs
        self._released_until = self._excused_until = self._held_until = float("-inf")
        self._hours: datetime | None = None
        self._ordered_until: float | None = None
        self._open_since: float | None = None
        self.alarms: set[Kind] = set()

    def is_released(self, now: float) -> bool:
        return now < self._released_until or self._hours is not None or self.is_held

    @property
    def is_held(self) -> bool:
        return self._ordered_until is not None

    def is_pulsing(self, now: float) -> bool:
        return now < self._released_until

    def release(self, seconds: float, now: float) -> None:
        self._released_until = max(self._released_until, now + seconds)
        self._excused_until = self._released_until + _GRACE_SECONDS

    def relock(self, now: float) -> None:
        self._released_until, self._hours, self._ordered_until = min(self._released_until, now), None, None
        self._excused_until = min(self._excused_until, now + _GRACE_SECONDS)

    def start_unlocked_hours(self, span: datetime, now: float) -> None:
        if self._hours != span:
            self._hours, self._held_until = span, now + _DAY_SECONDS

    def follow_unlocked_hours(self, span: datetime | None, now: float) -> None:
        """End the unlocked hours unless the clock is still in their `span`. Whatever it says, none outlasts a day."""
        if self._hours is None:
            return
        self._excuse(now)
        if span != self._hours or now >= self._held_until:
            self._hours = None

    def hold(self, seconds: float, now: float) -> None:
        self._ordered_until = now + seconds
        self._excuse(now)

    def follow_hold(self, allowed: bool, now: float) -> None:
        if self._ordered_until is None:
            return
        self._excuse(now)
        if not allowed or now >= self._ordered_until:
            self._ordered_until = None

    def _excuse(self, now: float) -> None:
        """Put off both alarms, since a door that is kept unlocked may be opened, and may stand open."""
        self._excused_until = max(self._released_until, now) + _GRACE_SECONDS
        if self._open_since is not None:
            self._open_since = now

    def opened(self, now: float) -> list[Kind]:
        """Note that the door has opened, and return the events to log.

        The relay drops at once, so that the lock catches as the door closes and no one follows.
        """
        forced = now >= self._excused_until and self._inputs.forced_open_alarm
        self._open_since, self._released_until = now, min(self._released_until, now)
        self._excused_until = min(self._excused_until, now + _GRACE_SECONDS)
        return [Kind.DOOR_OPENED, *(self._raise(Kind.FORCED_OPEN) if forced else [])]

    def closed(self) -> list[Kind]:
        self._open_since = None
        self.alarms.clear()
        return [Kind.DOOR_CLOSED]

    def overdue(self, now: float) -> list[Kind]:
        held = self._open_since is not None and now - self._open_since >= self._inputs.held_open_seconds
        return self._raise(Kind.HELD_OPEN) if held else []

    def _raise(self, alarm: Kind) -> list[Kind]:
        new = [] if alarm in self.alarms else [alarm]
        self.alarms.add(alarm)
        return new
