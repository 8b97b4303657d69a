"""Who may pass one door, and when. The site compiles its policy file to this, door by door."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, timezone
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, Struct

from badgegate.formats.credential import Claims, Word
from badgegate.reasons import Reason

EVERYONE = 1
VISITORS = 2
"""These are the two built-in bits of a mask of groups. Every card but a visitor's has the first."""

_LAST_ZONE = timezone(timedelta(hours=-12))
"""A day starts last here. It stands in for a time zone that the door does not know."""
DAY_MINUTES = 24 * 60
LONGEST_STRIKE_SECONDS = 60
NEAR_THE_END_SECONDS = 7 * 24 * 3600
"""A door that does not know the time refuses a card that ends so soon after the last time that it did know."""


class Span(Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """A span is in minutes of local time from the midnight that starts a weekday (0 is Monday).

    The end may be on the next day.
    """

    weekday: Annotated[int, Meta(ge=0, le=6)]
    start: Annotated[int, Meta(ge=0, lt=DAY_MINUTES)]
    end: Annotated[int, Meta(gt=0, le=2 * DAY_MINUTES)]


Schedule = tuple[Span, ...]
"""A span that starts on a holiday does not count."""


class Access(Struct, frozen=True, forbid_unknown_fields=True):
    """This admits some groups at some hours."""

    groups: Word
    hours: Schedule | None = None
    """None is round the clock, holidays too. With no hours at all, this admits no one and only lengthens the strike."""
    strike_seconds: Annotated[float, Meta(ge=0, le=LONGEST_STRIKE_SECONDS)] = 0
    """This is used if it is longer than the door's own strike time."""


class Policy(Struct, frozen=True, forbid_unknown_fields=True):
    """A policy holds the rules of one door."""

    timezone: str = "UTC"
    holidays: tuple[date, ...] = ()
    access: tuple[Access, ...] = (Access(EVERYONE | VISITORS),)
    pin_salt: bytes | None = None
    """This is set only at a door that asks for PINs."""
    pin_free_hours: Schedule = ()
    unlocked_hours: Schedule = ()
    lockdown: bool = False
    lockdown_groups: Word = 0
    screen_groups: Word = 0
    """These groups may show their cards on a screen, at a door that can tell."""
    remote: bool = False
    """This says whether the door obeys remote orders."""

    @property
    def zone(self) -> ZoneInfo | None:
        """Return the time zone, or None if this computer does not know it."""
        return _zone(self.timezone)

    def span_start(self, hours: Schedule, now: float) -> datetime | None:
        """Return when the span of `hours` that holds `now` began, in local time, or None outside them all."""
        if not (hours and self.zone):
            return None
        local = datetime.fromtimestamp(now, self.zone)
        for days_ago in (0, 1):
            day, minute = local - timedelta(days_ago), days_ago * DAY_MINUTES + local.hour * 60 + local.minute
            for span in hours:
                if (
                    span.weekday == day.weekday()
                    and span.start <= minute < span.end
                    and day.date() not in self.holidays
                ):
                    return day.replace(hour=span.start // 60, minute=span.start % 60, second=0, microsecond=0, fold=0)
        return None


class HolderStatus(Struct, frozen=True, gc=False):
    """This is what has changed for a holder since their first card was printed."""

    cutoff: int = 0
    """Cards issued before this are revoked."""
    suspended: bool = False
    groups: int | None = None
    """These count in place of those on the card."""
    leaves: int | None = None
    """From this time, every card of the holder is revoked."""
    exact: bool = False
    """This says whether cards issued after `cutoff` are revoked too.

    That stops even a card of which the site has no record.
    """
    stamp: int = 0
    successor: int = 0
    """This is the time of issue of a card that replaces the one in use, or 0."""
    handover_ends: int = 0
    """From this time, cards issued before `successor` are revoked."""
    unknown_rule: bool = False
    """This says whether a later release has added something that this one does not understand."""

    def ends(self, claims: Claims) -> float:
        """Return the time from which this card is revoked, whatever else happens."""
        replaced = self.handover_ends if claims.issued < self.successor else math.inf
        return min(replaced, math.inf if self.leaves is None else self.leaves)


class Pin(Struct, frozen=True, gc=False):
    """This holds the verifier of a holder's PIN, or None if they have no PIN."""

    verifier: bytes | None
    stamp: int = 0


@dataclass(frozen=True)
class Situation:
    """This is what a running door knows beyond its bundle."""

    clock_trusted: bool = True
    lockdown: bool = False
    cutoffs: Mapping[int, int] = field(default_factory=dict)
    """For each holder, this is the latest cut-off that the door has ever seen."""
    earliest: float = 0
    """This is the latest time that the door has had good reason to believe."""

    def without_clock(self) -> "Situation":
        return replace(self, clock_trusted=False)


@dataclass(frozen=True)
class AccessDecision:
    """This is what the rules say of one card at one time."""

    reason: Reason
    pin_wanted: bool = False
    strike_seconds: float = 0
    starts_unlocked_schedule: bool = False
    """This says whether the card may start the door's unlocked hours."""
    screen_allowed: bool = False


def decide_access(
    policy: Policy, claims: Claims, status: HolderStatus, now: float, situation: Situation
) -> AccessDecision:
    """Decide whether a genuine card may pass. With an untrusted clock, `now` is the earliest that the time can be."""
    groups = claims.groups if status.groups is None else status.groups
    if stopped := _stopped(claims, status, now, situation):
        return AccessDecision(stopped)
    if claims.starts and datetime.fromtimestamp(now, policy.zone or _LAST_ZONE).date() < claims.first_day:
        return AccessDecision(Reason.NOT_STARTED if situation.clock_trusted else Reason.CLOCK_UNTRUSTED)
    if (policy.lockdown or situation.lockdown) and not groups & policy.lockdown_groups:
        return AccessDecision(Reason.LOCKDOWN)
    own = [access for access in policy.access if access.groups & groups]
    if not (rights := [access for access in own if access.hours != ()]):
        return AccessDecision(Reason.WRONG_DOOR)

    visitor, trusted = bool(claims.groups & VISITORS), situation.clock_trusted
    ending = min(claims.expires, status.ends(claims)) < now + NEAR_THE_END_SECONDS
    if not trusted and (visitor or ending or all(access.hours is not None for access in rights)):
        return AccessDecision(Reason.CLOCK_UNTRUSTED)
    if not any(access.hours is None or policy.span_start(access.hours, now) for access in rights):
        return AccessDecision(Reason.OUTSIDE_HOURS)
    pin_wanted = policy.pin_salt is not None and not (trusted and policy.span_start(policy.pin_free_hours, now))
    strike_seconds, on_screen = max(access.strike_seconds for access in own), bool(groups & policy.screen_groups)
    return AccessDecision(Reason.OK, pin_wanted, strike_seconds, trusted and not visitor, on_screen)


def _stopped(claims: Claims, status: HolderStatus, now: float, situation: Situation) -> Reason | None:
    cutoff = max(status.cutoff, situation.cutoffs.get(claims.holder, 0))
    other_card = claims.issued < cutoff or (
        status.exact and claims.issued not in (status.cutoff, status.successor or status.cutoff)
    )
    if other_card or now >= status.ends(claims):
        return Reason.REVOKED
    if now >= claims.expires:
        return Reason.EXPIRED
    if status.suspended:
        return Reason.SUSPENDED
    return Reason.UNKNOWN_RULE if status.unknown_rule else None


@cache
def _zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None
