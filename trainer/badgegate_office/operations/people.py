"""Looking people up, and the changes to a holder that need no new card."""

import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from badgegate import pin
from badgegate.errors import ErrorCode, SiteError
from badgegate_office.config.names import group_name
from badgegate_office.issuing.groups import NewGroup, new_groups, regroup
from badgegate_office.registry import audit, cards, directory, events, groups, holders, state, statuses
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.holders import Holder, State, find
from badgegate_office.registry.site import PRINTS, UPLOADS, Site
from badgegate_office.sync.bundles import publishing
from badgegate_office.sync.delivery import Delivery, deliver


@dataclass(frozen=True)
class Person:
    holder: Holder
    state: State
    groups: list[str]


@dataclass(frozen=True)
class Details:
    person: Person
    files: list[Path]
    last_seen: events.Entry | None
    still_accepted_by: list[str]
    """The doors that may still admit a card of this holder that has been stopped."""


@dataclass(frozen=True)
class HolderChange:
    holder: Holder
    """The holder after the change."""
    delivery: Delivery


@dataclass(frozen=True)
class GroupChange(HolderChange):
    groups: list[str]
    new_groups: list[NewGroup]


@dataclass(frozen=True)
class Revocations:
    holders: list[Holder]
    delivery: Delivery


def list_people(site: Site) -> list[Person]:
    return _described(site, holders.all_holders(site))


def search_people(site: Site, text: str, group: str | None, skip: int, most: int) -> list[Person]:
    """Return, in the order of their names, those whose name, id or role has every word of `text`."""
    mask = groups.group_bits(site).get(group_name(group), 0) if group else None
    return _described(site, directory.search(site, text, mask, skip, most))


def only_match(site: Site, text: str) -> Holder:
    """Return the holder of an id, or else the one person whom a search finds. Raises SiteError."""
    found = [known] if (known := holders.look_up(site, text)) else directory.search(site, text, None, 0, 4)
    if len(found) != 1:
        problem = (
            f"that could be {' or '.join(map(str, found))}; give the id" if found else "no one has that name or id"
        )
        raise SiteError(problem, ErrorCode.NO_SUCH_HOLDER)
    return found[0]


def describe(site: Site, holder: Holder) -> Person:
    return _described(site, [holder])[0]


def _described(site: Site, chosen: Iterable[Holder]) -> list[Person]:
    now, bits = site.now(), groups.group_bits(site)
    return [Person(each, each.state(now), groups.names_in(each.groups, bits)) for each in chosen]


def show_person(site: Site, identifier: str) -> Details:
    holder = find(site, identifier)
    return Details(
        describe(site, holder),
        [path for path in holders.card_files(site, holder.id) if path.exists()],
        events.last_seen(site, holder.number),
        [door.name for door in all_doors(site) if door.still_accepts(holder)],
    )


def revoke(site: Site, identifier: str, on: date | None = None) -> HolderChange:
    """Revoke every card of a holder, now or from the start of the day `on`."""
    moment = site.midnight(on) if on else 0
    with _changing(site, identifier) as holder:
        if moment <= site.trusted_now() or holder.state(site.trusted_now()) is State.REVOKED:
            _revoke(site, holder)
        else:
            statuses.restrict(site, holder, leaves=moment)
            audit.record(site, "set-leaving-date", str(on), holder.number)
    return _delivered(site, holder, restricted=True)


def revoke_many(site: Site, chosen: Sequence[Holder]) -> Revocations:
    with publishing(site):
        for holder in chosen:
            _revoke(site, holders.reload(site, holder))
    revoked = [holders.reload(site, holder) for holder in chosen]
    return Revocations(revoked, deliver(site, revoked))


def cancel_leaving(site: Site, identifier: str) -> HolderChange:
    with _changing(site, identifier) as holder:
        _must_not_be_revoked(site, holder)
        if holder.leaves is None:
            raise SiteError(f"{holder} has no leaving date")
        statuses.change(site, holder, leaves=None)
        audit.record(site, "cancel-leaving-date", holder=holder.number)
    return _delivered(site, holder)


def suspend(site: Site, identifier: str) -> HolderChange:
    with _changing(site, identifier) as holder:
        _must_not_be_revoked(site, holder)
        # It is stored even if nothing changes, since another copy of the site may have ended the suspension.
        statuses.restrict(site, holder, suspended=True)
        audit.record(site, "suspend", holder=holder.number)
    return _delivered(site, holder, restricted=True)


def resume(site: Site, identifier: str) -> HolderChange:
    with _changing(site, identifier) as holder:
        _must_not_be_revoked(site, holder)
        if not holder.suspended:
            raise SiteError(f"{holder} is not suspended")
        statuses.change(site, holder, suspended=False)
        audit.record(site, "resume", holder=holder.number)
    return _delivered(site, holder)


def set_groups(site: Site, identifier: str, names: Iterable[str]) -> GroupChange:
    """Give a holder these groups in place of their present ones."""
    return _regrouped(site, identifier, lambda _: names)


def change_groups(site: Site, identifier: str, add: Iterable[str], remove: Collection[str]) -> GroupChange:
    """Add some groups and remove some. The holder's others stay, even those that were given a moment ago."""
    return _regrouped(site, identifier, lambda present: [*(each for each in present if each not in remove), *add])


def _regrouped(site: Site, identifier: str, wanted: Callable[[list[str]], Iterable[str]]) -> GroupChange:
    with _changing(site, identifier) as holder:
        known = groups.group_bits(site)
        given = regroup(site, holder, wanted(groups.names_in(holder.groups & ~groups.BUILT_IN, known)))
    change = _delivered(site, holder)
    return GroupChange(change.holder, change.delivery, given, new_groups(site, given, known))


def checked_pin(digits: str) -> str:
    if not re.fullmatch(f"[0-9]{{{pin.SHORTEST},{pin.LONGEST}}}", digits):
        raise SiteError(f"a PIN has {pin.SHORTEST} to {pin.LONGEST} digits, and nothing else")
    return digits


def set_pin(site: Site, identifier: str, digits: str | None) -> HolderChange:
    """Set a holder's PIN, or with None take it away."""
    if digits is not None:
        checked_pin(digits)
    with _changing(site, identifier) as holder:
        salt = state.read(site).pin_salt
        statuses.set_pin(site, holder.number, pin.stretch(digits, holder.number, salt) if digits else None)
        audit.record(site, "set-pin" if digits else "remove-pin", holder=holder.number)
    return _delivered(site, holder)


def forget(site: Site, identifier: str) -> HolderChange:
    """Revoke a holder and erase their name and photo. The id stays, so that an old roster cannot bring them back."""
    with _changing(site, identifier, partial(_delete_files, site, find(site, identifier))) as holder:
        statuses.revoke(site, holder)
        statuses.set_pin(site, holder.number, None)
        holders.update(site, holder.number, name="", role="")
        cards.erase(site, holder.number)
        audit.record(site, "forget", holder=holder.number)
    return _delivered(site, holder, restricted=True)


def _delete_files(site: Site, holder: Holder) -> None:
    holders.delete_card_files(site, holder.id)
    for folder in (site.path / PRINTS, site.path / UPLOADS):  # Any sheet or upload may show the person.
        if folder.exists():
            shutil.rmtree(folder)


@contextmanager
def _changing(site: Site, identifier: str, once_stored: Callable[[], None] | None = None) -> Iterator[Holder]:
    find(site, identifier)  # A wrong id is reported before a passphrase is asked for.
    with publishing(site, once_stored=once_stored):
        yield find(site, identifier)


def _delivered(site: Site, before: Holder, restricted: bool = False) -> HolderChange:
    holder = holders.reload(site, before)
    return HolderChange(holder, deliver(site, [holder] if restricted else []))


def _revoke(site: Site, holder: Holder) -> None:
    statuses.revoke(site, holder)
    audit.record(site, "revoke", holder=holder.number)


def _must_not_be_revoked(site: Site, holder: Holder) -> None:
    if holder.state(site.trusted_now()) is State.REVOKED:
        raise SiteError(f"the card of {holder} is revoked, and that is final", ErrorCode.CARD_NOT_WORKING)
