"""Bringing the cards into line with a roster. Each step is recorded as it is done, so a rerun does only the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from badgegate.errors import BadgegateError, ConfigError, ErrorCode, SiteError
from badgegate_office.config.names import folded, group_name
from badgegate_office.issuing.card_files import Problem, is_written, redraw_files
from badgegate_office.issuing.groups import NewGroup, new_groups, regroup
from badgegate_office.operations.cards import issue_many
from badgegate_office.registry import audit, holders, rosters, statuses
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site
from badgegate_office.roster.changes import Change
from badgegate_office.roster.comparing import Differences, compare
from badgegate_office.roster.photos import Finder
from badgegate_office.roster.reading import Roster, Row, interpret
from badgegate_office.roster.sheet import Sheet, read_sheet
from badgegate_office.sync.bundles import publish, publishing
from badgegate_office.sync.delivery import Delivery, deliver
from badgegate_trainer.progress import Progress, silent

_Failures = list[tuple[Row, BadgegateError]]


@dataclass(frozen=True)
class Report:
    """What a roster has changed, or in a dry run what it would."""

    changes: list[Change]
    conflicts: list[str]
    """The changes of the office's that stand against the roster."""
    unchanged: int
    skipped: list[Row]
    """The rows of people who have been revoked."""
    left: list[Row]
    """The rows of people who get no first card, since they have left or are disabled."""
    failures: _Failures
    new_groups: list[NewGroup]
    absent: list[Holder] | None
    """Those with a card and no row. None while any row lacks a usable id, since that row may be anyone's."""

    @property
    def cards(self) -> int:
        return sum(change.card is not None for change in self.changes)


@dataclass(frozen=True)
class Imported:
    report: Report
    redrawn: int
    undrawn: list[Problem]
    delivery: Delivery


def read_roster(
    site: Site, path: Path, encoding: str | None = None, photos: Path | None = None, chosen: Mapping[str, str] = {}
) -> Roster:
    """Read a roster's file. `chosen` gives the fields of headings, besides those that the site remembers."""
    sheet = read_sheet(path, encoding, {**rosters.columns(site), **chosen})
    try:
        return roster_of(site, sheet, Finder(path.parent, photos), chosen)
    except ConfigError as error:
        raise ConfigError(f"{path} cannot be used: {error}", error.code) from error


def roster_of(site: Site, sheet: Sheet, finder: Finder, chosen: Mapping[str, str]) -> Roster:
    known = holders.folded_ids(site)
    return interpret(
        sheet, {**rosters.columns(site), **chosen}, finder, site.today(), lambda each: folded(each) in known
    )


def preview_roster(site: Site, roster: Roster, overrule: bool = False, progress: Progress = silent) -> Report:
    """Return what `import_roster` would do, and change nothing. New photos are not looked into."""
    found = compare(site, roster.rows, overrule, progress)
    missing: _Failures = []
    for change in found.changes:
        if change.card and isinstance(change.card.photo, Path) and not change.said.photo_file:
            missing.append((change.row, SiteError(f"{change.card.photo}: there is no such file", ErrorCode.NO_PHOTO)))
            change.drop_card()
    wanted = [name for change in found.changes for name in change.groups or (change.card and change.card.groups) or ()]
    return _report(roster, found, missing, new_groups(site, map(group_name, wanted), group_bits(site)))


def import_roster(site: Site, roster: Roster, overrule: bool = False, progress: Progress = silent) -> Imported:
    """Make the changes that a roster asks for. No one is revoked for being absent from it."""
    site.require_clock()
    known = group_bits(site)
    found = compare(site, roster.rows, overrule, progress)
    failures = _change_access(site, roster, found)  # This may take access away, which must not wait for the cards.
    failures += _issue(site, found, progress)
    kept = [each.holder for each in found.changes if each.holder and not (each.card or each.ends)]
    unwritten = [each for each in kept if each.in_use(site.now()) and not is_written(site, each)]
    undrawn = redraw_files(site, unwritten, progress) if unwritten else []
    stopped = [
        holders.reload(site, each.holder) for each in found.changes if each.holder and (each.ends or each.suspended)
    ]
    report = _report(roster, found, failures, new_groups(site, group_bits(site), known))
    return Imported(report, len(unwritten) - len(undrawn), undrawn, deliver(site, stopped))


def _report(roster: Roster, found: Differences, failures: _Failures, groups: list[NewGroup]) -> Report:
    failures = sorted(found.problems + failures, key=lambda pair: pair[0].number)
    failed = {row.number for row, _ in failures}
    return Report(
        changes=[each for each in found.changes if each.words],
        conflicts=[f"{each.holder}: {conflict}" for each in found.changes for conflict in each.conflicts],
        unchanged=sum(not each.words and each.row.number not in failed for each in found.changes),
        skipped=found.revoked,
        left=found.left,
        failures=failures,
        new_groups=groups,
        absent=found.absent if all(row.id for row in roster.rows) else None,
    )


def _change_access(site: Site, roster: Roster, found: Differences) -> _Failures:
    """Make every change that needs no card, and remember what the rows said of that."""
    failures: _Failures = []
    with publishing(site):
        rosters.remember_columns(site, roster.chosen)
        for change in found.changes:
            if not (holder := change.holder):
                continue
            before = found.said.get(holder.number, rosters.Said())
            try:
                if change.words:
                    _apply(site, change, holder)
            except SiteError as error:
                failures.append((change.row, error))
                change.drop_all()
                continue
            if (said := change.said_without_card(before)) != before:
                rosters.remember(site, holder.number, said)
    return failures


def _apply(site: Site, change: Change, seen: Holder) -> None:
    holder = holders.reload(site, seen)
    if change.ends:
        statuses.revoke(site, holder)
        audit.record(site, "revoke", f"the roster's last day was {change.row.ends}", holder.number)
        return
    if change.suspended:  # Nothing else about the row may stand in the way of this.
        statuses.restrict(site, holder, suspended=True)
        audit.record(site, "suspend", "by the roster", holder.number)
    elif holder != seen:
        raise SiteError(f"someone else changed {holder.id} meanwhile; run it again", ErrorCode.CHANGED_MEANWHILE)
    if change.groups is not None:
        regroup(site, holder, change.groups)
    if change.role is not None:
        holders.update(site, holder.number, role=change.role)
    if change.leaves == date.max:
        statuses.change(site, holder, leaves=None)
        audit.record(site, "cancel-leaving-date", "by the roster", holder.number)
    elif change.leaves:
        _set_leaving(site, holder, change.leaves)
    if change.suspended is False:
        statuses.change(site, holder, suspended=False)
        audit.record(site, "resume", "by the roster", holder.number)
    change.holder = holders.reload(site, holder)
    if change.suspended:
        change.said = replace(change.said, suspended_at=change.holder.restricted_at)


def _set_leaving(site: Site, holder: Holder, last_day: date) -> None:
    statuses.restrict(site, holder, leaves=site.midnight(last_day, days_later=1))
    audit.record(site, "set-leaving-date", f"after {last_day}, by the roster", holder.number)


def _issue(site: Site, found: Differences, progress: Progress) -> _Failures:
    changes: Sequence[Change] = [each for each in found.changes if each.card]
    if not changes:
        return []
    failures: _Failures = []
    batch = issue_many(
        site, [each.card for each in changes if each.card], [each.holder for each in changes if each.holder]
    )
    for (request, error), change in zip(progress(batch, len(changes), "Issuing"), changes, strict=True):
        if error:
            failures.append((change.row, error))
            change.drop_card()
            continue
        holder = holders.find(site, request.id)
        assert holder.card
        if change.holder and change.holder.card and change.holder.card.issued == holder.card.issued:
            change.drop_card()  # The new file gave the very same portrait.
        said = change.said if change.holder else replace(change.said, photo=holder.card.source)
        with site.transaction():
            rosters.remember(site, holder.number, said)
            if change.leaves and not change.holder:
                _set_leaving(site, holder, change.leaves)
    if any(change.leaves and not change.holder for change in changes):
        publish(site)
    return failures
