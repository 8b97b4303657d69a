"""Sending bundles to the doors and hearing from them, by whichever ways the site has."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from badgegate_host.extras import needing
from badgegate_host.terminal import EXPECTED_ERRORS, explain
from badgegate_office.registry import doors, state
from badgegate_office.registry.broker import Broker, broker_of
from badgegate_office.registry.doors import Door, Removal, all_doors
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site
from badgegate_office.sync.broker import linked_doors, write_files
from badgegate_office.sync.bundles import publish
from badgegate_office.sync.reports import ReportReader, report_files

_ROUNDS = 3
"""A door may first have to give up a bundle that the site lacks, and then another that it holds beside that."""


@dataclass
class Sync:
    """What came of trying to reach the doors. A failure is reported here and not raised, since the change stands."""

    health: dict[str, tuple[str, ...] | None] = field(default_factory=dict)
    """The codes of the faults of each door that was asked, or None if it did not answer."""
    failure: str | None = None
    """Why the broker did not do its part, or the bundles could not be written."""
    learnt: bool = False
    """Whether the doors knew of changes that the registry lacked."""
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    """The report files that could not be used, and why."""
    removed: list[str] = field(default_factory=list)
    """The removed doors that have now confirmed their last bundle."""
    new_logins: Broker | None = None
    """The broker, if its file of passwords has changed and must be installed there."""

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


def deliver(site: Site, restricted: Sequence[Holder] = (), ask_all: bool = False) -> Delivery:
    """Send linked doors the bundles that they lack. `restricted` are the holders whose cards a change has stopped.

    With `ask_all`, doors that are thought to have their bundle must say so again.
    """
    _reach_broker(site, sync := Sync(), ReportReader(site), thorough=False, ask_all=ask_all)
    every, latest = all_doors(site), max(restricted, key=lambda holder: holder.restricted_at, default=None)
    linked = [door for door in every if door.name in sync.health]
    unsure = {door.name for door in linked if door.behind or (ask_all and sync.health[door.name] is None)}
    delivery = Delivery(
        sync,
        len(every),
        confirmed=[door.name for door in linked if door.name not in unsure],
        unconfirmed=[door.name for door in linked if door.name in unsure],
        waiting=[door.name for door in every if door.name not in sync.health and door.behind],
        still_accepting=[door.name for door in every if latest and door.still_accepts(latest)],
    )
    _finish(site, sync)
    return delivery


def synchronise(site: Site, places: Sequence[Path] = (), then_publish: bool = True) -> Sync:
    """Take in the reports in `places`, in the site's own door folders, and from every linked door."""
    sync, reader = Sync(), ReportReader(site)
    reader.take_local()
    sync.skipped = _take_files(reader, [path for place in places for path in report_files(place)])
    if reader.learnt:  # The site may now know a door whose report it could not read.
        sync.skipped = _take_files(reader, [path for path, _ in sync.skipped])
        if then_publish:
            _publish(site, sync)
    _reach_broker(site, sync, reader, thorough=True, ask_all=True)
    sync.learnt = reader.learnt
    _finish(site, sync)
    return sync


def finish_removal(site: Site, door: Door) -> None:
    """Stop making bundles for a removed door, and delete its folder."""
    doors.update(site, door.name, removal=Removal.DONE)
    shutil.rmtree(site.door_folder(door.name).path, ignore_errors=True)


def finish_removals(site: Site) -> list[str]:
    """Forget the removed doors that have confirmed their last bundle, and return their names."""
    done = [door for door in all_doors(site) if door.removal and not door.behind]
    for door in done:
        finish_removal(site, door)
    return [door.name for door in done]


def _take_files(reader: ReportReader, paths: Sequence[Path]) -> list[tuple[Path, str]]:
    skipped = []
    for path in paths:
        try:
            reader.take_file(path)
        except EXPECTED_ERRORS as error:
            skipped.append((path, explain(error)))
    return skipped


def _publish(site: Site, sync: Sync) -> None:
    try:
        publish(site)
    except EXPECTED_ERRORS as error:
        sync.failure = explain(error)


def _reach_broker(site: Site, sync: Sync, reader: ReportReader, thorough: bool, ask_all: bool) -> None:
    """Ask the linked doors that are behind, or all of them."""
    if not (broker := broker_of(site)):
        return
    for attempt in range(_ROUNDS):
        linked = linked_doors(site)
        if state.read(site).unpublished or any(door.digest is None for door in linked):
            write_files(site)
            _publish(site, sync)
            linked = [doors.find_door(site, door.name) for door in linked]
        elif attempt:
            return
        if not (wanted := [door for door in linked if ask_all or door.behind]):
            return
        sync.health |= dict.fromkeys(door.name for door in wanted)
        try:
            with needing("mqtt"):
                from badgegate_office.sync.exchange import exchange
            health, failure = exchange(site, broker, wanted, reader, thorough, ask_all)
        except EXPECTED_ERRORS as error:
            health, failure = {}, explain(error)
        sync.health |= health
        sync.learnt, sync.failure = reader.learnt, sync.failure or (failure and f"MQTT failed: {failure}")
        if sync.failure:
            return


def _finish(site: Site, sync: Sync) -> None:
    sync.removed = finish_removals(site)
    if sync.removed or sync.learnt:
        sync.new_logins = write_files(site)
