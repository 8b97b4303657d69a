"""Changing a holder's groups, which needs no new card."""

from collections.abc import Iterable

from badgegate_office.registry import audit, groups, statuses
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site


def regroup(site: Site, holder: Holder, names: Iterable[str]) -> list[str]:
    """Give a holder these groups, inside the caller's transaction, and return their names."""
    mask = groups.mask_for(site, names, holder.visitor)
    statuses.change(site, holder, groups=mask)
    before, after = (groups.names_in(each, groups.group_bits(site)) for each in (holder.groups, mask))
    audit.record(
        site, "set-groups", f"from {', '.join(before) or 'none'} to {', '.join(after) or 'none'}", holder.number
    )
    return after
