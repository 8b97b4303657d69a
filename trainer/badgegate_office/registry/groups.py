"""Groups. Each has one bit of the mask on a card, for ever, since printed cards carry it."""

from collections.abc import Collection, Iterable

from badgegate import limits
from badgegate.errors import ErrorCode, SiteError
from badgegate.policy import EVERYONE, VISITORS
from badgegate_office.config.names import group_name
from badgegate_office.registry.site import Site

BUILT_IN = EVERYONE | VISITORS
MOST = 32


def group_bits(site: Site) -> dict[str, int]:
    return dict(site.db.execute("SELECT name, bit FROM groups ORDER BY bit"))


def mask_for(site: Site, names: Iterable[str], visitor: bool) -> int:
    """A holder's whole mask. The built-in group follows from the kind of card."""
    names = list(names)
    if not visitor and "visitors" in map(group_name, names):
        raise SiteError("the group visitors is for visitors' cards, which end at midnight", ErrorCode.VISITORS_ONLY)
    return mask_of(site, names) & ~BUILT_IN | (VISITORS if visitor else EVERYONE)


def mask_of(site: Site, names: Iterable[str]) -> int:
    """Return the mask of these groups, and create those that are new."""
    wanted = [name for name in dict.fromkeys(map(group_name, names)) if name]
    if any(name not in group_bits(site) for name in wanted):
        with site.transaction():
            for name in wanted:
                _add(site, name)
    bits = group_bits(site)
    return sum(bits[name] for name in wanted)


def names_in(mask: int, bits: dict[str, int]) -> list[str]:
    """Without `everyone`, which goes without saying."""
    return [name for name, bit in bits.items() if bit & mask & ~EVERYONE]


def drop_unused(site: Site, kept: Collection[str]) -> None:
    """Gives back the bits of groups other than `kept` that no card or holder has come to use."""
    used = "SELECT 1 FROM cards WHERE groups & :bit UNION SELECT 1 FROM holders WHERE groups & :bit"
    with site.transaction():
        for name, bit in group_bits(site).items():
            if name not in kept and not site.db.execute(used, {"bit": bit}).fetchone():
                site.db.execute("DELETE FROM groups WHERE bit = ?", [bit])


def _add(site: Site, name: str) -> None:
    if name in (bits := group_bits(site)):
        return
    if len(name) > limits.NAME_CHARACTERS or not name.isprintable():
        raise SiteError(f"{name[:40]!r} cannot name a group: it is too long, or has an invisible character")
    if len(bits) == MOST:
        raise SiteError(f"there is no room for the group {name!r}: a site has at most {MOST - 2} of its own")
    free = min({1 << place for place in range(MOST)} - set(bits.values()))
    site.db.execute("INSERT INTO groups VALUES (?, ?)", [free, name])
