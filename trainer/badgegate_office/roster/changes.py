"""What one row of a roster changes for one holder.

Three things are compared: what the row says, what it said when it was last run, and what the registry has. The row
changes only what has changed in the row. Where the office has changed the same thing, that stands.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from badgegate_office.config.names import group_name
from badgegate_office.issuing.request import Request, default_last_day, source_of
from badgegate_office.registry.groups import BUILT_IN, names_in
from badgegate_office.registry.holders import Card, Holder
from badgegate_office.registry.rosters import Said
from badgegate_office.roster.reading import Row

T = TypeVar("T")
_PRINTED = ("name", "role", "last_day", "first_day", "photo", "photo_file")


@dataclass
class Change:
    row: Row
    holder: Holder | None
    said: Said = field(default_factory=Said)
    """What to remember of the row, once its card has been made."""
    card: Request | None = None
    role: str | None = None
    """A role that is spelt otherwise, and printed the same."""
    groups: frozenset[str] | None = None
    leaves: date | None = None
    """A new last day of work, or `date.max` to withdraw one."""
    suspended: bool | None = None
    ends: bool = False
    card_words: list[str] = field(default_factory=list)
    other_words: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)

    @property
    def words(self) -> list[str]:
        return self.other_words + self.card_words

    def drop_card(self) -> None:
        self.card, self.card_words = None, []

    def drop_all(self) -> None:
        self.card, self.card_words, self.other_words = None, [], []

    def said_without_card(self, before: Said) -> Said:
        """Return what to remember while the card has yet to be made, so that a card which fails is tried again."""
        if not self.card:
            return self.said
        said = structs.replace(self.said, **{key: getattr(before, key) for key in (*_PRINTED, "capped")})
        return said if before.capped in (None, self.said.capped) else structs.replace(said, leaves=before.capped)

    def __str__(self) -> str:
        return f"{self.row.name or (self.holder and self.holder.name)} ({self.row.id}): {'; '.join(self.words)}"


@dataclass(frozen=True)
class Context:
    today: date
    group_bits: dict[str, int]
    last_day_before: Callable[[int], date]
    """This gives the last day of a card that stops working at some time."""
    overrule: bool
    """Whether a person has said that the roster wins every conflict."""


def for_newcomer(row: Row, wanted: Request, today: date) -> Change:
    last_day = min(wanted.last_day or default_last_day(today, wanted.first_day), row.leaves or date.max)
    starts = f", from {wanted.first_day}" if wanted.first_day and wanted.first_day > today else ""
    said = Said(
        name=wanted.name,
        role=wanted.role,
        last_day=wanted.last_day,
        first_day=wanted.first_day,
        leaves=row.leaves,
        capped=last_day if last_day == row.leaves else None,
        groups=_groups(wanted),
        photo_file=photo_file(wanted),
        disabled=row.disabled,
    )
    # A leaving date after the card's last day must still be recorded, or a renewal would outlast it.
    leaves = row.leaves if row.leaves and last_day < row.leaves < date.max else None
    words = [f"a first card{starts}, until {last_day}"]
    return Change(row, None, said, replace(wanted, last_day=last_day), leaves=leaves, card_words=words)


class Comparison:
    """Works out the change for a row whose holder has a card already."""

    def __init__(self, row: Row, holder: Holder, said: Said, context: Context) -> None:
        assert holder.card
        self._holder, self._card, self._before, self._context = holder, holder.card, said, context
        self.change = Change(row, holder, said)

    def of_status(self) -> None:
        """Compare whether the account is disabled. A roster never ends a suspension that is the office's."""
        disabled, holder, change = self.change.row.disabled, self._holder, self.change
        if disabled is None:
            return
        changed = disabled != self._before.disabled or self._context.overrule
        own = self._before.suspended_at == holder.restricted_at or self._context.overrule
        if disabled != bool(holder.suspended):
            if changed and (disabled or own):
                change.suspended = disabled
                change.other_words.append(
                    "suspended, since the account is disabled" if disabled else "no longer suspended"
                )
            else:
                change.conflicts.append("the office has " + ("ended the suspension" if disabled else "suspended them"))
        self._say(disabled=disabled)

    def of_card(self, wanted: Request) -> None:
        holder, card, today = self._holder, self._card, self._context.today
        self._of_groups(_groups(wanted))
        name = self._merged("name", "name", wanted.name, holder.name)
        role = self._merged("role", "role", wanted.role, holder.role)
        # Days that have passed are all the same to a card.
        starts = self._merged(
            "first_day", "first day", wanted.first_day, card.first_day or today, lambda day: max(day, today)
        )
        last_day = self._last_day(wanted, card)
        photo = wanted.photo if self._has_new_photo(wanted) else None
        printed = (holder.name, holder.role.upper(), max(card.first_day or today, today), card.last_day)
        if photo or (name, role.upper(), max(starts, today), last_day) != printed:
            self.change.card = Request(
                holder.id, name, photo, wanted.frame, role, last_day, first_day=starts, visitor=holder.visitor
            )
            self.change.card_words.append("a new card, and the old one stops now" if starts > today else "a new card")
        elif role != holder.role:
            self.change.role, self.change.card_words = role, []
            self.change.other_words.append(f"role spelt {role}")

    def _merged(
        self, key: str, what: str, new: T | None, office: T, same: Callable[[T], object] = lambda value: value
    ) -> T:
        """Return the value that stands. What the roster has never said before is taken to have been the office's."""
        if new is None:
            return office
        before: T | None = getattr(self._before, key)
        if same(new) == same(office):
            self._say(**{key: new})
        elif before is None or same(before) == same(office) or self._context.overrule:
            self._say(**{key: new})
            words = self.change.card_words if key in _PRINTED else self.change.other_words
            words.append(f"{what} from {_shown(office)} to {_shown(new)}")
            return new
        else:
            self.change.conflicts.append(
                f"the {what} {'are' if key == 'groups' else 'is'} {_shown(office)}, and the roster says {_shown(new)}"
            )
        return office

    def _of_groups(self, new: frozenset[str] | None) -> None:
        """Compare the groups. In a conflict the roster still takes away those that it has dropped, and gives none."""
        office, printed = (
            frozenset(names_in(each & ~BUILT_IN, self._context.group_bits))
            for each in (self._holder.groups, self._card.groups)
        )
        if new is None:
            return
        if self._holder.visitor:
            new -= {"visitors"}
        if self._before.groups is None:
            self._before = structs.replace(self._before, groups=printed)
            self._say(groups=printed)
        dropped = (self._before.groups or frozenset()) - new
        groups = self._merged("groups", "groups", new, office)
        if groups != new and dropped & groups:
            groups -= dropped
            self.change.other_words.append(f"no longer in {_shown(dropped & office)}")
            self._say(groups=(self._before.groups or frozenset()) - dropped)
        self.change.groups = None if groups == office else groups

    def _last_day(self, wanted: Request, card: Card) -> date:
        """Return the card's last day. A leaving date before that needs no new card, and one that moves past it does."""
        holder, new = self._holder, self.change.row.leaves
        last_day = self._merged("last_day", "last day", wanted.last_day, card.last_day, self._capped)
        office = card.last_day if self._is_capped else date.max
        office = self._context.last_day_before(holder.leaves) if holder.leaves else office
        if new is None:
            return last_day
        if self._before.leaves is None:  # A leaving date that the office has set is then a change of the office's.
            self._before = structs.replace(self._before, leaves=date.max)
        if (leaves := self._merged("leaves", "leaving date", new, office)) == office:
            return last_day
        if self._is_capped and leaves > card.last_day:
            last_day = min(wanted.last_day or default_last_day(self._context.today), leaves)
            self._say(capped=None)
        if leaves == last_day:
            self._say(capped=leaves)
        if leaves not in (last_day, date.max):
            self.change.leaves = leaves
        elif holder.leaves:
            self.change.leaves = date.max
        return last_day

    @property
    def _is_capped(self) -> bool:
        return self._before.capped == self._card.last_day

    def _capped(self, last_day: date) -> date:
        """Return an expiry for comparing. A card that ends on a leaving date agrees with any later one."""
        return min(last_day, self._card.last_day) if self._is_capped else last_day

    def _has_new_photo(self, wanted: Request) -> bool:
        if not isinstance(wanted.photo, Path):
            return False
        file, before, office = photo_file(wanted), self._before.photo, self._card.source
        new = before if file and before and file == self._before.photo_file else source_of(wanted.photo, wanted.frame)
        if new is None:
            self._say(photo_file=None)
            return True
        if new != office and before not in (None, office) and not self._context.overrule:
            self.change.conflicts.append("the office has given them another photo")
            return False
        self._say(photo=new, photo_file=file)
        if new != office:
            self.change.card_words.append(f"the photo {wanted.photo.name}")
        return new != office

    def _say(self, **fields: object) -> None:
        self.change.said = structs.replace(self.change.said, **fields)


def photo_file(wanted: Request) -> str | None:
    with suppress(OSError):
        if isinstance(wanted.photo, Path):
            status = wanted.photo.stat()
            return ascii((wanted.photo.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns, wanted.frame))
    return None


def _groups(wanted: Request) -> frozenset[str] | None:
    return None if wanted.groups is None else frozenset(map(group_name, wanted.groups)) - {"", "everyone"}


def _shown(value: object) -> str:
    if isinstance(value, frozenset):
        return ", ".join(sorted(value)) or "none"
    return "none" if value in ("", date.max) else str(value)
