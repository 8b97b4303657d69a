"""Purging old events, and the details of past visitors. Nothing here changes who may enter."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TypeVar

from badgegate.errors import SiteError
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.registry import audit, cards, events, holders
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import PRINTS, Site

T = TypeVar("T")

EVENTS_AT_ONCE, VISITORS_AT_ONCE = 5000, 100
PAUSE_SECONDS = 0.11
"""A writer that waits for SQLite's lock tries every tenth of a second, and would starve without this pause."""
MOST_DAYS = 36500


@dataclass(frozen=True)
class Plan:
    """What a purge would delete."""

    horizon: float | None
    """Events from before this time go. With None, all stay."""
    events: int
    visitors: list[Holder]
    sheets: list[Path]


@dataclass(frozen=True)
class Purged:
    events: int
    visitors: int
    sheets: int


def plan_purge(site: Site, event_days: int | None = None, visitor_days: int | None = None) -> Plan:
    """Return the events older than `event_days`, and the visitors whose cards ended `visitor_days` ago or more.

    This changes nothing. An event from a door that did not trust its clock is as old as the time since it arrived.
    """
    site.require_clock()
    now = site.now()
    horizon = None if event_days is None else _days_before(now, event_days)
    visitors = [] if visitor_days is None else _past_visitors(site, _days_before(now, visitor_days))
    return Plan(horizon, 0 if horizon is None else events.count_older(site, horizon), visitors, _sheets(site, visitors))


def purge(site: Site, plan: Plan) -> Purged:
    """Carry out a plan in short transactions. If that is interrupted, the next purge finishes the work."""
    for sheet in plan.sheets:
        sheet.unlink(missing_ok=True)
    batches = (plan.visitors[at : at + VISITORS_AT_ONCE] for at in range(0, len(plan.visitors), VISITORS_AT_ONCE))
    visitors = sum(_purge_visitors(site, batch) for batch in _with_pauses(batches))
    deleted = 0 if plan.horizon is None else _purge_events(site, plan.horizon, plan.events)
    return Purged(deleted, visitors, len(plan.sheets))


def _days_before(now: int, days: int) -> int:
    if not 0 <= days <= MOST_DAYS:
        raise SiteError(f"an age of {days} days is out of range: give one from 0 to {MOST_DAYS}")
    return now - days * DAY_SECONDS


def _past_visitors(site: Site, horizon: int) -> list[Holder]:
    named = (each for each in holders.all_holders(site) if each.visitor and (each.name or each.role))
    return [each for each in named if _card_end(each) <= horizon]


def _card_end(holder: Holder) -> int:
    """Return when the holder's card stopped working, or will stop."""
    ends = (holder.card and holder.card.expires, holder.leaves, holder.revoked and holder.revoked_at)
    return min((end for end in ends if end), default=2**32)


def _sheets(site: Site, visitors: list[Holder]) -> list[Path]:
    """Return the print sheets that may show these visitors. One made after their cards ended does not."""
    if not visitors:
        return []
    last_day = site.local(max(map(_card_end, visitors)) - 1).date()
    return sorted(path for path in (site.path / PRINTS).rglob("*") if path.is_file() and _day_made(path) <= last_day)


def _day_made(sheet: Path) -> date:
    """Return the date that starts a sheet's name. A file without one may be of any age."""
    try:
        return date.fromisoformat(sheet.name[:10])
    except ValueError:
        return date.min


def _purge_visitors(site: Site, visitors: list[Holder]) -> int:
    with site.transaction():
        # A visitor who has been given a new card since the plan was made is left alone.
        due = [each for each in visitors if _card_end(holders.reload(site, each)) <= _card_end(each)]
        for visitor in due:
            # The files go first: while the name is there, a later purge finds whatever is left.
            holders.delete_card_files(site, holders.reload(site, visitor).id)
            holders.update(site, visitor.number, name="", role="")
            cards.erase(site, visitor.number)
            audit.record(site, "purge-visitor", holder=visitor.number)
    return len(due)


def _purge_events(site: Site, horizon: float, planned: int) -> int:
    deleted = 0
    for number, batch in enumerate(_with_pauses(events.batches_older(site, horizon, EVENTS_AT_ONCE))):
        with site.transaction():
            if not number:
                audit.record(site, "purge-events", f"before {site.local(horizon):%Y-%m-%d %H:%M}; events: {planned}")
            deleted += events.delete_older(site, horizon, batch)
    return deleted


def _with_pauses(batches: Iterable[T]) -> Iterator[T]:
    for number, batch in enumerate(batches):
        if number:
            time.sleep(PAUSE_SECONDS)
        yield batch
