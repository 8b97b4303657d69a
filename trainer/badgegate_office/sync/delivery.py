"""Sending bundles to the doors and hearing from them, by whichever ways the site has."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from badgegate_host.extras import needing
from badgegate_host.terminal import EXPECTED_ERRORS, explain
from badgegate_office.registry.doors import all_doors, broker_of
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site
from badgegate_office.sync import reports
from badgegate_office.sync.broker import is_linked
from badgegate_office.sync.bundles import publish


@dataclass
class Sync:
    """What came of trying to reach the doors. A failure is reported here and not raised, since the change stands."""

    health: dict[str, tuple[str, ...] | None] = field(default_factory=dict)
    """The codes of the faults of each door that was asked, or None if it did not answer."""
    failure: str | None = None
    """Why the broker did not do its part."""
    learnt: bool = False
    """Whether the doors knew of changes that the registry lacked."""
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    """The report files that could not be used, and why."""

    @property
    def ok(self) -> bool:
        return not (self.failure or self.skipped)


@dataclass(frozen=True)
class Delivery:
    """Which doors have a change, by name."""

    sync: Sync
    doors: int
    confirmed: list[str]
    unconfirmed: list[str]
    """Linked doors that did not confirm it."""
    waiting: list[str]
    """Doors that need a visit with a USB stick."""
    still_accepting: list[str]
    """Doors that may still admit a card that the change stops."""


def deliver(site: Site, restricted: Sequence[Holder] = ()) -> Delivery:
    """Send linked doors the bundles that they lack. `restricted` are the holders whose cards a change has stopped."""
    _reach_broker(site, sync := Sync(), thorough=False)
    doors, latest = all_doors(site), max(restricted, key=lambda holder: holder.restricted_at, default=None)
    return Delivery(
        sync,
        len(doors),
        confirmed=[door.name for door in doors if door.name in sync.health and not door.behind],
        unconfirmed=[door.name for door in doors if door.name in sync.health and door.behind],
        waiting=[door.name for door in doors if door.name not in sync.health and door.behind],
        still_accepting=[door.name for door in doors if latest and door.still_accepts(latest)],
    )


def synchronise(site: Site, places: Sequence[Path] = ()) -> Sync:
    """Take in the reports in `places`, in the site's own door folders, and from every linked door."""
    sync = Sync(learnt=reports.take_local_reports(site))
    for place in places:
        for path, found in reports.reports_in(site, place):
            if isinstance(found, tuple):
                sync.learnt |= reports.take_report(site, *found)
            else:
                sync.skipped.append((path, explain(found)))
    if sync.learnt:
        publish(site)
    _reach_broker(site, sync, thorough=True)
    return sync


def _reach_broker(site: Site, sync: Sync, thorough: bool) -> None:
    """Ask the linked doors that are behind, or if `thorough` all of them."""
    if not (broker := broker_of(site)):
        return
    for _ in range(2):  # The second time, the bundles say what the doors knew.
        wanted = [door for door in all_doors(site) if thorough or door.behind]
        if not (linked := [door for door in wanted if is_linked(site.door_folder(door.name))]):
            return
        sync.health |= dict.fromkeys(door.name for door in linked)
        try:
            with needing("mqtt"):
                from badgegate_office.sync.exchange import exchange
            outcome = exchange(site, broker, linked, thorough)
        except EXPECTED_ERRORS as error:
            sync.failure = explain(error)
            return
        sync.health |= outcome.health
        sync.failure = outcome.failure
        if outcome.due:
            sync.learnt = True
            publish(site)
        if outcome.failure or not outcome.due:
            return
