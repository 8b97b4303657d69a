"""Taking in what doors report, whichever way it came."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from badgegate import limits
from badgegate.errors import BadgegateError, SignatureError, SiteError
from badgegate.faults import DoorFault
from badgegate.formats.bundle import open_bundle
from badgegate.formats.history import is_sequence, pack, unpack
from badgegate.formats.reports import FIRST_RELEASE, Report, open_report
from badgegate_door.storage.report import log_report
from badgegate_host import files
from badgegate_host.folder import BUNDLE_SUFFIX, REPORT_SUFFIX
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.registry import doors, events, history, keys, presence, state, statuses
from badgegate_office.registry.doors import Door, all_doors, find_door
from badgegate_office.registry.site import Site
from badgegate_office.sync.merge import merge
from badgegate_office.sync.merge.people import raise_cutoff

_PLAUSIBLE_SECONDS = 10 * 365 * DAY_SECONDS
"""How far ahead of the clock a door may move a cut-off, so that a stolen one cannot exhaust them."""
_DRIFT_SECONDS = 120


class ReportReader:
    """Stores reports. One reader serves many, since doors mostly tell the same things."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.learnt = False
        """Whether the doors knew of changes that the registry lacked."""

    def take_file(self, path: Path) -> None:
        """Take in a report from a stick. One that has been read before is skipped, since it may no longer be true."""
        site, data = self._site, files.read_limited(path, limits.REPORT_BYTES)
        if doors.has_seen_report(site, digest := hashlib.sha256(data).digest()):
            return
        door, report = self._open(data, path.stem)
        # A door leaves out a bundle that the one beside its report follows. Another copy may have written that.
        if self._unknown(door, report.held) and not report.bundles:
            with suppress(OSError, BadgegateError):
                self._learn(door, [files.read_limited(path.with_suffix(BUNDLE_SUFFIX), limits.BUNDLE_BYTES)])
        self.take(door.name, report)
        with site.transaction():
            doors.note_report(site, digest)

    def take_local(self) -> None:
        """Take in the logs of doors that run in the site's own folders. Such a trial confirms no bundle."""
        for door in all_doors(self._site):
            if (folder := self._site.door_folder(door.name)).log_file.exists():
                report = log_report(folder, events.received(self._site, door.name))
                with self._site.transaction():
                    self._store_records(door, report)

    def take(self, name: str, report: Report, live: bool | None = None) -> None:
        """Store a report. `live` says whether it answers this very sync request, and is None for one from a stick."""
        site = self._site
        try:
            self._learn(find_door(site, name), report.bundles)
        finally:  # Even if its bundle cannot be read, the door is then known to hold one that is not ours.
            with site.transaction():
                if door := doors.look_up(site, name):
                    self._store_records(door, report, bool(live))
                    self._store_reach(door, report, live)
                    presence.judge_reentries(site)
                    self._store_holdings(find_door(site, name), report, live)
                    keys.switch(site)

    def _open(self, data: bytes, likely_name: str) -> tuple[Door, Report]:
        """Find the door by its key and not its name, since file managers rename copies."""
        for door in sorted(all_doors(self._site, removed=True), key=lambda each: each.name != likely_name):
            with suppress(SignatureError):
                return door, open_report(data, door.key, events.received(self._site, door.name))
        raise SiteError("it is damaged, or from a door that this site does not have")

    def _learn(self, door: Door, carried: Sequence[bytes]) -> None:
        for bundle in (open_bundle(data, door.key) for data in carried):
            if self._unknown(find_door(self._site, door.name), [bundle.id]):
                merge(self._site, door, bundle)
                self.learnt = True

    def _store_records(self, door: Door, report: Report, live: bool = False) -> None:
        site = self._site
        position = events.last_position(site)
        events.add(site, door.name, report.log, report.events)
        presence.follow(site, door.name, position, report.time if live else None)
        statuses.finish_handovers(site, report.events)
        # Nothing is acknowledged past a hole, such as a restored backup leaves: the door is to send that part again.
        if report.events and report.after <= (through := events.received(site, door.name).get(report.log, 0)):
            events.set_received(site, door.name, report.log, max(through, report.events[-1].number))
        # Until the door's bundle has been learnt, a cut-off could be taken for a card that it has in fact refused.
        if not report.cutoffs or (report.bundles == () and report.answer and self._unknown(door, report.held)):
            return
        for packed in set(unpack(report.cutoffs)) - self._known_cutoffs:
            holder, cutoff = divmod(packed, 2**32)
            if cutoff <= site.trusted_now() + _PLAUSIBLE_SECONDS and raise_cutoff(site, holder, cutoff):
                state.mark_forked(site)
                self.learnt = True
            self._known_cutoffs.add(packed)

    def _store_reach(self, door: Door, report: Report, live: bool | None) -> None:
        """Record how far the door's log is known, if this report leaves nothing out."""
        site, now = self._site, self._site.clock()
        whole = report.after <= events.received(site, door.name).get(report.log, 0)
        if (report.log or live is None) and whole and not (report.answer and report.answer.more):
            before = door.logged if door.logged and door.logged < now + DAY_SECONDS else 0
            doors.update(site, door.name, logged=max(before, now if live else min(report.time, now)))

    def _store_holdings(self, door: Door, report: Report, live: bool | None) -> None:
        """Record which bundle the door holds. Only a report of the latest bundle, and of no other, confirms it."""
        site, now = self._site, self._site.clock()
        reach = (self._position(door, report.held[0]) if report.held else None) or 0
        unknown = self._unknown(door, [*report.held, *report.lost])
        alone = len(report.held) == 1 and not unknown
        heard = door.heard if door.heard and door.heard < now + DAY_SECONDS else 0
        late = live is False or (live is None and report.clock_trusted and report.time < heard)
        if late and not (alone and reach >= door.changed):
            # However old the report is, a door never loses what an unknown bundle has told it.
            doors.update(site, door.name, version=door.version or report.version, unknown=pack(door.unknown or unknown))
            return
        dated = door.created if report.held[:1] == history.ids(site)[-1:] else 0
        if not (alone and reach >= door.confirmed) and not (live and door.behind):
            # The door has gone back. It needs a bundle that no earlier report, however late that comes, can name.
            doors.update(site, door.name, digest=None)
        doors.update(
            site,
            door.name,
            confirmed=max(reach, door.confirmed) if late else reach,
            heard=now if live else max(heard, min(report.time, now)),
            config=report.config or doors.reported_config(site, door.name),
            version=report.version,
            unknown=pack(door.unknown if late else unknown),
            faults=" ".join("".join(code.split()) for code in faults_of(report, now, bool(live), dated)),
        )
        if report.held and not unknown:
            state.update(site, unaware=False)
        if report.clock_trusted and abs(report.time - now) < DAY_SECONDS:  # The door bears this computer's clock out.
            state.update(site, last_change=site.now())

    def _position(self, door: Door, bundle_id: int) -> int | None:
        if is_sequence(bundle_id):
            return 0 if bundle_id <= max(door.follows_sequence, history.last_sequence(self._site)) else None
        return history.reach_of(self._site, bundle_id)

    def _unknown(self, door: Door, ids: Sequence[int]) -> list[int]:
        return [each for each in ids if self._position(door, each) is None]

    @cached_property
    def _known_cutoffs(self) -> set[int]:
        return statuses.known_cutoffs(self._site)


def faults_of(report: Report, now: float, live: bool, dated: float = 0) -> tuple[str, ...]:
    """Return a report's faults, with what the office can tell of the door's clock.

    A report on a stick may be old, but not older than the bundle that it names, which was `dated` by the office.
    """
    if not (report.clock_trusted or report.version == FIRST_RELEASE):
        return tuple(dict.fromkeys([*report.faults, DoorFault.CLOCK_UNTRUSTED]))
    earliest, latest = (now, now) if live else (dated, now + DAY_SECONDS)
    adrift = not earliest - _DRIFT_SECONDS <= report.time <= latest + _DRIFT_SECONDS
    return (*report.faults, DoorFault.CLOCK_DIFFERS) if adrift else report.faults


def report_files(place: Path) -> list[Path]:
    """Return one file, or the reports at the top of a stick and one folder down."""
    found = [*place.glob(f"*{REPORT_SUFFIX}"), *place.glob(f"*/*{REPORT_SUFFIX}")] if place.is_dir() else [place]
    return sorted(path for path in found if not path.name.startswith("."))
