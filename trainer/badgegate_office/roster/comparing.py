"""What it takes to bring the cards into line with a roster. Nothing is changed here."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from badgegate.errors import BadgegateError, ErrorCode, SiteError
from badgegate_office.config.names import folded
from badgegate_office.issuing.request import Request, is_someone_else, is_stranger
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import TEST_CARD, Holder, State, all_holders
from badgegate_office.registry.rosters import Said, all_said
from badgegate_office.registry.site import Site
from badgegate_office.roster.changes import Change, Comparison, Context, for_newcomer
from badgegate_office.roster.reading import Row
from badgegate_trainer.progress import Progress


@dataclass
class Differences:
    holders: list[Holder]
    """Every holder, as they were when compared."""
    said: dict[int, Said]
    changes: list[Change] = field(default_factory=list)
    """There is one for each row that could be compared, even if it changes nothing."""
    revoked: list[Row] = field(default_factory=list)
    left: list[Row] = field(default_factory=list)
    """The rows of people who have no card and get none, since they have left or are disabled."""
    problems: list[tuple[Row, BadgegateError]] = field(default_factory=list)
    absent: list[Holder] = field(default_factory=list)
    """Staff whose card may still open a door, and no row."""


def compare(site: Site, rows: Sequence[Row], overrule: bool, progress: Progress) -> Differences:
    """Return how the roster and the registry differ. It takes a while, since every new photo has to be read."""
    found, now = Differences(all_holders(site), all_said(site)), site.now()
    context = Context(site.today(), group_bits(site), lambda moment: site.local(moment - 1).date(), overrule)
    holders, listed = {folded(each.id): each for each in found.holders}, {folded(row.id) for row in rows}
    # A spreadsheet drops leading zeros as it opens a CSV file. That must neither revoke 007 nor bring 007 back as 7.
    unlisted = {_unpadded(key): holder for key, holder in holders.items() if key not in listed}
    for row in progress(rows, len(rows), "Reading"):
        holder = holders.get(folded(row.id))
        padded = unlisted.get(_unpadded(folded(row.id))) if row.id and not holder else None
        if padded and not (padded.name and isinstance(row.wanted, Request) and is_stranger(padded, row.wanted)):
            listed.add(folded(padded.id))
            advice = "if the spreadsheet changed the zeros, format the column as text and fix it"
            found.problems.append((row, SiteError(f"the id is that of {padded} but for leading zeros; {advice}")))
        elif holder:
            _compare_holder(row, holder, holder.state(now), context, found)
        else:
            _compare_newcomer(row, context, found)
    staff = (each for key, each in holders.items() if key not in listed and not each.visitor and each.id != TEST_CARD)
    found.absent = [each for each in staff if each.state(now) not in (State.REVOKED, State.EXPIRED)]
    return found


def _compare_newcomer(row: Row, context: Context, found: Differences) -> None:
    if row.disabled or (row.ends and row.ends < context.today):
        found.left.append(row)
    elif isinstance(wanted := row.doubt or row.wanted, BadgegateError):
        found.problems.append((row, wanted))
    elif wanted.photo is None:
        found.problems.append((row, SiteError(f"there is no photo for {row.id}", ErrorCode.NO_PHOTO)))
    else:
        found.changes.append(for_newcomer(row, wanted, context.today))


def _compare_holder(row: Row, holder: Holder, state: State, context: Context, found: Differences) -> None:
    said, wanted = found.said.get(holder.number, Said()), row.wanted
    if state is State.REVOKED:
        found.revoked.append(row)
        return
    if isinstance(wanted, Request) and wanted.name != said.name and is_someone_else(holder, wanted):
        advice = "if it is the same person, change one at a time"
        stranger = is_stranger(holder, wanted)
        wanted = SiteError(f"the id is that of {holder}, with another name and photo; {advice}", ErrorCode.ID_IN_USE)
        if stranger:  # Even its leaving date is then someone else's.
            found.problems.append((row, wanted))
            return
    # The office may have renewed a card since the roster gave it the day that has now passed.
    if (
        row.ends
        and row.ends < context.today
        and row.ends not in (said.last_day, said.leaves)
        and state is not State.EXPIRED
    ):
        found.changes.append(
            Change(row, holder, said, ends=True, other_words=[f"revoked, since the last day was {row.ends}"])
        )
        return
    if state is State.UNRECORDED:
        problem = "doors know a later card or revocation than this registry"
        found.problems.append((row, SiteError(problem, ErrorCode.CARD_UNRECORDED)))
        return
    comparison = Comparison(row, holder, said, context)
    if isinstance(wanted, Request) or row.disabled:
        comparison.of_status()
    if isinstance(wanted, BadgegateError):
        found.problems.append((row, wanted))
    elif not row.disabled and not (state is State.EXPIRED and row.ends and row.ends < context.today):
        found.problems += [(row, row.doubt)] if row.doubt else []
        comparison.of_card(wanted)
    found.changes.append(comparison.change)


def _unpadded(identifier: str) -> str:
    return identifier.lstrip("0") if identifier.isdecimal() else identifier
