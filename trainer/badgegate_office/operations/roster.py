"""Bringing the cards into line with a roster. Each step is recorded as it is done, so a rerun does only the rest."""

from dataclasses import dataclass

from badgegate.errors import BadgegateError, SiteError
from badgegate_office.issuing.card_files import Problem, is_written, redraw_files
from badgegate_office.issuing.groups import regroup
from badgegate_office.operations.cards import issue_many
from badgegate_office.registry import holders
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site
from badgegate_office.roster.comparing import Differences, compare
from badgegate_office.roster.reading import Roster, Row
from badgegate_office.sync.bundles import publishing
from badgegate_office.sync.delivery import Delivery, deliver
from badgegate_trainer.progress import Progress, silent


@dataclass(frozen=True)
class Imported:
    issued: list[Holder]
    replaced: list[Holder]
    """Those of `issued` whose earlier card has been revoked."""
    unchanged: int
    regrouped: int
    redrawn: int
    skipped: list[Row]
    """The rows of people who have been revoked."""
    problems: list[Problem]
    new_groups: list[str]
    absent: list[Holder] | None
    """Those with a card and no row. None while any row lacks a usable id, since that row may be anyone's."""
    delivery: Delivery


def import_roster(site: Site, roster: Roster, progress: Progress = silent) -> Imported:
    """Issue and change whatever differs from the roster. No one is revoked for being absent from it."""
    site.require_clock()
    known, rows = group_bits(site), roster.rows
    found = compare(site, rows, progress(rows, len(rows), "Reading"))
    refused = _regroup(site, found)  # This may take access away, which must not wait for the cards.
    issued, failed = _issue(site, found, progress)
    unwritten = [each for each in found.kept if each.in_use(site.now()) and not is_written(site, each)]
    undrawn = redraw_files(site, unwritten, progress) if unwritten else []
    by_row = sorted(found.problems + failed + refused, key=lambda pair: pair[0].number)
    replaced = [holder for holder in issued if holder.cutoff]
    return Imported(
        issued,
        replaced,
        unchanged=len(found.kept) - len(found.regrouped),
        regrouped=len(found.regrouped) - len(refused),
        redrawn=len(unwritten) - len(undrawn),
        skipped=found.revoked,
        problems=[Problem(str(row), error) for row, error in by_row] + undrawn,
        new_groups=[name for name in group_bits(site) if name not in known],
        absent=found.absent if all(row.id for row in rows) else None,
        delivery=deliver(site, replaced),
    )


def _regroup(site: Site, found: Differences) -> list[tuple[Row, BadgegateError]]:
    refused: list[tuple[Row, BadgegateError]] = []
    with publishing(site):
        for row, holder, names in found.regrouped:
            try:
                regroup(site, holders.reload(site, holder), names)
            except SiteError as error:
                refused.append((row, error))
    return refused


def _issue(site: Site, found: Differences, progress: Progress) -> tuple[list[Holder], list[tuple[Row, BadgegateError]]]:
    if not found.cards:
        return [], []
    batch = issue_many(site, [request for _, request in found.cards], found.holders)
    outcomes = list(progress(batch, len(found.cards), "Issuing"))
    return (
        [holders.find(site, request.id) for request, error in outcomes if not error],
        [(row, error) for (row, _), (_, error) in zip(found.cards, outcomes, strict=True) if error],
    )
