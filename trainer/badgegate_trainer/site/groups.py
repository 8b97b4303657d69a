"""Groups. Each has one bit of the mask on a card, for ever, since printed cards carry it."""

from collections.abc import Iterable

from badgegate import limits
from badgegate.errors import SiteError
from badgegate.policy import EVERYONE, VISITORS
from badgegate_trainer.site.names import group_name
from badgegate_trainer.site.site import Site

BUILT_IN = EVERYONE | VISITORS
MOST = 32


def group_bits(site: Site) -> dict[str, int]:
    return dict(site.db.execute("SELECT name, bit FROM groups ORDER BY bit"))


def mask_of(site: Site, names: Iterable[str]) -> int:
    """Makes those that are new. The built-in groups follow from the kind of card, and are left out."""
    wanted = [name for name in dict.fromkeys(map(group_name, names)) if name]
    if any(name not in group_bits(site) for name in wanted):
        with site.transaction():
            for name in wanted:
                _add(site, name)
    bits = group_bits(site)
    return sum(bits[name] for name in wanted) & ~BUILT_IN


def names_in(mask: int, bits: dict[str, int]) -> list[str]:
    """Without `everyone`, which goes without saying."""
    return [name for name, bit in bits.items() if bit & mask & ~EVERYONE]


def _add(site: Site, name: str) -> None:
    if name in (bits := group_bits(site)):
        return
    if len(name) > limits.NAME_CHARACTERS or not name.isprintable():
        raise SiteError(f"{name[:40]!r} cannot name a group: it is too long, or has an invisible character")
    if len(bits) == MOST:
        raise SiteError(f"there is no room for the group {name!r}: a site has at most {MOST - 2} of its own")
    site.db.execute("INSERT INTO groups VALUES (?, ?)", [1 << len(bits), name])
