"""Taking in what doors report, whichever way it came."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import astuple, replace

from badgegate import limits
from badgegate.errors import BadgegateError, SignatureError, SiteError
from badgegate.events import Report, open_report
from badgegate_door import files
from badgegate_door.folder import REPORT_SUFFIX
from badgegate_door.report import full_report
from badgegate_trainer.site import generations
from badgegate_trainer.site.doors import Door, all_doors, find_door
from badgegate_trainer.site.holders import by_number
from badgegate_trainer.site.site import Site

_PLAUSIBLE_SECONDS = 10 * 365 * 24 * 3600
"""How far ahead of the clock a door may move the site's numbers, so that a stolen one cannot exhaust them."""


def take_report(site: Site, name: str, report: Report) -> bool:
    """Each event is stored once, however often it comes. True if the bundles are now due to be published."""
    with site.transaction():
        door = find_door(site, name)
        rows = ((door.name, report.log, *astuple(event)) for event in report.events)
        site.db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        # Not past a hole, such as a restored backup leaves: the door is to send that part again.
        if report.events and report.after <= (through := received(site, door.name).get(report.log, 0)):
            through = max(through, report.events[-1].number)
            site.db.execute("REPLACE INTO received VALUES (?, ?, ?)", [door.name, report.log, through])
        if report.sequence >= door.confirmed:
            row = [min(report.time, site.clock()), report.config, door.name]
            site.db.execute(
                "UPDATE doors SET heard = max(coalesce(heard, 0), ?), config = coalesce(?, config) WHERE name = ?", row
            )
        learnt = [_take_cutoff(site, holder, cutoff) for holder, cutoff in report.cutoffs.items()]
        ahead = _take_sequence(site, door, report.sequence)
        generations.switch(site)
    return ahead or any(learnt)


def received(site: Site, name: str) -> dict[str, int]:
    """For each of a door's latest few logs, the number up to which it need send nothing again."""
    return dict(site.db.execute("SELECT log, through FROM received WHERE door = ? ORDER BY rowid DESC LIMIT 8", [name]))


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
        site.db.execute("UPDATE doors SET confirmed = max(confirmed, ?) WHERE name = ?", [sequence, door.name])
        return False
    # A bundle that this registry never made: it has been restored. That confirms nothing, and must be overtaken.
    site.db.execute("UPDATE site SET sequence = max(sequence, ?)", [min(sequence, site.now() + _PLAUSIBLE_SECONDS)])
    site.db.execute("UPDATE doors SET digest = NULL WHERE name = ?", [door.name])
    return True


def _take_cutoff(site: Site, number: int, cutoff: int) -> bool:
    holder = by_number(site, number)
    known = max(holder.cutoff, holder.card.issued if holder.card else 0) if holder else 0
    if not known < cutoff <= site.now() + _PLAUSIBLE_SECONDS:
        return False
    if holder is None:
        identifier = f"unknown-{number}"
        site.db.execute(
            "INSERT INTO holders (number, id, folded_id) VALUES (?, ?, ?)", [number, identifier, identifier]
        )
    row = [cutoff, site.next_sequence, number]
    site.db.execute("UPDATE holders SET cutoff = ?, revoked = 0, died = ? WHERE number = ?", row)
    return True
