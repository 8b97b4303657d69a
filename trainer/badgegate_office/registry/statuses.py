"""Holders' statuses and PINs as bundles carry them, and the changes that stamp them."""

import secrets
from collections.abc import Iterable, Iterator

from badgegate.formats.events import Event, Kind
from badgegate.pin import VERIFIER_BYTES
from badgegate.policy import HolderStatus, Pin
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.registry import history, holders, state
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site

HANDOVER_DAYS = 14
NO_HANDOVER = {"successor": 0, "handover_ends": 0}
_SPREAD = 2**16
"""How far a revocation's cut-off may lie past the holder's cards, so that no unrecorded card happens to match it."""


def all_statuses(site: Site) -> Iterator[tuple[int, HolderStatus]]:
    """Yield the status of each holder for whom anything has changed, in the order of their numbers."""
    query = """SELECT number, cutoff, suspended, CASE WHEN own_groups THEN groups END, leaves, exact, stamp,
        successor, handover_ends FROM holders
        WHERE stamp OR cutoff OR suspended OR own_groups OR leaves IS NOT NULL ORDER BY number"""
    return ((number, HolderStatus(*rest)) for number, *rest in site.db.execute(query))


def all_pins(site: Site) -> Iterator[tuple[int, int, Pin]]:
    """Yield the number, the groups and the PIN of each holder who has had one. A revoked holder has no groups here."""
    query = f"""SELECT number, groups * NOT revoked, substr(pin, 1, {VERIFIER_BYTES}), pin_stamp FROM holders
        WHERE pin_stamp OR pin IS NOT NULL ORDER BY number"""
    return ((number, mask, Pin(verifier, stamp)) for number, mask, verifier, stamp in site.db.execute(query))


def revoked_numbers(site: Site) -> list[int]:
    return [number for (number,) in site.db.execute("SELECT number FROM holders WHERE revoked ORDER BY number")]


def known_cutoffs(site: Site) -> set[int]:
    """Return the cut-offs that a door could report without telling anything new, packed as reports have them."""
    rows = site.db.execute("SELECT number, cutoff FROM holders UNION ALL SELECT holder, issued FROM cards")
    return {holder << 32 | cutoff for holder, cutoff in rows}


def change(site: Site, holder: Holder, **columns: object) -> None:
    """Change a holder's status. From now on doors go by the registry's groups, whatever card is shown."""
    own_groups = holder.own_groups or holder.card is not None or "groups" in columns
    holders.update(site, holder.number, **{"stamp": history.next_position(site), "own_groups": own_groups} | columns)


def restrict(site: Site, holder: Holder, **columns: object) -> None:
    """Make a change that takes access away, so that doors are named until they have it."""
    change(site, holder, restricted_at=history.next_position(site), **columns)


def revoke(site: Site, holder: Holder) -> None:
    """Revoke every card of the holder, even one of which this registry has no record."""
    restrict(
        site,
        holder,
        cutoff=unused_cutoff(site, holder),
        exact=True,
        revoked=True,
        revoked_at=site.trusted_now(),
        **NO_HANDOVER,
    )


def unused_cutoff(site: Site, holder: Holder, past: int = 0) -> int:
    """Return a time of issue that no card of the holder has."""
    return max(holder.after_every_card(site.trusted_now()), past) + 1 + secrets.randbelow(_SPREAD)


def next_issue(site: Site, holder: Holder) -> int:
    """Return the time of issue for the holder's next card.

    After a revocation it is the cut-off itself, so the card works at once. Only a registry that knows of the revocation
    knows that number, and it is not used if another copy of the site may have used it.
    """
    if holder.revoked and holder.exact and holder.revoked_at > state.read(site).forked_at:
        return holder.cutoff
    return holder.after_every_card(site.now())


def replace_card(site: Site, holder: Holder, issued: int, **columns: object) -> None:
    """Revoke the holder's cards before `issued`, and later ones too if the registry may lack a record of some."""
    exact = state.is_recent(site, max(holder.revoked_at, state.read(site).forked_at))
    restrict(site, holder, cutoff=issued, exact=exact, revoked=False, **NO_HANDOVER, **columns)


def hand_over(site: Site, holder: Holder, issued: int, expires: int) -> None:
    """Let the card in use work until its successor is first used, for two weeks at most, and not past `expires`."""
    assert holder.card
    # Doors that admit only named cards can be told of two, so an earlier handover ends here.
    pending = holder.successor and site.now() < holder.handover_ends and not holder.exact
    cutoff = holder.cutoff if pending else holder.card.issued
    ends = min(site.now() + HANDOVER_DAYS * DAY_SECONDS, expires)
    restrict(site, holder, cutoff=cutoff, successor=issued, handover_ends=ends, own_groups=True)


def finish_handovers(site: Site, events: Iterable[Event]) -> None:
    """Revoke at every door the old cards of those whose new card has opened one."""
    if waiting := set(site.db.execute("SELECT number, successor FROM holders WHERE successor")):
        used = {(each.holder, each.issued) for each in events if each.kind in (Kind.GRANTED, Kind.VERIFIED)}
        for number, successor in waiting & used:
            restrict(site, holders.known_as(site, number), cutoff=successor, **NO_HANDOVER)
            state.update(site, unpublished=state.read(site).unpublished or 1)


def set_pin(site: Site, number: int, stretched: bytes | None) -> None:
    holders.update(site, number, pin=stretched, pin_stamp=history.next_position(site))
