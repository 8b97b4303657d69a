"""What it takes to bring the cards into line with a roster. Nothing is changed here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from badgegate.errors import BadgegateError, ErrorCode, SiteError
from badgegate_office.config.names import folded, group_name
from badgegate_office.issuing.request import Request, is_someone_else, is_stranger, source_of
from badgegate_office.registry.groups import group_bits, names_in
from badgegate_office.registry.holders import TEST_CARD, Holder, State, all_holders
from badgegate_office.registry.site import Site
from badgegate_office.roster.reading import Row


@dataclass
class Differences:
    holders: list[Holder]
    """As they were when compared."""
    cards: list[tuple[Row, Request]] = field(default_factory=list)
    regrouped: list[tuple[Row, Holder, Sequence[str]]] = field(default_factory=list)
    kept: list[Holder] = field(default_factory=list)
    """Those whose cards stay as they are."""
    revoked: list[Row] = field(default_factory=list)
    problems: list[tuple[Row, BadgegateError]] = field(default_factory=list)
    absent: list[Holder] = field(default_factory=list)
    """Staff whose card may still open a door, and no row."""


def compare(site: Site, rows: Sequence[Row], each_row: Iterable[Row]) -> Differences:
    """`each_row` is `rows` again, through a progress bar: every photo has to be read."""
    found = Differences(all_holders(site))
    holders, listed = {folded(each.id): each for each in found.holders}, {folded(row.id) for row in rows}
    # A spreadsheet drops leading zeros as it opens a CSV file. That must neither revoke 007 nor bring 007 back as 7.
    unlisted = {_unpadded(key): holder for key, holder in holders.items() if key not in listed}
    for row in each_row:
        holder = holders.get(folded(row.id))
        padded = unlisted.get(_unpadded(folded(row.id))) if row.id and not holder else None
        if padded and not (padded.name and isinstance(row.wanted, Request) and is_stranger(padded, row.wanted)):
            listed.add(folded(padded.id))
            advice = "if the spreadsheet changed the zeros, format the column as text and fix it"
            found.problems.append((row, SiteError(f"the id is that of {padded} but for leading zeros; {advice}")))
        else:
            _sort(site, row, holder, found)
    staff = (each for key, each in holders.items() if key not in listed and not each.visitor and each.id != TEST_CARD)
    found.absent = [each for each in staff if each.state(site.now()) not in (State.REVOKED, State.EXPIRED)]
    return found


def _sort(site: Site, row: Row, holder: Holder | None, found: Differences) -> None:
    state = holder.state(site.now()) if holder else None
    if state is State.REVOKED:
        found.revoked.append(row)
    elif state is State.UNRECORDED:
        problem = "doors know a later card or revocation than this registry"
        found.problems.append((row, SiteError(problem, ErrorCode.CARD_UNRECORDED)))
    elif isinstance(wanted := row.wanted, BadgegateError):
        found.problems.append((row, wanted))
    elif holder is None:
        found.cards.append((row, wanted))
    elif is_someone_else(holder, wanted):
        problem = (
            f"the id is that of {holder}, with another name and photo; if it is the same person, change one at a time"
        )
        found.problems.append((row, SiteError(problem, ErrorCode.ID_IN_USE)))
    elif request := _new_card(holder, wanted):
        found.cards.append((row, request))
    else:
        found.kept.append(holder)
        if wanted.groups is not None and _regrouped(site, holder, wanted.groups):
            found.regrouped.append((row, holder, wanted.groups))


def _new_card(holder: Holder, wanted: Request) -> Request | None:
    """None unless something that is printed has changed."""
    assert holder.card
    source = source_of(wanted.photo, wanted.frame)
    same_photo = wanted.photo is None or (source is not None and source == holder.card.source)
    request = replace(
        wanted,
        id=holder.id,
        photo=None if same_photo else wanted.photo,
        role=holder.role if wanted.role is None else wanted.role,
        last_day=wanted.last_day or holder.card.last_day,
        visitor=holder.visitor,
    )
    same_words = (request.name, request.role, request.last_day) == (holder.name, holder.role, holder.card.last_day)
    return None if same_photo and same_words else request


def _regrouped(site: Site, holder: Holder, names: Sequence[str]) -> bool:
    now = names_in(holder.groups, group_bits(site))
    return bool((set(now) ^ set(map(group_name, names))) - {"", "visitors" if holder.visitor else "everyone"})


def _unpadded(identifier: str) -> str:
    return identifier.lstrip("0") if identifier.isdecimal() else identifier
