"""Merging holders' statuses and PINs."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from badgegate.formats.bundle import Bundle
from badgegate.formats.history import unpack
from badgegate.formats.tables import PinTable, StatusTable
from badgegate.policy import HolderStatus, Pin
from badgegate_office.registry import differences, groups, history, holders, statuses
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site
from badgegate_office.sync.merge.ancestry import Ancestry, Later
from badgegate_office.sync.snapshot import Snapshot

_UNCHANGED, _NO_PIN = HolderStatus(), Pin(None)


def merge(site: Site, bundle: Bundle, snapshot: Snapshot, ancestry: Ancestry, masks: Mapping[int, int]) -> None:
    """Merge every holder's status and PIN. `masks` gives our bit for each of their groups' bits."""
    ours, theirs = dict(statuses.all_statuses(site)), dict(StatusTable.of(bundle.holders).records())
    revoked = set(unpack(snapshot.revoked))
    for number in ours.keys() | theirs.keys():
        own, other = ours.get(number, _UNCHANGED), theirs.get(number, _UNCHANGED)
        if other.groups is not None:
            other = replace(other, groups=sum(bit for their_bit, bit in masks.items() if other.groups & their_bit))
        later = ancestry.later(own.stamp, other.stamp)
        if later is Later.THEIRS:
            _take(
                site,
                holders.known_as(site, number),
                _handed_over(other),
                number in revoked,
                ancestry.positions[other.stamp],
            )
        elif later is Later.NEITHER:
            keep_stricter(site, holders.known_as(site, number), _handed_over(other), number in revoked)
        elif other.cutoff > own.cutoff:
            raise_cutoff(site, number, other.cutoff)
    _merge_pins(site, dict(PinTable(PinTable.RECORD.size, snapshot.pins).records()), ancestry)


def raise_cutoff(site: Site, number: int, cutoff: int) -> bool:
    """Learn that a door or another copy knows of a later card or revocation. Return whether that was new."""
    holder = holders.known_as(site, number)
    if cutoff <= max(holder.cutoff, holder.card.issued if holder.card else 0):
        return False
    if holder.exact:  # That card has been refused, so the cut-off must not come to name it.
        statuses.restrict(site, holder, cutoff=statuses.unused_cutoff(site, holder, cutoff), **statuses.NO_HANDOVER)
    else:
        holders.update(site, number, cutoff=cutoff, restricted_at=history.next_position(site))
    _note_changes(site, holder)
    return True


def keep_stricter(site: Site, holder: Holder, other: HolderStatus, revoked: bool = False) -> None:
    own = _handed_over(holder.status)
    cutoff = max(own.cutoff, other.cutoff)
    # Each has refused the other's card, or one has revoked what the other calls current.
    if any(each.exact and each.cutoff < cutoff for each in (own, other)) or holder.revoked != revoked:
        cutoff = statuses.unused_cutoff(site, holder, cutoff)
    masks = [mask for each in (own, other) if (mask := _groups_of(holder, each)) is not None]
    stricter = {
        "cutoff": cutoff,
        "exact": own.exact or other.exact,
        "revoked": holder.revoked or revoked,
        "suspended": own.suspended or other.suspended,
        "leaves": min((each.leaves for each in (own, other) if each.leaves is not None), default=None),
        "groups": masks[0] & masks[-1] if masks else holder.groups,
    }
    # A stamp of 0 is no act of anyone's, so where it changes nothing there is nothing for other copies to learn.
    if other.stamp or any(getattr(holder, name) != value for name, value in stricter.items()):
        statuses.restrict(site, holder, **stricter, **statuses.NO_HANDOVER, own_groups=bool(masks))
        _note_changes(site, holder, otherwise="both copies changed their access, and the stricter stands")


def _take(site: Site, holder: Holder, other: HolderStatus, revoked: bool, stamp: int) -> None:
    mask = _groups_of(holder, other)
    holders.update(
        site,
        holder.number,
        stamp=stamp,
        cutoff=other.cutoff,
        exact=other.exact,
        revoked=revoked,
        revoked_at=site.trusted_now() if other.exact else holder.revoked_at,
        suspended=other.suspended,
        leaves=other.leaves,
        groups=holder.groups if mask is None else mask,
        own_groups=other.groups is not None,
        **statuses.NO_HANDOVER,
    )
    if other.cutoff > holder.cutoff or other.suspended > holder.suspended or other.leaves not in (None, holder.leaves):
        holders.update(site, holder.number, restricted_at=history.next_position(site))
    _note_changes(site, holder)
    raise_cutoff(site, holder.number, holder.cutoff)  # A door may have told us of a later card than they knew.


def _handed_over(status: HolderStatus) -> HolderStatus:
    """Return a status with its old cards revoked at once, since the other copy's new card may have been used."""
    return replace(status, cutoff=max(status.cutoff, status.successor), successor=0, handover_ends=0)


def _groups_of(holder: Holder, status: HolderStatus) -> int | None:
    """Return the groups that a status gives, or None if they are on a card of which there is no record."""
    if status.groups is None and holder.card and holder.card.issued >= status.cutoff:
        return holder.card.groups
    return status.groups


def _merge_pins(site: Site, theirs: Mapping[int, Pin], ancestry: Ancestry) -> None:
    ours = {number: pin for number, _, pin in statuses.all_pins(site)}
    for number in ours.keys() | theirs.keys():
        own, other = ours.get(number, _NO_PIN), theirs.get(number, _NO_PIN)
        later, same = ancestry.later(own.stamp, other.stamp), own.verifier == other.verifier
        if later is Later.THEIRS:
            holders.known_as(site, number)
            holders.update(site, number, pin=other.verifier, pin_stamp=ancestry.positions[other.stamp])
            if not same:
                differences.add(site, "has another PIN" if other.verifier else "has no PIN", number)
        elif later is Later.NEITHER and not same:
            remove_disputed_pin(site, number)


def remove_disputed_pin(site: Site, number: int) -> None:
    statuses.set_pin(site, holders.known_as(site, number).number, None)
    differences.add(site, "had a different PIN in each copy, and now has none; set a new one", number)


def _note_changes(site: Site, before: Holder, otherwise: str = "") -> None:
    if words := ", ".join(_changes(site, before, holders.reload(site, before))) or otherwise:
        differences.add(site, words, before.number)


def _changes(site: Site, before: Holder, after: Holder) -> Iterator[str]:
    if after.revoked and not before.revoked:
        yield "is revoked"
    elif not after.revoked and (before.revoked or after.cutoff > before.cutoff):
        yield "was revoked or given a later card, and this site has no record of which"
    if after.suspended != before.suspended:
        yield "is suspended" if after.suspended else "is no longer suspended"
    if after.leaves != before.leaves:
        yield f"is revoked from {site.local(after.leaves):%Y-%m-%d}" if after.leaves else "has no leaving date"
    if after.groups != before.groups and before.card:
        yield f"is in {', '.join(groups.names_in(after.groups, groups.group_bits(site))) or 'no group'}"
