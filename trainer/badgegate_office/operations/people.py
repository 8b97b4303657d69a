"""Looking people up, and the changes to a holder that need no new card."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from badgegate import pin
from badgegate.errors import ErrorCode, SiteError
from badgegate_office.registry import audit, cards, events, groups, holders, state
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.holders import NEVER, Holder, State, find
from badgegate_office.registry.site import PRINTS, Site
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
    new_groups: list[str]


@dataclass(frozen=True)
class Revocations:
    holders: list[Holder]
    delivery: Delivery


def list_people(site: Site) -> list[Person]:
    now, bits = site.now(), groups.group_bits(site)
    return [Person(each, each.state(now), groups.names_in(each.groups, bits)) for each in holders.all_holders(site)]


def show_person(site: Site, identifier: str) -> Details:
    holder = find(site, identifier)
    return Details(
        Person(holder, holder.state(site.now()), groups.names_in(holder.groups, groups.group_bits(site))),
        [path for path in holders.card_files(site, holder.id) if path.exists()],
        events.last_seen(site, holder.number),
        [door.name for door in all_doors(site) if door.still_accepts(holder)],
    )


def revoke(site: Site, identifier: str, on: date | None = None) -> HolderChange:
    """Revoke every card of a holder, now or from the start of the day `on`."""
    moment = site.midnight(on) if on else 0
    with _changing(site, identifier) as holder:
        if moment <= site.now() or holder.state(site.now()) is State.REVOKED:
            _revoke(site, holder)
        elif moment != holder.leaves:
            holders.restrict(site, holder.number, leaves=moment)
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
        if holder.leaving is None:
            raise SiteError(f"{holder} has no leaving date")
        holders.update(site, holder.number, leaves=NEVER)
        audit.record(site, "cancel-leaving-date", holder=holder.number)
    return _delivered(site, holder)


def suspend(site: Site, identifier: str) -> HolderChange:
    with _changing(site, identifier) as holder:
        _must_not_be_revoked(site, holder)
        if not holder.suspended:
            holders.restrict(site, holder.number, suspended=True)
            audit.record(site, "suspend", holder=holder.number)
    return _delivered(site, holder, restricted=True)


def resume(site: Site, identifier: str) -> HolderChange:
    with _changing(site, identifier) as holder:
        _must_not_be_revoked(site, holder)
        if not holder.suspended:
            raise SiteError(f"{holder} is not suspended")
        holders.update(site, holder.number, suspended=False)
        audit.record(site, "resume", holder=holder.number)
    return _delivered(site, holder)


def set_groups(site: Site, identifier: str, names: Iterable[str]) -> GroupChange:
    """Give a holder these groups in place of their present ones."""
    with _changing(site, identifier) as holder:
        known = groups.group_bits(site)
        given = regroup(site, holder, names)
    change = _delivered(site, holder)
    return GroupChange(change.holder, change.delivery, given, [name for name in given if name not in known])


def regroup(site: Site, holder: Holder, names: Iterable[str]) -> list[str]:
    """Do the work of `set_groups` inside the caller's transaction, and return the holder's groups."""
    mask = groups.mask_for(site, names, holder.visitor)
    holders.update(site, holder.number, groups=mask)
    before, after = (groups.names_in(each, groups.group_bits(site)) for each in (holder.groups, mask))
    audit.record(
        site, "set-groups", f"from {', '.join(before) or 'none'} to {', '.join(after) or 'none'}", holder.number
    )
    return after


def set_pin(site: Site, identifier: str, digits: str | None) -> HolderChange:
    """Set a holder's PIN, or with None take it away."""
    if digits is not None and not re.fullmatch(f"[0-9]{{{pin.SHORTEST},{pin.LONGEST}}}", digits):
        raise SiteError(f"a PIN has {pin.SHORTEST} to {pin.LONGEST} digits, and nothing else")
    with _changing(site, identifier) as holder:
        holders.update(site, holder.number, pin=digits and pin.stretch(digits, holder.number, state.pin_salt(site)))
        audit.record(site, "set-pin" if digits else "remove-pin", holder=holder.number)
    return _delivered(site, holder)


def forget(site: Site, identifier: str) -> HolderChange:
    """Revoke a holder and erase their name and photo. The id stays, so that an old roster cannot bring them back."""
    with _changing(site, identifier) as holder:
        holders.revoke(site, holder)
        holders.update(site, holder.number, name="", role="", pin=None)
        cards.erase(site, holder.number)
        audit.record(site, "forget", holder=holder.number)
    holders.delete_card_files(site, holder.id)
    if (site.path / PRINTS).exists():  # Any sheet may show the person.
        shutil.rmtree(site.path / PRINTS)
    return _delivered(site, holder, restricted=True)


@contextmanager
def _changing(site: Site, identifier: str) -> Iterator[Holder]:
    find(site, identifier)  # A wrong id is reported before a passphrase is asked for.
    with publishing(site):
        yield find(site, identifier)


def _delivered(site: Site, before: Holder, restricted: bool = False) -> HolderChange:
    holder = holders.reload(site, before)
    return HolderChange(holder, deliver(site, [holder] if restricted else []))


def _revoke(site: Site, holder: Holder) -> None:
    holders.revoke(site, holder)
    audit.record(site, "revoke", holder=holder.number)


def _must_not_be_revoked(site: Site, holder: Holder) -> None:
    if holder.state(site.now()) is State.REVOKED:
        raise SiteError(f"the card of {holder} is revoked, and that is final", ErrorCode.CARD_NOT_WORKING)
