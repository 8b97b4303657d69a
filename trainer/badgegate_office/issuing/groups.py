"""Changing a holder's groups, which needs no new card, and noticing a group whose name is misspelt."""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from badgegate_office.registry import audit, groups, statuses
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site


@dataclass(frozen=True)
class NewGroup:
    name: str
    in_policy: bool
    like: str | None
    """Another group, of which this may be a misspelling."""

    def __str__(self) -> str:
        guess = f"; did you mean {self.like}?" if self.like else ""
        return self.name if self.in_policy else f"{self.name} (no rule uses it{guess})"


def new_groups(site: Site, names: Iterable[str], known: Collection[str]) -> list[NewGroup]:
    """Return those of `names` that are not `known`."""
    new = [name for name in dict.fromkeys(names) if name and name not in known]
    in_policy = site.policy.all_groups if new else set()
    return [
        NewGroup(name, name in in_policy, _like(name, {*known, *in_policy, *new[:number]}))
        for number, name in enumerate(new[: 4 * groups.MOST])
    ]


def _like(name: str, others: Collection[str]) -> str | None:
    """Names with numbers, such as those of classes, are alike on purpose."""
    plain = sorted(each for each in others if each != name and not re.search(r"\d", each + name))
    return next(iter(difflib.get_close_matches(name, plain, 1, 0.8)), None)


def regroup(site: Site, holder: Holder, names: Iterable[str]) -> list[str]:
    """Give a holder these groups, inside the caller's transaction, and return their names."""
    mask = groups.mask_for(site, names, holder.visitor)
    statuses.change(site, holder, groups=mask)
    before, after = (groups.names_in(each, groups.group_bits(site)) for each in (holder.groups, mask))
    audit.record(
        site, "set-groups", f"from {', '.join(before) or 'none'} to {', '.join(after) or 'none'}", holder.number
    )
    return after
