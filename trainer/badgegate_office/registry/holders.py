"""The people who have been given cards, and their status."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Any

from msgspec import Struct

from badgegate.errors import ErrorCode, SiteError
from badgegate.policy import VISITORS, HolderStatus
from badgegate_host import files
from badgegate_office.config.names import file_stem, folded
from badgegate_office.registry.site import CARDS, Site

TEST_CARD = "test-card"
"""The id of the card that a test sheet shows at a site that has no other."""


class State(StrEnum):
    LIVE = "live"
    SUSPENDED = "suspended"
    EXPIRED = "expired"
    REVOKED = "revoked"
    RETIRED = "retired"
    """The card's key or model has been retired."""
    UNRECORDED = "unrecorded"
    """Doors know of a later card or revocation than this registry does, as happens after a restore."""


class Card(Struct, frozen=True, gc=False):
    issued: int
    """This orders a holder's cards. It is near the time of issue, but may be ahead of it."""
    expires: int
    last_day: date
    first_day: date | None
    groups: int
    """The groups that it was issued with. Its code lacks any that were not yet allowed on cards."""
    key: int
    model: int
    layout: int
    source: bytes | None
    """A digest of the photo's file and framing."""
    written: int
    """A checksum of the design that its files have, or 0."""
    printed: bool
    made: int
    grey: bool
    """Whether its portrait was signed, and so must be printed, in grey."""
    retired: bool


class Holder(Struct, frozen=True, gc=False):
    number: int
    id: str
    name: str
    role: str
    groups: int
    cutoff: int
    revoked: bool
    suspended: bool
    leaves: int | None
    pin: bytes | None
    restricted_at: int
    """The stamp of the holder's latest restriction."""
    exact: bool
    """Whether doors admit only the card that was issued at `cutoff`."""
    revoked_at: int
    own_groups: bool
    host: str
    successor: int
    """The time of issue of a card whose predecessors still work, or 0."""
    handover_ends: int
    card: Card | None
    """The latest card. All earlier ones are revoked, except during a handover."""

    @property
    def visitor(self) -> bool:
        return bool(self.groups & VISITORS)

    @property
    def status(self) -> HolderStatus:
        groups = self.groups if self.own_groups else None
        handover = (self.successor, self.handover_ends)
        return HolderStatus(self.cutoff, bool(self.suspended), groups, self.leaves, bool(self.exact), 0, *handover)

    def has_left(self, now: float) -> bool:
        return self.leaves is not None and now >= self.leaves

    def state(self, now: float) -> State:
        if self.revoked or self.has_left(now):
            return State.REVOKED
        if self.card is None or self.card.issued < self.cutoff:
            return State.UNRECORDED
        if now >= self.card.expires:
            return State.EXPIRED
        if self.card.retired:
            return State.RETIRED
        return State.SUSPENDED if self.suspended else State.LIVE

    def in_use(self, now: float) -> bool:
        """Return whether the card works, or will again on `resume`."""
        return self.state(now) in (State.LIVE, State.SUSPENDED)

    def after_every_card(self, now: int) -> int:
        """Return a time of issue that is later than that of any recorded card, and not before `now`."""
        return max(now, self.cutoff + 1, self.card.issued + 1 if self.card else 0)

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


_QUERY = """SELECT number, id, name, role, holders.groups, cutoff, revoked, suspended, leaves, pin, restricted_at,
    exact, revoked_at, own_groups, host, successor, handover_ends,
    cards.issued, expires, last_day, first_day, cards.groups, key, model, layout, source, written, printed, made, grey,
    key IN (SELECT number FROM generations WHERE kind = 'key' AND state = 'retired')
    OR model IN (SELECT number FROM generations WHERE kind = 'model' AND state = 'retired')
    FROM holders LEFT JOIN cards ON holder = number AND cards.issued = holders.issued"""


def all_holders(site: Site) -> list[Holder]:
    return [_holder(row) for row in site.db.execute(f"{_QUERY} ORDER BY folded_id")]


def select(site: Site, condition: str, **parameters: object) -> list[Holder]:
    return [_holder(row) for row in site.db.execute(f"{_QUERY} WHERE {condition}", parameters)]


def folded_ids(site: Site) -> set[str]:
    return {each for (each,) in site.db.execute("SELECT folded_id FROM holders")}


def cards_in_use(site: Site) -> list[tuple[Holder, Card]]:
    now = site.now()
    return [(holder, holder.card) for holder in all_holders(site) if holder.card and holder.in_use(now)]


def look_up(site: Site, identifier: str) -> Holder | None:
    """Return the holder of an id, in any letter case."""
    row = site.db.execute(f"{_QUERY} WHERE folded_id = ?", [folded(identifier)]).fetchone()
    return _holder(row) if row else None


def by_number(site: Site, number: int) -> Holder | None:
    row = site.db.execute(f"{_QUERY} WHERE number = ?", [number]).fetchone()
    return _holder(row) if row else None


def by_typed_number(site: Site, number: int) -> Holder | None:
    """Return the holder of a number that may be of any size, as one in an address may."""
    return by_number(site, number) if 0 < number < 2**32 else None


def find(site: Site, identifier: str) -> Holder:
    if identifier.isprintable() and (holder := look_up(site, identifier)):
        return holder
    wanted = folded(identifier).lstrip("0")
    alike = [each for each in all_holders(site) if wanted in folded(each.name) or wanted == folded(each.id).lstrip("0")]
    advice = f" (did you mean {' or '.join(map(str, alike))}?)" if 0 < len(alike) < 4 else ""
    raise SiteError(f"no one has the id {identifier!r}{advice}", ErrorCode.NO_SUCH_HOLDER)


def reload(site: Site, holder: Holder) -> Holder:
    """Return the holder as the registry has them now."""
    return by_number(site, holder.number) or holder


def known_as(site: Site, number: int) -> Holder:
    """Return the holder of a number. One whom only the doors know of is added, under an id made from the number."""
    if not by_number(site, number):
        add(site, number, f"unknown-{number}")
    holder = by_number(site, number)
    assert holder
    return holder


def add(site: Site, number: int, identifier: str) -> None:
    row = [number, identifier, folded(identifier)]
    site.db.execute("INSERT INTO holders (number, id, folded_id) VALUES (?, ?, ?)", row)


def update(site: Site, number: int, **columns: object) -> None:
    if columns.keys() & {"name", "id", "role"}:
        columns["search"] = None
    site.assign("holders", columns, "number = ?", number)


def release_id(site: Site, holder: Holder) -> None:
    """Free the holder's id for someone new. The log then shows this holder by another."""
    former = f"{holder.id}~{holder.number}"
    update(site, holder.number, id=former, folded_id=folded(former))


def card_files(site: Site, identifier: str) -> tuple[Path, Path]:
    """Return the paths of a card's PNG and PDF."""
    stem = file_stem(identifier)
    return site.path / CARDS / f"{stem}.png", site.path / CARDS / f"{stem}.pdf"


def delete_card_files(site: Site, identifier: str) -> None:
    for path in card_files(site, identifier):
        path.unlink(missing_ok=True)
        files.draft_of(path).unlink(missing_ok=True)


def _holder(row: tuple[Any, ...]) -> Holder:
    issued, expires, last_day, first_day, *rest = row[17:]
    days = (last_day and date.fromisoformat(last_day), first_day and date.fromisoformat(first_day))
    return Holder(*row[:17], None if issued is None else Card(issued, expires, *days, *rest))  # type: ignore[call-arg]
