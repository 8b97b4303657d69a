"""Reading who holds which card."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Any

from msgspec import Struct

from badgegate.errors import SiteError
from badgegate.policy import VISITORS, Standing
from badgegate_trainer.site.names import file_stem, folded
from badgegate_trainer.site.site import CARDS, Site

NEVER = 2**32 - 1
"""A leaving date that was withdrawn. A door takes one that merely vanishes for a sign of a restored backup."""
TEST_CARD = "test-card"
"""The id of the card that `print --test` issues at a site that has no other."""


class State(StrEnum):
    LIVE = "live"
    SUSPENDED = "suspended"
    EXPIRED = "expired"
    REVOKED = "revoked"
    RETIRED = "retired"
    """The card's key or model is."""
    UNRECORDED = "unrecorded"
    """Doors know of a later card or revocation than this registry does, as happens after a restore."""


class Card(Struct, frozen=True, gc=False):
    issued: int
    expires: int
    last_day: date
    groups: int
    key: int
    model: int
    layout: int
    source: bytes | None
    """A digest of the photo's file and framing."""
    written: int
    """The look that its files have, or 0."""
    printed: bool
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
    died: int
    card: Card | None
    """The latest. All earlier ones are dead."""

    @property
    def visitor(self) -> bool:
        return bool(self.groups & VISITORS)

    @property
    def leaving(self) -> int | None:
        return None if self.leaves == NEVER else self.leaves

    @property
    def standing(self) -> Standing:
        changed = self.card is not None and self.groups != self.card.groups
        return Standing(self.cutoff, bool(self.suspended), self.groups if changed else None, self.leaves)

    def state(self, now: float) -> State:
        if self.revoked or (self.leaves is not None and now >= self.leaves):
            return State.REVOKED
        if self.card is None or self.card.issued < self.cutoff:
            return State.UNRECORDED
        if now >= self.card.expires:
            return State.EXPIRED
        if self.card.retired:
            return State.RETIRED
        return State.SUSPENDED if self.suspended else State.LIVE

    def in_use(self, now: float) -> bool:
        """Whether the card works, or will again on `resume`."""
        return self.state(now) in (State.LIVE, State.SUSPENDED)

    def after_every_card(self, now: int) -> int:
        """A time of issue or a cut-off. It is past now too, and so past even cards that a restored registry lacks."""
        return max(now, self.cutoff + 1, self.card.issued + 1 if self.card else 0)

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


_QUERY = """SELECT number, id, name, role, holders.groups, cutoff, revoked, suspended, leaves, pin, died,
    cards.issued, expires, last_day, cards.groups, key, model, layout, source, written, printed,
    key IN (SELECT number FROM generations WHERE kind = 'key' AND state = 'retired')
    OR model IN (SELECT number FROM generations WHERE kind = 'model' AND state = 'retired')
    FROM holders LEFT JOIN cards ON holder = number AND cards.issued = holders.issued"""


def all_holders(site: Site) -> list[Holder]:
    return [_holder(row) for row in site.db.execute(f"{_QUERY} ORDER BY folded_id")]


def cards_in_use(site: Site) -> list[tuple[Holder, Card]]:
    now = site.now()
    return [(holder, holder.card) for holder in all_holders(site) if holder.card and holder.in_use(now)]


def look_up(site: Site, identifier: str) -> Holder | None:
    """In any letter case."""
    row = site.db.execute(f"{_QUERY} WHERE folded_id = ?", [folded(identifier)]).fetchone()
    return _holder(row) if row else None


def by_number(site: Site, number: int) -> Holder | None:
    row = site.db.execute(f"{_QUERY} WHERE number = ?", [number]).fetchone()
    return _holder(row) if row else None


def find(site: Site, identifier: str) -> Holder:
    if identifier.isprintable() and (holder := look_up(site, identifier)):
        return holder
    wanted = folded(identifier).lstrip("0")
    alike = [each for each in all_holders(site) if wanted in folded(each.name) or wanted == folded(each.id).lstrip("0")]
    advice = f"did you mean {' or '.join(map(str, alike))}?" if 0 < len(alike) < 4 else "`badgegate list` shows them"
    raise SiteError(f"no one has the id {identifier!r}; {advice}")


def card_files(site: Site, identifier: str) -> tuple[Path, Path]:
    """The PNG and the PDF."""
    stem = file_stem(identifier)
    return site.path / CARDS / f"{stem}.png", site.path / CARDS / f"{stem}.pdf"


def _holder(row: tuple[Any, ...]) -> Holder:
    card = None if row[11] is None else Card(row[11], row[12], date.fromisoformat(row[13]), *row[14:])
    return Holder(*row[:11], card)  # type: ignore[call-arg]
