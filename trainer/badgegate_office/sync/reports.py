"""Taking in what doors report, whichever way it came."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from badgegate import limits
from badgegate.errors import BadgegateError, SignatureError, SiteError
from badgegate.formats.events import Report, open_report
from badgegate_door.storage.report import full_report
from badgegate_host import files
from badgegate_host.folder import REPORT_SUFFIX
from badgegate_office.registry import doors, events, holders, keys, state
from badgegate_office.registry.doors import Door, all_doors, find_door
from badgegate_office.registry.holders import by_number
from badgegate_office.registry.site import Site

_PLAUSIBLE_SECONDS = 10 * 365 * 24 * 3600
"""How far ahead of the clock a door may move the site's numbers, so that a stolen one cannot exhaust them."""


def take_report(site: Site, name: str, report: Report) -> bool:
    """Store a report, and return whether the bundles are now due to be published."""
    with site.transaction():
        door = find_door(site, name)
        events.add(site, door.name, report.log, report.events)
        # Nothing is acknowledged past a hole, such as a restored backup leaves: the door is to send that part again.
        if report.events and report.after <= (through := events.received(site, door.name).get(report.log, 0)):
            events.set_received(site, door.name, report.log, max(through, report.events[-1].number))
        if report.sequence >= door.confirmed:
            heard = max(door.heard or 0, min(report.time, site.clock()))
            doors.update(site, door.name, heard=heard, config=report.config or doors.reported_config(site, door.name))
        learnt = [_take_cutoff(site, holder, cutoff) for holder, cutoff in report.cutoffs.items()]
        ahead = _take_sequence(site, door, report.sequence)
        keys.switch(site)
    return ahead or any(learnt)


def report_files(place: Path) -> list[Path]:
    """One file, or those at the top of a stick or one folder down."""
    found = [*place.glob(f"*{REPORT_SUFFIX}"), *place.glob(f"*/*{REPORT_SUFFIX}")] if place.is_dir() else [place]
    return sorted(path for path in found if not path.name.startswith("."))


def reports_in(site: Site, place: Path) -> Iterator[tuple[Path, tuple[str, Report] | BadgegateError | OSError]]:
    """Each door's name and report, or the fault."""
    for path in report_files(place):
        try:
            yield path, _open(site, files.read_limited(path, limits.REPORT_BYTES))
        except (BadgegateError, OSError) as error:
            yield path, error


def take_local_reports(site: Site) -> bool:
    """From doors that run in the site's own folders, as on a laptop. True as for `take_report`.

    Such a trial confirms nothing about the unit on the wall.
    """
    due = False
    for door in all_doors(site):
        if (folder := site.door_folder(door.name)).log_file.exists():
            due |= take_report(site, door.name, replace(full_report(folder), sequence=0))
    return due


def _open(site: Site, data: bytes) -> tuple[str, Report]:
    """By its key and not its name, since file managers rename copies."""
    for door in all_doors(site):
        try:
            return door.name, open_report(data, door.key)
        except SignatureError:
            continue
    raise SiteError("it is damaged, or from a door that this site does not have")


def _take_sequence(site: Site, door: Door, sequence: int) -> bool:
    if sequence <= door.sequence:
        doors.update(site, door.name, confirmed=max(door.confirmed, sequence))
        return False
    # A bundle that this registry never made: it has been restored. That confirms nothing, and must be overtaken.
    state.raise_sequence(site, min(sequence, site.now() + _PLAUSIBLE_SECONDS))
    doors.update(site, door.name, digest=None)
    return True


def _take_cutoff(site: Site, number: int, cutoff: int) -> bool:
    holder = by_number(site, number)
    known = max(holder.cutoff, holder.card.issued if holder.card else 0) if holder else 0
    if not known < cutoff <= site.now() + _PLAUSIBLE_SECONDS:
        return False
    if holder is None:
        holders.add(site, number, f"unknown-{number}")
    holders.restrict(site, number, cutoff=cutoff, revoked=False)
    return True
