"""Groups. Each has one bit of the mask on a card for ever, since printed cards carry it.

A restored or copied site may give a bit to another group than the one that it has on some printed card. So a bit counts
only on cards issued since its group was made, and a restored site puts a new bit on cards only once every door knows
what it means. A group's name also chooses its bit, which makes such a clash rare.
"""

import hashlib
from collections.abc import Iterable

from badgegate import limits
from badgegate.errors import ErrorCode, SiteError
from badgegate.policy import EVERYONE, VISITORS
from badgegate_office.config.names import group_name
from badgegate_office.registry import history, state
from badgegate_office.registry.doors import Removal
from badgegate_office.registry.site import Site

BUILT_IN = EVERYONE | VISITORS
MOST = 32
NOT_ON_CARDS = 2**32 - 1
"""The date of a bit that two groups have had. Doors then believe only their bundles about who is in the group."""


def group_bits(site: Site) -> dict[str, int]:
    return {name: bit for name, (bit, _) in all_groups(site).items()}


def all_groups(site: Site) -> dict[str, tuple[int, int]]:
    """Return each group's bit, and the earliest time of issue of a card on which that counts."""
    rows = site.db.execute("SELECT name, bit, since FROM groups ORDER BY since, bit")
    return {name: (bit, since) for name, bit, since in rows}


def counts_from(site: Site, mask: int) -> int:
    """Return the earliest time of issue at which every group in `mask` counts, of those that ever do."""
    return max(since for bit, since in all_groups(site).values() if bit & (mask | EVERYONE) and since != NOT_ON_CARDS)


def not_yet_on_cards(site: Site) -> int:
    """Return the bits that some door may still take for another copy's groups."""
    if not state.was_forked_lately(site):
        return 0
    query = "SELECT total(bit) FROM groups WHERE stamp > (SELECT max(min(confirmed), 0) FROM doors WHERE removal != ?)"
    return int(site.value(query, Removal.DONE))


def mask_for(site: Site, names: Iterable[str], visitor: bool) -> int:
    """Return a holder's whole mask. The built-in group follows from the kind of card."""
    names = list(names)
    if not visitor and "visitors" in map(group_name, names):
        raise SiteError("the group visitors is for visitors' cards, which end at midnight", ErrorCode.VISITORS_ONLY)
    return mask_of(site, names) & ~BUILT_IN | (VISITORS if visitor else EVERYONE)


def mask_of(site: Site, names: Iterable[str]) -> int:
    """Return the mask of these groups, and create those that are new."""
    wanted = [name for name in dict.fromkeys(map(group_name, names)) if name]
    if not set(wanted) <= (bits := group_bits(site)).keys():
        with site.transaction():
            for name in wanted:
                _create(site, name)
            bits = group_bits(site)
    return sum(bits[name] for name in wanted)


def names_in(mask: int, bits: dict[str, int]) -> list[str]:
    """Return the names in a mask, except `everyone`, which goes without saying."""
    return [name for name, bit in bits.items() if bit & mask & ~EVERYONE]


def add(site: Site, name: str, bit: int, since: int) -> None:
    """Add a group. If the site has lately been forked, its stamp keeps it off cards until the doors have it."""
    stamp = history.next_position(site) if state.was_forked_lately(site) else 0
    site.db.execute("INSERT INTO groups VALUES (?, ?, ?, ?)", [bit, name, since, stamp])


def set_date(site: Site, bit: int, since: int) -> None:
    """Change the cards on which a bit counts. Those in the group stay in it, by an entry in the bundles."""
    site.db.execute("UPDATE groups SET since = ? WHERE bit = ?", [since, bit])
    site.db.execute(
        "UPDATE holders SET own_groups = 1 WHERE groups & ? AND issued < ? AND NOT own_groups", [bit, since]
    )


def drop_unused(site: Site, names: Iterable[str]) -> None:
    """Give back the bits of those of these groups that no card or holder has come to use."""
    used = "SELECT 1 FROM cards WHERE groups & :bit UNION SELECT 1 FROM holders WHERE groups & :bit"
    with site.transaction():
        bits = group_bits(site)
        for bit in (bits[name] for name in names if name in bits):
            if not site.db.execute(used, {"bit": bit}).fetchone():
                site.db.execute("DELETE FROM groups WHERE bit = ?", [bit])


def _create(site: Site, name: str) -> None:
    if name in (groups := all_groups(site)):
        return
    if len(name) > limits.NAME_CHARACTERS or not name.isprintable():
        raise SiteError(f"{name[:40]!r} cannot name a group: it is too long, or has an invisible character")
    if len(groups) == MOST:
        raise SiteError(f"there is no room for the group {name!r}: a site has at most {MOST - 2} of its own")
    free = {1 << place for place in range(MOST)} - {bit for bit, _ in groups.values()}
    bit = min(free, key=lambda each: hashlib.sha256(f"{each} {name}".encode()).digest())
    latest = counts_from(site, 2**MOST - 1)
    add(site, name, bit, max(site.trusted_now(), latest) + 1)
