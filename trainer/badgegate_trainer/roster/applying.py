"""Bringing the cards into line with a roster. Each step is recorded as it is done, so a rerun does only the rest."""

from dataclasses import dataclass

from badgegate.errors import BadgegateError, SiteError
from badgegate_trainer.progress import Progress
from badgegate_trainer.roster.comparing import Differences
from badgegate_trainer.roster.reading import Row
from badgegate_trainer.site import standing
from badgegate_trainer.site.bundles import changing
from badgegate_trainer.site.card_files import is_written, redraw
from badgegate_trainer.site.holders import Holder, by_number
from badgegate_trainer.site.issuing import issue_many
from badgegate_trainer.site.site import Site


@dataclass(frozen=True)
class Outcome:
    issued: list[str]
    """Ids."""
    regrouped: int
    redrawn: int
    problems: list[str]


def apply(site: Site, found: Differences, progress: Progress) -> Outcome:
    """Groups go first: they may take access away, which must not wait for the cards."""
    refused, failed, issued = _regroup(site, found), list(found.problems), []
    if found.cards:
        outcomes = issue_many(site, [request for _, request in found.cards], found.holders)
        for (row, _), (request, error) in zip(
            found.cards, progress(outcomes, len(found.cards), "Issuing"), strict=True
        ):
            if error:
                failed.append((row, error))
            else:
                issued.append(request.id)
    unwritten = [each for each in found.kept if each.in_use(site.now()) and not is_written(site, each)]
    undrawn = list(filter(None, progress(redraw(site, unwritten), len(unwritten), "Drawing"))) if unwritten else []
    problems = [f"{row}: {error}" for row, error in sorted(failed + refused, key=lambda pair: pair[0].number)]
    return Outcome(issued, len(found.regrouped) - len(refused), len(unwritten) - len(undrawn), problems + undrawn)


def revoke_all(site: Site, holders: list[Holder]) -> list[Holder]:
    """The same holders afterwards."""
    with changing(site):
        for holder in holders:
            standing.revoke(site, _afresh(site, holder))
    return [_afresh(site, holder) for holder in holders]


def _regroup(site: Site, found: Differences) -> list[tuple[Row, BadgegateError]]:
    refused: list[tuple[Row, BadgegateError]] = []
    with changing(site):
        for row, holder, names in found.regrouped:
            try:
                standing.set_groups(site, _afresh(site, holder), names)
            except SiteError as error:
                refused.append((row, error))
    return refused


def _afresh(site: Site, holder: Holder) -> Holder:
    return by_number(site, holder.number) or holder
